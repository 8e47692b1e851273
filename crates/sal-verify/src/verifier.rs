//! Runs plans on a pool of workers.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};

use crate::cache::{self, Cache};
use crate::job::Surroundings;
use crate::worker::Pool;
use crate::{Plan, Report, Status, Update};

/// Enough to serialise the deepest composition that the parser accepts.
const JOB_STACK: usize = sal_syntax::STACK_SIZE / 8;

#[derive(Clone, Debug)]
pub struct Config {
    /// A program that answers [`crate::worker::SUBCOMMAND`]; by default, this one.
    pub worker: PathBuf,
    /// The cores to keep busy; by default, all.
    pub jobs: usize,
    /// `None` turns the cache off. By default `SALCHECK_CACHE_DIR`, or `salcheck` in the user's cache directory.
    pub cache_directory: Option<PathBuf>,
}

impl Default for Config {
    fn default() -> Config {
        Config {
            worker: std::env::current_exe().unwrap_or_else(|_| "salcheck".into()),
            jobs: thread::available_parallelism().map_or(2, usize::from),
            cache_directory: cache::default_directory(),
        }
    }
}

/// Clones share their workers, which end with the last clone and the last run.
#[derive(Clone)]
pub struct Verifier {
    pub(crate) pool: Arc<Pool>,
    cache: Option<Arc<Cache>>,
}

/// Verification in the background. Dropping it cancels it.
pub struct Run {
    canceller: Canceller,
    thread: Option<JoinHandle<Report>>,
}

/// Cancels a [`Run`] from elsewhere.
#[derive(Clone)]
pub struct Canceller {
    cancelled: Arc<AtomicBool>,
    pool: Arc<Pool>,
}

impl Verifier {
    pub fn new(config: Config) -> Verifier {
        let cache = config.cache_directory.map(|directory| Arc::new(Cache::new(directory)));
        Verifier { pool: Arc::new(Pool::new(config.worker, config.jobs)), cache }
    }

    /// Starts a worker now unless one is idle, so that it loads while the caller prepares a plan.
    pub fn warm(&self) {
        self.pool.warm();
    }

    /// Returns at once. `on_update` is called on other threads, one call at a time, and must not block.
    /// Results that [`Plan::results`] already has as final get no update.
    pub fn start(&self, plan: Plan, on_update: impl FnMut(Update) + Send + 'static) -> Run {
        let canceller = Canceller { cancelled: Arc::default(), pool: self.pool.clone() };
        let (verifier, cancelled) = (self.clone(), canceller.cancelled.clone());
        let thread = thread::spawn(move || verifier.run(plan, &cancelled, on_update));
        Run { canceller, thread: Some(thread) }
    }

    fn run(&self, plan: Plan, cancelled: &AtomicBool, on_update: impl FnMut(Update) + Send) -> Report {
        let report = Report { diagnostics: plan.diagnostics, results: plan.results, ..Report::default() };
        let state = Mutex::new((report, on_update));
        let emit = |update: Update| {
            let (report, on_update) = &mut *state.lock().unwrap_or_else(PoisonError::into_inner);
            if report.apply(&update) {
                on_update(update);
            }
        };
        let around = Surroundings { pool: &self.pool, cache: self.cache.as_deref(), cancelled, emit: &emit };
        thread::scope(|scope| {
            let start = |job: crate::job::Job| {
                let (ticket, around) = (self.pool.enqueue(true), &around);
                thread::Builder::new().stack_size(JOB_STACK).spawn_scoped(scope, move || job.run(ticket, around))
            };
            for thread in plan.jobs.into_iter().map(start).collect::<Vec<_>>() {
                if !thread.is_ok_and(|thread| thread.join().is_ok()) {
                    emit(Update::InternalError("a job could not be seen through".to_owned()));
                }
            }
        });
        let (mut report, mut on_update) = state.into_inner().unwrap_or_else(PoisonError::into_inner);
        for (index, result) in report.results.iter_mut().enumerate().filter(|(_, result)| !result.status.is_final()) {
            (result.status, result.reason) = (Status::Unknown, Some(sal_ir::Reason::Crash));
            on_update(Update::Result { index, result: Box::new(result.clone()) });
        }
        on_update(Update::Finished);
        report
    }
}

impl Report {
    /// Returns whether the update was news.
    pub fn apply(&mut self, update: &Update) -> bool {
        match update {
            Update::Result { index, result } => self.results[*index] = (**result).clone(),
            Update::Finding(finding) => {
                let mut known = self.diagnostics.iter().map(|known| (&known.location, &known.message, &known.help));
                if known.any(|known| known == (&finding.location, &finding.message, &finding.help)) {
                    return false;
                }
                self.diagnostics.push((**finding).clone());
            }
            Update::Statistics(statistics) => self.statistics.push(statistics.clone()),
            Update::InternalError(message) if self.internal_errors.contains(message) => return false,
            Update::InternalError(message) => self.internal_errors.push(message.clone()),
            Update::Finished => {}
        }
        true
    }
}

impl Run {
    /// Kills the run's workers. What is still open becomes `unknown`, for the reason `cancelled`.
    pub fn cancel(&self) {
        self.canceller.cancel();
    }

    pub fn canceller(&self) -> Canceller {
        self.canceller.clone()
    }

    /// Blocks until [`Update::Finished`]. The report starts with the plan's diagnostics.
    pub fn wait(mut self) -> Report {
        let thread = self.thread.take().expect("only `wait` takes the thread");
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        self.cancel();
    }
}

impl Canceller {
    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
        self.pool.wake();
    }
}
