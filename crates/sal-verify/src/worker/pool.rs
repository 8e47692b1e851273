//! Warm workers, and the turns that jobs take on them.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use super::{Failure, Order, Worker};

/// How long a job waits before it may try the express slot.
const PATIENCE: Duration = Duration::from_millis(250);

/// A worker that has grown past this is replaced, since solvers rarely give memory back.
const RETIRE_MEGABYTES: u64 = 200;

const MAX_IDLE: usize = 4;

pub(crate) struct Pool {
    program: PathBuf,
    cores: usize,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    idle: Vec<Worker>,
    running: usize,
    express_taken: bool,
    waiting: BTreeSet<u64>,
    /// Those of `waiting` that have not had their turn in the express slot.
    untried: BTreeSet<u64>,
    next_ticket: u64,
}

/// A place in the queue for a [`Slot`].
pub(crate) struct Ticket<'a> {
    pool: &'a Pool,
    number: u64,
}

/// The right to keep a worker busy.
pub(crate) struct Slot<'a> {
    pool: &'a Pool,
    /// An extra slot for a short attempt, so that easy jobs do not wait for hard ones.
    pub express: bool,
}

impl Pool {
    pub fn new(program: PathBuf, cores: usize) -> Pool {
        Pool { program, cores: cores.max(1), state: Mutex::default(), changed: Condvar::new() }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn enqueue(&self, may_express: bool) -> Ticket<'_> {
        let mut state = self.state();
        state.next_ticket += 1;
        let number = state.next_ticket;
        state.waiting.insert(number);
        state.untried.extend(may_express.then_some(number));
        Ticket { pool: self, number }
    }

    /// Makes waiting jobs look at their `cancelled` flags.
    pub fn wake(&self) {
        let _state = self.state();
        self.changed.notify_all();
    }

    /// The cores for a job that starts now. It gets two at least, since its neighbours often end within moments.
    pub fn share(&self) -> usize {
        let state = self.state();
        (self.cores / (state.running + state.waiting.len()).max(1)).max(2).min(self.cores)
    }

    /// Has a worker ready for the next job. A failure to start shows when that job comes.
    pub fn warm(&self) {
        let mut state = self.state();
        if state.idle.is_empty() {
            state.idle.extend(Worker::start(&self.program));
        }
    }

    pub fn take(&self, memory_megabytes: u64) -> Result<Worker, Failure> {
        while let Some(worker) = { self.state().idle.pop() } {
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
        let mut state = self.state();
        if worker.peak_megabytes.is_some_and(|peak| peak <= RETIRE_MEGABYTES) && state.idle.len() < MAX_IDLE {
            state.idle.push(worker);
        }
    }
}

impl<'a> Ticket<'a> {
    /// Waits for its turn, unless `cancelled` is set.
    pub fn redeem(self, cancelled: &AtomicBool) -> Option<Slot<'a>> {
        let (pool, started) = (self.pool, Instant::now());
        let mut state = pool.state();
        while !cancelled.load(Ordering::Relaxed) {
            if state.running < pool.cores && state.waiting.first() == Some(&self.number) {
                state.running += 1;
                return Some(Slot { pool, express: false });
            }
            if !state.express_taken && state.untried.first() == Some(&self.number) && started.elapsed() >= PATIENCE {
                state.express_taken = true;
                return Some(Slot { pool, express: true });
            }
            state = pool.changed.wait_timeout(state, PATIENCE).unwrap_or_else(PoisonError::into_inner).0;
        }
        None
    }
}

impl Drop for Ticket<'_> {
    fn drop(&mut self) {
        let mut state = self.pool.state();
        state.waiting.remove(&self.number);
        state.untried.remove(&self.number);
        self.pool.changed.notify_all();
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        let mut state = self.pool.state();
        match self.express {
            true => state.express_taken = false,
            false => state.running -= 1,
        }
        self.pool.changed.notify_all();
    }
}
