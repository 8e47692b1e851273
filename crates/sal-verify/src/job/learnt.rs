//! What one order has found out about a module, so that later orders need not ask again.

use sal_ir::{Problem, Role};

#[derive(Default)]
pub(super) struct Learnt {
    /// Which goals took part in the last order to solve. What follows holds of any problem with no others.
    goals: Vec<bool>,
    /// For each undefined value, whether it has an effect in no state.
    pub idle: Option<Vec<bool>>,
    /// No run meets an undefined value that has an effect.
    pub is_total: bool,
    pub loses_nothing: bool,
    /// The goals for which an engine has warned that the module can deadlock.
    pub ignores_deadlock: Vec<usize>,
}

impl Learnt {
    pub fn start_solving(&mut self, problem: &Problem) {
        self.goals = problem.goals.iter().map(|goal| goal.role != Role::Idle).collect();
        (self.idle, self.is_total) = (None, false);
    }

    pub fn idle_in(&self, problem: &Problem) -> Option<Vec<bool>> {
        let mut goals = problem.goals.iter().zip(&self.goals);
        self.idle.clone().filter(|_| goals.all(|(goal, &took_part)| took_part || goal.role == Role::Idle))
    }

    /// For questions about reachable states and steps alone.
    pub fn idle_on_runs(&self, problem: &Problem) -> Option<Vec<bool>> {
        self.idle_in(problem).map(|idle| idle.into_iter().map(|is_idle| is_idle || self.is_total).collect())
    }
}
