//! Deadlock in systems of any size, as the invariant that a step is possible.

use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;
use sal_ir::{
    Claim, Control, Evaluator, Event, Finding, FindingKind, Options, Problem, Reason, Term, Trace, VarId, VarKind,
    Verdict,
};
use sal_solver::{Answer, Solver};

use crate::model::Model;
use crate::projection::project;
use crate::reduction::decide_invariant;
use crate::walk::pin;

/// Beyond this many cases of one part of the step, its quantifiers are left to the solver.
const MOST_CASES: usize = 2000;

pub(crate) fn run(problem: &Problem, goal: usize, options: &Options, control: &Control) {
    let model = Model::new(&problem.system);
    let can_step = Claim::always(model.terms, enabledness(&model, control.remaining() / 3, control));
    let Some(mut outcome) = decide_invariant(problem, goal, (problem.system.clone(), can_step), options, control)
    else {
        return;
    };
    if let Verdict::Refuted(trace) = &outcome.verdict {
        if is_stuck(problem, trace, control) {
            blocked_guards(problem, goal, trace).for_each(|finding| control.emit(Event::Finding(finding)));
        } else {
            outcome.verdict =
                Verdict::unknown(Reason::Incomplete, "a state seems to be stuck, but that could not be confirmed");
        }
    }
    control.conclude(goal, outcome);
}

/// A formula that holds in just the states that have a successor. What takes longer than `limit` stays quantified.
pub(crate) fn enabledness(model: &Model, limit: Duration, control: &Control) -> Term {
    let terms = model.terms;
    let is_unknown = |var: VarId, step: u32| step == 1 || terms.info(var).kind == VarKind::Choice;
    let deadline = Instant::now() + limit;
    let mut solver = Solver::quick(terms, control);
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
            let case = match solver.check_within(&[], deadline.saturating_duration_since(Instant::now())) {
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
    terms.and(independent_parts(model, &is_unknown).into_iter().map(without_unknowns))
}

/// The conjuncts of a step, joined where they share an unknown.
fn independent_parts(model: &Model, is_unknown: &dyn Fn(VarId, u32) -> bool) -> Vec<Term> {
    let terms = model.terms;
    let conjuncts = terms.conjuncts(model.transition());
    let mut leaders: Vec<usize> = (0..conjuncts.len()).collect();
    let leader = |leaders: &[usize], at: usize| {
        std::iter::successors(Some(at), |&at| (leaders[at] != at).then(|| leaders[at])).last().unwrap_or(at)
    };
    let mut first_user = FxHashMap::default();
    for (at, &conjunct) in conjuncts.iter().enumerate() {
        for unknown in terms.timed_vars([conjunct]).into_iter().filter(|&(var, step)| is_unknown(var, step)) {
            let (one, other) = (leader(&leaders, *first_user.entry(unknown).or_insert(at)), leader(&leaders, at));
            leaders[one.max(other)] = one.min(other);
        }
    }
    let mut parts = vec![Vec::new(); conjuncts.len()];
    conjuncts.iter().enumerate().for_each(|(at, &conjunct)| parts[leader(&leaders, at)].push(conjunct));
    parts.into_iter().map(|part| terms.and(part)).collect()
}

/// Asks a fresh solver about the last state, on the system as it was given.
fn is_stuck(problem: &Problem, trace: &Trace, control: &Control) -> bool {
    let model = Model::plain(&problem.system);
    let last = &trace.states[trace.states.len() - 1].values;
    let Some(pins) = pin(model.terms, model.vars.iter().map(|var| (var, &last[var])).chain(&trace.rigid)) else {
        return false;
    };
    let mut solver = Solver::new(model.terms, control);
    solver.assert(model.terms.and(pins.into_iter().chain([model.transition()])));
    solver.check(&[]) == Answer::Unsat
}

fn blocked_guards<'a>(problem: &'a Problem, goal: usize, trace: &'a Trace) -> impl Iterator<Item = Finding> + 'a {
    let terms = &problem.system.terms;
    let mut last = Evaluator::new(terms, &trace.rigid, &[&trace.states[trace.states.len() - 1].values]);
    let mut reported = rustc_hash::FxHashSet::default();
    problem.system.commands().filter_map(move |command| {
        let culprit = terms
            .conjuncts(command.guard)
            .into_iter()
            .find(|&part| command.choices.is_empty() && last.holds(part) == Ok(false));
        let message = match culprit {
            Some(part) => format!("`{}` is false", terms.show(part)),
            None => "no next state satisfies this command together with the types and the other modules".to_owned(),
        };
        let origin = command.origin.filter(|&origin| reported.insert((origin, message.clone())))?;
        Some(Finding { kind: FindingKind::BlockedGuard, goal: Some(goal), origin: Some(origin), message, trace: None })
    })
}
