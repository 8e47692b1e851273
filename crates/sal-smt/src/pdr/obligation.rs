//! Chains of cubes that lead to a violation.

use sal_ir::{State, Trace};
use sal_search::pin;

use super::frames::{Frames, Literals};

/// States from each of which a violation can be reached.
pub(super) struct Obligation {
    pub cube: Literals,
    /// The obligation that a step from these states enters.
    pub successor: Option<usize>,
}

/// A run from the initial state that was just found in the obligation at `first`, through its successors.
pub(super) fn follow(frames: &mut Frames, obligations: &[Obligation], first: usize) -> Option<Trace> {
    let (model, stepper) = (frames.stepper.board.model(), &mut frames.stepper);
    let mut trace = model.trace(&mut stepper.initial, 0..=0)?;
    let mut successor = obligations[first].successor;
    while let Some(at) = successor {
        let last = &mut trace.states.last_mut()?.values;
        let mut query = pin(model.terms, model.vars.iter().map(|var| (var, &last[var])).chain(&trace.rigid))?;
        query.push(stepper.stepping);
        query.extend(obligations[at].cube.iter().map(|&literal| stepper.next(literal)));
        stepper.is_possible(&query)?.then_some(())?;
        last.append(&mut stepper.solver.assignment(&model.choices, 0)?);
        trace.states.push(State::new(stepper.solver.assignment(&model.vars, 1)?));
        successor = obligations[at].successor;
    }
    Some(trace)
}
