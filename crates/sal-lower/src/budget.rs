//! What one lowering may spend.

use std::time::Duration;

/// So many calls of one recursive function are always allowed. More only if the recursion also runs through enough
/// levels, as one over a table does, and one that doubles does not.
const FREE_CALLS: u64 = 50_000;

#[derive(Clone, Copy, Debug)]
pub struct Budget {
    pub time: Duration,
    pub megabytes: u64,
}

impl Default for Budget {
    fn default() -> Budget {
        Budget { time: Duration::MAX, megabytes: u64::MAX }
    }
}

/// The calls of one function since its outermost one began.
#[derive(Default)]
pub(crate) struct Recursion {
    depth: u64,
    calls: u64,
    deepest: u64,
    /// The least depth at which it has branched.
    highest_fork: Option<u64>,
    has_returned: bool,
}

impl Recursion {
    /// Returns whether the call may go ahead.
    pub fn enter(&mut self) -> bool {
        if self.depth == 0 {
            *self = Recursion::default();
        } else if std::mem::take(&mut self.has_returned) {
            self.highest_fork = Some(self.highest_fork.map_or(self.depth, |known| known.min(self.depth)));
        }
        (self.depth, self.calls) = (self.depth + 1, self.calls + 1);
        self.deepest = self.deepest.max(self.depth);
        let levels = self.deepest - self.highest_fork.unwrap_or(0);
        self.calls <= FREE_CALLS.max(levels.saturating_pow(3))
    }

    pub fn leave(&mut self) {
        (self.depth, self.has_returned) = (self.depth - 1, true);
    }
}
