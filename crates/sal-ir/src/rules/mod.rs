//! Restatements of a temporal claim as claims about other systems.
//!
//! Each is a pure function: called twice on one arena, it gives the same variables and terms. An LTL formula holds if
//! the claims of [`no_bad_prefix`], [`no_halting_violation`] and, for some bound, [`fair_rounds_at_most`] all do.
//! A rule gives `None` if a temporal operator stands where only a value can.

mod looking_back;
mod product;
mod stutter;

pub use product::{Product, product};
pub use stutter::{bad_prefix_formula, stutter_at_deadlock};

use crate::normal_form::Formulas;
use crate::{Claim, Monitor, Sort, System, Term, Var, VarId, VarKind};

/// An invariant whose counterexamples are the finite runs that already break an LTL formula.
pub fn no_bad_prefix(system: &System, formula: Term) -> Option<(System, Claim)> {
    let terms = &system.terms;
    let (formulas, negation) = Formulas::negating(terms, formula)?;
    // A monitor that guesses nothing suits induction better.
    let (system, is_broken) = match looking_back::monitor(system, &formulas, negation) {
        Some(watched) => watched,
        None => product(system, formula).map(|product| (product.system, product.is_broken))?,
    };
    Some((system, Claim::always(terms, terms.not(is_broken))))
}

/// An invariant whose counterexamples are the runs that end in a deadlock and violate an LTL formula.
/// `can_step` must be equivalent to [`System::enabled_formula`].
pub fn no_halting_violation(system: &System, formula: Term, can_step: Term) -> Option<(System, Claim)> {
    let (terms, product) = (&system.terms, product(system, formula)?);
    Some((product.system, Claim::always(terms, terms.implies(product.is_broken_by_halting, can_step))))
}

/// The invariant that no run meets all the fairness conditions of the [`product`] more than `bound` times. Then none
/// does so forever, and no infinite run violates the formula.
pub fn fair_rounds_at_most(system: &System, formula: Term, bound: u64) -> Option<(System, Claim)> {
    let (terms, product) = (&system.terms, product(system, formula)?);
    let mut monitor = Monitor::new(&product.system);
    let seen: Vec<_> = product.fairness.iter().map(|&fair| (monitor.flag(), fair)).collect();
    let met = |&(flag, fair): &(VarId, Term)| terms.or([terms.var(flag), fair]);
    let completes = terms.and(seen.iter().map(met));
    for condition in &seen {
        monitor.initially(terms.not(terms.var(condition.0)));
        monitor.at_each_step(terms.eq(terms.next(condition.0), terms.and([met(condition), terms.not(completes)])));
    }
    let rounds = monitor.variable(Var { low: Some(0.into()), ..Var::new("rounds", Sort::INT, VarKind::State) });
    let count = terms.var(rounds);
    monitor.initially(terms.eq(count, terms.num(0)));
    monitor.at_each_step(terms.eq(terms.next(rounds), terms.ite(completes, terms.add(count, terms.num(1)), count)));
    Some((monitor.finish(), Claim::always(terms, terms.le(count, terms.num(bound)))))
}
