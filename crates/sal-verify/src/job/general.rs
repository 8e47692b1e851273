//! Settles an assertion by a proof for all the parameters of its context.

use std::time::{Duration, Instant};

use super::Execution;
use crate::Status;

/// How long the engines have a large instance to themselves.
const HEAD_START: Duration = Duration::from_millis(1500);

impl Execution {
    /// For an instance, the proof for all comes between a short attempt and the long one. Returns the time for that.
    pub(super) fn solve_through_family(&mut self, turn_is_over: &dyn Fn() -> bool) -> Duration {
        let (timeout, started) = (self.job.options.timeout, Instant::now());
        if self.job.options.engine != "auto" {
            self.job.general.clear();
        }
        if self.job.general.is_empty() || self.job.problem.system.needs_instance() {
            return timeout;
        }
        self.solve(HEAD_START.min(timeout / 4), turn_is_over);
        let goals = self.awaiting_trials();
        // The family has runs, but this instance may have none.
        if self.open_targets().is_empty() && !self.vetting.is_start_open {
            self.run_general(timeout.saturating_mul(goals.len() as u32) / 2, turn_is_over);
        }
        for goal in self.awaiting_trials() {
            self.answers[goal] = None;
            self.stuck.remove(&goal);
        }
        self.job.general.clear();
        timeout.saturating_sub(started.elapsed() / goals.len().max(1) as u32)
    }

    /// `None` if it was interrupted.
    pub(super) fn run_general(&mut self, time: Duration, turn_is_over: &dyn Fn() -> bool) -> Option<()> {
        let time = time / self.job.general.len().max(1) as u32;
        for job in self.job.general.clone() {
            for (index, mut result) in self.run_trial(job, time, turn_is_over)? {
                if matches!(result.status, Status::Proved | Status::Conditional) {
                    result.for_all_sizes = result.instance.is_some();
                    self.take_over(index, result);
                }
            }
        }
        Some(())
    }
}
