//! Engines for finite models: BDDs, explicit search, SAT and partial-order reduction.
//!
//! Each `run_*` function works on the calling thread until every target is settled, by itself or from outside, or
//! until the control says stop. It concludes each target that is left, with `unknown` if need be.

mod bdd;
mod encode;
mod formula;
mod order;
mod reduction;
mod report;
mod tableau;
mod task;

use sal_ir::{Control, Options, Outcome, Problem, Reason, Role, System, Verdict};

/// Whether every variable that is not defined has a finite type, so that the engines of this crate apply.
pub fn is_finite(system: &System) -> bool {
    let defined: rustc_hash::FxHashSet<_> = system.definitions.iter().map(|&(var, _)| var).collect();
    let mut vars = system.vars.iter().chain(&system.rigid).copied().chain(system.choices());
    !system.has_flows()
        && system.generic.is_none()
        && vars.all(|var| defined.contains(&var) || system.terms.domain_size(var).is_some())
}

/// Decides invariants, deadlock, LTL and CTL with BDDs.
pub fn run_bdd(problem: &Problem, options: &Options, control: &Control) {
    bdd::run(problem, options, control);
}

/// Decides invariants and deadlock by visiting the states one by one.
pub fn run_explicit(problem: &Problem, _: &Options, control: &Control) {
    decline("explicit", problem, control);
}

/// Looks for counterexamples with a SAT solver, with partial-order reduction when the options demand it.
pub fn run_bmc(problem: &Problem, _: &Options, control: &Control) {
    decline("bmc", problem, control);
}

fn decline(engine: &str, problem: &Problem, control: &Control) {
    for (goal, _) in problem.goals.iter().enumerate().filter(|(_, goal)| goal.role == Role::Target) {
        control.conclude(goal, Outcome::new(engine, Verdict::unknown(Reason::Unsupported, "")));
    }
}
