//! Invariants of a [`sal_ir::Family`], for all its sizes at once.
//!
//! The searches work on small instances. Only what is inductive there goes to Z3, with its quantifiers.

mod alternation;
mod counterexamples;
mod induction;
mod inference;
mod instance;
mod lemmas;

pub use counterexamples::run as counterexamples;
pub use inference::{existential_invariants, universal_invariants};
pub use lemmas::run as lemmas;
use sal_ir::{Op, Problem, SortKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FamilyKind {
    /// Its sizes are parameters, or those of uninterpreted types.
    Open,
    /// Its arrays are over the integers.
    Integers,
}

/// `None` if these engines have nothing to add to the others.
pub fn kind_of_family(Problem { system, goals }: &Problem) -> Option<FamilyKind> {
    let family = system.family.as_ref().filter(|_| !system.has_flows() && system.generic.is_none())?;
    let terms = &system.terms;
    // An instance has cells only for variables, and freedom from deadlock speaks of some next state.
    let binds_array = |term| match *terms.op(term) {
        Op::Forall(var) | Op::Exists(var) => matches!(terms.sort_kind(terms.info(var).sort), SortKind::Array { .. }),
        _ => false,
    };
    if terms.post_order(goals.iter().filter_map(|goal| goal.claim.invariant(terms))).into_iter().any(binds_array) {
        return None;
    }
    let mut claims = goals.iter().filter_map(|goal| goal.claim.invariant(terms));
    let is_quantified = claims.any(|holds| terms.has_binder(holds));
    let has_relations = family.has_relations();
    let is_axiomatic = || [system.state_formula(), system.step_formula()].iter().any(|&it| terms.has_binder(it));
    if system.needs_instance() || (has_relations && (is_quantified || is_axiomatic())) {
        Some(FamilyKind::Open)
    } else {
        (is_quantified || has_relations).then_some(FamilyKind::Integers)
    }
}
