//! The part that each goal of a job plays in one order.

use sal_ir::{Claim, Goal, Problem, Role, Term};

use super::Execution;

impl Execution {
    /// `targets`, what is proved or assumed, and `with_helpers` also the invariants that are still worth proving.
    pub(super) fn cast(&self, targets: &[usize], with_helpers: bool) -> Problem {
        let Problem { system, goals } = &self.job.problem;
        let role = |index: usize| {
            let (goal, answer) = (&goals[index], self.answers[index].as_ref());
            let hinted = || goals.iter().any(|other| other.lemma_hints.contains(&index));
            if targets.contains(&index) {
                Some(Role::Target)
            } else if goal.role == Role::Assumed {
                Some(Role::Assumed)
            } else if goal.claim.invariant(&system.terms).is_none() || !(self.job.options.use_lemmas || hinted()) {
                None
            } else if answer.is_some_and(|answer| answer.is_fact()) {
                Some(Role::Known)
            } else {
                (with_helpers && answer.is_none_or(|answer| answer.proof().is_some())).then_some(Role::Helper)
            }
        };
        let cast = |(index, goal): (usize, &Goal)| match role(index) {
            Some(role) => Goal { role, ..goal.clone() },
            None => Goal::new(&goal.name, Claim::Formula(Term::TRUE), Role::Idle),
        };
        Problem { system: system.clone(), goals: goals.iter().enumerate().map(cast).collect() }
    }
}
