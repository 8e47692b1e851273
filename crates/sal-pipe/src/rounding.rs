//! Bounds on the errors of arithmetic that is rounded to nearest.

use sal_math::interval::Interval;

/// Covers underflow. The product of two is still a normal number, which keeps arithmetic fast.
const TINY: f64 = 1e-150;

/// At least the exact value of a bound that was computed from nonnegative numbers in up to a million operations.
#[inline]
pub fn up(bound: f64) -> f64 {
    if bound.is_nan() { f64::INFINITY } else { bound * (1.0 + 1e-9) + TINY }
}

/// A sum of so many products errs by at most this times the sum of their sizes, in any order.
#[inline]
pub fn gamma(count: usize) -> f64 {
    (count + 2) as f64 * f64::EPSILON
}

/// A point, and a distance from it within which the interval lies. The distance is infinite if the point is useless.
#[inline]
pub fn centred(interval: Interval) -> (f64, f64) {
    let middle = interval.middle();
    match () {
        () if !middle.is_finite() => (0.0, f64::INFINITY),
        () if interval.low == interval.high => (interval.low, 0.0),
        () => (middle, (interval.high - middle).max(middle - interval.low).next_up()),
    }
}

#[inline]
pub fn around(middle: f64, radius: f64) -> Interval {
    if middle.is_finite() && radius.is_finite() {
        Interval::point(middle) + Interval::within(radius)
    } else {
        Interval::ALL
    }
}

pub fn dot(left: &[f64], right: &[f64]) -> f64 {
    left.iter().zip(right).map(|(a, b)| a * b).sum()
}

/// At least the Euclidean length.
pub fn length(vector: &[f64]) -> f64 {
    up(dot(vector, vector).sqrt())
}
