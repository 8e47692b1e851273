//! The infinite runs that violate an LTL formula: none, by ranking functions, or one, by a recurrent set.

use serde::{Deserialize, Serialize};

use super::product::{Product, product};
use crate::{Claim, Monitor, System, Term, Trace};

/// A run of the [`product`] that enters a set of states, from each of which the same fair round leads back into it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Recurrence {
    /// A run of the system, which ends with the first round.
    pub run: Trace,
    /// For each of its states, the values of the variables that the product adds.
    pub promises: Vec<Vec<bool>>,
    pub set: Term,
    /// What each step of the round satisfies.
    pub round: Vec<Term>,
    /// For each fairness condition, a step of the round that starts where it holds.
    pub fair_at: Vec<usize>,
}

/// The invariant that each step of the [`product`] lowers the `ranks` or raises none, and that each fair round has one
/// that lowers them. To lower them is to take 1 or more from one that is not negative, and to raise none before it.
/// No run does that for ever, so then no infinite run violates the formula.
pub fn ranked(system: &System, formula: Term, ranks: &[Term]) -> Option<(System, Claim)> {
    let (terms, product) = (&system.terms, product(system, formula)?);
    let (mut falls, mut none_rises) = (Term::FALSE, Term::TRUE);
    for &rank in ranks {
        let next = terms.shift(rank, 1);
        let is_lower = terms.le(terms.add(next, terms.num(1)), rank);
        falls = terms.or([falls, terms.and([none_rises, terms.le(terms.num(0), rank), is_lower])]);
        none_rises = terms.and([none_rises, terms.le(next, rank)]);
    }
    let (mut monitor, mut all_met) = (Monitor::new(&product.system), Vec::new());
    for &fair in &product.fairness {
        let seen = monitor.flag();
        let met = terms.or([terms.var(seen), fair]);
        monitor.initially(terms.not(terms.var(seen)));
        monitor.at_each_step(terms.eq(terms.next(seen), terms.and([met, terms.not(falls)])));
        all_met.push(met);
    }
    let has_failed =
        monitor.after(terms.and([terms.not(falls), terms.or([terms.not(none_rises), terms.and(all_met)])]));
    Some((monitor.finish(), Claim::always(terms, terms.not(has_failed))))
}

/// The states of `set` from which `round` cannot be taken, is not fair, or does not lead back into the set.
/// `None` unless the round has a step for each fairness condition, and one at least.
pub fn strays(product: &Product, set: Term, round: &[Term], fair_at: &[usize]) -> Option<Term> {
    let (system, terms) = (&product.system, &product.system.terms);
    if round.is_empty() || fair_at.len() != product.fairness.len() {
        return None;
    }
    let mut round = round.to_vec();
    for (&at, &fair) in fair_at.iter().zip(&product.fairness) {
        let only = round.get_mut(at)?;
        *only = terms.and([*only, fair]);
    }
    let step = system.step_formula();
    let before = |rest: Term, &only: &Term| system.some_successor(terms.and([only, step, terms.shift(rest, 1)]));
    Some(terms.and([system.state_formula(), set, terms.not(round.iter().rev().fold(set, before))]))
}
