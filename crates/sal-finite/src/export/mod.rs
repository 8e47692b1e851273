//! Writes a finite system for other model checkers, with the same reachable states.

mod enabledness;
mod overflow;
mod promela;
mod smv;
mod syntax;

use std::time::Duration;

pub use promela::export_promela;
use sal_ir::{Control, Goal, Problem, System};
pub use smv::{Smv, export_smv};

use crate::encode::Model;

const INSIDE_A_VALUE: &str = "a temporal operator stands inside a value";

fn first_goal(problem: &Problem) -> Result<&Goal, String> {
    problem.goals.first().ok_or_else(|| "there is no assertion to export".into())
}

fn model_of(system: &System) -> Result<Model<'_>, String> {
    Model::new(system, 0, &Control::new(Duration::MAX)).map_err(|refusal| refusal.detail)
}
