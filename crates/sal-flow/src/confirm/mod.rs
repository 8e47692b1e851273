//! Validates a run of the differential equations near a path of the abstraction.
//!
//! The path supplies the commands and the discrete values. A [`Plan`] collects the linear constraints on the reals, a
//! search guesses durations and free values, and only [`validate`] decides.

mod noise;
mod plan;
mod samples;
mod throughout;
mod validate;

pub use plan::{Leg, Plan};
use sal_ir::{FlowStep, State, Trace};
pub use validate::validate;

use crate::model::{Model, Path};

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
