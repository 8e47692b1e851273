//! Engines for finite models: BDDs, explicit search, SAT and partial-order reduction.
//!
//! An engine's thread needs a stack of about a kilobyte for each bit of the state.

mod bdd;
mod encode;
mod explicit;
mod export;
mod formula;
mod limits;
mod order;
mod reduction;
mod refusal;
mod sat;
mod tableau;
mod task;

pub use bdd::{Deadlocks, Tuning, count_deadlocks, run as bdd, run_tuned as tuned_bdd};
pub use explicit::run as explicit;
pub use export::{Smv, export_promela, export_smv};
use sal_ir::System;
pub use sat::induction::run as induction;
pub use sat::{run as bmc, run_reduced_only as reduced_bmc};

/// Whether every variable that is not defined has a finite type, so that the engines of this crate apply.
pub fn is_finite(system: &System) -> bool {
    let defined: rustc_hash::FxHashSet<_> = system.definitions.iter().map(|&(var, _)| var).collect();
    let mut vars = system.vars.iter().chain(&system.rigid).copied().chain(system.choices());
    !system.has_flows()
        && !system.has_elementary()
        && !system.needs_instance()
        && vars.all(|var| defined.contains(&var) || system.terms.domain_size(var).is_some())
}
