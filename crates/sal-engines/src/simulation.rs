//! Long random runs, which reach violations that lie too deep for bounded search.

use std::time::{Duration, Instant};

use sal_ir::Evaluator;

use crate::board::Board;
use crate::walk::Walker;

const FIRST_LENGTH: usize = 30;
const LONGEST: usize = 4000;

/// `rest` is its pause after some work.
pub(crate) fn run(board: &Board, rest: &dyn Fn(Duration) -> Duration) {
    let mut walker = Walker::new(&board.model, 1, board.control);
    // The lengths follow the ruler sequence, so that short and long runs get the same time.
    for round in 1usize.. {
        let Some(mut run) = walker.start() else { return };
        let (goals, started) = (board.open_goals(), Instant::now());
        let length = (FIRST_LENGTH << (round.trailing_zeros().min(8) + round.ilog2().min(6) / 2)).min(LONGEST);
        loop {
            let mut state = Evaluator::new(board.model.terms, &run.rigid, &[&run.states[run.states.len() - 1].values]);
            for goal in goals.iter().filter(|goal| state.holds(goal.holds) == Ok(false)) {
                if board.is_open(goal.index) {
                    board.refute_in_time(goal.index, run.clone(), "simulation");
                }
            }
            if run.states.len() > length || walker.extend(&mut run).is_none() {
                break;
            }
        }
        if board.open_targets().is_empty() || !board.pause(rest(started.elapsed())) {
            return;
        }
    }
}
