//! Long random runs, which reach violations that lie too deep for bounded search.

use sal_ir::Evaluator;

use sal_search::Board;
use sal_search::Walker;

const FIRST_LENGTH: usize = 30;
const LONGEST: usize = 4000;

pub fn run(board: &Board) {
    let mut walker = Walker::new(board.model(), 1, board.control);
    // The lengths follow the ruler sequence, so that short and long runs get the same time.
    for round in 1usize.. {
        let Some(mut run) = walker.start() else { return };
        let goals = board.open_goals();
        let length = (FIRST_LENGTH << (round.trailing_zeros().min(8) + round.ilog2().min(6) / 2)).min(LONGEST);
        loop {
            let mut state =
                Evaluator::new(board.model().terms, &run.rigid, &[&run.states[run.states.len() - 1].values]);
            for goal in goals.iter().filter(|goal| state.holds(goal.holds) == Ok(false)) {
                if board.is_unclaimed(goal.index) {
                    board.refute(goal.index, Some(run.clone()));
                }
            }
            if run.states.len() > length || walker.extend(&mut run).is_none() {
                break;
            }
        }
        if board.unclaimed_targets().is_empty() || board.should_stop() {
            return;
        }
    }
}
