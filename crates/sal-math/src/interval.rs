//! Intervals of floats, rounded outward, and matrices of them.

use std::ops::{Add, Index, IndexMut, Mul, Neg, Sub};

use crate::Rational;

use super::matrix::Row;
use super::number::{approximate, exact};

/// All the reals between two bounds. An infinite bound means that there is none.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Interval {
    pub low: f64,
    pub high: f64,
}

#[inline]
fn sum_down(a: f64, b: f64) -> f64 {
    let sum = a + b;
    let part = sum - a;
    // The rounding error, exactly; it is not a number after an overflow.
    let error = (a - (sum - part)) + (b - part);
    if error >= 0.0 { sum } else { sum.next_down() }
}

#[inline]
fn product_down(a: f64, b: f64) -> f64 {
    if a == 0.0 || b == 0.0 {
        0.0
    } else if a.abs() == 1.0 || b.abs() == 1.0 {
        a * b
    } else {
        (a * b).next_down()
    }
}

impl Interval {
    pub const ZERO: Interval = Interval::point(0.0);
    pub const ONE: Interval = Interval::point(1.0);
    pub const ALL: Interval = Interval::new(f64::NEG_INFINITY, f64::INFINITY);

    pub const fn new(low: f64, high: f64) -> Interval {
        Interval { low, high }
    }

    pub const fn point(value: f64) -> Interval {
        Interval { low: value, high: value }
    }

    pub fn within(radius: f64) -> Interval {
        Interval { low: -radius, high: radius }
    }

    pub fn of(value: &Rational) -> Interval {
        let mut bounds = Interval::point(approximate(value).clamp(f64::MIN, f64::MAX));
        while exact(bounds.low).is_some_and(|low| low > *value) {
            bounds.low = bounds.low.next_down();
        }
        while exact(bounds.high).is_some_and(|high| high < *value) {
            bounds.high = bounds.high.next_up();
        }
        bounds
    }

    pub fn middle(self) -> f64 {
        self.low / 2.0 + self.high / 2.0
    }

    pub fn width(self) -> f64 {
        self.high - self.low
    }

    pub fn magnitude(self) -> f64 {
        self.low.abs().max(self.high.abs())
    }

    pub fn is_empty(self) -> bool {
        self.low > self.high
    }

