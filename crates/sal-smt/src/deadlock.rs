//! Deadlock in systems of any size, as the invariant that a step is possible.

use std::time::Duration;

use sal_ir::{Claim, Control, Evaluator, Term, VarId, VarKind};
use sal_search::{Board, Model, Question, project};
use sal_solver::{Answer, Solver};

/// Beyond this many cases of one part of the step, its quantifiers are left to the solver.
const MOST_CASES: usize = 2000;

pub fn run(board: &Board) {
    let (model, system) = (board.model(), &board.problem.system);
    let can_step = Claim::always(model.terms, enabledness(model, board.control.remaining() / 3, board.control));
    board.in_turns(|goal, control| {
        let problem = board.restated(goal, system.clone(), can_step.clone());
        let question = Question { problem: &problem, options: board.options, control, needs_certificate: true };
        // The states are the same, so what shows the one claim shows the other.
        board.listen(question, &mut |engine, find| board.offer_as(engine, find));
    });
}

/// A formula that holds in just the states that have a successor. What takes longer than `limit` stays quantified.
pub(crate) fn enabledness(model: &Model, limit: Duration, control: &Control) -> Term {
    let (terms, plain) = (model.terms, model.system.enabled_formula());
    if !terms.has_binder(plain) {
        return plain;
    }
    let is_unknown = |var: VarId, step: u32| step == 1 || terms.info(var).kind == VarKind::Choice;
    let mut solver = Solver::quick(terms, &control.child(limit));
    let without_unknowns = |part: Term| {
        let unknowns: Vec<_> =
            terms.timed_vars([part]).into_iter().filter(|&(var, step)| is_unknown(var, step)).collect();
        if unknowns.is_empty() {
            return part;
        }
        solver.reset();
        solver.assert(terms.and([model.state, part]));
        let mut cases = Vec::new();
        while cases.len() < MOST_CASES {
            let case = match solver.check(&[]) {
                Answer::Unsat => return terms.or(cases),
                Answer::Unknown => None,
                Answer::Sat => model.trace(&mut solver, 0..=1).and_then(|step| {
                    let mut values =
                        Evaluator::new(terms, &step.rigid, &[&step.states[0].values, &step.states[1].values]);
                    project(terms, part, &mut values, &is_unknown)
                }),
            };
            let Some(case) = case.map(|literals| terms.and(literals)) else { break };
            solver.assert(terms.not(case));
            cases.push(case);
        }
        unknowns.iter().fold(part, |body, &(var, step)| terms.project(&[var], step, body))
    };
    let parts = terms.independent_parts(terms.conjuncts(model.transition())).into_iter();
    terms.and(parts.map(|part| terms.and(part)).map(without_unknowns))
}
