//! Bounded model checking: shortest counterexamples to invariants, and the base cases of induction.

use std::time::{Duration, Instant};

use sal_solver::Answer;

use crate::board::{Board, OpenGoal};
use crate::unrolling::Unrolling;

/// How far one goal may get ahead of the others in time before it must let them go on.
const SLICE: Duration = Duration::from_millis(200);

/// Runs until it is stopped, or has searched every goal to the options' depth. `rest` is its pause for each second of work.
pub(crate) fn run(board: &Board, rest: &dyn Fn(Duration) -> Duration) {
    let (model, terms) = (&board.model, board.model.terms);
    let mut paths = Unrolling::forward(model, board.chosen_solver());
    let mut spent = vec![Duration::ZERO; board.problem.goals.len()];
    // Goals on which the solver gave up by itself.
    let mut hopeless = vec![false; spent.len()];
    while !board.should_stop() {
        let version = board.version();
        let is_searchable =
            |goal: &OpenGoal| !hopeless[goal.index] && board.options.depth.is_none_or(|it| goal.safe_states <= it);
        let goals: Vec<OpenGoal> = board.goals_to_search().into_iter().filter(is_searchable).collect();
        let Some(least) = goals.iter().map(|goal| spent[goal.index]).min() else {
            let may_be_wanted = |goal: &OpenGoal| board.options.depth.is_none_or(|it| goal.safe_states < it.max(1));
            let is_needed = board.open_goals().iter().filter(|goal| is_searchable(goal)).any(may_be_wanted);
            if !is_needed || board.open_targets().is_empty() || board.options.engine == sal_ir::Engine::Bmc {
                return;
            }
            board.wait(version);
            continue;
        };
        let in_turn = goals.iter().filter(|goal| spent[goal.index] <= least * 2 + SLICE);
        let goal = in_turn.min_by_key(|goal| goal.safe_states).expect("the goal that has spent least is in turn");
        let depth = goal.safe_states;
        let started = Instant::now();
        let holds = paths.at(goal.holds, depth);
        let query = [paths.path(depth), vec![terms.not(holds)]].concat();
        let limit = (SLICE + spent[goal.index]) * if goals.len() == 1 { 4 } else { 1 };
        match paths.solver.check_within(&query, limit) {
            Answer::Sat => board.refute(goal.index, model.trace(&mut paths.solver, 0..=depth), "bmc"),
            Answer::Unsat => {
                paths.solver.assert(terms.implies(paths.reaches(depth), holds));
                board.safe_to(goal.index, depth, "bmc");
            }
            Answer::Unknown => hopeless[goal.index] = started.elapsed() < limit,
        }
        spent[goal.index] += started.elapsed();
        board.pause(rest(started.elapsed()));
    }
}
