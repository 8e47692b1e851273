//! Engines for finite models: BDDs, explicit search, SAT and partial-order reduction.
//!
//! Each `run_*` function works on the calling thread until every target is settled, by itself or from outside, or
//! until the control says stop. It concludes each target that is left, with `unknown` if need be. The thread needs a
//! stack of about a kilobyte for each bit of the state.

mod bdd;
mod encode;
mod explicit;
mod export;
mod formula;
mod order;
mod portfolio;
mod reduction;
mod report;
mod sat;
mod tableau;
mod task;

pub use bdd::{Deadlocks, count_deadlocks};
pub use export::{Smv, export_promela, export_smv};
use sal_ir::{Control, Options, Problem, System};

/// Whether every variable that is not defined has a finite type, so that the engines of this crate apply.
pub fn is_finite(system: &System) -> bool {
    let defined: rustc_hash::FxHashSet<_> = system.definitions.iter().map(|&(var, _)| var).collect();
    let mut vars = system.vars.iter().chain(&system.rigid).copied().chain(system.choices());
    !system.has_flows()
        && system.generic.is_none()
        && vars.all(|var| defined.contains(&var) || system.terms.domain_size(var).is_some())
}

/// Runs all the engines, on at most two busy threads of its own, while the calling thread passes their events on.
/// A goal is `unknown` only once all have given up on it.
pub fn run(problem: &Problem, options: &Options, control: &Control) {
    portfolio::run(problem, options, control);
}

/// Decides invariants, deadlock, LTL and CTL with BDDs.
pub fn run_bdd(problem: &Problem, options: &Options, control: &Control) {
    bdd::run(problem, options, control);
}

/// Decides invariants and deadlock by visiting the states one by one.
pub fn run_explicit(problem: &Problem, options: &Options, control: &Control) {
    explicit::run(problem, options, control, &mut || {});
}

/// Decides the invariants and deadlock that are inductive within a few steps.
pub fn run_induction(problem: &Problem, options: &Options, control: &Control) {
    sat::induction::run(problem, options, control);
}

/// Looks for counterexamples with a SAT solver, with partial-order reduction when the options demand it.
pub fn run_bmc(problem: &Problem, options: &Options, control: &Control) {
    sat::run(problem, options, control);
}
