//! An engine that lies produces an internal error, never a verdict.

use sal_ir::{Claim, Evidence, Exhaustion, Goal, Induction, Problem, Role, Rule, Sort, Term, Var, VarKind};
use sal_prove::Row;
use sal_search::{Board, Find};

use crate::{decide, false_sums, run_of, true_sums};

fn caught(problem: &Problem, liar: fn(&Board)) -> String {
    let message = decide(&[Row::new("liar", liar)], problem).unwrap_err();
    message.replace("the evidence of `liar` was rejected: ", "")
}

fn offer(board: &Board, evidence: Evidence) {
    board.offer(Find::Evidence { goal: 0, evidence });
}

/// Says that the goal is inductive together with `x >= least`.
fn x_from(board: &Board, least: i32) {
    let (terms, x) = (board.model().terms, board.model().vars[0]);
    board.establish(vec![board.invariant(0).unwrap(), terms.ge(terms.var(x), terms.num(least))], 1);
}

fn exhaust(board: &Board) {
    board.offer(Find::Exhausted { goal: 0, search: Exhaustion::new("it is a toy") });
}

#[test]
fn about_an_invariant() {
    assert!(decide(&[Row::new("honest", |board| x_from(board, 0))], &true_sums()).unwrap().proof().is_some());
    assert_eq!(caught(&true_sums(), |board| x_from(board, 1)), "an invariant fails in its base case");
    assert_eq!(caught(&true_sums(), |board| x_from(board, -1)), "an invariant is not inductive");
    assert_eq!(
        caught(&false_sums(), |board| offer(board, Evidence::Invariant(vec![]))),
        "the invariants do not imply the claim"
    );
    assert_eq!(
        caught(&false_sums(), |board| offer(board, Evidence::Reachable(Term::TRUE))),
        "the invariants do not imply the claim"
    );
}

#[test]
fn about_a_lemma() {
    let cite_itself =
        |board: &Board| offer(board, Evidence::Invariant(vec![Induction::citing(board.invariant(0).unwrap())]));
    assert_eq!(caught(&false_sums(), cite_itself), "a lemma is neither proved nor assumed");
    let mut problem = false_sums();
    problem.goals.push(Goal { role: Role::Known, ..problem.goals[0].clone() });
    assert_eq!(caught(&problem, cite_itself), "a lemma is neither proved nor assumed");
}

#[test]
fn with_a_formula_that_is_not_about_a_state() {
    fn reading(board: &Board, term: Term) {
        let terms = board.model().terms;
        offer(board, Evidence::Invariant(vec![Induction::new(vec![terms.ge(term, terms.num(0))], 1)]));
    }
    let ahead = |board: &Board| reading(board, board.model().terms.next(board.model().vars[0]));
    let foreign = |board: &Board| {
        let terms = board.model().terms;
        reading(board, terms.var(terms.declare(Var::new("z", Sort::INT, VarKind::State))));
    };
    assert_eq!(caught(&true_sums(), ahead), "an invariant is not a formula about one state");
    assert_eq!(caught(&true_sums(), foreign), "an invariant is not a formula about one state");
}

#[test]
fn about_a_rule() {
    let misapply = |board: &Board| offer(board, Evidence::By(Rule::Conformance, vec![]));
    assert_eq!(caught(&false_sums(), misapply), "the monitor of IMPLEMENTS does not apply");
}

#[test]
fn about_what_the_components_show() {
    fn no_pieces(board: &Board) {
        offer(board, Evidence::By(Rule::Cut { given: vec![], pieces: vec![] }, vec![]));
    }
    assert_eq!(caught(&false_sums(), no_pieces), "the claim fails initially");

    let row = [Row { claims: &[sal_ir::ClaimKind::Deadlock], ..Row::new("cutter", no_pieces) }];
    let mut problem = true_sums();
    problem.goals[0].claim = Claim::DeadlockFree;
    assert!(decide(&row, &problem).unwrap().proof().is_some());
    let terms = &problem.system.terms;
    let guard = terms.lt(terms.var(problem.system.vars[0]), terms.num(3));
    problem.system.process.bases_mut()[0].commands[0].guard = guard;
    assert!(decide(&row, &problem).unwrap_err().contains("was rejected"));
}

#[test]
fn about_a_run() {
    fn refute(board: &Board, states: &[[i64; 2]]) {
        board.refute(0, Some(run_of(board.problem, states)));
    }
    let honest = Row::new("honest", |board| refute(board, &[[0, 0], [1, 0], [2, 1]]));
    assert!(decide(&[honest], &false_sums()).unwrap().counterexample().is_some());
    assert_eq!(caught(&false_sums(), |it| refute(it, &[[0, 0], [1, 1]])), "there is no step from state 0 to state 1");
    assert_eq!(caught(&false_sums(), |it| refute(it, &[[1, 0], [2, 1]])), "the first state is not initial");
    assert_eq!(caught(&false_sums(), |it| refute(it, &[[0, 0], [1, 0]])), "the trace does not violate the property");

    let mut problem = true_sums();
    problem.goals[0].claim = Claim::DeadlockFree;
    let stuck = Row { claims: &[sal_ir::ClaimKind::Deadlock], ..Row::new("liar", |it| refute(it, &[[0, 0]])) };
    assert!(decide(&[stuck], &problem).unwrap_err().ends_with("its last state has a successor"));
}

#[test]
fn about_a_search() {
    assert_eq!(caught(&false_sums(), exhaust), "`liar` is not trusted to report a search as exhausted");
    let smuggle = |board: &Board| offer(board, Evidence::Exhausted(Exhaustion::new("it is a toy")));
    assert_eq!(caught(&false_sums(), smuggle), "no trusted engine exhausted this problem");
}

#[test]
fn a_trusted_search_is_marked_as_unchecked_and_has_no_certificate() {
    let (problem, trusted) = (true_sums(), Row { trusted: true, ..Row::new("search", exhaust) });
    let verdict = decide(&[trusted], &problem).unwrap().verdict.unwrap();
    assert_eq!(verdict.unchecked(), ["it is a toy; it trusts the `search` engine"]);
    assert_eq!(verdict.certificate(&problem.system.terms, "goal"), None);
}

#[test]
fn a_trusted_search_beside_a_run_is_an_internal_error() {
    let both = |board: &Board| {
        // With a second target open, the race outlasts the first verdict.
        board.refute(0, Some(run_of(board.problem, &[[0, 0], [1, 0], [2, 1]])));
        exhaust(board);
    };
    let mut problem = false_sums();
    problem.goals.push(problem.goals[0].clone());
    let error = decide(&[Row { trusted: true, ..Row::new("search", both) }], &problem).unwrap_err();
    assert_eq!(error, "`search` proved it, and `search` refuted it");
}
