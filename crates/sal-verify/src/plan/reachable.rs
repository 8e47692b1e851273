//! `expect reachable`: the engines are asked whether the state is never reached, and the answer is turned round.

use sal_ir::{Claim, Goal, Reason, Terms, rules};

use crate::lowering::Refusal;
use crate::{AssertionResult, Expectation, Status, TraceKind};

pub(crate) fn never(terms: &Terms, goal: Goal) -> Result<Goal, Refusal> {
    let target = match goal.claim {
        Claim::Formula(formula) if !terms.is_temporal(formula) => Some(formula),
        ref claim => rules::sought(terms, claim),
    };
    let why = "`expect reachable` needs a formula about one state, with no temporal operator but an outer `EF`";
    let target = target.ok_or_else(|| Refusal::because(why))?;
    let hazards = goal.hazards.into_iter().map(|hazard| sal_ir::Hazard { initial: false, ..hazard }).collect();
    let name = format!("the unreachability of {}", goal.name);
    Ok(Goal { hazards, ..Goal::invariant(terms, name, terms.not(target), goal.role) })
}

/// Makes the result for the goal of [`never`] that of the assertion.
pub(crate) fn turn_round(result: &mut AssertionResult) {
    if result.expected != Expectation::Reachable {
        return;
    }
    let mut undecided = |detail: String| {
        (result.reason, result.detail) = (Some(Reason::Incomplete), Some(detail));
        Status::Unknown
    };
    result.status = match (result.status, result.trace.take_if(|_| result.status == Status::Refuted)) {
        (Status::Proved, _) => Status::Refuted,
        (Status::Conditional, _) => undecided(format!("it is unreachable if {} holds", result.assumed.join(" and "))),
        (Status::Refuted, Some(mut run)) => {
            let chosen = run.undefined.first().map(|value| format!("a run reaches it, but {value}"));
            (run.kind, run.fails_at, run.fails_from) = (TraceKind::Example, None, None);
            result.witness = Some(run);
            chosen.map_or(Status::Proved, undecided)
        }
        (status, _) => status,
    };
    if let (Status::Error, Some(detail)) = (result.status, &mut result.detail) {
        *detail = detail.replacen("it holds only", "it is unreachable only", 1);
    }
    result.vacuity = None;
}
