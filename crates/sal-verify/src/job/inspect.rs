//! The search for hollow proofs, once the verdicts are out.

use std::time::{Duration, Instant};

use sal_ir::Role;

use super::{Execution, POLL};
use crate::answer::{Answer, Remark};
use crate::worker::{Failure, News, Order, Reply};

/// The checks get as long as the verdicts took, within these bounds.
const FOR_MODULE: (Duration, Duration) = (Duration::from_secs(2), Duration::from_secs(5));
const FOR_NAMED_ASSERTIONS: (Duration, Duration) = (Duration::from_millis(200), Duration::from_secs(1));

const LAST_WORDS: Duration = Duration::from_millis(200);

impl Execution {
    pub(super) fn inspect(&mut self, solving_time: Duration) {
        if self.has_no_run() {
            return;
        }
        let Ok(mut worker) = self.take_worker() else { return };
        let is_proved = |&goal: &usize| self.answers[goal].as_ref().is_some_and(|answer| answer.is_fact());
        let proved: Vec<usize> =
            (0..self.answers.len()).filter(|&goal| self.job.results[goal].is_some()).filter(is_proved).collect();
        let mut problem = self.cast(&proved, false);
        for goal in &mut problem.goals {
            match goal.role {
                Role::Target if goal.claim.invariant(&problem.system.terms).is_some() => goal.role = Role::Known,
                Role::Target => {}
                _ => goal.premises.clear(),
            }
        }
        let whole_module = self.job.whole_module;
        let (least, most) = if whole_module { FOR_MODULE } else { FOR_NAMED_ASSERTIONS };
        let limit = solving_time.clamp(least, most);
        let deadline = Instant::now() + limit;
        worker.send(&Order::Stop);
        worker.send(&Order::Inspect { problem, whole_module, options: self.job.options.clone(), limit });

        let mut remarks = Vec::new();
        while !self.is_cancelled() && Instant::now() < deadline + LAST_WORDS {
            match worker.receive(POLL) {
                Ok(Some(Reply::Inspecting(news))) => match news {
                    News::Finding(finding) => {
                        remarks.push(Remark::new(&self.job.problem.system, finding));
                        self.show_remark(&remarks[remarks.len() - 1]);
                    }
                    News::InternalError { message, .. } => return self.internal_error(&message),
                    _ => {}
                },
                Ok(Some(Reply::Inspected)) => {
                    // An assertion that is proved next time will need checks of its own.
                    let is_decided = |answer: &Option<Answer>| answer.as_ref().is_some_and(Answer::is_decided);
                    if self.job.results.iter().zip(&self.answers).all(|it| it.0.is_none() || is_decided(it.1)) {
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
