//! The search for hollow proofs, once the verdicts are out.

use std::time::{Duration, Instant};

use sal_ir::Event;

use super::{Execution, POLL};
use crate::answer::Remark;
use crate::worker::{Failure, Order, Reply};

/// The checks get what is left of the job's time, within these bounds.
const LEAST_TIME: Duration = Duration::from_millis(200);
const MOST_TIME: Duration = Duration::from_secs(5);

const LAST_WORDS: Duration = Duration::from_millis(200);

impl Execution<'_> {
    pub(super) fn inspect(&mut self, deadline: Instant) {
        let Ok(mut worker) = self.take_worker() else { return };
        let targets: Vec<usize> = (0..self.answers.len()).filter(|&goal| self.job.results[goal].is_some()).collect();
        let (problem, renumbering) = self.subproblem(&targets, false);
        let limit = deadline.saturating_duration_since(Instant::now()).clamp(LEAST_TIME, MOST_TIME);
        let deadline = Instant::now() + limit;
        worker.send(&Order::Stop);
        worker.send(&Order::Inspect { problem, options: self.job.options.clone(), limit });

        let mut remarks = Vec::new();
        while !self.is_cancelled() && Instant::now() < deadline + LAST_WORDS {
            match worker.receive(POLL) {
                Ok(Some(Reply::Inspecting(event))) => match renumbering.restore(event) {
                    Event::Finding(finding) => {
                        remarks.push(Remark::new(&self.job.problem.system, finding));
                        self.show_remark(&remarks[remarks.len() - 1]);
                    }
                    Event::InternalError { message, .. } => return self.internal_error(&message),
                    _ => {}
                },
                Ok(Some(Reply::Inspected)) => {
                    // Checks that were cut short are worth another try.
                    if Instant::now() < deadline || limit == MOST_TIME {
                        self.remember_inspection(&remarks);
                    }
                    self.worker = Some(worker);
                    return;
                }
                Ok(_) => {}
                Err(Failure::Panic(message)) => return self.internal_error(&message),
                Err(Failure::OutOfMemory | Failure::Crash(_)) => return,
            }
        }
    }
}
