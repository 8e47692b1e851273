//! Who may use a core. A thread works while it holds a turn, and offers it to the others at each pause.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, Weak};
use std::time::{Duration, Instant};

use sal_ir::Turn;

/// A turn lasts a quarter of what the thread has had so far, within these bounds.
const SHORTEST: Duration = Duration::from_millis(1);
const LONGEST: Duration = Duration::from_millis(20);

pub(crate) struct Turns {
    epoch: Instant,
    /// Counts the threads that found no free core. Each one makes the holders look again at their next pause.
    arrivals: AtomicU64,
    queue: Mutex<Queue>,
}

struct Queue {
    cores: usize,
    busy: usize,
    ready: Vec<Arc<Seat>>,
}

/// One thread's account. Times are in nanoseconds.
pub(crate) struct Seat {
    turns: Arc<Turns>,
    me: Weak<Seat>,
    /// The seat that asked for this work, and pays for it.
    payer: Option<Arc<Seat>>,
    share: u32,
    spent: AtomicU64,
    waited: AtomicU64,
    began: AtomicU64,
    ends: AtomicU64,
    arrivals_seen: AtomicU64,
    holds_turn: AtomicBool,
    is_dismissed: AtomicBool,
    woken: Condvar,
}

impl Default for Turns {
    fn default() -> Turns {
        let queue = Mutex::new(Queue { cores: 1, busy: 0, ready: Vec::new() });
        Turns { epoch: Instant::now(), arrivals: AtomicU64::new(0), queue }
    }
}

impl Turns {
    pub fn set_cores(&self, cores: usize) {
        let mut queue = self.queue();
        queue.cores = cores.max(1);
        queue.hand_out();
    }

    pub fn seat(self: &Arc<Turns>, payer: Option<&Arc<Seat>>, share: u32) -> Arc<Seat> {
        Arc::new_cyclic(|me| {
            let (spent, waited, began, ends, arrivals_seen, holds_turn, is_dismissed, woken) = Default::default();
            let (turns, me, payer) = (self.clone(), me.clone(), payer.cloned());
            Seat { turns, me, payer, share, spent, waited, began, ends, arrivals_seen, holds_turn, is_dismissed, woken }
        })
    }

    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn now(&self) -> u64 {
        self.epoch.elapsed().as_nanos() as u64
    }
}

impl Queue {
    fn hand_out(&mut self) {
        while self.busy < self.cores
            && let Some(next) = (0..self.ready.len()).min_by_key(|&at| self.ready[at].rank())
        {
            let seat = self.ready.remove(next);
            self.busy += 1;
            seat.holds_turn.store(true, Relaxed);
            seat.woken.notify_one();
        }
    }
}

impl Seat {
    /// Itself, and then those who pay for it.
    fn lineage(&self) -> impl Iterator<Item = &Seat> {
        std::iter::successors(Some(self), |seat| seat.payer.as_deref())
    }

    /// The least goes first: by the time spent for its share, that of the outermost payer before all else.
    fn rank(&self) -> Vec<u64> {
        let mut rank: Vec<u64> = self.lineage().map(|it| it.spent.load(Relaxed) / u64::from(it.share.max(1))).collect();
        rank.reverse();
        rank
    }

    fn is_dismissed(&self) -> bool {
        self.lineage().any(|seat| seat.is_dismissed.load(Relaxed))
    }

    /// Its work is over, and so is all that it asked for. Their threads wind down without waiting for turns.
    pub fn dismiss(&self) {
        self.is_dismissed.store(true, Relaxed);
        self.turns.queue().ready.iter().for_each(|seat| seat.woken.notify_one());
    }

    /// Waits for a turn.
    pub fn take_turn(&self) {
        let queue = self.turns.queue();
        if queue.busy >= queue.cores {
            self.turns.arrivals.fetch_add(1, Relaxed);
        }
        self.wait_in(queue);
    }

    pub fn end_turn(&self) {
        let mut queue = self.turns.queue();
        self.give_back(&mut queue);
        queue.hand_out();
    }

    /// Lets the others have the core while `wait` blocks.
    pub fn rest<T>(&self, wait: impl FnOnce() -> T) -> T {
        self.end_turn();
        let result = wait();
        self.take_turn();
        result
    }

    /// [`Seat::rest`] while others work for this seat. Its clock runs all the while, as theirs does, so that a limit
    /// which stops them has passed here too.
    pub fn delegate(&self, wait: impl FnOnce()) {
        let waited = self.waited.load(Relaxed);
        self.rest(wait);
        self.waited.store(waited, Relaxed);
    }

    fn give_back(&self, queue: &mut Queue) {
        if self.holds_turn.swap(false, Relaxed) {
            let worked = self.turns.now() - self.began.load(Relaxed);
            self.lineage().for_each(|seat| _ = seat.spent.fetch_add(worked, Relaxed));
            queue.busy -= 1;
        }
    }

    fn wait_in(&self, mut queue: MutexGuard<'_, Queue>) {
        let asked = self.turns.now();
        queue.ready.extend(self.me.upgrade());
        queue.hand_out();
        let is_waiting = |_: &mut Queue| !self.holds_turn.load(Relaxed) && !self.is_dismissed();
        let mut queue = self.woken.wait_while(queue, is_waiting).unwrap_or_else(PoisonError::into_inner);
        queue.ready.retain(|seat| !std::ptr::eq(&**seat, self));

        let now = self.turns.now();
        let length = Duration::from_nanos(self.spent.load(Relaxed) / 4).clamp(SHORTEST, LONGEST);
        self.waited.fetch_add(now - asked, Relaxed);
        self.began.store(now, Relaxed);
        self.ends.store(now + length.as_nanos() as u64, Relaxed);
        self.arrivals_seen.store(self.turns.arrivals.load(Relaxed), Relaxed);
    }
}

impl Turn for Seat {
    fn pause(&self) {
        let is_over = self.turns.now() >= self.ends.load(Relaxed)
            || self.turns.arrivals.load(Relaxed) != self.arrivals_seen.load(Relaxed);
        if is_over && !self.is_dismissed() {
            let mut queue = self.turns.queue();
            self.give_back(&mut queue);
            self.wait_in(queue);
        }
    }

    fn rest(&self, wait: &mut dyn FnMut()) {
        Seat::rest(self, wait);
    }

    fn waited(&self) -> Duration {
        Duration::from_nanos(self.waited.load(Relaxed))
    }
}
