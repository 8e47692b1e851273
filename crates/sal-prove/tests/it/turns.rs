//! No more engines work at once than there are cores, and each gets its turns.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use sal_ir::{Control, Options};
use sal_prove::{Row, Scheduler};
use sal_search::Board;

use crate::{PATIENCE, true_sums};

static AT_WORK: AtomicUsize = AtomicUsize::new(0);
static MOST_AT_WORK: AtomicUsize = AtomicUsize::new(0);
static STARTED: AtomicUsize = AtomicUsize::new(0);

/// It cannot end before all four have had a turn.
fn busy(board: &Board) {
    STARTED.fetch_add(1, SeqCst);
    let mut rounds = 0;
    while (rounds < 50 || STARTED.load(SeqCst) < 4) && !board.should_stop() {
        MOST_AT_WORK.fetch_max(AT_WORK.fetch_add(1, SeqCst) + 1, SeqCst);
        std::thread::yield_now();
        AT_WORK.fetch_sub(1, SeqCst);
        rounds += 1;
    }
}

#[test]
fn one_job_is_one_busy_engine() {
    let (options, scheduler) =
        (Options { jobs: 1, ..Options::default() }, Scheduler::new(vec![Row::new("busy", busy); 4]));
    let outcomes = scheduler.decide(&true_sums(), &options, &Control::new(PATIENCE)).unwrap().outcomes;
    assert_eq!(outcomes[0].verdict.as_ref().unwrap_err().reason, sal_ir::Reason::Incomplete);
    assert_eq!((STARTED.load(SeqCst), MOST_AT_WORK.load(SeqCst)), (4, 1));
}
