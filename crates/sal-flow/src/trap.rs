//! A polytope that no flow leaves, because every flow crosses each of its faces only inwards.

use sal_ir::Term;
use sal_math::matrix::is_zero;

use crate::logic::{Atom, Comparison};
use crate::model::Model;

pub struct Trap {
    /// What then holds of every step.
    pub lemma: Term,
    /// A point on a face, within the invariant of a mode that does not head strictly inwards there. There must be none.
    pub leak: Term,
}

impl Trap {
    /// `None` unless `polytope` is a conjunction of closed half-spaces over one state.
    pub fn new(model: &Model, polytope: Term) -> Option<Trap> {
        let terms = model.terms;
        let face = |conjunct: Term| {
            Atom::of(terms, conjunct).filter(|it| it.comparison == Comparison::AtMost && !terms.has_next(conjunct))
        };
        let faces: Vec<Atom> = terms.conjuncts(polytope).into_iter().map(face).collect::<Option<_>>()?;
        let (mut lemmas, mut leaks, zero) = (Vec::new(), Vec::new(), terms.num(0));
        for mode in &model.modes {
            let (dynamics, mut outwards) = (&mode.dynamics, Vec::new());
            for Atom { form, .. } in &faces {
                let rate = dynamics.derivative(&dynamics.direction(terms, form, 0)?);
                if !is_zero(&rate) {
                    let (value, rate) = (form.to_term(terms), dynamics.term(terms, &rate, 0));
                    outwards.push(terms.and([terms.le(zero, value), terms.le(zero, rate)]));
                }
            }
            leaks.push(terms.and([mode.invariant.certain, terms.or(outwards)]));
            let at_end = terms.substitute(polytope, |var, _| dynamics.flowing.contains(&var).then(|| terms.next(var)));
            lemmas.push(terms.implies(terms.and([model.selected(mode), polytope]), at_end));
        }
        Some(Trap { lemma: terms.and(lemmas), leak: terms.and([polytope, terms.or(leaks)]) })
    }
}
