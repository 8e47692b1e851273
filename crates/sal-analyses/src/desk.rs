//! Where an analysis poses its goals.

use std::time::Duration;

use sal_ir::{Control, Options, Problem, Role, Unknown};
use sal_prove::{Event, Scheduler, Stored, Verdict};

use crate::undefined;

#[derive(Clone, Copy)]
pub struct Desk<'a> {
    pub scheduler: &'a Scheduler,
    /// The user's.
    pub options: &'a Options,
    pub control: &'a Control,
    /// Takes what the user should hear.
    pub tell: &'a dyn Fn(Event),
}

impl Desk<'_> {
    /// The user's own question, about a [`crate::simplified`] problem.
    /// It calls `is_total` if it proves on the way that no run meets an undefined value.
    pub fn solve(&self, problem: &Problem, stored: &[Stored], is_total: &dyn Fn()) {
        undefined::solve((self.scheduler, self.options, stored, is_total), problem, self.control, &mut |event| {
            (self.tell)(event)
        });
    }

    /// The outcome for each target of a derived problem, in which what is [`Role::Known`] has been proved before.
    /// The user's engine and depth are for the user's question only.
    pub(crate) fn ask(&self, problem: Problem, limit: Duration) -> Vec<Option<Result<Verdict, Unknown>>> {
        self.ask_by(Options::default(), problem, limit)
    }

    /// [`Desk::ask`], with the engine and the depths of `method`.
    pub(crate) fn ask_by(
        &self,
        method: Options,
        mut problem: Problem,
        limit: Duration,
    ) -> Vec<Option<Result<Verdict, Unknown>>> {
        problem.goals.iter_mut().filter(|goal| goal.role == Role::Known).for_each(|goal| goal.role = Role::Assumed);
        let Options { timeout, jobs, memory_megabytes, infinite_runs, hybrid, .. } = self.options.clone();
        let options = Options { timeout, jobs, memory_megabytes, infinite_runs, hybrid, ..method };
        let mut outcomes = vec![None; problem.goals.len()];
        undefined::solve((self.scheduler, &options, &[], &|| ()), &problem, &self.control.child(limit), &mut |event| {
            match event {
                Event::Decided { goal, verdict, .. } if problem.goals[goal].role == Role::Target => {
                    outcomes[goal] = Some(Ok(verdict))
                }
                Event::Unknown { goal, unknown, .. } => outcomes[goal] = Some(Err(unknown)),
                Event::InternalError { goal, message } => {
                    goal.into_iter().for_each(|goal| outcomes[goal] = None);
                    (self.tell)(Event::InternalError { goal: None, message });
                }
                _ => {}
            }
        });
        outcomes
    }
}
