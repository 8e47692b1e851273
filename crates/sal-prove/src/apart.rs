//! Without lemmas each target is a problem of its own, in which only the goals that it names take part.

use sal_ir::{ClaimKind, GoalId, Options, Problem, Role};
use sal_search::{Board, Find, Question};

use crate::row::Row;

/// It takes the place of the whole table.
pub(crate) const APART: Row = Row { claims: &ClaimKind::ALL, relays: true, ..Row::new("auto", run) };

/// Whether some goal could serve as a lemma for another, though the options forbid that.
pub(crate) fn is_needed(problem: &Problem, options: &Options) -> bool {
    let may_help = |goal: &&sal_ir::Goal| goal.role != Role::Assumed && goal.role != Role::Idle;
    let goals: Vec<_> = problem.goals.iter().filter(may_help).collect();
    !options.use_lemmas && goals.len() > 1 && goals.iter().any(|it| it.claim.invariant(&problem.system.terms).is_some())
}

fn run(board: &Board) {
    let options = Options { use_lemmas: true, ..board.options.clone() };
    board.in_turns(|target, control| {
        let problem = alone(board.problem, target);
        let question = Question { problem: &problem, options: &options, control, needs_certificate: false };
        board.listen(question, &mut |engine, find: Find| board.offer_as(engine, find));
    });
}

fn alone(problem: &Problem, target: GoalId) -> Problem {
    let mut is_named = vec![false; problem.goals.len()];
    let mut pending = vec![target];
    while let Some(goal) = pending.pop() {
        if !std::mem::replace(&mut is_named[goal], true) {
            pending.extend(&problem.goals[goal].lemma_hints);
        }
    }
    let mut alone = problem.clone();
    for (id, goal) in alone.goals.iter_mut().enumerate().filter(|&(id, _)| id != target) {
        goal.role = match goal.role {
            Role::Assumed => Role::Assumed,
            _ if !is_named[id] => Role::Idle,
            Role::Target => Role::Helper,
            role => role,
        };
    }
    alone
}
