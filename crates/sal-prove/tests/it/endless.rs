//! Ranks, recurrent sets and facts about functions are checked like any other evidence.

use sal_ir::rules::Recurrence;
use sal_ir::{Claim, ClaimKind, Constructor, Evidence, Problem, Rule, Sort, SortKind, Temporal, Term, Var, VarKind};
use sal_prove::{Outcome, Row};
use sal_search::{Board, Find};

use crate::{decide, false_sums, run_of, true_sums};

/// That `x`, which counts up from 0, will be `value`.
fn reaches(value: i32) -> Problem {
    let mut problem = true_sums();
    let terms = &problem.system.terms;
    let is_there = terms.eq(terms.var(problem.system.vars[0]), terms.num(value));
    problem.goals[0].claim = Claim::Formula(terms.temporal(Temporal::F, &[is_there]));
    problem
}

fn judged(problem: &Problem, engine: fn(&Board)) -> Result<Outcome, String> {
    let row = Row { claims: &[ClaimKind::Invariant, ClaimKind::Ltl], ..Row::new("liar", engine) };
    decide(&[row], problem).map_err(|why| why.replace("the evidence of `liar` was rejected: ", ""))
}

/// Says that any step leads from `least <= x <= most` back there.
fn recurs(board: &Board, least: i32, most: Option<i32>, round: Vec<Term>) {
    let (terms, x) = (board.model().terms, board.model().terms.var(board.model().vars[0]));
    let set =
        terms.and(most.map(|most| terms.le(x, terms.num(most))).into_iter().chain([terms.ge(x, terms.num(least))]));
    let Claim::Formula(formula) = board.problem.goals[0].claim else { return };
    let promise = *sal_ir::rules::product(&board.problem.system, formula).unwrap().system.vars.last().unwrap();
    let (run, set) = (run_of(board.problem, &[[0, 0], [1, 0]]), terms.and([set, terms.var(promise)]));
    let recurrence = Recurrence { run, promises: vec![vec![true]; 2], set, round, fair_at: Vec::new() };
    board.offer(Find::Evidence { goal: 0, evidence: Evidence::By(Rule::Recurs(Box::new(recurrence)), Vec::new()) });
}

#[test]
fn a_recurrent_set_must_be_entered_and_never_left() {
    let honest = |board: &Board| recurs(board, 0, None, vec![Term::TRUE]);
    assert!(judged(&reaches(-1), honest).unwrap().counterexample().unwrap().rounds.is_some());
    assert_eq!(judged(&reaches(9), honest).unwrap_err(), "the claim fails initially");
    let left = |board: &Board| recurs(board, 0, Some(8), vec![Term::TRUE]);
    assert_eq!(judged(&reaches(9), left).unwrap_err(), "the claim fails initially");
    let never_entered = |board: &Board| recurs(board, 10, None, vec![Term::TRUE]);
    assert_eq!(judged(&reaches(9), never_entered).unwrap_err(), "the run does not end with a round from the set");
    let stuck = |board: &Board| recurs(board, 0, None, vec![Term::FALSE]);
    assert_eq!(judged(&reaches(9), stuck).unwrap_err(), "the claim fails initially");
    assert!(judged(&reaches(9), |board| recurs(board, 0, None, Vec::new())).unwrap_err().ends_with("does not apply"));
}

/// Says that `top - x` falls while `x <= top`, and that this is so wherever the claim is still open.
fn ranks(board: &Board, top: i32, is_bounded: bool) {
    let (system, terms) = (&board.problem.system, board.model().terms);
    let (x, Claim::Formula(formula)) = (terms.var(system.vars[0]), &board.problem.goals[0].claim) else { return };
    let ranks = vec![terms.sub(terms.num(top), x)];
    let (watched, claim) = sal_ir::rules::ranked(system, *formula, &ranks).unwrap();
    let mut formulas = vec![claim.invariant(terms).unwrap(), terms.var(watched.vars[2])];
    formulas.extend(is_bounded.then(|| terms.lt(x, terms.num(top))));
    let parts = vec![Evidence::Invariant(Vec::new()), Evidence::Invariant(vec![sal_ir::Induction::new(formulas, 1)])];
    board.offer(Find::Evidence { goal: 0, evidence: Evidence::By(Rule::Ranking { ranks }, parts) });
}

#[test]
fn a_rank_must_fall_and_have_a_floor() {
    let proof = judged(&reaches(9), |board| ranks(board, 9, true)).unwrap().proof().unwrap().clone();
    assert_eq!(proof.decreases.len(), 1);
    assert_eq!(judged(&reaches(-1), |board| ranks(board, 9, true)).unwrap_err(), "an invariant is not inductive");
    assert_eq!(judged(&reaches(-1), |board| ranks(board, 9, false)).unwrap_err(), "an invariant is not inductive");
}

/// The false problem, with a list that nothing reads.
fn with_a_list() -> Problem {
    let mut problem = false_sums();
    let constructor = |name: &str, fields| Constructor { name: name.into(), fields };
    let constructors = vec![constructor("nil", vec![]), constructor("more", vec![("tail".into(), None)])];
    let list = problem.system.terms.declare_sort(SortKind::Datatype { name: "List".into(), constructors });
    problem.system.vars.push(problem.system.terms.declare(Var::new("list", list, VarKind::State)));
    problem
}

fn knows(board: &Board, fact: Term) {
    let facts = vec![(fact, board.model().terms.var(board.problem.system.vars[2]))];
    let evidence = Evidence::By(Rule::Structural { facts }, vec![Evidence::Invariant(Vec::new())]);
    board.offer(Find::Evidence { goal: 0, evidence });
}

#[test]
fn a_fact_must_hold_of_every_value() {
    assert_eq!(judged(&with_a_list(), |board| knows(board, Term::FALSE)).unwrap_err(), "the claim fails initially");
}

#[test]
fn a_function_must_end() {
    fn contradiction(board: &Board) {
        let (terms, list) = (board.model().terms, board.model().terms.var(board.problem.system.vars[2]));
        let bound = |sort| terms.var(terms.declare(Var::new("f", sort, VarKind::Bound)));
        let (itself, parameter) = (bound(terms.array_sort(terms.sort(list), Sort::INT)), bound(terms.sort(list)));
        let body = terms.add(terms.call(itself, &[parameter]), terms.num(1));
        assert_eq!(terms.function(itself, &[parameter], body), None);
        let function = terms.build(sal_ir::Op::Function, &[itself, parameter, body], terms.sort(itself));
        knows(board, terms.and([terms.eq(terms.call(function, &[list]), terms.num(0)), board.invariant(0).unwrap()]));
    }
    assert_eq!(judged(&with_a_list(), contradiction).unwrap_err(), "induction on a datatype does not apply");
}
