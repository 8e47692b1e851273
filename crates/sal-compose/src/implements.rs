//! Decides `IMPLEMENTS` as an invariant.
//!
//! Every variable of the specification is one of the implementation, so the only possible simulation is the
//! identity on them. A monitor records whether the last step, or the initial state, was the specification's too.

use std::borrow::Cow;
use std::time::Duration;

use sal_ir::{Base, Claim, Command, Control, Engine, Event, Goal, Options, Problem, Process, Role, Sort, Term};
use sal_ir::{Trace, Unknown, Var, VarKind, Verdict};

/// No SAL name contains the brackets.
const MONITOR: &str = "⟨conforms⟩";

fn is_refinement(goal: &Goal) -> bool {
    matches!(goal.claim, Claim::Implements(_))
}

/// The problem with each refinement made a helper that says nothing, so that the goals keep their indices.
pub(crate) fn without_refinements(problem: &Problem) -> Cow<'_, Problem> {
    let mut rest = Cow::Borrowed(problem);
    for goal in (0..problem.goals.len()).filter(|&goal| is_refinement(&problem.goals[goal])) {
        rest.to_mut().goals[goal] = Goal::new("", Claim::Formula(Term::TRUE), Role::Helper);
    }
    rest
}

/// Answers the targets that are refinements. The other goals may serve as lemmas.
pub(crate) fn run(problem: &Problem, options: &Options, control: &Control) {
    let terms = &problem.system.terms;
    let mut watched = without_refinements(problem).into_owned();
    let mut monitor = Base { commands: vec![Command::default()], ..Base::default() };
    for (goal, original) in watched.goals.iter_mut().zip(&problem.goals) {
        match &original.claim {
            Claim::Implements(specification) if original.role == Role::Target => {
                let conforms = terms.declare(Var::new(MONITOR, Sort::BOOL, VarKind::State));
                monitor.controlled.push(conforms);
                monitor.commands[0].updates.push((conforms, specification.step));
                watched.system.vars.push(conforms);
                watched.system.init.push(terms.eq(terms.var(conforms), specification.init));
                let holds = terms.and([terms.var(conforms), specification.state]);
                *goal = Goal { claim: Goal::invariant(terms, "", holds, Role::Target).claim, ..original.clone() };
            }
            _ if goal.role == Role::Target => goal.role = Role::Helper,
            _ => {}
        }
    }
    watched.system.process = Process::Sync(vec![watched.system.process, Process::Base(monitor.clone())]);

    let engine = if options.engine == Engine::Compositional { Engine::Auto } else { options.engine };
    let (outer, original) = (control.clone(), problem.clone());
    let monitor_base = problem.system.process.bases().len();
    let hide_monitor = move |trace: &mut Trace| {
        for state in &mut trace.states {
            state.values.retain(|var, _| !monitor.controlled.contains(var));
            state.fired.retain(|fired| fired.base != monitor_base);
        }
    };
    let inner = control.child(Duration::MAX, move |event| match event {
        Event::Verdict { goal, mut outcome } if is_refinement(&original.goals[goal]) => {
            match &mut outcome.verdict {
                Verdict::Proved(proof) => proof.invariant.retain(|conjunct| !conjunct.contains(MONITOR)),
                Verdict::Refuted(trace) => hide_monitor(trace),
                Verdict::Unknown(Unknown { witness, .. }) => {
                    witness.iter_mut().for_each(|it| hide_monitor(&mut it.trace))
                }
            }
            outer.conclude(goal, outcome);
        }
        Event::Progress { goal, .. } if !is_refinement(&original.goals[goal]) => {}
        Event::Progress { .. } | Event::InternalError { .. } => outer.emit(event),
        _ => {}
    });
    sal_engines::run(&watched, &Options { engine, ..options.clone() }, &inner);
}