    #[inline]
    pub fn hull(self, other: Interval) -> Interval {
        Interval { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    #[inline]
    pub fn meet(self, other: Interval) -> Interval {
        Interval { low: self.low.max(other.low), high: self.high.min(other.high) }
    }

    #[inline]
    pub fn reciprocal(self) -> Interval {
        if self.low <= 0.0 && self.high >= 0.0 {
            Interval::ALL
        } else if self.low == self.high && self.low.abs() == 1.0 {
            self
        } else {
            Interval { low: (1.0 / self.high).next_down(), high: (1.0 / self.low).next_up() }
        }
    }
}

impl Add for Interval {
    type Output = Interval;

    #[inline]
    fn add(self, other: Interval) -> Interval {
        Interval { low: sum_down(self.low, other.low), high: -sum_down(-self.high, -other.high) }
    }
}

impl Neg for Interval {
    type Output = Interval;

    #[inline]
    fn neg(self) -> Interval {
        Interval { low: -self.high, high: -self.low }
    }
}

impl Sub for Interval {
    type Output = Interval;

    #[inline]
    fn sub(self, other: Interval) -> Interval {
        self + -other
    }
}

impl Mul for Interval {
    type Output = Interval;

    #[inline]
    fn mul(self, other: Interval) -> Interval {
        let lowest = |a: Interval, b: Interval| match (a.low >= 0.0, a.high <= 0.0) {
            (true, _) => product_down(if b.low >= 0.0 { a.low } else { a.high }, b.low),
            (_, true) => product_down(if b.high >= 0.0 { a.low } else { a.high }, b.high),
            _ => product_down(a.low, b.high).min(product_down(a.high, b.low)),
        };
        Interval { low: lowest(self, other), high: -lowest(self, -other) }
    }
}

pub fn enclose(row: &[Rational]) -> Vec<Interval> {
    row.iter().map(Interval::of).collect()
}

pub fn dot(left: &[Interval], right: &[Interval]) -> Interval {
    let products = left.iter().zip(right).filter(|(a, _)| **a != Interval::ZERO).map(|(&a, &b)| a * b);
    products.fold(Interval::ZERO, Add::add)
}

/// A square matrix.
#[derive(Clone, Debug)]
pub struct Enclosure {
    pub size: usize,
    entries: Vec<Interval>,
}

impl Enclosure {
    pub fn from_fn(size: usize, entry: impl Fn(usize, usize) -> Interval) -> Enclosure {
        Enclosure { size, entries: (0..size * size).map(|index| entry(index / size, index % size)).collect() }
    }

    pub fn identity(size: usize) -> Enclosure {
        Enclosure::from_fn(size, |row, column| if row == column { Interval::ONE } else { Interval::ZERO })
    }

    /// The leading square of the rows.
    pub fn of(rows: &[Row]) -> Enclosure {
        Enclosure::from_fn(rows.len(), |row, column| Interval::of(&rows[row][column]))
    }

    pub fn row(&self, row: usize) -> &[Interval] {
        &self.entries[row * self.size..][..self.size]
    }

    pub fn map(&self, change: impl Fn(Interval) -> Interval) -> Enclosure {
        Enclosure { size: self.size, entries: self.entries.iter().copied().map(change).collect() }
    }

    pub fn zip(&self, other: &Enclosure, combine: impl Fn(Interval, Interval) -> Interval) -> Enclosure {
        Enclosure::from_fn(self.size, |row, column| combine(self[(row, column)], other[(row, column)]))
    }

    pub fn times(&self, other: &Enclosure) -> Enclosure {
        Enclosure { size: self.size, entries: (0..self.size).flat_map(|row| other.after(self.row(row))).collect() }
    }

    /// `row * self`
    pub fn after(&self, row: &[Interval]) -> Vec<Interval> {
        let mut product = vec![Interval::ZERO; self.size];
        for (index, &factor) in row.iter().enumerate().take(self.size).filter(|(_, f)| **f != Interval::ZERO) {
            for (sum, &entry) in product.iter_mut().zip(self.row(index)) {
                *sum = *sum + factor * entry;
            }
        }
        product
    }

    /// `self * column`
    pub fn apply(&self, column: &[Interval]) -> Vec<Interval> {
        (0..self.size).map(|row| dot(self.row(row), column)).collect()
    }

    /// A bound on the largest sum of the sizes in a row.
    pub fn norm(&self) -> f64 {
        let sum = |row| self.row(row).iter().fold(Interval::ZERO, |sum, e| sum + Interval::within(e.magnitude())).high;
        (0..self.size).map(sum).fold(0.0, f64::max)
    }
}

impl Index<(usize, usize)> for Enclosure {
    type Output = Interval;

    fn index(&self, (row, column): (usize, usize)) -> &Interval {
        &self.entries[row * self.size + column]
    }
}

impl IndexMut<(usize, usize)> for Enclosure {
    fn index_mut(&mut self, (row, column): (usize, usize)) -> &mut Interval {
        &mut self.entries[row * self.size + column]
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn holds(interval: Interval, value: &Rational) -> bool {
        exact(interval.low).is_none_or(|low| low <= *value) && exact(interval.high).is_none_or(|high| *value <= high)
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 300, rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn operations_enclose_the_exact_results(ends in proptest::array::uniform4(-1e3..1e3f64)) {
            let first = Interval::point(ends[0]).hull(Interval::point(ends[1]));
            let second = Interval::point(ends[2]).hull(Interval::point(ends[3]));
            for (a, b) in [(0, 2), (0, 3), (1, 2), (1, 3)] {
                let (a, b) = (exact(ends[a]).unwrap(), exact(ends[b]).unwrap());
                prop_assert!(holds(first + second, &(&a + &b)) && holds(first - second, &(&a - &b)));
                prop_assert!(holds(first * second, &(&a * &b)) && holds(first * second.reciprocal(), &(&a / &b)));
                prop_assert!(holds(Interval::of(&(&a / &b)), &(&a / &b)));
            }
        }
    }

    #[test]
    fn overflow_and_missing_bounds_stay_enclosures() {
        let huge = Interval::point(f64::MAX);
        assert_eq!(huge + huge, Interval::new(f64::MAX, f64::INFINITY));
        assert_eq!(huge * huge - huge * huge, Interval::ALL);
        assert_eq!(Interval::ZERO * Interval::ALL, Interval::ZERO);
    }
}
