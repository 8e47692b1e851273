//! Runs plans on a pool of workers.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, PoisonError};

use crate::cache::{self, Cache};
use crate::job::{Execution, Surroundings};
use crate::queue::Queue;
use crate::worker::Pool;
use crate::{Plan, Report, Status, Update};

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
            jobs: sal_settings::machine_cores(),
            cache_directory: cache::default_directory(),
        }
    }
}

/// Clones share their workers, which end with the last clone and the last run.
#[derive(Clone)]
pub struct Verifier {
    pub(crate) pool: Arc<Pool>,
    queue: Arc<Queue>,
    cache: Option<Arc<Cache>>,
    is_urgent: bool,
}

/// Verification in the background. Dropping it cancels it.
pub struct Run {
    canceller: Canceller,
    report: Receiver<Report>,
}

/// Cancels a [`Run`] from elsewhere.
#[derive(Clone)]
pub struct Canceller {
    cancelled: Arc<AtomicBool>,
    queue: Arc<Queue>,
}

/// Gathers the report of a run. The run's jobs share it, and it ends the run when the last of them lets go.
struct Collector {
    report: Report,
    on_update: Box<dyn FnMut(Update) + Send>,
    finished: Sender<Report>,
}

impl Verifier {
    pub fn new(config: Config) -> Verifier {
        let cache = config.cache_directory.map(|directory| Arc::new(Cache::new(directory)));
        Verifier {
            pool: Arc::new(Pool::new(config.worker)),
            queue: Arc::new(Queue::new(config.jobs)),
            cache,
            is_urgent: false,
        }
    }

    /// The same verifier, for runs that do not queue behind the others.
    pub fn urgent(&self) -> Verifier {
        Verifier { is_urgent: true, ..self.clone() }
    }

    /// Changes [`Config::jobs`] for the work that starts from now on, in all clones.
    pub fn set_jobs(&self, jobs: usize) {
        self.queue.set_budget(jobs);
    }

    /// Starts a worker now unless one is idle, so that it loads while the caller prepares a plan.
    pub fn warm(&self) {
        self.pool.warm();
    }

    /// Returns at once. `on_update` is called one call at a time, and must not block: on other threads, unless
    /// the plan has no work.
    /// Results that [`Plan::results`] already has as final get no update.
    pub fn start(&self, plan: Plan, on_update: impl FnMut(Update) + Send + 'static) -> Run {
        let canceller = Canceller { cancelled: Arc::default(), queue: self.queue.clone() };
        let (finished, report) = mpsc::channel();
        let collector = Mutex::new(Collector {
            report: Report { diagnostics: plan.diagnostics, results: plan.results, ..Report::default() },
            on_update: Box::new(on_update),
            finished,
        });
        let around = Arc::new(Surroundings {
            pool: self.pool.clone(),
            cache: self.cache.clone(),
            cancelled: canceller.cancelled.clone(),
            emit: Box::new(move |update| collector.lock().unwrap_or_else(PoisonError::into_inner).hear(update)),
        });
        let jobs = plan.jobs.into_iter().map(move |job| Execution::new(job, around.clone())).collect();
        self.queue.add(jobs, self.is_urgent);
        Run { canceller, report }
    }
}

impl Collector {
    fn hear(&mut self, mut update: Update) {
        if let Update::Result { result, .. } = &mut update {
            crate::plan::reachable::turn_round(result);
            for (index, other) in self.report.results.iter_mut().enumerate() {
                if result.leans_on_refuted(other) {
                    result.restate_lemma(&other.assertion);
                } else if other.leans_on_refuted(result) {
                    other.restate_lemma(&result.assertion);
                    (self.on_update)(Update::Result { index, result: Box::new(other.clone()) });
                }
            }
        }
        if self.report.apply(&update) {
            (self.on_update)(update);
        }
    }
}

impl Drop for Collector {
    fn drop(&mut self) {
        let mut report = std::mem::take(&mut self.report);
        for (index, result) in report.results.iter_mut().enumerate().filter(|(_, result)| !result.status.is_final()) {
            (result.status, result.reason) = (Status::Unknown, Some(sal_ir::Reason::Crash));
            (self.on_update)(Update::Result { index, result: Box::new(result.clone()) });
        }
        (self.on_update)(Update::Finished);
        let _ = self.finished.send(report);
    }
}

impl Report {
    /// Returns whether the update was news.
    pub fn apply(&mut self, update: &Update) -> bool {
        match update {
            Update::Result { index, result } => self.results[*index] = (**result).clone(),
            Update::Finding(finding) => return self.add(finding),
            Update::Checks(checks) => self.checks.extend(checks.iter().cloned()),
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
    pub fn wait(self) -> Report {
        self.report.recv().expect("every run ends with a report")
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
        self.queue.wake();
    }
}
