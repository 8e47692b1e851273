//! An LTL formula as invariants. Each function gives `None` if a temporal operator stands where only a value can.

use super::{automaton, looking_back, product};
use rustc_hash::FxHashMap;

use crate::normal_form::{Formulas, Node, Paths};
use crate::{Claim, Monitor, Op, Sort, System, Temporal, Term, Terms, Var, VarId, VarKind};

/// A kind of run that may violate a formula.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TemporalPart {
    /// Excluded by [`no_bad_prefix`].
    BadPrefix,
    /// Excluded by [`no_halting_violation`].
    Halting,
    /// Excluded by [`fair_rounds_at_most`], for some bound.
    Endless,
}

/// The formula holds if no run of these kinds violates it.
pub fn temporal_parts(terms: &Terms, formula: Term, infinite_runs: bool) -> Option<Vec<TemporalPart>> {
    let (formulas, negation) = Formulas::negating(terms, formula)?;
    if formulas.needs_only_a_prefix(negation) {
        return Some(vec![TemporalPart::BadPrefix]);
    }
    let prefix = formulas.may_hold_of_a_prefix(negation).then_some(TemporalPart::BadPrefix);
    Some(
        prefix
            .into_iter()
            .chain((!infinite_runs).then_some(TemporalPart::Halting))
            .chain([TemporalPart::Endless])
            .collect(),
    )
}

/// An LTL formula whose every counterexample refutes the CTL `formula`, if that speaks only of all paths.
pub fn along_one_path(terms: &Terms, formula: Term) -> Option<Term> {
    let (formulas, negation) = Formulas::negating(terms, formula)?;
    let is_universal = |node: &Node| {
        matches!(node, Node::Next(Paths::All, _) | Node::Until(Paths::All, ..) | Node::Release(Paths::All, ..))
    };
    let linear = |term: Term| match terms.op(term) {
        Op::Temporal(Temporal::AX | Temporal::EX) => terms.temporal(Temporal::X, terms.args(term)),
        Op::Temporal(Temporal::AG | Temporal::EG) => terms.temporal(Temporal::G, terms.args(term)),
        Op::Temporal(Temporal::AF | Temporal::EF) => terms.temporal(Temporal::F, terms.args(term)),
        Op::Temporal(Temporal::AU | Temporal::EU) => terms.temporal(Temporal::U, terms.args(term)),
        _ => term,
    };
    formulas
        .parts(negation)
        .all(|(_, node)| !is_universal(node))
        .then(|| terms.rewrite(formula, &mut FxHashMap::default(), linear))
}

/// Whether a formula counts so many steps that a variable for each `X` would be too many.
pub fn has_deadline(terms: &Terms, formula: Term) -> bool {
    const FEW_STEPS: usize = 16;
    let parts = terms.post_order_until([formula], |part| !terms.is_temporal(part));
    parts.into_iter().filter(|&part| *terms.op(part) == Op::Temporal(Temporal::X)).count() > FEW_STEPS
}

/// An invariant whose counterexamples are the finite runs that already break an LTL formula.
pub fn no_bad_prefix(system: &System, formula: Term) -> Option<(System, Claim)> {
    let terms = &system.terms;
    let (formulas, negation) = Formulas::negating(terms, formula)?;
    let recent = || looking_back::monitor(system, &formulas, negation);
    let automaton = || automaton::monitor(system, &formulas, negation);
    // A monitor that guesses nothing suits induction better.
    let watched = if has_deadline(terms, formula) { automaton().or_else(recent) } else { recent().or_else(automaton) };
    let (system, is_broken) = match watched {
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
