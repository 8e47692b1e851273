//! What the plots of a trace show. The report and the editor only scale it and draw it.

use plotters::coord::ranged1d::Ranged;
use plotters::coord::types::RangedCoordf64;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use crate::{Trace, approximate};

const MOST_TICKS: usize = 6;

/// Values that differ by less than this share of their size are drawn level.
const FINEST: f64 = 1e-12;

/// A run as a sequence of moments: its states, and the samples of its flows.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Plots {
    /// Otherwise the clock counts steps, and a value holds until the next one.
    pub timed: bool,
    pub clock: Axis,
    /// The step that each moment belongs to. A step's state is its last moment.
    pub steps: Vec<usize>,
    /// Whether the run came to each moment along a trajectory, not by a jump.
    pub continuous: Vec<bool>,
    /// The numeric ones: first those that the assertion reads, then those that flow, then those that change.
    pub variables: Vec<Variable>,
    /// The variables across and up the phase plot, if two of them flow.
    pub phase: Option<[usize; 2]>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Variable {
    #[serde(flatten)]
    pub axis: Axis,
    /// By the assertion.
    pub read: bool,
    pub changes: bool,
    pub flows: bool,
}

/// Places on it go from 0 to 1.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Axis {
    pub label: String,
    /// One for each moment.
    pub places: Vec<f64>,
    pub ticks: Vec<(f64, String)>,
}

impl Axis {
    pub(crate) fn new(label: &str, values: &[f64]) -> Axis {
        let (least, most) = values.iter().fold((f64::MAX, f64::MIN), |(low, high), &it| (low.min(it), high.max(it)));
        let size = least.abs().max(most.abs());
        let is_whole = values.iter().all(|value| value.fract() == 0.0);
        let margin = match most - least > (size * FINEST).max(f64::MIN_POSITIVE / FINEST) {
            true => 0.0,
            false if is_whole || size < f64::MIN_POSITIVE / FINEST => (size / 1000.0).max(1.0),
            false => size / 10.0,
        };
        // The library works in units in which the axis is about as long as 10, so that no size is too small for it.
        let exponent = (most / 2.0 - least / 2.0 + margin).log10().floor() as i32;
        let unit = 10f64.powi(exponent);
        let (low, high) = (least / unit - margin / unit, most / unit + margin / unit);
        let place = |scaled: f64| ((scaled - low) / (high - low) * 1e5).round() / 1e5;
        // A tick at either end must survive rounding.
        let slack = (high - low) * 1e-3;
        let ticks = RangedCoordf64::from(low - slack..high + slack).key_points(MOST_TICKS).into_iter();
        let ticks = ticks.filter_map(|tick| {
            let value: f64 = format!("{tick:.2}e{exponent}").parse().ok()?;
            (!is_whole || value.fract() == 0.0).then(|| (place(tick), tick_label(value, size)))
        });
        Axis {
            label: label.to_owned(),
            places: values.iter().map(|it| place(it / unit)).collect(),
            ticks: ticks.collect(),
        }
    }
}

/// With all its digits, which tell it from its neighbours on an axis of this size.
fn tick_label(value: f64, size: f64) -> String {
    match value {
        0.0 => "0".to_owned(),
        _ if (1e-3..1e7).contains(&size) => value.to_string(),
        _ => format!("{value:e}"),
    }
}

