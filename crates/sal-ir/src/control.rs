//! How a running engine reports, and learns that it should stop.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use rustc_hash::FxHashSet;

use crate::{Event, Outcome, Reason};

/// Shared by the threads of one run. Engines poll it; it wakes nobody.
#[derive(Clone)]
pub struct Control {
    deadline: Instant,
    /// Its own flag last, after those of its ancestors.
    cancelled: Vec<Arc<AtomicBool>>,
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
        self.cancelled[self.cancelled.len() - 1].store(true, Ordering::Relaxed);
    }

    pub fn stop_reason(&self) -> Option<Reason> {
        if Instant::now() >= self.deadline {
            Some(Reason::Timeout)
        } else {
            self.cancelled.iter().any(|flag| flag.load(Ordering::Relaxed)).then_some(Reason::Cancelled)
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
