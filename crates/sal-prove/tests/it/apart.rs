//! Without lemmas, each target has the engines to itself.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use sal_ir::{Control, Evidence, Goal, Induction, Options, Role};
use sal_prove::{Row, Scheduler};
use sal_search::{Board, Find};

use crate::{PATIENCE, sums};

/// One bit for each goal.
static OFFERED: AtomicUsize = AtomicUsize::new(0);

fn offer(board: &Board, goal: usize, depth: u32) {
    let evidence = Evidence::Invariant(vec![Induction::new(board.invariant(goal).into_iter().collect(), depth)]);
    board.offer(Find::Evidence { goal, evidence });
}

fn too_deep(board: &Board) {
    for goal in board.open_targets() {
        offer(board, goal, u32::MAX);
        OFFERED.fetch_or(1 << goal, SeqCst);
    }
}

fn second(board: &Board) {
    for goal in board.open_targets() {
        while OFFERED.load(SeqCst) & 1 << goal == 0 && !board.should_stop() {}
        offer(board, goal, 1);
    }
}

#[test]
fn a_proof_that_cannot_be_checked_does_not_keep_out_another() {
    let mut problem = sums(|t, x, _| t.ge(x, t.num(0)));
    let (terms, x) = (&problem.system.terms, problem.system.vars[0]);
    problem.goals.push(Goal::invariant(terms, "other", terms.ge(terms.var(x), terms.num(-1)), Role::Target));
    let scheduler = Scheduler::new(vec![Row::new("too-deep", too_deep), Row::new("second", second)]);
    let options = Options { use_lemmas: false, timeout: PATIENCE, ..Options::default() };
    let outcomes = scheduler.decide(&problem, &options, &Control::new(PATIENCE)).unwrap().outcomes;
    let winners: Vec<_> = outcomes.iter().map(|it| (it.engine.as_str(), it.verdict.is_ok())).collect();
    assert_eq!(winners, [("second", true); 2]);
}
