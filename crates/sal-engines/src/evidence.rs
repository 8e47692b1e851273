//! Counterexamples count only once the interpreter has replayed them.

use sal_ir::{Claim, Control, Event, Outcome, Reason, ReplayError, Replayer, System, Trace, Verdict};
use sal_solver::decide_closed;

/// Runs `replay` with a solver at hand for the quantifiers that cannot be enumerated.
pub(crate) fn with_replayer<T>(system: &System, control: &Control, replay: impl FnOnce(Replayer) -> T) -> T {
    let decide = |formula| decide_closed(&system.terms, formula, control);
    replay(Replayer::new(system).deciding_with(&decide))
}

/// What a counterexample that a solver found is worth. `None` stands for one whose values could not be read.
pub(crate) fn judge(
    system: &System,
    claim: &Claim,
    trace: Option<Trace>,
    control: &Control,
) -> Result<Verdict, String> {
    let unconfirmed =
        |why: &str| Verdict::unknown(Reason::Incomplete, format!("a counterexample was found, but {why}"));
    if system.generic.is_some() {
        return Ok(Verdict::unknown(Reason::NeedsInstance, "it may fail for some parameters: give an instance"));
    }
    let Some(mut trace) = trace else { return Ok(unconfirmed("it needs numbers that are not rational")) };
    match with_replayer(system, control, |replayer| replayer.counterexample(claim, &mut trace)) {
        Ok(()) => Ok(Verdict::Refuted(trace)),
        Err(ReplayError::Undecided) => Ok(unconfirmed("the interpreter cannot evaluate the model on it")),
        Err(ReplayError::Invalid(_)) if has_inexact_values(system) => {
            Ok(unconfirmed("its functions cannot be written out"))
        }
        Err(ReplayError::Invalid(why)) => Err(format!("a counterexample failed its replay: {why}")),
    }
}

/// A function in the solver's model is only sampled, so a failed replay is then nobody's fault.
fn has_inexact_values(system: &System) -> bool {
    let terms = &system.terms;
    let is_plain = |var| {
        let kind = terms.sort_kind(terms.info(var).sort);
        !matches!(kind, sal_ir::SortKind::Array { .. } | sal_ir::SortKind::Datatype { .. })
    };
    !system.vars.iter().chain(&system.rigid).copied().chain(system.choices()).all(is_plain)
}

/// Concludes `goal` with a verdict, or reports that its evidence was rejected.
pub(crate) fn report(control: &Control, goal: usize, engine: &str, checked: Result<Verdict, String>) {
    match checked {
        Ok(verdict) => control.conclude(goal, Outcome::new(engine, verdict)),
        Err(message) => {
            control.settle(goal);
            control.emit(Event::InternalError { goal: Some(goal), message: format!("{engine}: {message}") });
        }
    }
}
