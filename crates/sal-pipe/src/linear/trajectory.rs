//! One solution of a large affine flow, within a ball.

use std::collections::BTreeMap;

use sal_math::interval::Interval;

use super::affine::Affine;
use super::growth::Growth;
use super::sparse::{Ball, Sparse};
use crate::number::Number;
use crate::outcome::Stop;
use crate::program::{Form, Program};
use crate::rounding::{around, gamma, up};

pub struct Trajectory {
    affine: Affine,
    matrix: Sparse,
    growth: Growth,
    /// The state, where it does not move.
    initial: Vec<Interval>,
    /// The true state is within the growth's factor times its error.
    state: Ball,
}

impl Trajectory {
    /// It stays accurate until about `horizon`.
    pub fn new(rates: &Program, initial: &[Interval], inputs: usize, horizon: f64, stop: Stop) -> Option<Trajectory> {
        let moving: BTreeMap<usize, Form> =
            rates.affine()?.into_iter().enumerate().filter(|it| !it.1.is_empty()).collect();
        let affine = Affine::new(&moving, &[initial, &vec![Interval::ZERO; inputs]].concat(), initial.len());
        Some(Trajectory {
            growth: Growth::of_flow(&affine.rows, Some(horizon), stop)?,
            matrix: Sparse::new(&affine.rows),
            state: Ball::around(&affine.start),
            initial: initial.to_vec(),
            affine,
        })
    }

    fn in_units(&self, range: impl Fn(usize) -> Interval) -> Vec<Interval> {
        let mut all = self.initial.clone();
        self.affine.moving.iter().enumerate().for_each(|(at, &(it, unit))| all[it] = range(at) * unit.range());
        all
    }

    pub fn bounds(&self) -> Vec<Interval> {
        self.in_units(|at| around(self.state.values[at], up(self.growth.factor * self.state.error)))
    }

    /// Holds the inputs for a time. `visit` gets a box around each step, and may refuse to go on.
    pub fn advance(
        &mut self,
        inputs: &[Interval],
        duration: Interval,
        visit: &mut dyn FnMut(Vec<Interval>) -> bool,
    ) -> Option<()> {
        let mut force = vec![Interval::ZERO; self.matrix.size()];
        let mut doubt = 0.0;
        for driver in &self.affine.drivers {
            let value = if driver.varies { inputs[driver.variable - self.initial.len()] } else { driver.range };
            force.iter_mut().zip(&driver.column.values).for_each(|(sum, it)| sum.add_scaled(value, &it.range()));
            doubt += value.magnitude() * driver.column.error;
        }
        let mut force = Ball::around(&force);
        force.error = up(force.error + doubt);
        let steps = (duration.high / self.matrix.stride()).ceil().max(1.0);
        (duration.low >= 0.0 && steps < 1e7).then_some(())?;
        let step = duration * steps.range().reciprocal();
        for _ in 0..steps as usize {
            let series = self.matrix.series(&self.state.values, Some(&force), step);
            let error = up((self.state.error + series.residual) * self.growth.during(step.high));
            let radius = up(self.growth.factor * error + gamma(series.terms.len()) * series.size);
            let whole = self.in_units(|at| {
                let higher: f64 = series.terms[2..].iter().map(|term| term[at].abs()).sum();
                around(series.terms[0][at], up(radius + higher)) + around(series.terms[1][at], 0.0).hull(Interval::ZERO)
            });
            self.state = Ball { values: series.end, error };
            visit(whole).then_some(())?;
        }
        Some(())
    }
}
