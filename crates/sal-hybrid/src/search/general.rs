//! Hands the abstraction to the general engines, and judges what they find.

use std::time::Duration;

use sal_ir::normal_form::Formulas;
use sal_ir::{Claim, Event, Goal, Options, Outcome, Problem, Proof, Reason, Role, Term, Trace, Unknown, Verdict};

use super::Run;
use crate::confirm::{confirm, unconfirmed};
use crate::model::Path;

/// Whether a proof about more runs than the model has is one about the model.
fn is_universal(run: &Run, claim: &Claim) -> bool {
    let terms = run.model.terms;
    matches!(claim, &Claim::Formula(formula) if !terms.has_ctl(formula) || claim.invariant(terms).is_some())
}

/// Whether the model may have a counterexample that ends in a deadlock, where the abstraction can go on.
fn may_hide_a_halting_run(run: &Run, claim: &Claim) -> bool {
    let &Claim::Formula(formula) = claim else { return false };
    let is_safety = |(formulas, negation): (Formulas, _)| formulas.needs_only_a_prefix(negation);
    !(run.ledger.options.infinite_runs
        || Formulas::negating(run.model.terms, formula).is_some_and(is_safety)
        || run.model.is_exact()
        || run.is_total())
}

/// One turn for one goal. Returns whether another may help.
pub fn attempt(run: &Run, goal: usize, refined: &mut bool, limit: Duration) -> bool {
    let (ledger, model, terms) = (run.ledger, run.model, run.model.terms);
    let claim = &ledger.problem.goals[goal].claim;
    if !is_universal(run, claim) && (!model.is_exact() || matches!(claim, Claim::Implements(_))) {
        let detail = "only linear-time properties carry over from an abstraction of the flows";
        ledger.give_up(goal, Reason::Unsupported, detail);
        return false;
    }
    let facts = ledger.facts(0);
    let known = Goal::invariant(terms, "known", terms.and(facts.iter().map(|fact| fact.holds)), Role::Known);
    let target = Goal::new(ledger.problem.goals[goal].name.clone(), claim.clone(), Role::Target);
    let lemmas = if *refined { run.refiners[0].lemmas(0) } else { Vec::new() };
    let system = run.abstractions[0].system(model, lemmas, claim.invariant(terms).is_some());
    let problem = Problem { system, goals: [target].into_iter().chain((!facts.is_empty()).then_some(known)).collect() };
    let options = Options { timeout: limit, jobs: 1, hollow_checks: false, use_lemmas: true, ..ledger.options.clone() };
    let mut again = false;
    for event in ledger.control.collect(limit, |control| sal_engines::run(&problem, &options, control)) {
        match event {
            Event::Progress { goal: 0, engine, safe_to } => ledger.safe_to(goal, &engine, safe_to),
            Event::Verdict { goal: 0, outcome: Outcome { engine, verdict, .. } } => match verdict {
                Verdict::Proved(_) if may_hide_a_halting_run(run, claim) => {
                    ledger.give_up(goal, Reason::Incomplete, "it holds on infinite runs, but the model may deadlock");
                }
                Verdict::Proved(Proof { depth, mut invariant, .. }) => {
                    // Names with `#` are the abstraction's own.
                    invariant.retain(|conjunct| !conjunct.contains('#'));
                    ledger.prove(goal, &engine, facts.len(), Proof { depth, invariant, ..Proof::default() });
                }
                Verdict::Refuted(trace) => (again, *refined) = (judge(run, goal, &engine, trace), true),
                Verdict::Unknown(Unknown { reason: Reason::Timeout | Reason::Cancelled, .. }) => again = true,
                Verdict::Unknown(Unknown { reason, detail, .. }) => ledger.give_up(goal, reason, detail),
            },
            Event::InternalError { message, .. } => ledger.emit(Event::InternalError { goal: Some(goal), message }),
            _ => {}
        }
    }
    again
}

/// Returns whether the abstraction was refined.
fn judge(run: &Run, goal: usize, engine: &str, trace: Trace) -> bool {
    let (ledger, model, terms) = (run.ledger, run.model, run.model.terms);
    let mut path = Path { rigid: trace.rigid, states: trace.states.into_iter().map(|state| state.values).collect() };
    path.states.extend(trace.loop_to.map(|index| path.states[index].clone()));
    let claim = &ledger.problem.goals[goal].claim;
    // Any run that breaks an invariant will do. For other claims the states must be the very same.
    let violation = match claim.invariant(terms) {
        Some(holds) => terms.not(terms.shift(holds, path.steps() as u32)),
        None => same_states(run, &path),
    };
    let close_loop = |mut found: Trace| {
        if trace.loop_to.is_some() {
            found.loop_fired = found.states.pop().map(|state| state.fired).unwrap_or_default();
        }
        Trace { loop_to: trace.loop_to, ends_in_deadlock: trace.ends_in_deadlock, ..found }
    };
    match confirm(model, terms.and([model.run(model.step, path.steps()), violation]), &path, 0, &ledger.control) {
        Some(found) => !ledger.conclude(goal, Outcome::new(engine, Verdict::Refuted(close_loop(found)))),
        None => {
            ledger.witness(goal, close_loop(unconfirmed(model, &path)));
            run.refiners[0].refine(&path, &ledger.control) || run.refiners[0].sharpen(&path)
        }
    }
}

fn same_states(run: &Run, path: &Path) -> Term {
    let (terms, system) = (run.model.terms, run.model.system);
    let states =
        (0..).zip(&path.states).flat_map(|(step, state)| system.vars.iter().map(move |var| (var, step, state)));
    let all = states.chain(system.rigid.iter().map(|var| (var, 0, &path.rigid)));
    terms.and(
        all.filter_map(|(var, step, values)| Some(terms.eq(terms.var_at(*var, step), terms.value(values.get(var)?)?))),
    )
}