impl Plots {
    pub fn new(trace: &Trace) -> Plots {
        let timed = trace.states.iter().any(|state| state.flow.is_some());
        let closing = trace.loop_to.and_then(|step| trace.states.get(step)).map(|state| (state, None));
        let states: Vec<_> = trace.states.iter().map(|state| (state, state.flow.as_ref())).chain(closing).collect();

        let (mut times, mut steps, mut continuous, mut now) = (Vec::new(), Vec::new(), Vec::new(), 0.0);
        for (step, (_, flow)) in states.iter().enumerate() {
            let samples = flow.iter().flat_map(|flow| &flow.samples);
            times.extend(samples.map(|sample| now + sample.time));
            continuous.resize(times.len(), true);
            now = (now + flow.and_then(|flow| approximate(&flow.duration)).unwrap_or(0.0)).min(f64::MAX);
            times.push(if timed { now } else { step as f64 });
            continuous.push(false);
            steps.resize(times.len(), step);
        }

        let mut literals: FxHashMap<&str, Vec<&str>> = FxHashMap::default();
        for (name, literal) in states.iter().flat_map(|(state, _)| &state.values) {
            literals.entry(name).or_default().push(literal);
        }
        let ranks: FxHashMap<&String, usize> = trace.reads.iter().zip(0..).collect();
        let flowing: FxHashSet<&String> = states.iter().flat_map(|it| it.1).flat_map(|flow| &flow.variables).collect();
        let variable = |(name, _): &(String, String)| {
            let literals = Some(&literals[name.as_str()]).filter(|literals| literals.len() == states.len())?;
            let mut values: Vec<f64> = Vec::with_capacity(times.len());
            for ((_, flow), literal) in states.iter().zip(literals) {
                let value = approximate(literal).filter(|value| value.is_finite())?;
                if let Some(flow) = flow {
                    let (column, held) = (flow.variables.iter().position(|it| it == name), *values.last()?);
                    let sampled = |values: &[f64]| column.and_then(|column| values.get(column).copied());
                    values.extend(flow.samples.iter().map(|sample| sampled(&sample.values).unwrap_or(held)));
                }
                values.push(value);
            }
            let (read, flows) = (ranks.contains_key(name), flowing.contains(name));
            let changes = values.iter().any(|&value| value != values[0]);
            Some(Variable { axis: Axis::new(name, &values), read, changes, flows })
        };
        let first = trace.states.first().filter(|_| states.len() > 1);
        let mut variables: Vec<Variable> = first.iter().flat_map(|it| &it.values).filter_map(variable).collect();
        variables.sort_by_key(|it| (!it.read, !it.changes, !it.flows, ranks.get(&it.axis.label).copied()));

        // A flow lists what it drives before what is defined by that, which would only give a straight line.
        let driven = |variable: &Variable| {
            let columns = states.iter().flat_map(|it| it.1).map(|flow| &flow.variables);
            columns.filter_map(|names| names.iter().position(|name| *name == variable.axis.label)).min()
        };
        let mut moving: Vec<usize> =
            (0..variables.len()).filter(|&at| variables[at].flows && variables[at].changes).collect();
        moving.sort_by_key(|&at| driven(&variables[at]));
        let clock = Axis::new(if timed { "time" } else { "step" }, if times.is_empty() { &[0.0] } else { &times });
        Plots { timed, clock, steps, continuous, variables, phase: moving.first_chunk().copied() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(values: &[f64]) -> String {
        Axis::new("x", values).ticks.into_iter().map(|(_, label)| label).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn ticks_are_round_and_tell_each_other_apart() {
        assert_eq!(labels(&[101325.0, 101336.0]), "101326 101328 101330 101332 101334 101336");
        assert_eq!(labels(&[7.91e-12, 5.0]), "0 1 2 3 4 5");
        assert_eq!(labels(&[0.1, 0.3]), "0.1 0.15 0.2 0.25 0.3");
        assert_eq!(labels(&[0.0, 1.0]), "0 1");
        assert_eq!(labels(&[4.0, 4.0]), "3 4 5");
        assert_eq!(labels(&[0.0, 2e-22]), "0 5e-23 1e-22 1.5e-22 2e-22");
        assert_eq!(labels(&[-1e308, 1e308]), "-1e308 -5e307 0 5e307 1e308");
    }

    #[test]
    fn every_axis_has_two_ticks_at_the_places_of_their_values() {
        for exponent in (-320..300).step_by(7) {
            for offset in [0.0, -0.4, 3.0, 1e6, 1e11, -1e17] {
                for length in [0.0, 1.0, 1.9, 2.3, 5.1, 9.9] {
                    let values = [offset, offset + length].map(|value| value * 10f64.powi(exponent));
                    if !values.iter().all(|value| value.is_finite()) {
                        continue;
                    }
                    let Axis { places, ticks, .. } = Axis::new("x", &values);
                    assert!(ticks.len() >= 2 && ticks.len() <= MOST_TICKS + 1, "{values:?}: {ticks:?}");
                    let ends = [&ticks[0], &ticks[ticks.len() - 1]];
                    let [(from, low), (to, high)] = ends.map(|(place, label)| (place, label.parse::<f64>().unwrap()));
                    let expected = from + (values[1] - low) / (high - low) * (to - from);
                    assert!((places[1] - expected).abs() < 0.01, "{values:?}: {places:?}, {ticks:?}");
                }
            }
        }
    }
}
