//! The assertions of one module that share their options: from the cache, through workers, to updates.

mod advice;
mod attempt;
mod general;
mod inputs;
mod inspect;
mod inspect_instances;
mod keys;
mod learnt;
mod present;
mod roles;
mod trials;
mod vetting;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use sal_ir::{Finding, Options, Problem, Reason};

use crate::answer::{Answer, Conclusion};
use crate::cache::Cache;
use crate::places::Places;
use crate::worker::{Failure, Pool, Worker};
use crate::{AssertionResult, ModuleStatistics, Update};
use attempt::Ending;
use keys::{Entry, Keys};
use vetting::Vetting;

/// How often a job looks at the clock and at its `cancelled` flag.
const POLL: Duration = Duration::from_millis(15);

#[derive(Clone)]
pub(crate) struct Job {
    pub problem: Problem,
    pub options: Options,
    pub use_cache: bool,
    /// The user asked for all assertions, not for some by name, so the checks for hollow proofs get longer.
    pub whole_module: bool,
    /// Whether a proof that rests on no run or on a type is an error. For SAL's tools it is not.
    pub is_vetted: bool,
    pub is_known_to_start: bool,
    /// Small instances of a job that has none, smallest first.
    pub trials: Vec<Job>,
    /// Jobs about all instances, whose proofs count for this one.
    pub general: Vec<Job>,
    /// It is one of these, and announces nothing itself.
    pub is_trial: bool,
    /// Each counterexample is also wanted as [`AssertionResult::run`].
    pub keeps_runs: bool,
    /// For each goal that is a target, its index among the plan's results and its result so far. One that has a
    /// reason already waits only for the trials.
    pub results: Vec<Option<(usize, AssertionResult)>>,
    /// The helpers whose own options are not the job's, each with the difference.
    pub restated: Vec<(String, String)>,
    /// The helpers that are lemmas about components, each with its component.
    pub components: Vec<(usize, String)>,
    pub places: Arc<Places>,
    pub statistics: ModuleStatistics,
}

/// What the jobs of a run share.
pub(crate) struct Surroundings {
    pub pool: Arc<Pool>,
    pub cache: Option<Arc<Cache>>,
    pub cancelled: Arc<AtomicBool>,
    pub emit: Box<dyn Fn(Update) + Send + Sync>,
}

/// A job on its way: [`Execution::consult_cache`], then [`Execution::work`] while it needs a worker, then
/// [`Execution::finish`].
pub(crate) struct Execution {
    job: Job,
    around: Arc<Surroundings>,
    cache: Option<(Arc<Cache>, Keys)>,
    /// The search for hollow proofs is done, or not wanted.
    inspected: bool,
    /// The job's trials, which that search needs after they have ended.
    instances: Vec<Job>,
    /// For each goal.
    answers: Vec<Option<Answer>>,
    vetting: Vetting,
    /// By goal.
    stuck: std::collections::BTreeMap<usize, advice::Stuck>,
    learnt: learnt::Learnt,
    /// For each goal, evidence from the cache or from an earlier order.
    entries: Vec<Option<Entry>>,
    /// What the engines remarked on the way to a verdict.
    findings: Vec<Finding>,
    /// The worker of the last attempt, if it is still of use.
    worker: Option<Worker>,
    /// When the job first had a worker.
    started: Option<Instant>,
}

impl Execution {
    pub fn new(job: Job, around: Arc<Surroundings>) -> Execution {
        let refusal = |(_, result): &(usize, AssertionResult)| {
            Some(Answer::unknown(result.reason?, result.detail.clone().unwrap_or_default()))
        };
        Execution {
            answers: job.results.iter().map(|result| result.as_ref().and_then(refusal)).collect(),
            entries: vec![None; job.results.len()],
            vetting: Vetting::default(),
            stuck: Default::default(),
            learnt: Default::default(),
            instances: job.trials.clone(),
            job,
            around,
            cache: None,
            inspected: false,
            findings: Vec::new(),
            worker: None,
            started: None,
        }
    }

    pub fn consult_cache(&mut self) {
        self.cache = self.around.cache.clone().filter(|_| self.job.use_cache).map(|it| (it, Keys::new(&self.job)));
        self.recall_evidence();
        self.inspected = !self.job.options.hollow_checks;
    }

    pub fn needs_worker(&self) -> bool {
        !self.is_cancelled() && (!self.inspected || !self.is_settled())
    }

    /// One turn with a worker, on so many `cores`.
    pub fn work(&mut self, cores: usize, turn_is_over: &dyn Fn() -> bool) {
        let allowed = self.job.options.jobs;
        self.job.options.jobs = allowed.min(cores);
        let started = Instant::now();
        self.started = Some(started);
        let timeout = self.solve_through_family(turn_is_over);
        self.solve(timeout, turn_is_over);
        self.advise();
        self.run_trials(turn_is_over);
        self.job.statistics.solving_seconds += started.elapsed().as_secs_f64();
        if self.is_cancelled() {
            self.worker = None;
        } else if self.is_settled() {
            if !std::mem::replace(&mut self.inspected, true) {
                self.inspect(started.elapsed());
            }
            self.worker.take().into_iter().for_each(|worker| self.around.pool.give_back(worker));
        } else {
            self.mark_open_targets(crate::Status::Queued);
        }
        self.job.options.jobs = allowed;
    }

