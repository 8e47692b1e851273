//! The goals of a problem as the searches see them: each invariant stands alone, and covers the instants of flows.

use sal_ir::{Claim, Control, Goal, Problem, Role, Temporal, Term};

use crate::claims::Parts;
use crate::instants::{Instants, Watch, unseen_modes};
use crate::model::Model;

pub struct Goals {
    /// The given goals keep their indices. Invariants that were taken out of them follow.
    pub problem: Problem,
    pub instants: Option<Instants>,
    /// For each goal, the other part of the same assertion.
    pub partners: Vec<Option<usize>>,
    /// For each goal that is an invariant and may fail unseen during a flow, that invariant as the model has it.
    pub watched: Vec<Option<Term>>,
}

impl Goals {
    pub fn as_given(problem: &Problem) -> Goals {
        let count = problem.goals.len();
        Goals { problem: problem.clone(), instants: None, partners: vec![None; count], watched: vec![None; count] }
    }

    pub fn new(problem: &Problem, model: &Model, control: &Control) -> Goals {
        let (terms, mut goals, mut watches) = (model.terms, Goals::as_given(problem), Vec::new());
        let always = |holds| Claim::Formula(terms.temporal(Temporal::G, &[holds]));
        for (index, goal) in problem.goals.iter().enumerate() {
            let Claim::Formula(formula) = goal.claim else { continue };
            let Parts { invariant, rest } = Parts::of(terms, formula);
            let is_given = matches!(goal.role, Role::Assumed | Role::Known);
            let modes = if is_given { Vec::new() } else { unseen_modes(model, invariant, control) };
            let watched = (!modes.is_empty()).then_some(invariant);
            if rest == Term::TRUE {
                (goals.problem.goals[index].claim, goals.watched[index]) = (always(invariant), watched);
            } else if watched.is_some() {
                goals.problem.goals[index].claim = Claim::Formula(rest);
                goals.partners[index] = Some(goals.problem.goals.len());
                goals.problem.goals.push(Goal { claim: always(invariant), ..goal.clone() });
                goals.partners.push(Some(index));
                goals.watched.push(watched);
            }
            watches.extend((is_given || watched.is_some()).then_some(Watch { invariant, modes }));
        }
        goals.instants = Instants::new(model, watches);
        if let Some(instants) = &goals.instants {
            goals.problem.system = instants.system.clone();
            for goal in &mut goals.problem.goals {
                if let Some(holds) = goal.claim.invariant(terms) {
                    goal.claim = always(instants.invariant(holds));
                }
            }
        }
        goals
    }

    /// The index of the given goal that this is, or is a part of.
    pub fn given(&self, goal: usize) -> usize {
        self.partners[goal].map_or(goal, |partner| partner.min(goal))
    }

    /// How many more steps a counterexample may have here than in the model.
    pub fn extra_steps(&self, goal: usize) -> u32 {
        u32::from(self.watched[goal].is_some())
    }

    /// An invariant as the model has it, for the states between steps.
    pub fn plain(&self, holds: Term) -> Term {
        self.instants.as_ref().map_or(holds, |instants| instants.plain(holds))
    }
}
