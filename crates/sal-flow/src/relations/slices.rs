//! Relations for a range of durations, from enclosures of the matrix exponential.
//!
//! They are written in terms of the velocity `w` at the start: a direction `c` changes by `c·Φ(t)·w`, where `Φ` is the
//! integral of the exponential. So every error is proportional to `w`, and vanishes at an equilibrium.

use sal_ir::{Rational, Term};

use super::{Fact, Relations};
use crate::logic::{Atom, Comparison, map_leaves};
use sal_math::exponential::{Advance, Exponential};
use sal_math::interval::{Enclosure, Interval, enclose};
use sal_math::matrix::{self, Row};
use sal_math::number::{exact, last_place, round, round_up};

/// No error is written smaller than this, which keeps the numbers short.
const SMALLEST_ERROR: f64 = 1e-24;

/// The durations between two floats.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Slice {
    pub from: f64,
    pub to: f64,
}

/// The flow to each end of a slice, and the exponential at any time up to its length.
struct SliceEnds {
    ends: [Advance; 2],
    length: Interval,
    during: Enclosure,
}

fn error_bound(error: f64) -> Option<Rational> {
    Some(round_up(&exact(if error == 0.0 { 0.0 } else { error.max(SMALLEST_ERROR) })?, 2))
}

impl Relations<'_> {
    pub(super) fn velocities(&self) -> impl Iterator<Item = Term> {
        self.dynamics.rates.iter().map(|rate| self.start(rate))
    }

    /// `Σ errors[j]·|values[j]|`
    fn slack(&self, errors: &[Interval], values: impl Iterator<Item = Term>) -> Option<Term> {
        let part = |(error, value): (&Interval, Term)| {
            Some(self.terms.scale(&error_bound(error.magnitude())?, self.size(value)))
        };
        Some(self.terms.sum(errors.iter().zip(values).map(part).collect::<Option<Vec<Term>>>()?))
    }

    /// `row·w` with short coefficients. What they miss is added to `errors`, whose size says how short they may be.
    fn estimate(&self, row: &[Interval], errors: &mut [Interval], digits: i32) -> Option<Term> {
        let mut parts = Vec::new();
        for ((&entry, error), velocity) in row.iter().zip(errors).zip(self.velocities()) {
            let precision = entry.magnitude() * 10f64.powi(-digits);
            let unit = last_place(precision.max(error.magnitude() / 10.0).max(SMALLEST_ERROR), 1);
            let coefficient = round(&exact(entry.middle())?, &unit);
            *error = *error + Interval::within((entry - Interval::of(&coefficient)).magnitude());
            parts.push(self.terms.scale(&coefficient, velocity));
        }
        Some(self.terms.sum(parts))
    }

    /// The change of a direction in exactly this time, and its error.
    fn change_after(&self, direction: &[Rational], time: &Rational, digits: i32) -> Option<(Term, Term)> {
        if let Some(change) = self.dynamics.polynomial_change(direction, time) {
            return Some((self.start(&change), self.zero()));
        }
        let row = self.dynamics.exponential.at(Interval::of(time)).integral.after(&enclose(direction));
        let mut errors = vec![Interval::ZERO; row.len()];
        let estimate = self.estimate(&row, &mut errors, digits)?;
        Some((estimate, self.slack(&errors, self.velocities().map(|it| self.speed_limit.unwrap_or(it)))?))
    }

    pub(super) fn sampled(&self, period: &Rational) -> Vec<Fact> {
        self.sampled_with(period, super::DIGITS - 2)
    }

    pub fn sampled_with(&self, period: &Rational, digits: i32) -> Vec<Fact> {
        let terms = self.terms;
        let fact = |index: usize| {
            let direction = matrix::unit(self.dynamics.size(), index);
            let (estimate, error) = self.change_after(&direction, period, digits)?;
            let (end, estimate) = (self.end(&direction), terms.add(self.start(&direction), estimate));
            if error == self.zero() {
                return Some(Fact::new("sample", "The solution is a polynomial in time.", terms.eq(end, estimate)));
            }
            let mut names = super::Names::default();
            let (estimate, error) = (names.bind(terms, "estimate", estimate), names.bind(terms, "error", error));
            let body =
                terms.and([terms.le(terms.sub(estimate, error), end), terms.le(end, terms.add(estimate, error))]);
            Some(Fact::new("sample", "This encloses the solution after one period.", body).using(names))
        };
        (0..self.dynamics.size()).filter(|index| !self.dynamics.laws.pivots.contains(index)).filter_map(fact).collect()
    }

    fn ends_of(&self, slice: Slice) -> SliceEnds {
        let exponential = &self.dynamics.exponential;
        let length = Interval::point(slice.to) - Interval::point(slice.from);
        let ends = [slice.from, slice.to].map(|time| exponential.at(Interval::point(time)));
        SliceEnds { ends, length, during: exponential.up_to(length.high).exponential }
    }

    /// Within a slice the change of a direction stays between those at the two ends, up to a slack for its curvature.
    pub(crate) fn changes_in(&self, slice: Slice, direction: &Row) -> Option<([Term; 2], Term)> {
        self.changes(&self.ends_of(slice), direction)
    }

    fn changes(&self, SliceEnds { ends, length, during }: &SliceEnds, direction: &Row) -> Option<([Term; 2], Term)> {
        let row = enclose(direction);
        let curvature = during.after(&ends[0].exponential.after(&self.dynamics.exponential.matrix.after(&row)));
        let sag = |entry: &Interval| Interval::within(entry.magnitude()) * *length * *length * Interval::point(0.125);
        let mut errors: Vec<Interval> = curvature.iter().map(sag).collect();
        let [from, to] = ends.each_ref().map(|end| self.estimate(&end.integral.after(&row), &mut errors, 13));
        Some(([from?, to?], self.slack(&errors, self.velocities())?))
    }

    pub fn slice(&self, slice: Slice, directions: &[Row]) -> Option<Term> {
        let (terms, ends, mut bounds) = (self.terms, self.ends_of(slice), Vec::new());
        for direction in directions {
            let (change, Some(([from, to], slack))) = (self.change(direction), self.changes(&ends, direction)) else {
                continue;
            };
            bounds.push(terms.or([from, to].map(|end| terms.le(change, terms.add(end, slack)))));
            bounds.push(terms.or([from, to].map(|end| terms.le(terms.sub(end, slack), change))));
            if slice.from == 0.0 {
                bounds.extend(self.departure(direction, &ends.during));
            }
        }
        let inside = [self.lasts_at_least(&exact(slice.from)?), self.lasts_at_most(&exact(slice.to)?)];
        Some(terms.implies(terms.and(inside), terms.and(bounds)))
    }

    /// Just after the start, a direction moves the way that its first or second derivative says.
    fn departure(&self, direction: &Row, during: &Enclosure) -> Option<Term> {
        let (terms, zero) = (self.terms, self.zero());
        let mut cases = Vec::new();
        for sign in [Rational::ONE, Rational::NEG_ONE] {
            let signed = matrix::scaled(direction, &sign);
            let (mut lower, mut derivative) = (Vec::new(), signed.clone());
            for _ in 0..2 {
                let row = enclose(&derivative[..self.dynamics.size()]);
                let spread: Vec<Interval> =
                    during.after(&row).iter().zip(&row).map(|(&later, &now)| later - now).collect();
                derivative = self.dynamics.derivative(&derivative);
                let stays_positive = terms.le(self.slack(&spread, self.velocities())?, self.start(&derivative));
                let premise = terms.and(lower.iter().copied().chain([stays_positive]));
                cases.push(terms.implies(premise, terms.le(zero, self.change(&signed))));
                lower.push(terms.le(zero, self.start(&derivative)));
            }
        }
        Some(terms.and(cases))
    }

    /// A flow that lasts at least this long satisfies the mode invariant at that time.
    pub fn interior(&self, time: &Rational, digits: i32) -> Term {
        let terms = self.terms;
        let later = map_leaves(terms, self.mode.invariant.certain, |leaf| {
            if !self.dynamics.moves(terms, leaf) {
                return leaf;
            }
            let Some(atom) = Atom::of(terms, leaf) else { return Term::TRUE };
            let side = |form| {
                let (change, error) = self.change_after(&self.dynamics.direction(terms, form, 0)?, time, digits)?;
                let value = terms.add(sal_ir::Linear::to_term(form, terms), change);
                Some(if atom.comparison == Comparison::Below { terms.lt(value, error) } else { terms.le(value, error) })
            };
            terms.and(atom.sides().iter().filter_map(side))
        });
        terms.implies(self.lasts_at_least(time), later)
    }

    /// Bounds for all durations from `time` on. Those of stable subspaces cover Jordan blocks of every kind.
    pub fn tail(&self, time: f64) -> Option<Term> {
        let terms = self.terms;
        let mut bounds = vec![self.eigen_tail(&exact(time)?)];
        for part in self.dynamics.spectrum.parts.iter().filter(|part| part.is_stable() && part.multiplicity > 1) {
            let exponential = Exponential::new(&part.action);
            let Some(forever) = exponential.forever() else { continue };
            let later = forever.times(&exponential.at(Interval::point(time)).exponential);
            for (index, row) in part.space.rows.iter().enumerate() {
                let slack = self.slack(later.row(index), part.space.rows.iter().map(|row| self.start(row)));
                bounds.extend(slack.map(|slack| terms.le(self.size(self.end(row)), slack)));
            }
        }
        Some(terms.implies(self.lasts_at_least(&exact(time)?), terms.and(bounds)))
    }
}
