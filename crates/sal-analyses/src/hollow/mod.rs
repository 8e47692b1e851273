//! Looks for what makes a proof hollow. Each check is a goal of its own, and is found or excluded only on evidence.

mod check;
mod inspection;
mod of_claim;
mod of_module;
mod samples;
mod standstill;
mod time;

use std::time::Duration;

use sal_ir::{Claim, FindingKind, Lenient, Problem};
use serde::{Deserialize, Serialize};

use crate::desk::Desk;
use check::{Check, Test};
pub use check::{Inspected, Question};
use inspection::Inspection;

/// What to look at, and for how long.
#[derive(Clone, Serialize, Deserialize)]
pub struct Brief {
    /// The goals that have a proof, if only a conditional one.
    pub proved: Vec<usize>,
    /// It has been shown already that no step or initial state is lost.
    pub loses_nothing: bool,
    /// The engines' first turn at what cheaper means leave open.
    pub moment: Duration,
    pub effort: Effort,
}

/// Which checks get the rest of the time, after that.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Effort {
    None,
    Major,
    All,
}

/// The invariants of `problem` that hold without any assumption are [`sal_ir::Role::Known`].
pub fn inspect(desk: Desk, problem: &Problem, brief: &Brief, tell: &dyn Fn(Inspected)) {
    let (system, terms) = (&problem.system, &problem.system.terms);
    let (mut checks, is_concrete) = (Vec::new(), !system.needs_instance());
    for (at, goal) in brief.proved.iter().map(|&at| (at, &problem.goals[at])) {
        match &goal.claim {
            &Claim::Formula(formula) => of_claim::add(&mut checks, system, (at, goal), formula),
            Claim::Implements(it) => checks.push(standstill::halting(system, &goal.name, it).about(at)),
            Claim::DeadlockFree if system.has_flows() => {}
            Claim::DeadlockFree => {
                checks.extend(standstill::hidden_deadlock(system, brief.effort, desk.control).map(|it| it.about(at)))
            }
        }
        checks.extend(of_module::partial_operations(terms, &goal.hazards).into_iter().map(|it| it.about(at)));
        if let Some(holds) =
            goal.claim.invariant(terms).filter(|_| system.has_flows() && desk.options.hybrid.timed.is_some())
        {
            let text = format!("`{}` holds at the samples, but fails between two of them", goal.name);
            checks.push(Check::fault(FindingKind::BetweenSamples, text, Test::BetweenSamples(holds)).about(at));
        }
        // The finite engines warn of this themselves.
        let is_liveness = goal.claim.kind(terms) == sal_ir::ClaimKind::Ltl;
        if is_liveness && desk.options.infinite_runs && !system.has_flows() && !sal_finite::is_finite(system) {
            let text = "the module can deadlock, and a run that stops does not count against this property";
            checks.push(Check::fault(FindingKind::CanDeadlock, text, Test::Holds(Claim::DeadlockFree)).about(at));
        }
    }
    let clocked = (system.has_flows() && !brief.proved.is_empty()).then(|| time::clocked(system, &desk.options.hybrid));
    for (&at, (_, passes)) in brief.proved.iter().zip(clocked.iter().cycle()) {
        let mut bounded = time::bounded().about(at);
        bounded.question.within = Some(checks.len());
        checks.extend([passes.clone().about(at), bounded]);
    }
    // A search for deadlocks is a question of its own, and leaves these to the module's assertions.
    let is_asserted = problem.goals.iter().any(|goal| goal.claim != Claim::DeadlockFree);
    let lenient = is_asserted.then(|| Lenient::of(system)).flatten();
    if is_asserted {
        checks.extend(of_module::commands(system));
        checks.extend(of_module::partial_operations(terms, &system.hazards));
        checks.extend(lenient.iter().flat_map(Lenient::type_goals).map(|stays| of_module::loss(terms, &stays)));
    }
    tell(Inspected::Posed(checks.iter().map(|check| check.question.clone()).collect()));
    let clocked = clocked.map(|(clocked, _)| clocked);
    Inspection::new(desk, problem, (lenient, clocked), checks, tell).run(brief, is_concrete);
}
