//! Claims that are decided by way of an invariant of another system.

use std::time::Duration;

use sal_ir::{Claim, Control, Event, Goal, Options, Outcome, Problem, Role, System};

use crate::invariants;

/// The outcome for the invariant `claim` of `system`, which extends that of `problem`. The problem's own invariants
/// serve as lemmas under their own numbers. It ends early if `goal` is settled otherwise.
pub(crate) fn decide_invariant(
    problem: &Problem,
    goal: usize,
    (system, claim): (System, Claim),
    options: &Options,
    control: &Control,
) -> Option<Outcome> {
    let demote = |other: &Goal| Goal {
        role: if other.role == Role::Target { Role::Helper } else { other.role },
        ..other.clone()
    };
    let mut goals: Vec<Goal> = problem.goals.iter().map(demote).collect();
    goals[goal] = Goal { claim, ..problem.goals[goal].clone() };
    let derived = Problem { system, goals };
    let mut outcome = None;
    for event in
        control.collect(Duration::MAX, |inner| invariants::run(&derived, options, inner, &|| control.is_settled(goal)))
    {
        match event {
            Event::Verdict { outcome: found, .. } => outcome = Some(found),
            Event::InternalError { .. } => control.emit(event),
            _ => {}
        }
    }
    outcome
}
