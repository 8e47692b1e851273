//! Turns a path of the abstraction into a run of the differential equations.

use sal_flow::confirm::{Plan, validate};
use sal_flow::model::{Model, Path};
use sal_ir::{Control, Rational, Term};

use crate::tune::Tuner;

/// The significant digits to try for free values, so that a trace reads well.
const SHORT_DIGITS: [i32; 5] = [1, 2, 3, 4, 6];
const FULL_DIGITS: i32 = 15;

/// What [`validate`] needs beside the path.
pub struct Confirmed {
    pub keeps_instants: bool,
    pub free: Vec<Rational>,
}

/// A real run near `path` that satisfies `formula`, which speaks of all its steps.
pub fn confirm(model: &Model, formula: Term, path: &Path, attempt: u64, control: &Control) -> Option<Confirmed> {
    let uniform = |state| model.mode_of(state).is_none_or(|mode| model.modes[mode].dynamics.is_uniform());
    let instant = |step: usize| path.number(model.duration, step).is_zero();
    let has_instants = (0..path.steps()).any(|step| instant(step) && !uniform(&path.states[step]));
    for keeps_instants in [true, false].into_iter().take(1 + usize::from(has_instants)) {
        let Some(plan) = Plan::new(model, formula, path, keeps_instants) else { continue };
        let valid = |free: Vec<Rational>| validate(&plan, &free).map(|_| Confirmed { keeps_instants, free });
        if let found @ Some(_) = valid(plan.guide.clone()) {
            return found;
        }
        let mut tuner = Tuner::new(&plan, attempt);
        while let Some(values) = tuner.next(control) {
            if let Some(full) = valid(plan.rounded(&values, FULL_DIGITS)) {
                return Some(
                    SHORT_DIGITS.iter().find_map(|&digits| valid(plan.rounded(&values, digits))).unwrap_or(full),
                );
            }
        }
    }
    None
}
