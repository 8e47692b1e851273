//! A guess at values that satisfy a plan and the differential equations with a margin, by damped least squares.

use sal_ir::{Control, Linear, Rational};

use sal_flow::confirm::{Leg, Plan};
use sal_math::exponential::Advance;
use sal_math::interval::{Enclosure, Interval};
use sal_math::matrix::{self, Row};
use sal_math::number::approximate;

const MARGINS: [f64; 5] = [1e-2, 1e-4, 1e-6, 1e-8, 1e-10];
const MOST_STEPS: usize = 60;
/// The instants of each flow at which the invariant is watched.
const SAMPLES: usize = 24;

/// An affine function of the free values: its gradient, and then its constant.
type Affine = Vec<f64>;

struct Residual {
    value: f64,
    gradient: Affine,
}

struct Flight<'a> {
    leg: &'a Leg<'a>,
    duration: Affine,
    velocities: Vec<Affine>,
    /// For each variable that no law determines: its index and its change.
    changes: Vec<(usize, Affine)>,
    faces: Vec<(Vec<f64>, Affine)>,
}

pub struct Tuner<'a> {
    /// Each column of the plan.
    columns: Vec<Affine>,
    inequalities: Vec<Affine>,
    flights: Vec<Flight<'a>>,
    /// The free values, and then 1.
    point: Vec<f64>,
    margins: std::slice::Iter<'static, f64>,
}

fn dot(left: &[f64], right: &[f64]) -> f64 {
    left.iter().zip(right).map(|(a, b)| a * b).sum()
}

fn add_multiple(target: &mut [f64], factor: f64, row: &[f64]) {
    if factor != 0.0 {
        target.iter_mut().zip(row).for_each(|(target, entry)| *target += factor * entry);
    }
}

fn after(direction: &[f64], matrix: &Enclosure) -> Vec<f64> {
    let entry =
        |column| direction.iter().enumerate().map(|(row, factor)| factor * matrix[(row, column)].middle()).sum();
    (0..matrix.size).map(entry).collect()
}

impl<'a> Tuner<'a> {
    /// Later attempts start from other durations than the path's.
    pub fn new(plan: &'a Plan<'a>, attempt: u64) -> Tuner<'a> {
        let (terms, width) = (plan.model.terms, plan.columns.len() + 1);
        let free: Vec<usize> = (0..width).filter(|&column| plan.equation(column).is_none()).collect();
        let affine = |row: Row| -> Affine {
            let row = plan.equations.reduce(row);
            free.iter().map(|&column| approximate(&row[column])).collect()
        };
        let flight = |leg: &'a Leg<'a>| {
            let dynamics = &leg.mode.dynamics;
            let value = |row: &[Rational], end| terms.shift(dynamics.term(terms, row, end), leg.step as u32);
            let change = |index| {
                let unit = matrix::unit(dynamics.size(), index);
                (index, affine(plan.row(&Linear::difference(terms, value(&unit, 1), value(&unit, 0)))))
            };
            let face = |(direction, form): &(Row, Linear)| {
                (direction.iter().map(approximate).collect(), affine(plan.row(form)))
            };
            Flight {
                leg,
                duration: affine(matrix::unit(width, leg.duration)),
                velocities: dynamics
                    .rates
                    .iter()
                    .map(|rate| affine(plan.row(&Linear::of(terms, value(rate, 0)))))
                    .collect(),
                changes: (0..dynamics.size())
                    .filter(|index| !dynamics.laws.pivots.contains(index))
                    .map(change)
                    .collect(),
                faces: leg.faces.iter().map(face).collect(),
            }
        };
        let mut random = fastrand::Rng::with_seed(attempt);
        let mut start =
            |&column: &usize| match (plan.guide.get(column), plan.legs.iter().find(|leg| leg.duration == column)) {
                (Some(_), Some(leg)) if attempt % 2 == 1 => {
                    leg.mode.dynamics.time_scale() * (7.0 * random.f64() - 2.0).exp2()
                }
                (Some(value), _) => approximate(value),
                (None, _) => 1.0,
            };
        Tuner {
            columns: (0..width - 1).map(|column| affine(matrix::unit(width, column))).collect(),
            inequalities: plan.inequalities.iter().cloned().map(affine).collect(),
            flights: plan.legs.iter().map(flight).collect(),
            point: free.iter().map(&mut start).collect(),
            margins: MARGINS.iter(),
        }
    }

    /// A value for each column, with ever smaller margins.
    pub fn next(&mut self, control: &Control) -> Option<Vec<f64>> {
        loop {
            let &margin = self.margins.next()?;
            let miss = self.descend(margin, control).sqrt();
            if miss < margin / 100.0 {
                return Some(self.columns.iter().map(|column| dot(column, &self.point)).collect());
            } else if miss.is_nan() || miss > 20.0 * margin {
                return None;
            }
        }
    }

    /// Levenberg and Marquardt's method. Returns the sum of squares that is left.
    fn descend(&mut self, margin: f64, control: &Control) -> f64 {
        let cost = |residuals: &[Residual]| residuals.iter().map(|r| r.value * r.value).sum::<f64>();
        let mut residuals = self.residuals(&self.point, margin);
        let (mut damping, mut stalls) = (1e-3, 0);
        for _ in 0..MOST_STEPS {
            if cost(&residuals) < 1e-28 || stalls > 6 || control.should_stop() {
                break;
            }
            let mut moved = self.point.clone();
            add_multiple(&mut moved, -1.0, &damped_step(&residuals, self.point.len() - 1, damping));
            let next = self.residuals(&moved, margin);
            stalls = if cost(&next) < 0.98 * cost(&residuals) { 0 } else { stalls + 1 };
            if cost(&next) < cost(&residuals) {
                (self.point, residuals, damping) = (moved, next, (damping / 8.0).max(1e-13));
            } else {
                damping *= 10.0;
            }
        }
        cost(&residuals)
    }

    fn residuals(&self, point: &[f64], margin: f64) -> Vec<Residual> {
        let hinge = |row: &Affine| {
            (dot(row, point) + margin > 0.0)
                .then(|| Residual { value: dot(row, point) + margin, gradient: row.clone() })
        };
        let mut residuals: Vec<Residual> = self.inequalities.iter().filter_map(hinge).collect();
        for flight in self.flights.iter().filter(|flight| !flight.changes.is_empty()) {
            let dynamics = &flight.leg.mode.dynamics;
            let duration = dot(&flight.duration, point).max(-dynamics.time_scale() / 100.0);
            if !duration.is_finite() {
                return vec![Residual { value: f64::NAN, gradient: Vec::new() }];
            }
            let whole = dynamics.exponential.at(Interval::point(duration));
            for (index, change) in &flight.changes {
                let direction: Vec<f64> = (0..dynamics.size()).map(|other| -f64::from(other == *index)).collect();
                residuals.push(flight.after(point, &direction, change, &whole, 1.0));
            }
            if !flight.faces.is_empty() {
                residuals.extend(flight.excursions(point, duration, margin));
            }
        }
        residuals
    }
}

