//! Verifies systems with affine flows: relational abstraction, its refinement, and confirmation of traces.

mod dynamics;
mod explain;
mod invariant;
mod logic;
mod math;
mod mode;
mod notation;
mod relations;
#[cfg(test)]
mod tests;

pub use explain::{FlowFacts, Relation, Replacement, explain, replacement};
use sal_ir::{Control, Options, Outcome, Problem, Reason, Role, Verdict};

/// Gives each target of a problem whose system has flows exactly one verdict.
pub fn run(problem: &Problem, _options: &Options, control: &Control) {
    for (goal, _) in problem.goals.iter().enumerate().filter(|(_, goal)| goal.role == Role::Target) {
        control.conclude(
            goal,
            Outcome::new("hybrid", Verdict::unknown(Reason::Unsupported, "flows are not verified yet")),
        );
    }
}
