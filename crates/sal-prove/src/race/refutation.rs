//! Cuts a counterexample to the steps that matter, whichever engine found it.

use std::time::Duration;

use sal_ir::{ClaimKind, Control, Evidence, GoalId, Options, Role, VarKind};
use sal_search::{Find, Question, without_idle_steps};

use super::{Client, Race};
use crate::ledger::MemberId;

/// The search for a shorter run ends after so many polls, which is the same work in every run.
const EFFORT: u32 = 3000;

/// A solver that seldom polls is stopped by the clock.
const MOST_TIME: Duration = Duration::from_millis(1500);

impl Race<'_> {
    /// The run to judge, unless it only rules out a helper. `control` stops when the goal is decided.
    pub(super) fn counterexample(
        &self,
        finder: MemberId,
        goal: GoalId,
        run: Evidence,
        control: &Control,
    ) -> Option<Evidence> {
        let states = run.states()?;
        let may_be_long = self.change(|shared| {
            let standing = &mut shared.ledger.goals[goal];
            standing.has_run = true;
            let may_be_long = states > standing.safe_states as usize + 1 && standing.kind != ClaimKind::Ctl;
            (standing.role == Role::Target).then_some(may_be_long && standing.decision.is_none())
        })?;
        // A shorter run might need more elements.
        let terms = &self.problem.system.terms;
        let is_in_a_universe =
            matches!(&run, Evidence::Run(run) if run.rigid.keys().any(|&var| terms.info(var).kind == VarKind::Last));
        if !may_be_long || is_in_a_universe || self.options.least_depth > 0 || !matches!(self.client, Client::User) {
            return Some(run);
        }
        let within_time = || control.child(MOST_TIME.min(control.remaining() / 3));
        Some(
            self.shortest(finder, goal, (&run, states), &within_time())
                .unwrap_or_else(|| self.trimmed(goal, run, &within_time())),
        )
    }

    fn shortest(
        &self,
        finder: MemberId,
        goal: GoalId,
        (run, states): (&Evidence, usize),
        control: &Control,
    ) -> Option<Evidence> {
        let mut problem = self.problem.clone();
        problem.goals.iter_mut().for_each(|other| other.role = Role::Idle);
        problem.goals[goal].role = Role::Target;
        let depth = states as u32 - 2;
        let options = Options {
            engine: "bmc".into(),
            depth: Some(depth),
            por: Some(false),
            solver: None,
            ..self.options.clone()
        };
        let control = control.with_effort(EFFORT);
        let question = Question { problem: &problem, options: &options, control: &control, needs_certificate: false };
        let mut shortest = None;
        self.answer(finder, question, &mut |_, find| match find {
            Find::Evidence { evidence, .. } if evidence.states().is_some_and(|it| it < states) => {
                shortest = Some(evidence)
            }
            Find::SafeTo { steps, .. } if steps >= depth => _ = shortest.get_or_insert_with(|| run.clone()),
            _ => {}
        });
        shortest
    }

    fn trimmed(&self, goal: GoalId, evidence: Evidence, control: &Control) -> Evidence {
        let (system, claim) = (&self.problem.system, &self.problem.goals[goal].claim);
        match &evidence {
            Evidence::Run(run)
                if let Ok(replayed) = sal_check::replay(system, claim, run.clone(), self.options, control) =>
            {
                Evidence::Run(without_idle_steps(system, claim, replayed, control))
            }
            _ => evidence,
        }
    }
}
