//! How running work learns that it should stop, or let another have its core.

use std::sync::atomic::{AtomicBool, AtomicI64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::Reason;

/// Ends a call that does not look at its control.
pub type Interrupt = Arc<dyn Fn() + Send + Sync>;

/// A thread's claim on a core, as the scheduler keeps it.
pub trait Turn: Send + Sync {
    /// Returns at the thread's next turn, which is at once if this one is not over.
    fn pause(&self);

    /// Lets the others have the core while `wait` blocks.
    fn rest(&self, wait: &mut dyn FnMut());

    /// All the time that it has spent without a turn.
    fn waited(&self) -> Duration;
}

#[derive(Default)]
struct Flag {
    is_set: AtomicBool,
    interrupts: Mutex<Vec<Interrupt>>,
}

impl Flag {
    fn interrupts(&self) -> MutexGuard<'_, Vec<Interrupt>> {
        self.interrupts.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

const FOREVER: Duration = Duration::from_secs(10 * 365 * 24 * 3600);

/// The limits of a piece of work. One that has a [`Turn`] may be polled only by that turn's thread, with no lock held.
#[derive(Clone)]
pub struct Control {
    /// By the wall clock.
    deadline: Instant,
    /// By [`Control::now`].
    limit: Instant,
    /// The polls that are left.
    effort: Option<Arc<AtomicI64>>,
    /// Its own flag last, after those of its ancestors.
    cancelled: Vec<Arc<Flag>>,
    turn: Option<Arc<dyn Turn>>,
}

impl Control {
    pub fn new(limit: Duration) -> Control {
        let deadline = Instant::now() + limit.min(FOREVER);
        Control { deadline, limit: deadline, effort: None, cancelled: vec![Arc::default()], turn: None }
    }

    /// A control that stops when this one does, or after `limit` of work.
    pub fn child(&self, limit: Duration) -> Control {
        let mut child = self.clone();
        child.limit = self.limit.min(self.now() + limit.min(FOREVER));
        child.cancelled.push(Arc::default());
        child
    }

    /// A child that stops after so many polls. Searches poll by the work done, so this limit is the same in each run.
    pub fn with_effort(&self, polls: u32) -> Control {
        Control { effort: Some(Arc::new(AtomicI64::new(polls.into()))), ..self.child(FOREVER) }
    }

    /// A child for another thread, which works only during `turn`, or all the time.
    pub fn for_thread(&self, turn: Option<Arc<dyn Turn>>) -> Control {
        let remaining = self.remaining();
        let deadline = Instant::now() + remaining;
        Control { deadline, limit: deadline, turn, ..self.child(FOREVER) }
    }

    /// Runs `wait`, which leaves the work to other threads, without a turn.
    pub fn resting(&self, wait: &mut dyn FnMut()) {
        match &self.turn {
            Some(turn) => turn.rest(wait),
            None => wait(),
        }
    }

    /// The clock by which work is measured. It stands still between turns.
    pub fn now(&self) -> Instant {
        Instant::now() - self.turn.as_ref().map_or(Duration::ZERO, |turn| turn.waited())
    }

    /// The work done since an earlier [`Control::now`].
    pub fn since(&self, start: Instant) -> Duration {
        self.now().saturating_duration_since(start)
    }

    pub fn remaining(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now()).min(self.limit.saturating_duration_since(self.now()))
    }

    /// Stops this work and its children.
    pub fn cancel(&self) {
        let flag = &self.cancelled[self.cancelled.len() - 1];
        flag.is_set.store(true, Ordering::SeqCst);
        flag.interrupts().iter().for_each(|interrupt| interrupt());
    }

    /// Runs `call`, unless this control has been cancelled. Whoever cancels it meanwhile calls `interrupt`.
    pub fn interruptible<T>(&self, interrupt: &Interrupt, call: impl FnOnce() -> T) -> Option<T> {
        self.cancelled.iter().for_each(|flag| flag.interrupts().push(interrupt.clone()));
        let result = (!self.is_cancelled()).then(call);
        self.cancelled.iter().for_each(|flag| flag.interrupts().retain(|other| !Arc::ptr_eq(other, interrupt)));
        result
    }

    fn is_cancelled(&self) -> bool {
        self.cancelled.iter().any(|flag| flag.is_set.load(Ordering::SeqCst))
    }

    /// Why the work should stop, if it should. This is not a poll, so any thread may ask.
    pub fn stop_reason(&self) -> Option<Reason> {
        let is_spent = self.effort.as_ref().is_some_and(|left| left.load(Ordering::Relaxed) < 0);
        if is_spent || self.remaining().is_zero() {
            Some(Reason::Timeout)
        } else {
            self.is_cancelled().then_some(Reason::Cancelled)
        }
    }

    /// The poll. If the thread's turn is over, it waits here for the next.
    pub fn should_stop(&self) -> bool {
        if let Some(left) = &self.effort {
            left.fetch_sub(1, Ordering::Relaxed);
        }
        if let Some(turn) = &self.turn {
            turn.pause();
        }
        self.stop_reason().is_some()
    }
}