impl Flight<'_> {
    /// `start` plus the change of a direction over a `fraction` of the duration, whose operator is `advance`.
    fn after(&self, point: &[f64], direction: &[f64], start: &Affine, advance: &Advance, fraction: f64) -> Residual {
        let mut gradient = start.clone();
        for (weight, velocity) in after(direction, &advance.integral).into_iter().zip(&self.velocities) {
            add_multiple(&mut gradient, weight, velocity);
        }
        let value = dot(&gradient, point);
        let velocities: Vec<f64> = self.velocities.iter().map(|velocity| dot(velocity, point)).collect();
        add_multiple(
            &mut gradient,
            fraction * dot(&after(direction, &advance.exponential), &velocities),
            &self.duration,
        );
        Residual { value, gradient }
    }

    /// How far each face of the invariant is crossed at worst. The margin fades towards the ends, which may be on it.
    fn excursions(&self, point: &[f64], duration: f64, margin: f64) -> Vec<Residual> {
        let stride = self.leg.mode.dynamics.exponential.at(Interval::point(duration / SAMPLES as f64));
        let mut worst: Vec<Option<Residual>> = self.faces.iter().map(|_| None).collect();
        let mut advance = stride.clone();
        for sample in 1..SAMPLES {
            let fraction = sample as f64 / SAMPLES as f64;
            for ((direction, start), worst) in self.faces.iter().zip(&mut worst) {
                let mut residual = self.after(point, direction, start, &advance, fraction);
                residual.value += margin * (fraction * (1.0 - fraction)).powi(2);
                if residual.value > worst.as_ref().map_or(0.0, |worst| worst.value) {
                    *worst = Some(residual);
                }
            }
            advance = advance.then(&stride);
        }
        worst.into_iter().flatten().collect()
    }
}

/// Solves the damped normal equations by elimination; their matrix is positive definite.
fn damped_step(residuals: &[Residual], size: usize, damping: f64) -> Vec<f64> {
    let mut rows = vec![vec![0.0; size + 1]; size];
    for residual in residuals {
        for (row, &slope) in rows.iter_mut().zip(&residual.gradient) {
            add_multiple(&mut row[..size], slope, &residual.gradient);
            row[size] += slope * residual.value;
        }
    }
    for (index, row) in rows.iter_mut().enumerate() {
        row[index] += damping * (row[index] + 1e-3);
    }
    for index in 0..size {
        let (done, later) = rows.split_at_mut(index + 1);
        let pivot = &done[index][index..];
        for row in later {
            let factor = -row[index] / pivot[0];
            add_multiple(&mut row[index..], factor, pivot);
        }
    }
    let mut step = vec![0.0; size];
    for index in (0..size).rev() {
        step[index] = (rows[index][size] - dot(&rows[index][index + 1..size], &step[index + 1..])) / rows[index][index];
    }
    step
}
