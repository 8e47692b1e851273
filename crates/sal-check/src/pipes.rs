//! Flowpipes and the runs beside them, which are computed again from the system as it was lowered.

use sal_flow::plant::{self, Plant, invariant_of};
use sal_ir::{Claim, Control, Course, Margin, Options, Pipe, Reason, System, Term, Trace};

use crate::verdict::Failure;

/// No other evidence shows that these functions stay in their domains.
pub(crate) fn needs_enclosures(system: &System, claim: &Claim) -> bool {
    let formulas = match claim {
        &Claim::Formula(formula) => vec![formula],
        Claim::Implements(it) => vec![it.state, it.init, it.step],
        Claim::DeadlockFree => Vec::new(),
    };
    system.has_elementary() || formulas.into_iter().any(|it| system.terms.has_elementary(it))
}

pub(crate) fn only_enclosures() -> Failure {
    Failure::Undecided(Reason::Unsupported, "only a flowpipe can decide what calls sqrt, exp, ln, sin or cos".into())
}

fn read<'a>(system: &'a System, claim: &Claim, options: &'a Options) -> Result<(Plant<'a>, Term), Failure> {
    let invariant = invariant_of(&system.terms, claim).ok_or_else(|| Failure::rejected("the claim is no invariant"))?;
    Ok((Plant::new(system, &options.hybrid).map_err(Failure::Rejected)?, invariant))
}

fn failure(control: &Control, why: &str) -> Failure {
    match control.stop_reason() {
        Some(reason) => Failure::Undecided(reason, "evidence was found, but its check did not finish".into()),
        None => Failure::rejected(why),
    }
}

pub(crate) fn prove(
    system: &System,
    claim: &Claim,
    pipe: &Pipe,
    options: &Options,
    control: &Control,
) -> Result<Vec<Margin>, Failure> {
    let (plant, invariant) = read(system, claim, options)?;
    plant::prove(&plant, invariant, pipe, &|| control.should_stop())
        .map_err(|_| failure(control, "the flowpipe does not keep to the claim"))
}

pub(crate) fn follow(
    system: &System,
    claim: &Claim,
    course: &Course,
    options: &Options,
    control: &Control,
) -> Result<Trace, Failure> {
    let (plant, invariant) = read(system, claim, options)?;
    match plant::follow(&plant, invariant, course, &|| control.should_stop()) {
        Some((trace, None)) => Ok(trace),
        _ => Err(failure(control, "the run does not follow the differential equations to a violation")),
    }
}
