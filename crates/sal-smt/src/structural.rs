//! Guesses facts about recursive functions, proves them by induction on a datatype, and gives them to the other engines.

use std::time::Duration;

use sal_ir::rules;
use sal_ir::{Evidence, Op, Rule, Sort, SortKind, Term, VarKind};
use sal_search::{Board, Find};
use sal_solver::{Answer, Solver};

use crate::features::{distinct, formulas_and_facts};
use crate::liveness::ask;

const MOST_GUESSES: usize = 120;
const TIME_FOR_A_QUERY: Duration = Duration::from_millis(500);

pub fn run(board: &Board) {
    let (system, terms) = (&board.problem.system, &board.problem.system.terms);
    let stated: Vec<Term> = system.constraints.iter().map(|constraint| constraint.holds).collect();
    let guesses = guesses(board);
    // Then this is the question that was asked below.
    if guesses.iter().any(|guess| stated.contains(guess)) {
        return;
    }
    let mut facts: Vec<(Term, Term)> = Vec::new();
    for guess in guesses.into_iter().take(MOST_GUESSES) {
        let is_impossible = |formula: Term| {
            let query: Vec<Term> = facts.iter().map(|fact| fact.0).chain([formula]).collect();
            Solver::new(terms, board.control).check_within(&query, TIME_FOR_A_QUERY) == Answer::Unsat
        };
        let mut vars = terms.free_vars([guess]).into_iter().map(|var| terms.var(var));
        let on = vars.find(|&on| rules::least_failure(terms, guess, on).is_some_and(is_impossible));
        facts.extend(on.map(|on| (guess, on)));
    }
    if facts.is_empty() {
        return;
    }
    let knowing = rules::knowing(system, facts.iter().map(|fact| fact.0));
    board.in_turns(|goal, control| {
        let Some(reply) = ask(board, goal, (knowing.clone(), board.problem.goals[goal].claim.clone()), control) else {
            return;
        };
        let evidence = match reply.evidence {
            Ok(proof) if proof.is_proof() => Evidence::By(Rule::Structural { facts: facts.clone() }, vec![proof]),
            Ok(run) => run,
            Err(_) => return,
        };
        board.offer(Find::Evidence { goal, evidence });
    });
}

/// That a number is not negative, or is positive for one constructor, and what an update that calls a function does to the other calls.
fn guesses(board: &Board) -> Vec<Term> {
    let (model, terms) = (board.model(), board.model().terms);
    let is_static = |&term: &Term| {
        !terms.has_next(term)
            && terms.free_vars([term]).iter().all(|&var| terms.info(var).kind != VarKind::Choice)
            && terms.is_formula(terms.eq(term, terms.shift(term, 1)), |_, _| true)
    };
    let is_data = |term: Term| matches!(terms.sort_kind(terms.sort(term)), SortKind::Datatype { .. });
    let mut calls =
        distinct(terms.calls(formulas_and_facts(board)).into_iter().chain(measures(board)).filter(is_static));
    calls.retain(|&call| !is_data(call));
    let numbers = calls.iter().filter(|&&call| terms.sort(call).is_numeric());
    let mut guesses: Vec<Term> =
        numbers.flat_map(|&call| [1, 0].map(|least| terms.le(terms.num(least), call))).collect();
    for &call in calls.iter().filter(|&&call| terms.sort(call).is_numeric()) {
        for &data in &terms.args(call)[1..] {
            let SortKind::Datatype { constructors, .. } = terms.sort_kind(terms.sort(data)) else { continue };
            let is_positive = |which| terms.implies(terms.is(which, data), terms.le(terms.num(1), call));
            guesses.extend((0..constructors.len() as u32).map(is_positive));
        }
    }
    for &(var, value) in model.system.commands().flat_map(|command| &command.updates) {
        let value = model.inline(value);
        let Some(&made) = terms.calls([value]).last().filter(|_| is_data(value) && is_static(&value)) else { continue };
        for &call in calls.iter().filter(|&&call| terms.mentions(call, var)) {
            let of = |value: Term| terms.substitute(call, |other, _| (other == var).then_some(value));
            let sources =
                terms.args(made)[1..].iter().filter(|&&it| terms.sort(it) == terms.sort(value)).map(|&it| of(it));
            if terms.sort(call) == Sort::BOOL {
                guesses.push(terms.implies(terms.and(sources), of(made)));
                continue;
            }
            let before = terms.sum(sources);
            let items = terms.args(made)[1..].iter().copied().filter(|&it| terms.sort(it).is_numeric());
            let gains = [0, 1].map(|gain| terms.num(gain)).into_iter().chain(items);
            guesses.extend(gains.map(|gain| terms.eq(of(made), terms.add(before, gain))));
            guesses.push(terms.le(of(made), before));
        }
    }
    distinct(guesses.into_iter().filter(|&guess| !terms.is_literal(guess)))
}

/// Each function of one parameter that gives a number, on each variable that it can take.
pub(crate) fn measures(board: &Board) -> Vec<Term> {
    let (model, terms) = (board.model(), board.model().terms);
    let calls = terms.calls(formulas_and_facts(board)).into_iter().filter(|&call| terms.sort(call).is_numeric());
    let functions = distinct(calls.map(|call| terms.args(call)[0]));
    let vars = || model.vars.iter().chain(&model.system.rigid).map(|&var| terms.var(var));
    let pairs = functions.into_iter().flat_map(|function| vars().map(move |var| [function, var]));
    pairs
        .filter(|pair| terms.applies(&Op::Call, pair, Sort::BOOL))
        .map(|[function, var]| terms.call(function, &[var]))
        .collect()
}
