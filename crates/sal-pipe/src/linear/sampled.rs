//! The affine map of one period of a sampled loop.

use std::collections::BTreeMap;

use sal_math::interval::Interval;

use super::affine::Affine;
use super::growth::Growth;
use super::tracker::Adjoint;
use crate::outcome::Stop;
use crate::program::{Form, ONE, add_form};
use crate::rounding::around;

const MOST_STEPS_IN_A_PERIOD: f64 = 1e5;

/// The next value of each variable. `updates` read the end of the flow `width` variables further on.
pub fn period_map(
    rates: &[Form],
    updates: Option<Vec<Form>>,
    (period, width): (Interval, usize),
    stop: Stop,
) -> Option<Vec<Form>> {
    let size = rates.len();
    // Time is counted in periods.
    let per_period = |form: &Form| form.iter().map(|(&variable, &it)| (variable, it * period)).collect::<Form>();
    let is_steady = |form: &Form| form.keys().all(|&variable| variable == ONE);
    let moving: BTreeMap<usize, Form> =
        rates.iter().map(per_period).enumerate().filter(|it| !it.1.is_empty()).collect();
    let affine = Affine::new(&moving, &vec![Interval::ZERO; width], width);
    let growth = Growth::of_flow(&affine.rows, Some(1.0), stop)?;
    let adjoint = Adjoint::new(affine, growth);
    let stride = adjoint.matrix.stride().min(1.0);
    (1.0 / stride <= MOST_STEPS_IN_A_PERIOD).then_some(())?;
    let end = |variable: usize| {
        let mut form = Form::from([(variable, Interval::ONE)]);
        if is_steady(&rates[variable]) {
            form.extend(per_period(&rates[variable]));
            return Some(form);
        }
        let mut tracker = adjoint.tracker(&form);
        for _ in 0..(1.0 / stride) as usize {
            (!stop()).then_some(())?;
            tracker = adjoint.flown(&tracker, &adjoint.series(&tracker, stride), stride, 1).0;
        }
        let error = adjoint.error(&tracker);
        let read = reads(rates, variable);
        let own = adjoint.affine.moving.iter().zip(&tracker.direction);
        form.extend(own.map(|(&(variable, unit), &it)| (variable, around(it, error) * Interval::point(1.0 / unit))));
        form.extend(adjoint.affine.drivers.iter().map(|it| it.variable).zip(tracker.effects));
        form.retain(|variable, _| read.contains(variable));
        Some(form)
    };
    let ends: Vec<Form> = (0..size).map(end).collect::<Option<_>>()?;
    let Some(updates) = updates else { return Some(ends) };
    let composed = |update: &Form| {
        let mut sum = Form::new();
        for (&variable, &factor) in update {
            let end = variable.checked_sub(width).and_then(|it| ends.get(it));
            add_form(&mut sum, factor, end.unwrap_or(&Form::from([(variable, Interval::ONE)])));
        }
        sum
    };
    Some(updates.iter().map(composed).collect())
}

/// All that the flow of a variable depends on.
fn reads(rates: &[Form], variable: usize) -> std::collections::BTreeSet<usize> {
    let (mut found, mut pending) = (std::collections::BTreeSet::from([variable]), vec![variable]);
    while let Some(next) = pending.pop() {
        pending.extend(rates.get(next).into_iter().flat_map(Form::keys).filter(|&&it| found.insert(it)));
    }
    found
}
