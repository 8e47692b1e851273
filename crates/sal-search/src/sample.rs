//! One state with the values of the constants, outside any trace.

use sal_ir::{Assignment, Evaluator, Terms};
use sal_solver::Solver;

use crate::model::Model;

#[derive(Clone)]
pub struct Sample {
    pub rigid: Assignment,
    pub state: Assignment,
}

impl Sample {
    /// The state at `step` of the solver's model.
    pub fn read(model: &Model, solver: &mut Solver, step: u32) -> Option<Sample> {
        Some(Sample { rigid: model.rigid_values(solver)?, state: solver.assignment(&model.vars, step)? })
    }

    pub fn values<'a>(&'a self, terms: &'a Terms) -> Evaluator<'a> {
        Evaluator::new(terms, &self.rigid, &[&self.state])
    }
}
