//! Turns a path of the abstraction into a validated run of the differential equations.
//!
//! The path supplies the commands and the discrete values. [`plan`] collects the linear constraints on the reals,
//! [`tune`] searches for durations and free values in floating point, and only [`validate`] decides.

mod noise;
mod plan;
mod throughout;
mod tune;
mod validate;

use sal_ir::{Control, FlowStep, State, Term, Trace};

use crate::model::{Model, Path};
use plan::Plan;
use tune::Tuner;

/// The significant digits to try for free values, so that a trace reads well.
const SHORT_DIGITS: [i32; 5] = [1, 2, 3, 4, 6];
const FULL_DIGITS: i32 = 15;

/// A real run near `path` that satisfies `formula`, which speaks of all its steps.
pub fn confirm(model: &Model, formula: Term, path: &Path, attempt: u64, control: &Control) -> Option<Trace> {
    let uniform = |state| model.mode_of(state).is_none_or(|mode| model.modes[mode].dynamics.is_uniform());
    let instant = |step: usize| path.number(model.duration, step).is_zero();
    let has_instants = (0..path.steps()).any(|step| instant(step) && !uniform(&path.states[step]));
    for keep_instants in [true, false].into_iter().take(1 + usize::from(has_instants)) {
        let Some(plan) = Plan::new(model, formula, path, keep_instants) else { continue };
        if let Some(trace) = validate::validate(&plan, &plan.guide) {
            return Some(trace);
        }
        let mut tuner = Tuner::new(&plan, attempt);
        while let Some(values) = tuner.next(control) {
            if let Some(trace) = validate::validate(&plan, &plan.rounded(&values, FULL_DIGITS)) {
                let short =
                    SHORT_DIGITS.iter().find_map(|&digits| validate::validate(&plan, &plan.rounded(&values, digits)));
                return Some(short.unwrap_or(trace));
            }
        }
    }
    None
}

/// The path as it is, with the commands and durations of its steps.
pub fn unconfirmed(model: &Model, path: &Path) -> Trace {
    let (system, choices) = (model.system, model.system.choices());
    let mut states = Vec::new();
    for (index, values) in path.states.iter().enumerate() {
        let mut state = State::new(values.clone());
        state.values.retain(|var, _| system.vars.contains(var) || (index < path.steps() && choices.contains(var)));
        if let Some(before) = index.checked_sub(1) {
            state.fired = model.fired(&path.states[before]);
            state.flow = model.mode_of(&path.states[before]).map(|mode| FlowStep {
                duration: path.number(model.duration, before),
                approximate: false,
                vars: model.modes[mode].dynamics.flowing.clone(),
                samples: Vec::new(),
                violation: None,
            });
        }
        states.push(state);
    }
    let mut rigid = path.rigid.clone();
    rigid.retain(|var, _| system.rigid.contains(var));
    Trace { rigid, states, ..Trace::default() }
}
