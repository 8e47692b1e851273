//! Shares the time of one engine among the goals.

use std::time::Duration;

use rustc_hash::FxHashMap;
use sal_ir::GoalId;
use sal_search::{Board, OpenGoal};

const SLICE: Duration = Duration::from_millis(100);

#[derive(Default)]
struct Account<S> {
    search: S,
    spent: Duration,
    is_hopeless: bool,
}

/// `advance` does one piece of the work on a goal. Its `None` means that the solver or the projection cannot cope.
pub(super) fn in_slices<S: Default>(board: &Board, mut advance: impl FnMut(&OpenGoal, &mut S) -> Option<()>) {
    let mut accounts: FxHashMap<GoalId, Account<S>> = FxHashMap::default();
    while !board.should_stop() {
        let goals = board.unclaimed_targets();
        goals.iter().for_each(|goal| _ = accounts.entry(goal.index).or_default());
        let hopeful = goals.iter().filter(|goal| !accounts[&goal.index].is_hopeless);
        let Some(goal) = hopeful.min_by_key(|goal| accounts[&goal.index].spent) else { return };
        let (account, started) = (accounts.entry(goal.index).or_default(), board.control.now());
        while board.control.since(started) < SLICE && !account.is_hopeless && board.is_unclaimed(goal.index) {
            account.is_hopeless = advance(goal, &mut account.search).is_none();
        }
        account.spent += board.control.since(started);
    }
}
