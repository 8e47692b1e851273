//! Hands the abstraction to the general engines, and judges what they find.

use std::time::{Duration, Instant};

use sal_ir::{Claim, Event, Goal, Options, Outcome, Problem, Proof, Reason, Role, Term, Trace, Unknown, Verdict};

use super::Run;
use crate::claims::is_safety;
use crate::confirm::{confirm, unconfirmed};
use crate::model::Path;
use crate::runs::allow_halting;

/// Whether the claim asks that some steps exist.
fn is_branching(run: &Run, claim: &Claim) -> bool {
    let terms = run.model.terms;
    matches!(*claim, Claim::Formula(formula) if terms.has_ctl(formula)) && claim.invariant(terms).is_none()
}

/// Whether a deadlock of the model that the abstraction lacks could break the claim.
fn fears_deadlock(run: &Run, claim: &Claim) -> bool {
    let is_indifferent = match *claim {
        Claim::Formula(formula) => run.ledger.options.infinite_runs || is_safety(run.model.terms, formula),
        _ => false,
    };
    !is_indifferent && !run.model.is_exact() && !run.is_total()
}

/// One turn for one goal. Returns whether another may help.
pub fn attempt(run: &Run, goal: usize, refined: &mut bool, limit: Duration) -> bool {
    let (ledger, model, terms) = (run.ledger, run.model, run.model.terms);
    let claim = &ledger.problem.goals[goal].claim;
    if matches!(claim, Claim::Implements(_)) || (is_branching(run, claim) && !model.is_exact()) {
        let detail = "only linear-time properties carry over from an abstraction of the flows";
        ledger.give_up(goal, Reason::Unsupported, detail);
        return false;
    }
    let facts = ledger.facts(0);
    let known = Goal::invariant(terms, "known", terms.and(facts.iter().map(|fact| fact.holds)), Role::Known);
    let target = Goal::new(ledger.problem.goals[goal].name.clone(), claim.clone(), Role::Target);
    let is_invariant = claim.invariant(terms).is_some();
    let mut lemmas = if *refined { run.refiners[0].lemmas(0) } else { Vec::new() };
    lemmas.extend((!is_invariant).then(|| model.is_whole()));
    let system = run.abstractions[0].system(model, lemmas, is_invariant);
    let mut problem =
        Problem { system, goals: [target].into_iter().chain((!facts.is_empty()).then_some(known)).collect() };
    let depth = ledger.options.depth.map(|depth| depth.saturating_add(ledger.goals.extra_steps(goal)));
    let options =
        Options { timeout: limit, depth, jobs: 1, hollow_checks: false, use_lemmas: true, ..ledger.options.clone() };
    let solve = |problem: &Problem, counts_steps: bool| {
        let (mut found, started) = (Outcome::new("", Verdict::unknown(Reason::Incomplete, "")), Instant::now());
        for event in ledger.control.collect(limit, |control| sal_engines::run(problem, &options, control)) {
            match event {
                Event::Progress { goal: 0, engine, safe_to } if counts_steps => ledger.safe_to(goal, &engine, safe_to),
                Event::Verdict { goal: 0, outcome } => found = outcome,
                Event::InternalError { message, .. } => ledger.internal_error(goal, message),
                _ => {}
            }
        }
        // The end of a turn can also cut short the check of a result.
        if !found.verdict.is_decided() && started.elapsed() >= limit {
            found.verdict = Verdict::unknown(Reason::Timeout, "");
        }
        found
    };
    let is_wary = fears_deadlock(run, claim);
    let mut outcome = solve(&problem, !is_wary);
    if is_wary && matches!(outcome.verdict, Verdict::Proved(_)) {
        allow_halting(run.plain, &mut problem.system);
        outcome = solve(&problem, true);
        if let Verdict::Refuted(_) = outcome.verdict {
            let detail = "it holds of the abstraction, but a flow may have no end where its relations have one";
            outcome.verdict = Verdict::unknown(Reason::Unsupported, detail);
        }
    }
    match outcome.verdict {
        Verdict::Proved(Proof { depth, invariant, .. }) => {
            ledger.prove(goal, &outcome.engine, facts.len(), Proof { depth, invariant, ..Proof::default() })
        }
        Verdict::Refuted(trace) => {
            *refined = true;
            return judge(run, goal, &outcome.engine, trace);
        }
        Verdict::Unknown(Unknown { reason: Reason::Timeout | Reason::Cancelled, .. }) => return true,
        Verdict::Unknown(Unknown { reason, detail, .. }) => ledger.give_up(goal, reason, detail),
    }
    false
}

/// Returns whether the abstraction was refined.
fn judge(run: &Run, goal: usize, engine: &str, trace: Trace) -> bool {
    let (ledger, model, terms) = (run.ledger, run.model, run.model.terms);
    let mut path = Path { rigid: trace.rigid, states: trace.states.into_iter().map(|state| state.values).collect() };
    path.states.extend(trace.loop_to.map(|index| path.states[index].clone()));
    let claim = &ledger.problem.goals[goal].claim;
    let lacks_steps = trace.ends_in_deadlock || matches!(claim, Claim::DeadlockFree) || is_branching(run, claim);
    if lacks_steps && (model.options.opt || model.options.min_dwell.is_some()) {
        ledger.give_up(goal, Reason::Unsupported, "it fails, but perhaps only for want of flows that are assumed away");
        return false;
    }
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
