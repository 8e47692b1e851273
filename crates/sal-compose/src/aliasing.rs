//! The side condition of a proof for every length.
//!
//! In a generic system each array element that a module writes is a variable of its own. If two of those could be
//! one element, a step that writes the one while it keeps the other would be lost, and with it a counterexample.

use std::collections::BTreeSet;

use sal_ir::{Control, Op, Process, System, Term, Terms, VarId};
use sal_solver::{Answer, Solver};

use crate::part::state_vars;

/// Why the generic system may have fewer runs than an instance, if it may.
pub(crate) fn obstacle(system: &System, control: &Control) -> Option<String> {
    let (terms, generic) = (&system.terms, system.generic.as_ref()?);
    let held = held(system);
    let other_instance = |&index: &VarId| terms.var(terms.declare(terms.info(index).clone()));
    let others: Vec<Term> = generic.indices.iter().map(other_instance).collect();
    let elsewhere = |term: Term| {
        terms.substitute(term, |var, _| Some(others[generic.indices.iter().position(|&index| index == var)?]))
    };
    let mut solver = Solver::new(terms, control);
    solver.assert(terms.and([system.rigid_formula(), elsewhere(system.rigid_formula())]));

    for (at, &(_, element)) in generic.elements.iter().enumerate() {
        if let Some(&whole) = state_vars(system, [element]).iter().find(|var| held.contains(var)) {
            let (element, whole) = (terms.show(element), &terms.info(whole).name);
            return Some(format!("`{element}` is written by one module, and all of `{whole}` by another"));
        }
        for &(_, other) in &generic.elements[..at] {
            if solver.check(&[overlap(system, element, elsewhere(other))]) != Answer::Unsat {
                let [one, other] = [element, other].map(|it| terms.show(it));
                return Some(format!("two modules may write the same variable, as `{one}` and as `{other}`"));
            }
        }
    }
    None
}

/// The variables that a module writes or keeps, or that a composition keeps.
pub(crate) fn held(system: &System) -> BTreeSet<VarId> {
    let mut held = BTreeSet::new();
    let mut pending = vec![&system.process];
    while let Some(process) = pending.pop() {
        match process {
            Process::Base(base) => held.extend(base.controlled.iter().chain(&base.defined)),
            Process::Sync(parts) => pending.extend(parts),
            Process::Async { branches, frame } => {
                held.extend(frame);
                pending.extend(branches.iter().map(|branch| &branch.process));
            }
        }
    }
    held
}

/// Holds at least when the two elements share any storage.
fn overlap(system: &System, one: Term, other: Term) -> Term {
    let terms = &system.terms;
    let [(one, one_path), (other, other_path)] = [one, other].map(|element| path(terms, element));
    if one == other && terms.as_var(one).is_some() {
        return terms.and(one_path.into_iter().zip(other_path).map(|(left, right)| terms.eq(left, right)));
    }
    let shared = state_vars(system, [one]);
    terms.bool(state_vars(system, [other]).iter().any(|var| shared.contains(var)))
}

/// `a` and `[i, j]`, for `a[i][j]`.
fn path(terms: &Terms, mut element: Term) -> (Term, Vec<Term>) {
    let mut indices = Vec::new();
    while let (Op::Select, &[array, index]) = (terms.op(element), terms.args(element)) {
        indices.insert(0, index);
        element = array;
    }
    (element, indices)
}
