//! How a running engine reports, and learns that it should stop.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use rustc_hash::FxHashSet;

use crate::{Event, Outcome, Reason};

/// Ends a call that does not look at its control.
pub type Interrupt = Arc<dyn Fn() + Send + Sync>;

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

/// Shared by the threads of one run.
#[derive(Clone)]
pub struct Control {
    deadline: Instant,
    /// Its own flag last, after those of its ancestors.
    cancelled: Vec<Arc<Flag>>,
    settled: Arc<Mutex<FxHashSet<usize>>>,
    sink: Arc<dyn Fn(Event) + Send + Sync>,
}

impl Control {
    pub fn new(limit: Duration, sink: impl Fn(Event) + Send + Sync + 'static) -> Control {
        const FOREVER: Duration = Duration::from_secs(10 * 365 * 24 * 3600);
        Control {
            deadline: Instant::now() + limit.min(FOREVER),
            cancelled: vec![Arc::default()],
            settled: Arc::default(),
            sink: Arc::new(sink),
        }
    }

    /// A control for a sub-run with goals and events of its own, which stops when this one does or after `limit`.
    pub fn child(&self, limit: Duration, sink: impl Fn(Event) + Send + Sync + 'static) -> Control {
        let mut child = Control::new(limit.min(self.remaining()), sink);
        child.cancelled.splice(0..0, self.cancelled.iter().cloned());
        child
    }

    /// Runs `body` under a [`Control::child`] and returns what it emitted.
    pub fn collect(&self, limit: Duration, body: impl FnOnce(&Control)) -> Vec<Event> {
        let (sender, events) = std::sync::mpsc::channel();
        body(&self.child(limit, move |event| drop(sender.send(event))));
        events.try_iter().collect()
    }

    pub fn deadline(&self) -> Instant {
        self.deadline
    }

    pub fn remaining(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    /// Stops this run and its children.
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

    /// The clock by which an engine measures its own work.
    pub fn now(&self) -> Instant {
        Instant::now()
    }

    pub fn stop_reason(&self) -> Option<Reason> {
        if Instant::now() >= self.deadline {
            Some(Reason::Timeout)
        } else {
            self.is_cancelled().then_some(Reason::Cancelled)
        }
    }

    pub fn should_stop(&self) -> bool {
        self.stop_reason().is_some()
    }

    /// Tells the engines under this control that `goal` needs no more work.
    pub fn settle(&self, goal: usize) {
        self.settled.lock().unwrap_or_else(PoisonError::into_inner).insert(goal);
    }

    pub fn is_settled(&self, goal: usize) -> bool {
        self.settled.lock().unwrap_or_else(PoisonError::into_inner).contains(&goal)
    }

    pub fn emit(&self, event: Event) {
        (self.sink)(event);
    }

    /// Emits a verdict and settles its goal.
    pub fn conclude(&self, goal: usize, outcome: Outcome) {
        self.settle(goal);
        self.emit(Event::Verdict { goal, outcome });
    }
}
