//! Why no command can fire at the end of a run to a deadlock.

use crate::{Evaluator, Finding, FindingKind, GoalId, System, Trace};

impl System {
    /// One finding for each written command. `run` has been replayed.
    pub fn blocked_commands(&self, goal: GoalId, run: &Trace) -> Vec<Finding> {
        let terms = &self.terms;
        let Some(last) = run.states.last() else { return Vec::new() };
        let choices = self.choices();
        let mut state = last.values.clone();
        state.retain(|var, _| choices.binary_search(var).is_err());
        let mut evaluator = Evaluator::new(terms, &run.rigid, &[&state]);
        let mut findings = Vec::new();
        for base in self.process.bases() {
            for command in base.commands.iter().filter(|command| command.origin.is_some() || command.label.is_some()) {
                let failing = terms.conjuncts(command.guard).into_iter().find(|&it| evaluator.holds(it) == Ok(false));
                let why = match failing {
                    Some(_) if command.is_else => "another guard holds".into(),
                    Some(part) => format!("`{}` is false", terms.show(part)),
                    None if evaluator.holds(command.guard) == Ok(true) => {
                        "its guard holds, but it leads to no state, or a synchronous partner is stuck".into()
                    }
                    None => "no choice or next state satisfies its guard and its assignments".into(),
                };
                let label = command.label.as_ref().map_or("this command".into(), |label| format!("`{label}`"));
                let instance =
                    if command.instance.is_empty() { String::new() } else { format!(" ({})", command.instance) };
                let message = format!("{label}{instance} of `{}` is blocked: {why}", base.name);
                let (kind, goal) = (FindingKind::BlockedGuard, Some(goal));
                findings.push(Finding { kind, goal, origin: command.origin, message, trace: None });
            }
        }
        findings
    }
}
