//! What the start of a flow of one period says of an invariant at the instants that `timed` does not observe.

use sal_ir::{Linear, Rational, Term, VarKind};
use sal_math::number::{approximate, exact};

use crate::logic::{Atom, Comparison, map_leaves, normal_form, split_conditionals};
use crate::mode::Mode;
use crate::model::Model;
use crate::relations::Slice;

/// Below this number, a slice is about a quarter of the fastest time constant.
const MOST_SLICES: f64 = 64.0;

pub struct Period<'a> {
    model: &'a Model<'a>,
    mode: &'a Mode,
    length: &'a Rational,
    slices: Vec<Slice>,
}

impl<'a> Period<'a> {
    /// `None` without `timed`, or if the state at the start does not settle the trajectory.
    pub fn new(model: &'a Model<'a>, mode: &'a Mode) -> Option<Period<'a>> {
        let length = model.options.timed.as_ref()?;
        let read = mode.dynamics.held.iter().copied().chain(model.terms.free_vars([mode.case]));
        read.into_iter().all(|var| model.terms.info(var).kind != VarKind::Choice).then_some(())?;
        let end = approximate(length).next_up();
        let count = (4.0 * end / mode.dynamics.time_scale()).ceil().clamp(1.0, MOST_SLICES) as u32;
        let time = |at: u32| if at == count { end } else { end * f64::from(at) / f64::from(count) };
        let slices = (0..count).map(|at| Slice { from: time(at), to: time(at + 1) }).collect();
        Some(Period { model, mode, length, slices })
    }

    /// A condition on a state under which `invariant` holds throughout, if this flow leaves it.
    pub fn keeps(&self, invariant: Term) -> Term {
        let (terms, bases) = (self.model.terms, self.model.system.process.bases());
        let guards = self.mode.commands.iter().map(|fired| bases[fired.base].commands[fired.command].guard);
        let is_of_start = |&conjunct: &Term| {
            terms.timed_vars([conjunct]).iter().all(|&(var, step)| step == 0 && terms.info(var).kind != VarKind::Choice)
        };
        let may_start = terms.and(guards.flat_map(|guard| terms.conjuncts(guard)).filter(is_of_start));
        let throughout = terms.and(self.slices.iter().map(|&slice| self.surely(invariant, slice)));
        terms.implies(terms.and([may_start, self.mode.case]), throughout)
    }

    /// One under which it fails at some instant.
    pub fn breaks(&self, invariant: Term) -> Term {
        let terms = self.model.terms;
        let times = self.slices.iter().flat_map(|slice| [slice.from, slice.from.midpoint(slice.to)]);
        let inside = times.filter(|&time| time > 0.0 && exact(time).is_some_and(|time| time < *self.length));
        let fails = inside.map(|time| self.surely(terms.not(invariant), Slice { from: time, to: time }));
        terms.implies(self.mode.case, terms.or(fails))
    }

    /// A condition on the start under which `formula` holds all through the slice.
    fn surely(&self, formula: Term, slice: Slice) -> Term {
        let (terms, relations) = (self.model.terms, self.model.relations(self.mode));
        let formula = split_conditionals(terms, normal_form(terms, self.model.flows.expand(formula)));
        map_leaves(terms, formula, |leaf| {
            if !self.mode.moving().moves(terms, leaf) {
                return leaf;
            }
            let drifts = self.mode.drifting.iter().any(|&var| terms.mentions(leaf, var));
            let Some(atom) = Atom::of(terms, leaf).filter(|_| !drifts) else { return Term::FALSE };
            let side = |form: &Linear| {
                let (ends, slack) = relations.changes_in(slice, &self.mode.dynamics.direction(terms, form, 0)?)?;
                let most = ends.map(|change| terms.sum([form.to_term(terms), change, slack]));
                let compare = if atom.comparison == Comparison::Below { sal_ir::Terms::lt } else { sal_ir::Terms::le };
                Some(terms.and(most.map(|value| compare(terms, value, terms.num(0)))))
            };
            terms.and(atom.sides().iter().map(|form| side(form).unwrap_or(Term::FALSE)))
        })
    }
}
