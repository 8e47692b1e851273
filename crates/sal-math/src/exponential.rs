//! Enclosures of the matrix exponential and its integral, by Taylor series with scaling and squaring.

use std::ops::Add;

use super::interval::{Enclosure, Interval};
use super::matrix::Row;

const TAYLOR_TERMS: usize = 14;
/// The size of the scaled argument.
const SMALL: f64 = 0.25;
/// Above the sum of `SMALL^k / k!` over the terms that are left out.
const REMAINDER: f64 = 5e-20;

/// The solution operator of `ẋ = Ax + k` for a time `t`: `ẋ(t) = exponential · ẋ(0)` and
/// `x(t) = x(0) + integral · ẋ(0)`.
#[derive(Clone, Debug)]
pub struct Advance {
    pub exponential: Enclosure,
    pub integral: Enclosure,
}

impl Advance {
    /// For the sum of the two times.
    pub fn then(&self, other: &Advance) -> Advance {
        Advance {
            exponential: self.exponential.times(&other.exponential),
            integral: self.integral.zip(&self.exponential.times(&other.integral), Add::add),
        }
    }

    fn hull(&self, other: &Advance) -> Advance {
        Advance {
            exponential: self.exponential.zip(&other.exponential, Interval::hull),
            integral: self.integral.zip(&other.integral, Interval::hull),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Exponential {
    pub matrix: Enclosure,
    norm: f64,
    /// Zero where every power of the matrix is, and ±1 elsewhere.
    coupling: Enclosure,
}

impl Exponential {
    /// For the leading square of the rows.
    pub fn new(rows: &[Row]) -> Exponential {
        let matrix = Enclosure::of(rows);
        let mut coupling = matrix.map(|entry| if entry == Interval::ZERO { entry } else { Interval::within(1.0) });
        for via in 0..matrix.size {
            for (from, to) in (0..matrix.size * matrix.size).map(|index| (index / matrix.size, index % matrix.size)) {
                if coupling[(from, via)] != Interval::ZERO && coupling[(via, to)] != Interval::ZERO {
                    coupling[(from, to)] = Interval::within(1.0);
                }
            }
        }
        Exponential { norm: matrix.norm(), matrix, coupling }
    }

    /// How often `time` must be halved for the series, and the result.
    fn scale(&self, mut time: Interval) -> Option<(usize, Interval)> {
        for halvings in 0..1100 {
            if (Interval::within(self.norm) * time).high <= SMALL {
                return Some((halvings, time));
            }
            time = time * Interval::point(0.5);
        }
        None
    }

    fn series(&self, time: Interval) -> Advance {
        let identity = Enclosure::identity(self.matrix.size);
        let argument = self.matrix.map(|entry| entry * time);
        // The sum of `argument^k / (k + 1)!`, by Horner's rule.
        let mut sum = identity.clone();
        for divisor in (2..=TAYLOR_TERMS).rev() {
            let factor = Interval::point(divisor as f64).reciprocal();
            sum = argument.times(&sum).zip(&identity, |product, one| one + product * factor);
        }
        let remainder = Interval::within(if time == Interval::ZERO { 0.0 } else { REMAINDER });
        sum = sum.zip(&self.coupling, |entry, coupled| entry + coupled * remainder);
        Advance { exponential: argument.times(&sum).zip(&identity, Add::add), integral: sum.map(|entry| entry * time) }
    }

    fn unbounded(&self) -> Advance {
        let anything = self.matrix.map(|_| Interval::ALL);
        Advance { exponential: anything.clone(), integral: anything }
    }

    /// Encloses the operator for every time in a narrow interval.
    pub fn at(&self, time: Interval) -> Advance {
        let Some((halvings, time)) = self.scale(time) else { return self.unbounded() };
        (0..halvings).fold(self.series(time), |advance, _| advance.then(&advance))
    }

    /// Encloses the operator for every time from 0 to `length`.
    pub fn up_to(&self, length: f64) -> Advance {
        let Some((halvings, time)) = self.scale(Interval::point(length)) else { return self.unbounded() };
        let (mut end, mut all) = (self.series(time), self.series(time.hull(Interval::ZERO)));
        for _ in 0..halvings {
            all = all.hull(&end.then(&all));
            end = end.then(&end);
        }
        all
    }

    /// Encloses the exponential for all time. Only a stable matrix has such a bound.
    pub fn forever(&self) -> Option<Enclosure> {
        let mut length = (-self.norm.log2().ceil()).exp2();
        let mut advance = self.at(Interval::point(length));
        for _ in 0..80 {
            if advance.exponential.norm() < 1.0 {
                let bound = Interval::within(self.up_to(length).exponential.norm());
                return Some(self.matrix.map(|_| bound)).filter(|_| bound.high.is_finite());
            }
            (length, advance) = (2.0 * length, advance.then(&advance));
        }
        None
    }
}

/// Encloses `e^x`.
pub fn exp(x: Interval) -> Interval {
    let one = Exponential::new(&[vec![crate::Rational::ONE]]);
    let at = |x: f64| {
        let size = one.at(Interval::point(x.abs())).exponential[(0, 0)];
        if x < 0.0 { size.reciprocal() } else { size }
    };
    Interval::new(at(x.low).low.max(0.0), at(x.high).high)
}

#[cfg(test)]
mod tests {
    use crate::Rational;

    use super::*;

    #[test]
    fn a_rotation_is_enclosed_tightly() {
        let rotation =
            Exponential::new(&[vec![Rational::ZERO, Rational::NEG_ONE], vec![Rational::ONE, Rational::ZERO]]);
        let advance = rotation.at(Interval::point(10.0));
        for (entry, value) in [(advance.exponential[(0, 0)], 10f64.cos()), (advance.integral[(0, 0)], 10f64.sin())] {
            assert!(entry.low <= value && value <= entry.high && entry.width() < 1e-12, "{entry:?}");
        }
        let all = rotation.up_to(4.0).exponential[(0, 0)];
        assert!(all.low <= -1.0 && all.high >= 1.0);
        assert!(rotation.forever().is_none());
    }

    #[test]
    fn scalar_exponentials_are_enclosed() {
        for x in [-800.0, -3.0, 0.0, 0.5, 40.0f64] {
            let bounds = exp(Interval::point(x));
            assert!(bounds.low <= x.exp() && x.exp() <= bounds.high, "{x}: {bounds:?}");
        }
    }
}
