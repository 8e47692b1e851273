//! Turns a failure on a part into a counterexample of the whole system, where there is one of the same length.

use rustc_hash::FxHashSet;
use sal_ir::{Claim, Control, Replayer, System, Term, Trace, VarId};
use sal_solver::{Answer, Solver, decide_closed};

/// A replayed run of `system` that violates the invariant `claim`. It first looks for one in which the part's `own`
/// variables do just what they did in `local`, which leaves the solver far less to choose.
pub(crate) fn extend(
    system: &System,
    claim: &Claim,
    local: &Trace,
    own: &FxHashSet<VarId>,
    control: &Control,
) -> Option<Trace> {
    let terms = &system.terms;
    let last = u32::try_from(local.states.len().checked_sub(1)?).ok()?;
    let (state, step) = (system.state_formula(), system.step_formula());
    let mut solver = Solver::new(terms, control);
    solver.assert(system.init_formula());
    solver.assert_at(terms.not(claim.invariant(terms)?), last);
    for at in 0..=last {
        if control.should_stop() {
            return None;
        }
        solver.assert_at(state, at);
        solver.assert_at(if at < last { step } else { Term::TRUE }, at);
    }

    let pins = local.states.iter().zip(0..).flat_map(|(state, at)| {
        let values = state.values.iter().filter(|(var, _)| own.contains(var));
        values.filter_map(move |(&var, value)| Some(terms.eq(terms.var_at(var, at), terms.value(value)?)))
    });
    let pinned = solver.check_within(&[terms.and(pins)], control.remaining() / 2);
    if pinned != Answer::Sat && solver.check(&[]) != Answer::Sat {
        return None;
    }
    let mut trace = solver.trace(system, last)?;
    let decide = |formula: Term| decide_closed(terms, formula, control);
    Replayer::new(system).deciding_with(&decide).counterexample(claim, &mut trace).ok()?;
    Some(trace)
}
