//! One order to one worker, watched by the clock.

use std::time::{Duration, Instant};

use sal_ir::{FindingKind, Options, Reason, Role};

use super::keys::Entry;
use super::{Execution, POLL};
use crate::answer::{Answer, Remark};
use crate::worker::{Failure, News, Order, Reply};

/// How long a worker has, once its time is up, to say how far it got.
const LAST_WORDS: Duration = Duration::from_millis(300);

/// How long to wait, after the last verdict, for the statistics and remarks that belong to it.
const AFTERWORD: Duration = Duration::from_secs(1);

pub(super) enum Ending {
    /// Every target has an answer.
    Complete,
    /// The run was cancelled, or the job's turn is over.
    Interrupted,
    Lost(Failure),
}

impl Execution {
    /// The targets share the worker, so it gets `timeout` for each. What a finished target leaves over is dropped.
    pub(super) fn attempt(
        &mut self,
        targets: &[usize],
        with_helpers: bool,
        timeout: Duration,
        turn_is_over: &dyn Fn() -> bool,
    ) -> Ending {
        // An earlier attempt's worker may still be winding down, and would be heard as this one.
        self.worker.take().into_iter().for_each(|worker| self.around.pool.give_back(worker));
        let mut worker = match self.take_worker() {
            Ok(worker) => worker,
            Err(failure) => return Ending::Lost(failure),
        };
        let mut problem = self.cast(targets, with_helpers);
        // The worker takes nobody's word: a lemma goes to it as evidence.
        problem.goals.iter_mut().filter(|goal| goal.role == Role::Known).for_each(|goal| goal.role = Role::Helper);
        let helpers = (0..problem.goals.len()).filter(|&goal| problem.goals[goal].role == Role::Helper);
        let stored = |goal: usize| self.entries[goal].as_ref().map(|it| (goal, it.engine.clone(), it.evidence.clone()));
        let stored = targets.iter().copied().chain(helpers).filter_map(stored).collect();
        let terms = &problem.system.terms;
        let mut has_afterword = self.job.options.statistics
            || self.job.options.por == Some(true)
            || targets.iter().any(|&goal| problem.goals[goal].claim.invariant(terms).is_none());
        let time_for = |open: usize| timeout.saturating_mul(open as u32);
        let started = Instant::now();
        let mut deadline = started + time_for(targets.len());
        let options = Options { timeout, hollow_checks: false, ..self.job.options.clone() };
        let asks_start = self.job.is_vetted && !self.job.is_known_to_start;
        self.learnt.start_solving(&problem);
        worker.send(&Order::Solve { problem, options, stored, limit: time_for(targets.len()), asks_start });
        self.vetting = Default::default();

        let mut open = targets.to_vec();
        let mut stopped = false;
        while !open.is_empty() || has_afterword {
            let now = Instant::now();
            if self.is_cancelled() || (!stopped && !open.is_empty() && turn_is_over()) {
                return Ending::Interrupted;
            }
            if now >= deadline + LAST_WORDS {
                self.give_up(&open, Reason::Timeout, "");
                return Ending::Complete;
            }
            if now >= deadline && !std::mem::replace(&mut stopped, true) {
                worker.send(&Order::Stop);
            }
            match worker.receive(POLL) {
                Ok(Some(Reply::Solving(news))) => self.hear(news),
                Ok(Some(Reply::Solved)) => {
                    let dropped: Vec<usize> =
                        open.iter().copied().filter(|&it| self.vetting.held(it).is_none()).collect();
                    match Instant::now() >= deadline {
                        true => self.give_up(&dropped, Reason::Timeout, ""),
                        false => self.give_up(&dropped, Reason::Incomplete, "the engine ended without a verdict"),
                    }
                    has_afterword = false;
                }
                Ok(Some(Reply::Idle(idle))) => self.learnt.idle = Some(idle),
                Ok(Some(Reply::Total)) => self.learnt.is_total = true,
                Ok(Some(Reply::Start(start))) => self.hear_start(start),
                Ok(Some(Reply::Standing(goal, standing))) => self.hear_standing(goal, standing),
                Ok(Some(Reply::Vetted)) => self.vetting.order_is_done(),
                Ok(_) => {}
                Err(failure) => return Ending::Lost(failure),
            }
            let before = open.len();
            open.retain(|&target| self.answers[target].is_none());
            if open.len() < before {
                deadline =
                    deadline.min(Instant::now() + if open.is_empty() { AFTERWORD } else { time_for(open.len()) });
            }
            let left = deadline.checked_duration_since(Instant::now()).filter(|_| !open.is_empty());
            if let Some(order) = left.and_then(|left| self.vetting_order(&open, started.elapsed(), left)) {
                worker.send(&order);
            }
        }
        self.job.statistics.peak_megabytes = self.job.statistics.peak_megabytes.max(worker.peak_megabytes);
        self.worker = Some(worker);
        Ending::Complete
    }

    fn hear(&mut self, news: News) {
        match news {
            News::Progress { goal, engine, safe_to } => self.show_progress(goal, engine, safe_to),
            News::Checked { goal, engine, mut checked, mut obligations, was_stored } => {
                match (self.entries[goal].clone().filter(|_| was_stored), checked.evidence.take()) {
                    (Some(entry), _) => {
                        obligations = entry.obligations;
                        let findings = entry.findings.into_iter().map(|it| sal_ir::Finding {
                            goal: Some(goal),
                            origin: None,
                            trace: None,
                            ..it
                        });
                        findings.for_each(|finding| self.show_remark(&Remark::new(&self.job.problem.system, finding)));
                    }
                    (None, Some(evidence)) => {
                        let findings = self.findings.extract_if(.., |finding| finding.goal == Some(goal)).collect();
                        let (engine, obligations) = (engine.clone(), obligations.clone());
                        self.remember_evidence(goal, Entry { engine, evidence, obligations, findings });
                    }
                    (None, None) => {}
                }
                let problem = &self.job.problem;
                let run = checked.conclusion.as_ref().err().filter(|_| self.job.keeps_runs).cloned().map(Into::into);
                let answer = Answer::decided(&problem.system, &problem.goals[goal], *checked).by(engine, obligations);
                self.consider(goal, Answer { is_cached: was_stored, run, ..answer });
            }
            News::Unknown { goal, engine, unknown, obligations } => {
                self.note_stuck(goal, &unknown);
                self.consider(goal, Answer::undecided(&self.job.problem.system, unknown).by(engine, obligations));
            }
            News::Finding(finding) => {
                // The checker finds the blocked guards again.
                self.findings.extend((finding.kind != FindingKind::BlockedGuard).then(|| finding.clone()));
                self.show_remark(&Remark::new(&self.job.problem.system, finding));
            }
            News::Statistics(statistics) => self.job.statistics.engines.push(statistics),
            News::InternalError { goal: Some(goal), message } => self.discredit(goal, &message),
            News::InternalError { goal: None, message } => self.internal_error(&message),
        }
    }
}
