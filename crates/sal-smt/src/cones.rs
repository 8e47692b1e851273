//! Gives an invariant that depends on a small part of its system to all the engines, on that part alone.

use rustc_hash::FxHashMap;
use sal_ir::{GoalId, Problem, System};
use sal_search::passes::{self, Lift};
use sal_search::{Board, Find, Question, Reply};

pub fn run(board: &Board) {
    let mut parts: FxHashMap<GoalId, Option<(Problem, Vec<Lift>)>> = FxHashMap::default();
    board.in_turns(|goal, control| {
        let Some((problem, lifts)) = parts.entry(goal).or_insert_with(|| part(board, goal)) else { return };
        let question = Question { problem, options: board.options, control, needs_certificate: true };
        if let Some(Reply { engine, evidence: Ok(evidence) }) = board.ask(question).swap_remove(goal)
            && let Some(evidence) = passes::lift(lifts, evidence, board.control)
        {
            board.offer_as(&engine, Find::Evidence { goal, evidence });
        }
    });
}

/// `None` unless it is at most half as large as the whole, or is finite where the whole is not.
fn part(board: &Board, goal: GoalId) -> Option<(Problem, Vec<Lift>)> {
    let whole = &board.problem.system;
    let problem = board.restated(goal, whole.clone(), board.problem.goals[goal].claim.clone());
    let (Some(part), lifts) = passes::apply(passes::USUAL, &problem) else { return None };
    let [(size, is_finite), (full_size, was_finite)] = [&part.system, whole].map(measure);
    (2 * size <= full_size && size < full_size || is_finite && !was_finite).then_some((part, lifts))
}

/// The number of variables that are not defined, and whether all of them are finite.
fn measure(system: &System) -> (usize, bool) {
    let is_infinite = |var: &&sal_ir::VarId| system.terms.domain_size(**var).is_none();
    let infinite = system.vars.iter().chain(&system.rigid).filter(is_infinite).count();
    let defined = system.definitions.iter().map(|(var, _)| var).filter(is_infinite).count();
    (system.vars.len() - system.definitions.len(), infinite == defined)
}
