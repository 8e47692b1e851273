//! The range of one linear quantity over time.
//!
//! For `ẋ = Ax + Bw` and `ḋ = Aᵀd` with `d(0) = c`, the value of `c·x` at time `t` is `d(t)·x(0)` plus the integral of
//! `d(s)·Bw(t - s)`. No set is stored, so nothing wraps.

use sal_math::interval::Interval;

use super::affine::Affine;
use super::growth::Growth;
use super::sparse::{Ball, Series, Sparse, transposed};
use crate::number::Number;
use crate::program::{Form, ONE};
use crate::rounding::{around, centred, dot, gamma, length, up};

/// What the trackers of one system share.
pub struct Adjoint {
    pub affine: Affine,
    pub growth: Growth,
    pub matrix: Sparse,
    centre: Vec<f64>,
    /// The initial values that are uncertain, with their radii.
    radii: Vec<(usize, f64)>,
    /// At least the norm of any initial state.
    extent: f64,
}

#[derive(Clone)]
pub struct Tracker {
    pub direction: Vec<f64>,
    /// The true direction is within the growth's factor times this.
    residual: f64,
    /// For each driver, the integral of its effect, and of the size of that.
    pub effects: Vec<Interval>,
    totals: Vec<f64>,
}

fn horner(coefficients: impl DoubleEndedIterator<Item = f64>, at: f64) -> f64 {
    coefficients.rev().fold(0.0, |sum, coefficient| sum * at + coefficient)
}

/// A bound on the second derivative between 0 and 1.
fn curvature(coefficients: impl Iterator<Item = f64>) -> f64 {
    coefficients.enumerate().skip(2).map(|(k, it)| (k * (k - 1)) as f64 * it.abs()).sum()
}

impl Adjoint {
    pub fn new(affine: Affine, growth: Growth) -> Adjoint {
        let (centre, radii): (Vec<f64>, Vec<f64>) = affine.start.iter().map(|&it| centred(it)).unzip();
        Adjoint {
            matrix: Sparse::new(&transposed(&affine.rows)),
            extent: up(length(&centre) + length(&radii)),
            radii: radii.into_iter().enumerate().filter(|it| it.1 != 0.0).collect(),
            affine,
            growth,
            centre,
        }
    }

    /// For the part of a form that is over the moving variables and the drivers, without its constant.
    pub fn tracker(&self, form: &Form) -> Tracker {
        let Ball { values, error } = Ball::around(&self.affine.direction(form));
        let direct = |variable: usize| form.get(&variable).copied().filter(|_| variable != ONE).unwrap_or_default();
        let effects: Vec<Interval> = self.affine.drivers.iter().map(|it| direct(it.variable)).collect();
        Tracker {
            direction: values,
            residual: error,
            totals: effects.iter().map(|it| it.magnitude()).collect(),
            effects,
        }
    }

    /// The distance from the true direction, with room for the rounding of a product with a vector of norm one.
    pub fn error(&self, tracker: &Tracker) -> f64 {
        up(self.growth.factor * tracker.residual + gamma(self.centre.len()) * length(&tracker.direction))
    }

    /// What the drivers add, apart from the variation of the inputs.
    fn driven(&self, effects: impl Iterator<Item = Interval>) -> Interval {
        let parts = self.affine.drivers.iter().zip(effects);
        parts.fold(Interval::ZERO, |sum, (driver, effect)| {
            sum + effect * if driver.varies { centred(driver.range).0.range() } else { driver.range }
        })
    }

    fn varied(&self, totals: &[f64]) -> f64 {
        let inputs = self.affine.drivers.iter().zip(totals).filter(|it| it.0.varies);
        inputs.map(|(driver, total)| centred(driver.range).1 * total).sum()
    }

    pub fn range(&self, tracker: &Tracker) -> Interval {
        let spread: f64 = self.radii.iter().map(|&(at, radius)| radius * tracker.direction[at].abs()).sum();
        let radius = up(spread + self.varied(&tracker.totals) + self.error(tracker) * self.extent);
        around(dot(&tracker.direction, &self.centre), radius) + self.driven(tracker.effects.iter().copied())
    }

    /// The range from now on, if the system decays, and how much of its radius is allowance for what is yet to come.
    pub fn ever_after(&self, tracker: &Tracker) -> Option<(Interval, f64)> {
        (self.growth.rate < 0.0).then_some(())?;
        let force: f64 = self.affine.drivers.iter().map(|it| it.range.magnitude() * it.column.norm()).sum();
        let largest = self.growth.factor * (length(&tracker.direction) + self.error(tracker));
        let rest = up(largest * (self.extent + force / -self.growth.rate));
        Some((
            around(0.0, up(rest + self.varied(&tracker.totals))) + self.driven(tracker.effects.iter().copied()),
            rest,
        ))
    }

