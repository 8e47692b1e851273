//! Tries an assertion that is undecided for all parameters on small instances.

use std::time::{Duration, Instant};

use sal_ir::Reason;

use super::{Execution, Job};
use crate::answer::Conclusion;
use crate::{AssertionResult, Status, Update};

/// For all the instances of a job together.
pub(super) const LONGEST: Duration = Duration::from_secs(10);

impl Execution {
    /// Whether the goal's `unknown` is not the last word yet.
    pub(super) fn awaits_trials(&self, goal: usize) -> bool {
        let is_open = |conclusion: &Conclusion| match conclusion {
            Conclusion::Unknown { reason, .. } => !matches!(reason, Reason::Cancelled | Reason::Crash),
            // The solver's values for the parameters need not be the smallest that fail.
            Conclusion::Refuted(_) | Conclusion::Flawed { trace: Some(_), .. } => {
                !self.job.problem.system.parameters.is_empty()
            }
            _ => false,
        };
        !(self.job.trials.is_empty() && self.job.general.is_empty())
            && self.job.results[goal].is_some()
            && self.answers[goal].as_ref().is_some_and(|answer| is_open(&answer.conclusion))
    }

    pub(super) fn awaiting_trials(&self) -> Vec<usize> {
        (0..self.answers.len()).filter(|&goal| self.awaits_trials(goal)).collect()
    }

    /// Leaves goals waiting only if it was cancelled or its turn is over.
    pub(super) fn run_trials(&mut self, turn_is_over: &dyn Fn() -> bool) {
        let (goals, mut hidden) = (self.awaiting_trials(), Vec::new());
        if goals.is_empty() {
            return;
        }
        let spent = self.started.map_or(Duration::ZERO, |started| started.elapsed());
        let time = self.job.options.timeout.saturating_mul(goals.len() as u32);
        let deadline = Instant::now() + time.saturating_sub(spent).max(time / 4).min(LONGEST);
        for job in self.job.trials.clone() {
            let left = deadline.saturating_duration_since(Instant::now());
            if left.is_zero() {
                break;
            }
            let Some(results) = self.run_trial(job, left / 2, turn_is_over) else { return };
            for (index, result) in results {
                match result.status {
                    Status::Refuted => self.take_over(index, result),
                    Status::Error if result.trace.is_some() => hidden.push((index, result)),
                    _ => {}
                }
            }
        }
        let is_refuted =
            |goal: usize| matches!(&self.answers[goal], Some(it) if matches!(it.conclusion, Conclusion::Refuted(_)));
        hidden.retain(|(index, _)| !self.waiting_goal(*index).is_some_and(is_refuted));
        hidden.into_iter().for_each(|(index, result)| self.take_over(index, result));
        let spent = self.started.map_or(Duration::ZERO, |started| started.elapsed());
        if self.run_general(time.saturating_sub(spent).max(time / 8), turn_is_over).is_some() {
            self.end_trials();
        }
    }

    /// What is still unknown stays so.
    pub(super) fn end_trials(&mut self) {
        let goals = self.awaiting_trials();
        self.job.trials.clear();
        self.job.general.clear();
        goals.into_iter().for_each(|goal| self.publish(goal));
    }

    /// The results of one instance for the goals that wait, or `None` if it was interrupted.
    pub(super) fn run_trial(
        &mut self,
        mut job: Job,
        time: Duration,
        turn_is_over: &dyn Fn() -> bool,
    ) -> Option<Vec<(usize, AssertionResult)>> {
        for result in &mut job.results {
            result.take_if(|(index, _)| self.waiting_goal(*index).is_none());
        }
        let count = job.results.iter().flatten().count();
        if count == 0 {
            return Some(Vec::new());
        }
        (job.options.timeout, job.options.jobs) = (time / count as u32, self.job.options.jobs);
        let mut trial = Execution::new(job, self.around.clone());
        (trial.started, trial.worker) = (self.started, self.worker.take());
        trial.consult_cache();
        trial.solve(trial.job.options.timeout, turn_is_over);
        self.worker = trial.worker.take();
        trial.open_targets().is_empty().then(|| trial.job.results.into_iter().flatten().collect())
    }

    fn waiting_goal(&self, index: usize) -> Option<usize> {
        let goal = self.job.results.iter().position(|result| result.as_ref().is_some_and(|it| it.0 == index));
        goal.filter(|&goal| self.awaits_trials(goal))
    }

    /// Makes the result of an instance that of the assertion.
    pub(super) fn take_over(&mut self, index: usize, result: AssertionResult) {
        if let Some(goal) = self.waiting_goal(index) {
            self.job.results[goal] = None;
            // The depth that is safe in this instance need not be so in others.
            let result = Box::new(AssertionResult { safe_to: None, ..result });
            (self.around.emit)(Update::Result { index, result });
        }
    }
}
