//! Finds the run to show with an `EF(p)` that a fixpoint has proved.

use sal_ir::{Claim, Control, Evidence, Goal, GoalId, Problem, Role, Trace, rules};
use sal_search::{Find, Question};

use super::{Client, Race};
use crate::ledger::MemberId;

impl Race<'_> {
    pub(super) fn witness(&self, finder: MemberId, goal: GoalId, control: &Control) -> Option<Trace> {
        let (system, terms) = (&self.problem.system, &self.problem.system.terms);
        let target = rules::sought(terms, &self.problem.goals[goal].claim)?;
        matches!(self.client, Client::User).then_some(())?;
        let never = Goal::new("", Claim::always(terms, terms.not(target)), Role::Target);
        let (problem, mut found) = (Problem { system: system.clone(), goals: vec![never] }, None);
        let control = control.child(control.remaining() / 2);
        let question =
            Question { problem: &problem, options: self.options, control: &control, needs_certificate: false };
        self.answer(finder, question, &mut |_, find| {
            if let Find::Evidence { evidence: Evidence::Run(run), .. } = find {
                found = Some(run);
            }
        });
        found
    }
}