    /// Gives every target a final result.
    pub fn finish(&mut self) {
        self.end_trials();
        self.give_up(&self.open_targets(), Reason::Cancelled, "");
        if self.job.options.statistics {
            (self.around.emit)(Update::Statistics(self.job.statistics.clone()));
        }
    }

    /// Leaves targets open only if it was cancelled or its turn is over.
    fn solve(&mut self, allowed: Duration, turn_is_over: &dyn Fn() -> bool) {
        let targets = self.open_targets();
        let timeout = if self.job.trials.is_empty() { allowed } else { allowed - (allowed / 4).min(trials::LONGEST) };
        let deadline = Instant::now() + timeout.saturating_mul(targets.len().clamp(1, 100) as u32);
        if targets.is_empty() {
            return;
        }
        self.mark_open_targets(crate::Status::Running);
        let Ending::Lost(failure) = self.attempt(&targets, true, timeout, turn_is_over) else { return };
        // A damaged entry of the cache may be to blame.
        if let stored @ [_, ..] =
            &self.open_targets().into_iter().filter(|&it| self.entries[it].is_some()).collect::<Vec<_>>()[..]
        {
            stored.iter().for_each(|&goal| self.forget_evidence(goal));
            return self.solve(allowed, turn_is_over);
        }
        let suspects = self.open_targets();
        if suspects.len() <= 1 {
            self.blame(&suspects, &failure);
            return;
        }
        // Any of them may have brought the worker down, so each gets one of its own.
        for (done, &target) in suspects.iter().enumerate() {
            let share = deadline.saturating_duration_since(Instant::now()) / (suspects.len() - done) as u32;
            match self.attempt(&[target], false, share.min(timeout), turn_is_over) {
                Ending::Lost(failure) => self.blame(&[target], &failure),
                Ending::Interrupted => break,
                Ending::Complete => {}
            }
        }
        if let Failure::Panic(_) = failure {
            self.blame(&[], &failure);
        }
    }

    fn blame(&mut self, targets: &[usize], failure: &Failure) {
        let (reason, detail) = match failure {
            Failure::OutOfMemory => {
                (Reason::Memory, format!("the worker needed more than {} MB", self.job.options.memory_megabytes))
            }
            Failure::Crash(message) => (Reason::Crash, message.clone()),
            Failure::Panic(message) => {
                self.internal_error(message);
                (Reason::Crash, format!("internal error: {message}"))
            }
        };
        self.give_up(targets, reason, &detail);
    }

    fn give_up(&mut self, targets: &[usize], reason: Reason, detail: &str) {
        for &target in targets {
            self.accept(target, Answer::unknown(reason, detail));
        }
    }

    /// Takes a goal's first answer. A later one counts only if it decides what was unknown.
    fn accept(&mut self, goal: usize, answer: Answer) {
        if let Some(earlier) = &self.answers[goal] {
            if earlier.is_decided() && answer.is_decided() && earlier.proof().is_some() != answer.proof().is_some() {
                return self.discredit(goal, "it was both proved and refuted");
            }
            let discredited = matches!(earlier.conclusion, Conclusion::Unknown { reason: Reason::Crash, .. });
            if earlier.is_decided() || discredited || !answer.is_decided() {
                return;
            }
        }
        self.answers[goal] = Some(answer);
        self.publish(goal);
    }

    /// Withdraws a goal's answer after an internal error, from the cache too.
    fn discredit(&mut self, goal: usize, message: &str) {
        self.internal_error(&format!("{}: {message}", self.job.problem.goals[goal].name));
        self.answers[goal] = Some(Answer::unknown(Reason::Crash, format!("internal error: {message}")));
        self.publish(goal);
        self.forget_evidence(goal);
    }

    pub fn internal_error(&self, message: &str) {
        let ModuleStatistics { file, module, .. } = &self.job.statistics;
        (self.around.emit)(Update::InternalError(format!("{}, module {module}: {message}", file.display())));
    }

    fn is_settled(&self) -> bool {
        self.open_targets().is_empty() && self.awaiting_trials().is_empty()
    }

    fn open_targets(&self) -> Vec<usize> {
        (0..self.answers.len())
            .filter(|&goal| self.job.results[goal].is_some() && self.answers[goal].is_none())
            .collect()
    }

    pub fn is_cancelled(&self) -> bool {
        self.around.cancelled.load(Ordering::Relaxed)
    }

    fn take_worker(&mut self) -> Result<Worker, Failure> {
        self.worker.take().map_or_else(|| self.around.pool.take(self.job.options.memory_megabytes), Ok)
    }
}