    /// One step of a map.
    pub fn stepped(&self, tracker: &Tracker) -> Tracker {
        let (mut next, error, size) = (tracker.clone(), self.error(tracker), length(&tracker.direction));
        for (at, driver) in self.affine.drivers.iter().enumerate() {
            let doubt = up(error * driver.column.norm() + size * driver.column.error);
            let effect = around(dot(&tracker.direction, &driver.column.values), doubt);
            next.effects[at] = next.effects[at] + effect;
            next.totals[at] = (next.totals[at] + effect.magnitude()).next_up();
        }
        next.direction = self.matrix.apply(&tracker.direction);
        next.residual = up(tracker.residual * self.growth.during(1.0) + self.matrix.error * size);
        next
    }

    pub fn series(&self, tracker: &Tracker, duration: f64) -> Series {
        self.matrix.series(&tracker.direction, None, Interval::point(duration))
    }

    /// One step of a flow, and the range during each of its pieces, whose number is a power of two.
    ///
    /// The upper end is a sum of polynomials and of their sizes, so it exceeds its chord by no more than they do theirs.
    pub fn flown(&self, tracker: &Tracker, series: &Series, duration: f64, pieces: usize) -> (Tracker, Vec<Interval>) {
        let (terms, drivers, width) = (&series.terms, &self.affine.drivers, 1.0 / pieces as f64);
        let residual = up((tracker.residual + series.residual) * self.growth.during(duration));
        let error = up(self.growth.factor * residual + gamma(self.centre.len() + 4 * terms.len()) * series.size);
        let centre: Vec<f64> = terms.iter().map(|term| dot(term, &self.centre)).collect();
        let entries = |at: usize| terms.iter().map(move |term| term[at]);
        let push = |column: &Ball| terms.iter().map(|term| duration * dot(term, &column.values)).collect();
        let pushes: Vec<Vec<f64>> = drivers.iter().map(|driver| push(&driver.column)).collect();
        let integral = |push: &Vec<f64>| {
            [0.0].into_iter().chain(push.iter().enumerate().map(|(k, it)| it / (k + 1) as f64)).collect::<Vec<f64>>()
        };
        let integrals: Vec<Vec<f64>> = pushes.iter().map(integral).collect();
        // Twice: from the truth to the polynomial, and from that to its computed value.
        let doubt = |column: &Ball| up(2.0 * duration * (error * column.norm() + series.size * column.error));
        let doubts: Vec<f64> = drivers.iter().map(|driver| doubt(&driver.column)).collect();
        let bend = curvature(centre.iter().copied())
            + self.radii.iter().map(|&(at, radius)| radius * curvature(entries(at))).sum::<f64>()
            + drivers
                .iter()
                .zip(&integrals)
                .map(|(it, own)| it.range.magnitude() * curvature(own.iter().copied()))
                .sum::<f64>();
        let slack = bend * width * width / 8.0 + 2.0 * error * self.extent;
        let gained = |driver: usize, at: f64| around(horner(integrals[driver].iter().copied(), at), doubts[driver]);
        let effects = |at: f64| (0..drivers.len()).map(move |driver| tracker.effects[driver] + gained(driver, at));
        let value = |at: f64| {
            let spread = self.radii.iter().map(|&(index, radius)| radius * horner(entries(index), at).abs()).sum();
            around(horner(centre.iter().copied(), at), up(spread)) + self.driven(effects(at))
        };
        let bends: Vec<f64> = pushes.iter().map(|push| up(curvature(push.iter().copied()) * width * width)).collect();
        let (mut totals, mut ranges, mut before) = (tracker.totals.clone(), Vec::new(), value(0.0));
        for piece in 0..pieces {
            let (from, to) = (piece as f64 * width, (piece + 1) as f64 * width);
            for driver in (0..drivers.len()).filter(|&driver| drivers[driver].varies) {
                let [first, last] = [from, to].map(|at| horner(pushes[driver].iter().copied(), at));
                let keeps_sign =
                    first * last > 0.0 && first.abs().min(last.abs()) > up(bends[driver] / 8.0 + doubts[driver]);
                let area = match keeps_sign {
                    true => (gained(driver, to) - gained(driver, from)).magnitude(),
                    false => up(width * ((first.abs() + last.abs()) / 2.0 + bends[driver] / 12.0 + doubts[driver])),
                };
                totals[driver] = (totals[driver] + area).next_up();
            }
            let after = value(to);
            ranges.push(before.hull(after) + Interval::within(up(slack + self.varied(&totals))));
            before = after;
        }
        (Tracker { direction: series.end.clone(), residual, effects: effects(1.0).collect(), totals }, ranges)
    }
}
