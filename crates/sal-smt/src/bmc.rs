//! Bounded model checking: shortest counterexamples to invariants, and the base cases of induction.

use std::time::Duration;

use sal_ir::{Claim, Evidence, Options};
use sal_search::{Board, Find, OpenGoal, Unrolling};
use sal_solver::{Answer, Solver};

/// How far one goal may get ahead of the others in time before it must let them go on.
const SLICE: Duration = Duration::from_millis(200);

/// Searches the targets to the options' depth, and the helpers as far as induction needs.
pub fn run(board: &Board) {
    let (model, terms, control) = (board.model(), board.model().terms, board.control);
    let mut paths = Unrolling::forward(model, board.chosen_solver());
    let Options { least_depth, acyclic, depth: bound, .. } = *board.options;
    // For each goal, the work so far and the least depth that is left to search.
    let (mut spent, mut next) =
        (vec![Duration::ZERO; board.problem.goals.len()], vec![least_depth; board.problem.goals.len()]);
    while !board.should_stop() {
        let (version, wanted) = (board.version(), board.wanted_states());
        let mut goals: Vec<OpenGoal> = board.open_goals();
        goals.iter_mut().for_each(|goal| goal.safe_states = goal.safe_states.max(next[goal.index]));
        goals.retain(|goal| goal.is_target || goal.safe_states < wanted);
        goals.retain(|goal| bound.is_none_or(|bound| goal.safe_states <= bound));
        let Some(least) = goals.iter().map(|goal| spent[goal.index]).min() else {
            board.wait(version);
            continue;
        };
        let in_turn = goals.iter().filter(|goal| spent[goal.index] <= least * 2 + SLICE);
        let goal = in_turn.min_by_key(|goal| goal.safe_states).expect("the goal that has spent least is in turn");
        let (depth, started) = (goal.safe_states, control.now());
        let holds = paths.at(goal.holds, depth);
        let mut query = [paths.path(depth), vec![terms.not(holds)]].concat();
        // A shortest counterexample repeats no state anyway.
        query.extend((acyclic && least_depth > 0).then(|| model.system.all_distinct(depth)));
        let limit = (SLICE + spent[goal.index]) * if goals.len() == 1 { 4 } else { 1 };
        match paths.solver.check_within(&query, limit) {
            Answer::Sat => board.refute(goal.index, model.trace(&mut paths.solver, 0..=depth)),
            Answer::Unsat if least_depth > 0 => next[goal.index] = depth + 1,
            Answer::Unsat => {
                paths.solver.assert(terms.implies(paths.reaches(depth), holds));
                board.safe_to(goal.index, depth);
            }
            // The solver gave up by itself.
            Answer::Unknown if control.since(started) < limit => board.leave(goal.index),
            Answer::Unknown => {}
        }
        spent[goal.index] += control.since(started);
    }
}

/// A formula with no temporal operator speaks of the initial states.
pub fn initially(board: &Board) {
    let (model, terms) = (board.model(), board.model().terms);
    let mut solver = Solver::quick(terms, board.control);
    solver.assert(terms.and([model.state, model.init]));
    board.in_turns(|goal, control| {
        let Claim::Formula(formula) = board.problem.goals[goal].claim else { return };
        solver.set_control(control);
        match solver.check(&[terms.not(model.inline(formula))]) {
            Answer::Sat => board.refute(goal, model.trace(&mut solver, 0..=0)),
            Answer::Unsat => board.offer(Find::Evidence { goal, evidence: Evidence::Invariant(Vec::new()) }),
            Answer::Unknown => {}
        }
    });
}
