//! Chooses the engines for each kind of claim.

use std::time::Duration;

use sal_ir::{Claim, Control, Engine, Options, Problem, Proof, Reason, Role, Term, Verdict};
use sal_ir::{Event, Finding, FindingKind};
use sal_solver::{Answer, Solver, try_outside_solver};

use crate::evidence::{judge, report};
use crate::model::Model;
use crate::race::{Lane, race};
use crate::{deadlock, invariants, lasso, liveness};

/// How long the finite engines work alone on a finite model.
const FINITE_HEAD_START: Duration = Duration::from_millis(500);

/// How long the search for lassos works alone on a temporal claim.
const LASSO_HEAD_START: Duration = Duration::from_millis(50);

/// Gives each target of a system without flows one verdict, with the engines that the options ask for.
pub fn run(problem: &Problem, options: &Options, control: &Control) {
    if let Some(command) = &options.solver
        && let Err(why) = try_outside_solver(command, control)
    {
        for goal in (0..problem.goals.len()).filter(|&goal| problem.goals[goal].role == Role::Target) {
            report(control, goal, options.engine.name(), Err(why.clone()));
        }
        return;
    }
    let is_finite = sal_finite::is_finite(&problem.system);
    explain_no_reduction(problem, options, control, is_finite);
    let has_assumptions = problem.goals.iter().any(|goal| goal.role == Role::Assumed);
    let lanes = match options.engine {
        Engine::Bdd => vec![Lane::new(|control| sal_finite::run_bdd(problem, options, control))],
        Engine::Explicit => vec![Lane::new(|control| sal_finite::run_explicit(problem, options, control))],
        Engine::Bmc if is_finite && options.solver.is_none() => {
            let finite = Lane::new(|control| sal_finite::run_bmc(problem, options, control));
            // They start only if the SAT encoding refuses the model.
            let late = smt_lanes(problem, options, Duration::MAX, false);
            [finite].into_iter().chain(late.into_iter().filter(|_| options.depth.is_none())).collect()
        }
        Engine::Auto | Engine::Compositional if is_finite => {
            let finite = Lane::new(|control| sal_finite::run(problem, options, control));
            let delay = if has_assumptions { Duration::ZERO } else { FINITE_HEAD_START };
            [finite].into_iter().chain(smt_lanes(problem, options, delay, true)).collect()
        }
        _ => smt_lanes(problem, options, Duration::ZERO, false),
    };
    race(problem, control, lanes);
}

/// For the cases that never reach the finite engines, which give their own reasons.
fn explain_no_reduction(problem: &Problem, options: &Options, control: &Control, is_finite: bool) {
    let why = match options.engine {
        _ if options.por != Some(true) => return,
        _ if !is_finite => "the model is not finite",
        Engine::Kind | Engine::Pdr | Engine::Invgen | Engine::Spacer => "only the `bdd` and `bmc` engines use it",
        Engine::Bmc if options.solver.is_some() => "it is not used with an outside solver",
        _ => return,
    };
    let (kind, message) = (FindingKind::ReductionNotApplied, format!("partial-order reduction was not applied: {why}"));
    for goal in (0..problem.goals.len()).filter(|&goal| problem.goals[goal].role == Role::Target) {
        let finding = Finding { kind, goal: Some(goal), origin: None, message: message.clone(), trace: None };
        control.emit(Event::Finding(finding));
    }
}

/// `beside_finite` holds back what the finite engines do better, until they have given up.
fn smt_lanes<'a>(problem: &'a Problem, options: &'a Options, delay: Duration, beside_finite: bool) -> Vec<Lane<'a>> {
    let terms = &problem.system.terms;
    let later = if beside_finite { Duration::MAX } else { delay };
    let (mut lanes, mut temporal, mut has_invariants) = (Vec::new(), Vec::new(), false);
    for (index, goal) in problem.goals.iter().enumerate().filter(|(_, goal)| goal.role == Role::Target) {
        let unsupported = |why: &'static str| {
            Lane::after(later, move |control| {
                report(control, index, options.engine.name(), Ok(Verdict::unknown(Reason::Unsupported, why)))
            })
        };
        match goal.claim {
            _ if goal.claim.invariant(terms).is_some() => has_invariants = true,
            Claim::Formula(formula) if !terms.is_temporal(formula) => {
                lanes.push(Lane::after(delay, move |control| initially(problem, index, formula, control)));
            }
            Claim::Formula(formula) if terms.has_ctl(formula) => {
                lanes.push(unsupported("CTL other than AG needs a finite model and the `auto` or `bdd` engine"));
            }
            Claim::Formula(formula) => {
                temporal.push(index);
                if options.engine != Engine::Bmc {
                    let prove = move |control: &Control| liveness::prove(problem, index, formula, options, control);
                    lanes.push(Lane::after(later.saturating_add(LASSO_HEAD_START), prove));
                }
            }
            Claim::DeadlockFree => {
                lanes.push(Lane::after(later, move |control| deadlock::run(problem, index, options, control)))
            }
            Claim::Implements(_) => lanes.push(unsupported("this engine does not decide IMPLEMENTS")),
        }
    }
    if has_invariants {
        lanes.push(Lane::after(delay, |control| invariants::run(problem, options, control, &|| false)));
    }
    if !temporal.is_empty() {
        lanes.push(Lane::after(later, move |control| lasso::run(problem, &temporal, options, control)));
    }
    lanes
}

/// A formula with no temporal operator speaks of the initial states.
fn initially(problem: &Problem, goal: usize, formula: Term, control: &Control) {
    let model = Model::plain(&problem.system);
    let mut solver = Solver::new(model.terms, control);
    solver.assert(model.terms.and([model.state, model.init, model.terms.not(formula)]));
    let verdict = match solver.check(&[]) {
        Answer::Sat => judge(&problem.system, &problem.goals[goal].claim, model.trace(&mut solver, 0..=0), control),
        Answer::Unsat => Ok(Verdict::Proved(Proof::default())),
        Answer::Unknown => Ok(Verdict::unknown(control.stop_reason().unwrap_or(Reason::Incomplete), "")),
    };
    report(control, goal, "bmc", verdict);
}
