//! Why an engine gives no answer.

use sal_ir::{Finding, FindingKind, GoalId, Reason};
use sal_search::{Board, Find};

#[derive(Clone, Debug)]
pub struct Refusal {
    pub reason: Reason,
    pub detail: String,
}

impl Refusal {
    pub fn new(reason: Reason, detail: impl Into<String>) -> Refusal {
        Refusal { reason, detail: detail.into() }
    }

    pub fn unsupported(detail: impl Into<String>) -> Refusal {
        Refusal::new(Reason::Unsupported, detail)
    }

    pub fn give(&self, board: &Board, goal: GoalId) {
        board.give_up(goal, self.reason, &self.detail);
    }

    pub fn give_for_all(&self, board: &Board) {
        board.open_targets().into_iter().for_each(|goal| self.give(board, goal));
    }
}

pub fn explain_no_reduction(board: &Board, goal: GoalId, why: &str) {
    board.offer(Find::Finding(Finding::no_reduction(goal, why)));
}

pub fn warn_of_deadlock(board: &Board, goal: GoalId) {
    let message =
        "the module can deadlock, and with `infinite-runs` a run that stops does not count against a liveness property";
    let (kind, goal) = (FindingKind::CanDeadlock, Some(goal));
    board.offer(Find::Finding(Finding { kind, goal, origin: None, message: message.into(), trace: None }));
}
