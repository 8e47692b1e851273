//! Proves invariants by covering the reachable states with boxes.

use std::time::Duration;

use sal_flow::claims::Parts;
use sal_flow::instants::unseen_modes;
use sal_flow::model::Model;
use sal_ir::{Claim, Exhaustion, GoalId, Term};
use sal_search::{Board, Find};

use crate::reach::{Progress, Reach};

const TURN: Duration = Duration::from_secs(1);
const MOST_SETUP_TIME: Duration = Duration::from_secs(20);

pub fn run(board: &Board) {
    let Ok(model) = Model::new(&board.problem.system, &board.options.hybrid) else { return };
    // A box may lie in several cases.
    if model.modes.iter().any(|mode| mode.case != Term::TRUE) {
        return;
    }
    let invariant = |goal: GoalId| {
        let Claim::Formula(formula) = board.problem.goals[goal].claim else { return None };
        Some(Parts::of(model.terms, formula))
            .filter(|parts| parts.rest == Term::TRUE)
            .map(|it| (goal, it.invariant, None))
    };
    let mut searches: Vec<(GoalId, Term, Option<Reach>)> =
        board.open_targets().into_iter().filter_map(invariant).collect();
    while !searches.is_empty() && !board.should_stop() {
        searches.retain_mut(|(goal, holds, reach)| {
            let control = board.control_for(*goal);
            if reach.is_none() && board.is_open(*goal) {
                let is_watched = !unseen_modes(&model, *holds, &control).is_empty();
                *reach = Reach::new(&model, *holds, is_watched, &control.child(MOST_SETUP_TIME));
            }
            let Some(reach) = reach.as_mut().filter(|_| board.is_open(*goal)) else { return false };
            let progress = reach.advance(&control.child(TURN));
            if progress == Progress::Proved {
                board.offer(Find::Exhausted {
                    goal: *goal,
                    search: Exhaustion::new("a cover of boxes leaves no certificate"),
                });
            }
            progress == Progress::Unfinished
        });
    }
}
