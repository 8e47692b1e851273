//! The side condition of a proof for every length.
//!
//! In a generic system each array element that a module writes is a variable of its own. If two of those could be
//! one element, a step that writes the one while it keeps the other would be lost, and with it a counterexample.

use std::collections::BTreeSet;

use super::{Copy, helper};
use crate::{Process, System, Term, VarId};

/// Formulas that must be unsatisfiable, or the generic system may have fewer runs than an instance. Each comes with
/// what it would mean.
pub fn overlaps(system: &System) -> Vec<(Term, String)> {
    let (terms, held) = (&system.terms, held(system));
    let Some(generic) = &system.generic else { return Vec::new() };
    let elsewhere = |term: Term| {
        let other = |var: VarId| terms.var(helper(terms, terms.info(var).clone(), var.index(), Copy::Elsewhere));
        terms.substitute(term, |var, _| generic.indices.contains(&var).then(|| other(var)))
    };
    let in_range = terms.and([system.rigid_formula(), elsewhere(system.rigid_formula())]);
    let mut overlaps = Vec::new();
    for (at, &(_, element)) in generic.elements.iter().enumerate() {
        if let Some(&whole) = system.state_vars([element]).iter().find(|var| held.contains(var)) {
            let (element, whole) = (terms.show(element), &terms.info(whole).name);
            return vec![(
                Term::TRUE,
                format!("`{element}` is written by one module, and all of `{whole}` by another"),
            )];
        }
        for &(_, other) in &generic.elements[..at] {
            let overlap = terms.and([in_range, overlap(system, element, elsewhere(other))]);
            if overlap != Term::FALSE {
                let [one, other] = [element, other].map(|it| terms.show(it));
                overlaps
                    .push((overlap, format!("two modules may write the same variable, as `{one}` and as `{other}`")));
            }
        }
    }
    overlaps
}

/// The variables that a module writes or keeps, or that a composition keeps.
pub fn held(system: &System) -> BTreeSet<VarId> {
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
    let [(one, one_path), (other, other_path)] = [one, other].map(|element| terms.path(element));
    if one == other && terms.as_var(one).is_some() {
        return terms.and(one_path.into_iter().zip(other_path).map(|(left, right)| terms.eq(left, right)));
    }
    let shared = system.state_vars([one]);
    terms.bool(system.state_vars([other]).iter().any(|var| shared.contains(var)))
}
