//! What a rule makes of a claim.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use sal_ir::{Claim, Process, System, Term, Terms, VarId};

#[derive(Default)]
pub(crate) struct Derivation {
    /// The claim holds if all of these do.
    pub problems: Vec<Derived>,
    /// And these, which need no evidence.
    pub side_conditions: Vec<Derived>,
    /// The invariants of the system that they show on the way.
    pub established: Vec<Term>,
    /// The ranking functions that it relies on.
    pub ranks: Vec<Term>,
    /// What a certificate takes as given, beside the rule itself.
    pub premises: Vec<String>,
}

pub(crate) struct Derived {
    pub system: System,
    pub claim: Claim,
    /// Its invariants are the original system's too, where they speak of its variables.
    pub has_all_runs: bool,
    /// The original variables, where it has copies of them.
    pub originals: Option<Rc<FxHashMap<VarId, VarId>>>,
}

impl Derived {
    pub fn new((system, claim): (System, Claim), has_all_runs: bool) -> Derived {
        Derived { system, claim, has_all_runs, originals: None }
    }

    /// That `formula` is unsatisfiable.
    pub fn impossible(terms: &Terms, formula: Term) -> Derived {
        Derived::new((System::new(terms.clone(), Process::Sync(Vec::new())), Claim::Formula(terms.not(formula))), false)
    }
}

/// Whether each is a well-sorted formula that reads one state of `system`, and nothing else.
pub(crate) fn are_about_a_state(system: &System, formulas: impl IntoIterator<Item = Term>) -> bool {
    let own: FxHashSet<VarId> = system.vars.iter().chain(&system.rigid).copied().collect();
    formulas.into_iter().all(|formula| system.terms.is_formula(formula, |var, step| step == 0 && own.contains(&var)))
}
