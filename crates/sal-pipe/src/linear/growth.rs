//! Bounds on how far a linear flow or map can stretch a vector. A quadratic form is guessed, and then verified.

use std::collections::BTreeMap;

use sal_math::interval::Interval;

use super::dense::Dense;
use super::sparse::{Rows, Sparse};
use crate::elementary::Function;
use crate::outcome::Stop;
use crate::rounding::{gamma, up};

/// After time `t`, the norm is at most `factor e^(rate t)`; after `k` steps of a map, `factor (1 + rate)^k`.
/// The same holds of the transposed matrix.
#[derive(Clone, Copy, Debug)]
pub struct Growth {
    pub factor: f64,
    pub rate: f64,
}

/// Rounding errors may grow by `e` to this power.
const MOST_GROWTH: f64 = 20.0;
const MOST_DOUBLINGS: usize = 44;

impl Growth {
    /// One that is of use for so long, or one that decays if there is no horizon.
    pub fn of_flow(rows: &Rows, horizon: Option<f64>, stop: Stop) -> Option<Growth> {
        let rate = logarithmic_norm(rows);
        if horizon.map_or(rate < -1e-9, |horizon| rate * horizon <= MOST_GROWTH / 4.0) {
            return Some(Growth { factor: 1.0, rate });
        }
        let matrix = Sparse::new(rows);
        shifts(horizon).into_iter().find_map(|shift| flow_within(&matrix, shift, stop))
    }

    pub fn of_map(rows: &Rows, horizon: Option<f64>, stop: Stop) -> Option<Growth> {
        let matrix = Sparse::new(rows);
        shifts(horizon).into_iter().find_map(|shift| map_within(&matrix, 1.0 + shift, stop))
    }

    /// By how much an error can have grown at any time up to this, apart from the factor.
    pub fn during(self, time: f64) -> f64 {
        match Function::Exp.of(Interval::point(self.rate) * Interval::point(time)) {
            _ if self.rate <= 0.0 => 1.0,
            growth => growth.map_or(f64::INFINITY, |it| it.high),
        }
    }
}

fn shifts(horizon: Option<f64>) -> Vec<f64> {
    horizon.map_or(vec![0.0], |horizon| [1.0, 5.0, MOST_GROWTH].map(|it| it / horizon).to_vec())
}

/// Gershgorin's bound on the eigenvalues of the symmetric part.
fn logarithmic_norm(rows: &Rows) -> f64 {
    let mut sums: Vec<BTreeMap<usize, Interval>> = vec![BTreeMap::new(); rows.len()];
    for (row, column, entry) in rows.iter().enumerate().flat_map(|(row, it)| it.iter().map(move |it| (row, it.0, it.1)))
    {
        for (one, other) in [(row, column), (column, row)] {
            let sum = sums[one].entry(other).or_default();
            *sum = *sum + entry * Interval::point(0.5);
        }
    }
    let disc = |(row, sums): (usize, &BTreeMap<usize, Interval>)| {
        let parts = sums.iter().map(|(&at, &it)| if at == row { it } else { Interval::within(it.magnitude()) });
        parts.fold(Interval::ZERO, |sum, it| sum + it).high
    };
    sums.iter().enumerate().map(disc).fold(-1e100, f64::max)
}

/// The sum of `Mᵏ first Mᵏᵀ` over all `k` that matter.
fn summed(mut map: Dense, first: Dense, stop: Stop) -> Option<Dense> {
    let mut sum = first;
    for _ in 0..MOST_DOUBLINGS {
        match map.norm() {
            norm if norm < 0.3 => return Some(sum.both_ways().plus(0.5, 0.0, &sum)),
            norm if norm > 1e12 || stop() => return None,
            _ => sum = sum.plus(1.0, 1.0, &map.times(&sum).times(&map.transposed())).without_dust(),
        }
        map = map.times(&map).without_dust();
    }
    None
}

/// By a form with `A P + P Aᵀ ≺ 2 rate P`, for a rate just below `shift`.
fn flow_within(matrix: &Sparse, shift: f64, stop: Stop) -> Option<Growth> {
    let (size, time) = (matrix.size(), 0.25 / (matrix.norm + shift));
    let shifted = |it: &Dense, factor: f64| matrix.times(it).plus(factor, -factor * shift, it);
    let (mut map, mut integral) = (Dense::diagonal(size, 1.0), Dense::diagonal(size, time));
    let (mut map_term, mut integral_term) = (map.clone(), integral.clone());
    for order in 1..=12 {
        map_term = shifted(&map_term, time / f64::from(order));
        integral_term = shifted(&integral_term, time / f64::from(order + 1)).both_ways();
        (map, integral) = (map.plus(1.0, 1.0, &map_term), integral.plus(1.0, 1.0, &integral_term));
    }
    let form = summed(map, integral, stop)?;
    let (least, most) = (time, form.norm());
    let rate = shift - 0.25 / most;
    let slack = form.plus(2.0 * rate, -1.0, &matrix.times(&form).both_ways());
    let error = up(2.0 * most * (matrix.error + gamma(4) * (matrix.norm + rate.abs())));
    (form.exceeds(least) && slack.exceeds(error)).then(|| Growth { factor: up((most / least).sqrt()), rate })
}

/// By a form with `M P Mᵀ ≺ (1 + rate)² P`, for a ratio just below `ratio`.
fn map_within(matrix: &Sparse, ratio: f64, stop: Stop) -> Option<Growth> {
    let size = matrix.size();
    let form = summed(matrix.times(&Dense::diagonal(size, 1.0 / ratio)), Dense::diagonal(size, 1.0), stop)?;
    let (least, most) = (0.5, form.norm());
    let ratio = ratio * (1.0 - 0.25 / most);
    let slack = form.plus(ratio * ratio, -0.5, &matrix.times(&matrix.times(&form).transposed()).both_ways());
    let reach = matrix.norm + matrix.error;
    let error = up(most * (2.0 * matrix.error * reach + gamma(6) * (reach * reach + ratio * ratio)));
    let rate = (Interval::point(ratio) - Interval::ONE).high;
    (form.exceeds(least) && slack.exceeds(error)).then(|| Growth { factor: up((most / least).sqrt()), rate })
}
