//! `EF(p)` by the initial states from which given steps lead to `p`, or by one from which nothing does.

use crate::{Claim, Op, System, Temporal, Term, Terms};

/// `p`, if the claim is `EF(p)` with no temporal operator in `p`.
pub fn sought(terms: &Terms, claim: &Claim) -> Option<Term> {
    let &Claim::Formula(formula) = claim else { return None };
    let (&Op::Temporal(Temporal::EF), &[target]) = (terms.op(formula), terms.args(formula)) else { return None };
    (!terms.is_temporal(target)).then_some(target)
}

/// The states from which steps that satisfy those of `route`, one by one, can lead to `target` or through it.
/// The system must have no undefined values, since these would be chosen in the claim's favour.
pub fn leads_to(system: &System, route: &[Term], target: Term) -> Term {
    let (terms, step) = (&system.terms, system.step_formula());
    let before = |rest: Term, &only: &Term| system.some_successor(terms.and([only, step, terms.shift(rest, 1)]));
    terms.or([target, route.iter().rev().fold(target, before)])
}

/// That `target` is out of reach of the initial states that satisfy `among`.
pub fn out_of_reach(system: &System, among: Term, target: Term) -> (System, Claim) {
    let mut system = system.clone();
    system.init.extend(system.terms.conjuncts(among));
    let claim = Claim::always(&system.terms, system.terms.not(target));
    (system, claim)
}
