//! The jobs of all runs, which take turns on one budget of cores. A job that waits has no thread.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use sal_settings::machine_cores;

use crate::job::Execution;
use crate::worker::message_thread;

/// How long a job waits before it may have a spare turn.
const PATIENCE: Duration = Duration::from_millis(250);

/// A job that needs no longer than this is easy, and does not wait for hard ones.
const SHORT_TURN: Duration = Duration::from_secs(1);

/// A job that gives way starts again, so one that has come this far only does so for an urgent one.
const LONG_TURN: Duration = Duration::from_secs(5);

pub(crate) struct Queue {
    state: Mutex<State>,
    changed: Condvar,
}

/// A job's place among those that wait: the least goes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    is_background: bool,
    was_tried: bool,
    number: u64,
}

struct Turn {
    rank: Rank,
    cores: usize,
    started: Instant,
    /// It is beyond the budget, and therefore short.
    is_spare: bool,
}

#[derive(Default)]
struct State {
    budget: usize,
    /// The budget is less than the machine, so it is for us to keep to it.
    is_tight: bool,
    /// Jobs that need a thread but no worker: new ones, which the cache may settle, and cancelled ones.
    arrivals: VecDeque<(Rank, Execution)>,
    /// The new arrivals and the jobs that are consulting the cache, which later jobs do not overtake.
    arriving: BTreeSet<Rank>,
    waiting: BTreeMap<Rank, (Execution, Instant)>,
    turns: Vec<Turn>,
    jobs: usize,
    threads: usize,
    last_number: u64,
}

impl Queue {
    pub fn new(budget: usize) -> Queue {
        let queue = Queue { state: Mutex::default(), changed: Condvar::new() };
        queue.set_budget(budget);
        queue
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// It holds for the turns that start from now on.
    pub fn set_budget(&self, budget: usize) {
        let mut state = self.state();
        state.budget = budget.max(1);
        state.is_tight = state.budget < machine_cores();
    }

    pub fn add(self: &Arc<Queue>, jobs: Vec<Execution>, is_urgent: bool) {
        let mut state = self.state();
        for job in jobs {
            state.last_number += 1;
            let rank = Rank { is_background: !is_urgent, was_tried: false, number: state.last_number };
            state.arrivals.push_back((rank, job));
            state.arriving.insert(rank);
            state.jobs += 1;
        }
        while state.threads < state.threads_wanted() {
            let queue = self.clone();
            match message_thread().spawn(move || queue.serve()) {
                Ok(_) => state.threads += 1,
                Err(_) if state.threads > 0 => break,
                Err(error) => panic!("cannot start a thread: {error}"),
            }
        }
        self.changed.notify_all();
    }

    /// Ends the waiting jobs that have been cancelled.
    pub fn wake(&self) {
        let state = &mut *self.state();
        let cancelled = state.waiting.extract_if(.., |_, (job, _)| job.is_cancelled());
        state.arrivals.extend(cancelled.map(|(rank, (job, _))| (rank, job)));
        self.changed.notify_all();
    }

    fn serve(&self) {
        let mut state = self.state();
        while state.threads <= state.threads_wanted() {
            if let Some((rank, job)) = state.arrivals.pop_front() {
                let is_new = state.arriving.contains(&rank);
                drop(state);
                let job = advance(job, |job| {
                    if is_new {
                        job.consult_cache()
                    }
                });
                state = self.state();
                state.arriving.remove(&rank);
                state.take_back(rank, job);
            } else if let Some((rank, cores, job)) = state.start_turn() {
                drop(state);
                self.changed.notify_all();
                let job = advance(job, |job| job.work(cores, &|| self.state().is_over(rank)));
                state = self.state();
                state.turns.retain(|turn| turn.rank != rank);
                state.take_back(Rank { was_tried: true, ..rank }, job);
            } else {
                state = self.changed.wait_timeout(state, PATIENCE).unwrap_or_else(PoisonError::into_inner).0;
                continue;
            }
            self.changed.notify_all();
        }
        state.threads -= 1;
    }
}

/// The job after `step`, unless that has ended it. It calls its run's listener, so no lock may be held.
fn advance(mut job: Execution, step: impl FnOnce(&mut Execution)) -> Option<Execution> {
    let goes_on = panic::catch_unwind(AssertUnwindSafe(|| {
        step(&mut job);
        let goes_on = job.needs_worker();
        if !goes_on {
            job.finish();
        }
        goes_on
    }));
    if goes_on.is_err() {
        job.internal_error("a job could not be seen through");
    }
    goes_on.unwrap_or(false).then_some(job)
}

impl State {
    /// One for each turn that there can be at a time, and one for the arrivals.
    fn threads_wanted(&self) -> usize {
        let has_urgent = self.arriving.first().into_iter().chain(self.waiting.keys().next());
        let has_urgent = has_urgent.chain(self.turns.iter().map(|turn| &turn.rank)).any(|rank| !rank.is_background);
        let turns = self.budget.saturating_mul(if has_urgent { 2 } else { 1 }).max(self.turns.len());
        self.jobs.min(turns.saturating_add(2))
    }

    fn take_back(&mut self, rank: Rank, job: Option<Execution>) {
        match job {
            Some(job) if job.is_cancelled() => self.arrivals.push_back((rank, job)),
            Some(job) => drop(self.waiting.insert(rank, (job, Instant::now()))),
            None => self.jobs -= 1,
        }
    }

    fn free_cores(&self) -> usize {
        self.budget.saturating_sub(self.turns.iter().map(|turn| turn.cores).sum())
    }

    /// The next job and its cores, if there is room for it.
    fn start_turn(&mut self) -> Option<(Rank, usize, Execution)> {
        let (&rank, (_, since)) = self.waiting.first_key_value()?;
        if self.arriving.first().is_some_and(|&earlier| earlier < rank) {
            return None;
        }
        let share = (self.budget / self.jobs).max(1);
        let (cores, is_spare) = if self.is_tight {
            (Some(share.min(self.free_cores())).filter(|&cores| cores > 0)?, false)
        } else {
            // The system shares out the machine, so urgent jobs need not wait for others, nor easy ones for hard ones.
            let is_rival = |turn: &&Turn| !turn.is_spare && (rank.is_background || !turn.rank.is_background);
            let is_full = self.turns.iter().filter(is_rival).count() >= self.budget;
            let may_try = !rank.was_tried && since.elapsed() >= PATIENCE;
            if is_full && (!may_try || self.turns.iter().any(|turn| turn.is_spare)) {
                return None;
            }
            // Two at least, since its neighbours often end within moments.
            (share.max(2).min(self.budget), is_full)
        };
        self.turns.push(Turn { rank, cores, started: Instant::now(), is_spare });
        Some((rank, cores, self.waiting.remove(&rank)?.0))
    }

    /// Whether the job of this rank must give up its turn.
    fn is_over(&self, rank: Rank) -> bool {
        let Some(turn) = self.turns.iter().find(|turn| turn.rank == rank) else { return false };
        if turn.is_spare {
            return turn.started.elapsed() > SHORT_TURN;
        }
        let Some(next) = self.waiting.keys().next().filter(|_| self.is_tight && self.free_cores() == 0) else {
            return false;
        };
        let is_in_the_way = |turn: &&Turn| match (turn.rank.is_background, next.is_background) {
            (true, false) => true,
            (false, true) => false,
            _ => !next.was_tried && !turn.rank.was_tried && (SHORT_TURN..LONG_TURN).contains(&turn.started.elapsed()),
        };
        // The one that started last has the least to lose.
        self.turns.iter().rfind(is_in_the_way).is_some_and(|turn| turn.rank == rank)
    }
}
