//! Holds back an `unknown` that has a counterexample to induction, until there is advice about it.

use std::time::{Duration, Instant};

use sal_analyses::{Advice, Reach};
use sal_ir::{Reason, Unknown, VarKind, WitnessKind};

use super::{Execution, POLL};
use crate::TraceKind;
use crate::answer::{Conclusion, NamedTrace};
use crate::worker::{Failure, News, Order, Reply};

const LAST_WORDS: Duration = Duration::from_millis(200);

/// Advice takes this part of the time limit, for all the assertions of a job together.
const SHARE: u32 = 10;

/// A goal whose proof is stuck.
pub(super) enum Stuck {
    Waiting(sal_ir::Trace),
    Advised(Advice),
}

impl Execution {
    pub(super) fn note_stuck(&mut self, goal: usize, unknown: &Unknown) {
        let (job, system) = (&self.job, &self.job.problem.system);
        let is_wanted = job.is_vetted && !job.is_trial && job.results[goal].is_some() && self.answers[goal].is_none();
        let is_possible = !system.has_flows()
            && !system.needs_instance()
            && !unknown
                .witness
                .iter()
                .any(|it| it.trace.rigid.keys().any(|&var| system.terms.info(var).kind == VarKind::Last))
            && job.problem.goals[goal].claim.invariant(&system.terms).is_some();
        let witness = unknown.witness.as_ref().filter(|it| it.kind == WitnessKind::Induction);
        if let Some(witness) = witness.filter(|_| is_wanted && is_possible) {
            self.stuck.insert(goal, Stuck::Waiting(witness.trace.clone()));
        }
    }

    pub(super) fn awaits_advice(&self, goal: usize) -> bool {
        let is_open = |it: &Conclusion| matches!(it, Conclusion::Unknown { reason, .. } if *reason != Reason::Crash);
        matches!(self.stuck.get(&goal), Some(Stuck::Waiting(_)))
            && self.answers[goal].as_ref().is_some_and(|answer| is_open(&answer.conclusion))
    }

    /// Publishes every result that waits, with advice unless the run was cancelled.
    pub(super) fn advise(&mut self) {
        let goals: Vec<usize> = self.stuck.keys().copied().filter(|&goal| self.awaits_advice(goal)).collect();
        let deadline = Instant::now() + self.job.options.timeout / SHARE;
        for (done, &goal) in goals.iter().enumerate() {
            let Some(Stuck::Waiting(path)) = self.stuck.remove(&goal) else { continue };
            let limit = deadline.saturating_duration_since(Instant::now()) / (goals.len() - done) as u32;
            let advice = self.ask_for_advice(goal, path, limit);
            self.stuck.extend(advice.map(|advice| (goal, Stuck::Advised(advice))));
            self.publish(goal);
        }
    }

    fn ask_for_advice(&mut self, goal: usize, path: sal_ir::Trace, limit: Duration) -> Option<Advice> {
        (!self.is_cancelled() && !limit.is_zero()).then_some(())?;
        let (mut worker, mut advice) = (self.take_worker().ok()?, None);
        let (problem, deadline) = (self.cast(&[goal], false), Instant::now() + limit + LAST_WORDS);
        worker.send(&Order::Stop);
        worker.send(&Order::Advise { problem, goal, path, options: self.job.options.clone(), limit });
        while !self.is_cancelled() && Instant::now() < deadline {
            match worker.receive(POLL) {
                Ok(Some(Reply::Advising(newer))) => advice = Some(*newer),
                Ok(Some(Reply::Inspecting(News::InternalError { message, .. }))) => self.internal_error(&message),
                Ok(Some(Reply::Advised)) => {
                    self.worker = Some(worker);
                    break;
                }
                Ok(_) => {}
                Err(failure) => {
                    if let Failure::Panic(message) = failure {
                        self.internal_error(&message);
                    }
                    break;
                }
            }
        }
        advice
    }

    /// Adds the goal's advice, if it has any, to a result with its witness.
    pub(super) fn present_advice(&self, goal: usize, result: &mut crate::AssertionResult) {
        let (Some(Stuck::Advised(advice)), Some(witness)) = (self.stuck.get(&goal), &mut result.witness) else {
            return;
        };
        let system = &self.job.problem.system;
        let relevant = system.entries(&advice.relevant).into_iter().map(|entry| entry.name);
        witness.relevant = relevant.collect();
        let shown =
            |run: &sal_ir::Trace, kind| self.job.places.trace(system, &NamedTrace::new(system, run.clone(), kind));
        let (reachable, run) = match &advice.reach {
            Reach::Reachable(run) => (Some(true), Some(shown(run, TraceKind::Example))),
            Reach::Unreachable => (Some(false), None),
            Reach::Unknown => (None, None),
        };
        result.advice = Some(crate::Advice {
            reachable,
            run: run.map(|run| crate::Trace { relevant: witness.relevant.clone(), ..run }),
            refutation: advice.refutation.as_ref().map(|run| crate::Trace {
                fails_at: Some(run.states.len() - 1),
                ..shown(run, TraceKind::Counterexample)
            }),
            candidates: advice.candidates.clone(),
            states_tried: advice.states_tried,
            needs_naming: !self.job.options.use_lemmas,
        });
    }
}
