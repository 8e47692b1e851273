//! Runs count only once the interpreter has replayed them.

use sal_ir::{Claim, ClaimKind, Control, Options, Reason, ReplayError, Replayer, SortKind, System, Trace, rules};
use sal_ir::{Evidence, Rule};
use sal_solver::decide_closed;

use crate::verdict::Failure;

/// The run with its defined variables and fired commands, if it is a counterexample to `claim`.
pub fn replay(
    system: &System,
    claim: &Claim,
    mut run: Trace,
    options: &Options,
    control: &Control,
) -> Result<Trace, Failure> {
    let kind = claim.kind(&system.terms);
    if let (&Claim::Formula(formula), ClaimKind::Ctl) = (claim, kind) {
        let linear = rules::along_one_path(&system.terms, formula).filter(|&it| !system.terms.has_ctl(it));
        let linear = linear.ok_or_else(|| Failure::rejected("no one run refutes this CTL formula"))?;
        return replay(system, &Claim::Formula(linear), run, options, control);
    }
    with_replayer(system, control, |replayer| {
        replayer.counterexample(claim, &mut run)?;
        let last = &run.states[run.states.len() - 1].values;
        match kind {
            ClaimKind::Deadlock if !replayer.is_stuck(&run.rigid, last)? => {
                Err(invalid("its last state has a successor"))
            }
            ClaimKind::Ltl if run.ends_in_deadlock && options.infinite_runs => Err(invalid("only infinite runs count")),
            _ => Ok(()),
        }
    })?;
    Ok(run)
}

/// [`replay`], for a run that is only said to be one.
pub(crate) fn run(system: &System, mut run: Trace, control: &Control) -> Result<Trace, Failure> {
    with_replayer(system, control, |replayer| replayer.run(&mut run))?;
    Ok(run)
}

/// The run to `p` that comes with a proof of `EF(p)`, replayed.
pub(crate) fn witness(
    system: &System,
    claim: &Claim,
    proof: &Evidence,
    options: &Options,
    control: &Control,
) -> Result<Option<Trace>, Failure> {
    let run = match proof {
        Evidence::By(Rule::Reaches { witness, .. }, _) => Some(witness),
        Evidence::Exhausted(search) => search.witness.as_ref(),
        _ => None,
    };
    let Some((run, target)) = run.zip(rules::sought(&system.terms, claim)) else { return Ok(None) };
    replay(system, &Claim::always(&system.terms, system.terms.not(target)), run.clone(), options, control).map(Some)
}

/// The start of [`Rule::OutOfReach`], if it is among the initial states that the rule speaks of.
pub(crate) fn stranded(system: &System, rule: &Rule, control: &Control) -> Result<Trace, Failure> {
    let Rule::OutOfReach { among, start } = rule else { return Err(Failure::rejected("the rule refutes nothing")) };
    run(&rules::out_of_reach(system, *among, sal_ir::Term::FALSE).0, start.clone(), control)
}

fn invalid(why: &str) -> ReplayError {
    ReplayError::Invalid(why.to_owned())
}

fn with_replayer(
    system: &System,
    control: &Control,
    replay: impl FnOnce(Replayer) -> Result<(), ReplayError>,
) -> Result<(), Failure> {
    if system.needs_instance() {
        return Err(Failure::Undecided(
            Reason::NeedsInstance,
            "it may fail for some parameters: give an instance".into(),
        ));
    }
    if system.has_flows() {
        return Err(Failure::rejected("the interpreter cannot follow a flow"));
    }
    let unconfirmed = |why: &str| {
        Failure::Undecided(
            control.stop_reason().unwrap_or(Reason::Incomplete),
            format!("a counterexample was found, but {why}"),
        )
    };
    let decide = |formula| decide_closed(&system.terms, formula, control);
    replay(Replayer::new(system).deciding_with(&decide)).map_err(|error| match error {
        ReplayError::Undecided => unconfirmed("the interpreter cannot evaluate the model on it"),
        ReplayError::Invalid(_) if has_inexact_values(system) => unconfirmed("its functions cannot be written out"),
        ReplayError::Invalid(why) => Failure::Rejected(why),
    })
}

/// A function in a solver's model is only sampled, so a failed replay is then nobody's fault.
fn has_inexact_values(system: &System) -> bool {
    let terms = &system.terms;
    let is_plain =
        |var| !matches!(terms.sort_kind(terms.info(var).sort), SortKind::Array { .. } | SortKind::Datatype { .. });
    !system.vars.iter().chain(&system.rigid).copied().chain(system.choices()).all(is_plain)
}
