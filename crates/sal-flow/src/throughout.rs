//! A mode invariant as a relation between the two ends of a flow.

use sal_ir::{Op, Rational, Sort, Term, Terms, Var, VarKind};

use crate::arithmetic::exists;
use crate::dynamics::Dynamics;
use crate::logic::{Atom, leaves, map_leaves, normal_form};
use crate::mode::Mode;
use sal_math::matrix;

/// What follows from the invariant at every instant, and whether that is all there is to it.
pub fn throughout(terms: &Terms, mode: &Mode, duration: Term) -> (Term, bool) {
    let (dynamics, invariant) = (&mode.dynamics, mode.invariant.certain);
    let at_end = terms.substitute(invariant, |var, _| dynamics.flowing.contains(&var).then(|| terms.next(var)));
    let between: Vec<Option<Term>> =
        terms.conjuncts(invariant).into_iter().map(|conjunct| between(terms, dynamics, conjunct, duration)).collect();
    let is_all = invariant == mode.invariant.demanded && between.iter().all(Option::is_some);
    (terms.and(between.into_iter().flatten().chain([invariant, at_end])), is_all)
}

/// What a conjunct asks beyond the two ends, if all that it compares changes at a constant rate.
fn between(terms: &Terms, dynamics: &Dynamics, conjunct: Term, duration: Term) -> Option<Term> {
    let rate = |leaf: Term| -> Option<(Atom, Rational)> {
        let atom = Atom::of(terms, leaf)?;
        let mut derivative = dynamics.derivative(&dynamics.direction(terms, &atom.form, 0)?);
        let rate = derivative.pop()?;
        matrix::is_zero(&derivative).then_some((atom, rate))
    };
    let mut moving = leaves(terms, conjunct);
    moving.retain(|&leaf| dynamics.moves(terms, leaf));
    moving.iter().try_for_each(|&leaf| rate(leaf).map(drop))?;
    if moving.len() <= 1 || *terms.op(conjunct) != Op::Or {
        return Some(Term::TRUE);
    }
    let time = terms.declare(Var::new("time#", Sort::REAL, VarKind::Bound));
    let then = map_leaves(terms, conjunct, |leaf| {
        rate(leaf).map_or(leaf, |(mut atom, rate)| {
            atom.form.add_term(terms, terms.var(time), &rate);
            atom.to_term(terms)
        })
    });
    let breaks =
        terms.and([terms.lt(terms.num(0), terms.var(time)), terms.lt(terms.var(time), duration), terms.not(then)]);
    Some(terms.not(exists(terms, time, normal_form(terms, breaks))?))
}
