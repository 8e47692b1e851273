//! The part of a job's problem that one order is about.

use sal_ir::{Event, Goal, Problem, Role, Verdict};

use super::Execution;

/// For each goal of a subproblem, its index in the job.
pub(super) struct Renumbering(Vec<usize>);

impl Execution {
    /// `targets`, what may be taken as given, and `with_helpers` also the invariants that are still worth proving.
    pub(super) fn subproblem(&self, targets: &[usize], with_helpers: bool) -> (Problem, Renumbering) {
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
        let chosen: Vec<(usize, Role)> = (0..goals.len()).filter_map(|index| Some((index, role(index)?))).collect();
        let position = |index: &usize| chosen.iter().position(|(chosen, _)| chosen == index);
        let goals = chosen.iter().map(|&(index, role)| {
            let lemma_hints = goals[index].lemma_hints.iter().filter_map(position).collect();
            Goal { role, lemma_hints, ..goals[index].clone() }
        });
        let problem = Problem { system: system.clone(), goals: goals.collect() };
        (problem, Renumbering(chosen.into_iter().map(|(index, _)| index).collect()))
    }
}

impl Renumbering {
    pub fn goal(&self, goal: usize) -> usize {
        self.0[goal]
    }

    /// The event in the job's numbering.
    pub fn restore(&self, mut event: Event) -> Event {
        let goals: Vec<&mut usize> = match &mut event {
            Event::Progress { goal, .. } => vec![goal],
            Event::Verdict { goal, outcome } => match &mut outcome.verdict {
                Verdict::Proved(proof) => proof.lemmas.iter_mut().chain([goal]).collect(),
                _ => vec![goal],
            },
            Event::Finding(sal_ir::Finding { goal, .. }) | Event::InternalError { goal, .. } => {
                goal.iter_mut().collect()
            }
            Event::Statistics(_) => Vec::new(),
        };
        for goal in goals {
            match self.0.get(*goal) {
                Some(&index) => *goal = index,
                None => {
                    return Event::InternalError {
                        goal: None,
                        message: "an engine named no goal of its problem".into(),
                    };
                }
            }
        }
        event
    }
}
