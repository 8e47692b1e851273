//! Warm workers.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use super::{Failure, Order, Worker};

/// How long a worker that is no longer needed has to wind down.
const PATIENCE: Duration = Duration::from_millis(250);

/// A worker that has grown past this is replaced, since solvers rarely give memory back.
const RETIRE_MEGABYTES: u64 = 200;

const MAX_IDLE: usize = 4;

pub(crate) struct Pool {
    program: PathBuf,
    idle: Mutex<Vec<Worker>>,
}

impl Pool {
    pub fn new(program: PathBuf) -> Pool {
        Pool { program, idle: Mutex::default() }
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Worker>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Has a worker ready for the next job. A failure to start shows when that job comes.
    pub fn warm(&self) {
        let mut idle = self.idle();
        if idle.is_empty() {
            idle.extend(Worker::start(&self.program));
        }
    }

    pub fn take(&self, memory_megabytes: u64) -> Result<Worker, Failure> {
        while let Some(worker) = { self.idle().pop() } {
            if worker.is_alive() && worker.peak_megabytes.is_none_or(|peak| peak < memory_megabytes / 2) {
                return Ok(worker);
            }
        }
        Worker::start(&self.program).map_err(|error| Failure::Crash(format!("no worker could be started: {error}")))
    }

    /// Takes back a worker whose answers are all in. If it is still busy, it has a moment to wind down.
    pub fn give_back(self: &Arc<Pool>, mut worker: Worker) {
        if worker.is_idle() {
            return self.keep(worker);
        }
        let pool = Arc::downgrade(self);
        let _ = thread::Builder::new().spawn(move || {
            worker.send(&Order::Stop);
            let deadline = Instant::now() + PATIENCE;
            while let Ok(Some(_)) = worker.receive(deadline.saturating_duration_since(Instant::now())) {
                if let Some(pool) = pool.upgrade().filter(|_| worker.is_idle()) {
                    return pool.keep(worker);
                }
            }
        });
    }

    fn keep(&self, worker: Worker) {
        let mut idle = self.idle();
        if worker.peak_megabytes.is_some_and(|peak| peak <= RETIRE_MEGABYTES) && idle.len() < MAX_IDLE {
            idle.push(worker);
        }
    }
}
