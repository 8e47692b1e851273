//! Carries a set along a flow, in steps that adapt.

use sal_math::interval::{Interval, dot};

use super::series::series;
use super::set::Set;
use crate::elementary::{power, square};
use crate::number::{Jet, Number};
use crate::program::Program;
use crate::rounding::{centred, up};

#[derive(Clone, Copy, Debug)]
pub struct Accuracy {
    /// Of the series in time.
    pub order: usize,
    /// The error of a step, against the size of the variable.
    pub error: f64,
    /// How far a solution may stray from its chord, against the same.
    pub bend: f64,
    pub generators: usize,
    /// Otherwise each input has one value within its range.
    pub inputs_vary: bool,
}

impl Accuracy {
    pub const OF_ONE_RUN: Accuracy =
        Accuracy { order: 10, error: 1e-13, bend: 1e-2, generators: 100, inputs_vary: false };
}

/// Where the solutions are during one step.
#[derive(Clone, Debug)]
pub struct Segment {
    pub duration: Interval,
    pub from: Vec<Interval>,
    pub to: Vec<Interval>,
    pub whole: Vec<Interval>,
    pub rates: Vec<Interval>,
    /// Half the second derivative under constant inputs, times the square of the duration.
    bends: Vec<Interval>,
    /// How far inputs that vary lead away from that solution.
    wobbles: Vec<f64>,
}

impl Segment {
    /// During a part of the step, as fractions of it.
    pub fn during(&self, part: Interval) -> Vec<Interval> {
        let bulge = (part * (Interval::ONE - part)).meet(Interval::new(0.0, 0.25));
        let range = |i: usize| {
            let chord = |at: f64| (Interval::ONE - at.range()) * self.from[i] + at.range() * self.to[i];
            let stray = Interval::within(self.wobbles[i]) - bulge * self.bends[i];
            (chord(part.low).hull(chord(part.high)) + stray).meet(self.whole[i])
        };
        (0..self.whole.len()).map(range).collect()
    }
}

pub struct Stepper<'a> {
    pub rates: &'a Program,
    pub accuracy: Accuracy,
    /// The length to try next.
    pub stride: f64,
}

const MOST_HALVINGS: usize = 60;

impl<'a> Stepper<'a> {
    pub fn new(rates: &'a Program, accuracy: Accuracy) -> Stepper<'a> {
        Stepper { rates, accuracy, stride: 1.0 / 16.0 }
    }

    /// One step. It takes all the time that is `left`, or else certainly less.
    pub fn advance(&mut self, set: &Set, inputs: &[Interval], left: Option<Interval>) -> Option<(Set, Segment)> {
        for _ in 0..MOST_HALVINGS {
            let duration = left.filter(|left| left.low <= 1.01 * self.stride).unwrap_or(Interval::point(self.stride));
            match self.step(set, inputs, duration) {
                Some((next, segment, strain)) => {
                    let has_room = strain < 0.3 && duration.high >= self.stride && self.stride < 1e12;
                    self.stride *= if has_room { 1.125 } else { 1.0 };
                    return Some((next, segment));
                }
                None => self.stride = self.stride.min(duration.high) / 2.0,
            }
        }
        None
    }

    /// All of a duration, whose steps are shown to `visit`. That may refuse to go on.
    pub fn across(
        &mut self,
        mut set: Set,
        inputs: &[Interval],
        mut left: Interval,
        visit: &mut dyn FnMut(Segment) -> bool,
    ) -> Option<Set> {
        loop {
            let (next, segment) = self.advance(&set, inputs, Some(left))?;
            let duration = segment.duration;
            visit(segment).then_some(())?;
            if duration == left {
                return Some(next);
            }
            (set, left) = (next, left - duration);
        }
    }

    /// Also returns the share of the allowed error that it took.
    fn step(&self, set: &Set, inputs: &[Interval], duration: Interval) -> Option<(Set, Segment, f64)> {
        let (Accuracy { order, error, bend, generators, inputs_vary }, size) =
            (self.accuracy, self.rates.outputs.len());
        (duration.low >= 0.0).then_some(())?;
        let bounds = set.bounds();
        let from = bounds[..size].to_vec();
        let (whole, rates) = enclosure(self.rates, &from, inputs, duration.high)?;
        let varies = |input: &Interval| inputs_vary && input.low < input.high;
        let held: Vec<Interval> = inputs.iter().map(|it| if varies(it) { it.middle().range() } else { *it }).collect();
        let rough = series(self.rates, &[&whole[..], &held].concat(), order + 1)?;
        let rests: Vec<Interval> = rough.iter().map(|it| it[order + 1] * power(duration, order + 1)).collect();
        let bends: Vec<Interval> = rough.iter().map(|it| it[2] * square(duration)).collect();
        let least = 1e-4 * whole.iter().map(|it| it.magnitude()).fold(1e-100, f64::max);
        let strain = |i: usize| {
            (rests[i].width() / error).max(bends[i].magnitude() / 4.0 / bend) / whole[i].magnitude().max(least)
        };
        let strain = (0..size).map(strain).fold(0.0, f64::max);
        (strain <= 1.0).then_some(())?;

        let rows = self.polynomial(&set.rows, &held, duration)?;
        let mut next = set.mapped(rows, &self.polynomial(&Jet::variables(&bounds), &held, duration)?);
        let pushed = match inputs.iter().any(varies) {
            true => self.pushed(&whole, inputs, &held, duration)?,
            false => Pushed { vectors: Vec::new(), rest: vec![0.0; size], most: vec![0.0; size] },
        };
        let offsets: Vec<Interval> = rests.iter().zip(pushed.rest).map(|(&a, b)| a + Interval::within(b)).collect();
        next.widen(&pushed.vectors, &offsets);
        next.reduce(generators);
        let to = next.bounds()[..size].to_vec();
        to.iter().all(|it| it.width().is_finite()).then_some(())?;
        Some((next, Segment { duration, from, to, whole, rates, bends, wobbles: pushed.most }, strain))
    }

    /// The series up to its order, summed. Rows that have no rate stay.
    fn polynomial<N: Number>(&self, rows: &[N], held: &[Interval], duration: Interval) -> Option<Vec<N>> {
        let (moving, others) = rows.split_at(self.rates.outputs.len());
        let variables: Vec<N> = moving.iter().cloned().chain(held.iter().map(|&it| rows[0].constant(it))).collect();
        let sum = |coefficients: Vec<N>| {
            let horner = |sum: N, mut lower: N| {
                lower.add_scaled(duration, &sum);
                lower
            };
            coefficients.into_iter().rev().reduce(horner)
        };
        let sums = series(self.rates, &variables, self.accuracy.order)?.into_iter().filter_map(sum);
        Some(sums.chain(others.iter().cloned()).collect())
    }

    /// The difference `e` from the solution under the held inputs obeys `ė = A e + G v`, where `A` and `G` stay among
    /// the slopes of the rates, and `v` between -1 and 1. This expands its integral twice.
    fn pushed(&self, whole: &[Interval], inputs: &[Interval], held: &[Interval], time: Interval) -> Option<Pushed> {
        let (size, jets) = (whole.len(), self.rates.results(&Jet::variables(&[whole, inputs].concat()))?);
        let matrix: Vec<Vec<Interval>> = jets.iter().map(|it| (0..size).map(|at| it.slope(at)).collect()).collect();
        let stretched = |sizes: &[f64]| -> Vec<f64> {
            matrix.iter().map(|row| up(row.iter().zip(sizes).map(|(a, size)| a.magnitude() * size).sum())).collect()
        };
        let half_square = square(time) * Interval::point(0.5);
        let (mut vectors, mut rest, mut force) = (Vec::new(), vec![0.0; size], vec![0.0; size]);
        for (input, (&range, &held)) in inputs.iter().zip(held).enumerate() {
            let reach = (range - held).magnitude().range();
            let direct: Vec<Interval> = jets.iter().map(|it| it.slope(size + input) * reach).collect();
            let (mut mean, mut tilt) = (Vec::new(), Vec::new());
            for row in 0..size {
                let (first, second) = (centred(direct[row]), centred(dot(&matrix[row], &direct)));
                mean.push(time * first.0.range() + half_square * second.0.range());
                tilt.push(half_square * Interval::point(0.5) * second.0.range());
                rest[row] += time.high * first.1 + half_square.high * second.1;
                force[row] += direct[row].magnitude();
            }
            vectors.extend([mean, tilt]);
        }
        let mut most = vec![0.0; size];
        for _ in 0..size + 12 {
            let guess: Vec<f64> = most.iter().map(|it| 1.1 * it + 1e-100).collect();
            most = stretched(&guess).iter().zip(&force).map(|(own, force)| up(time.high * (own + force))).collect();
            if most.iter().zip(&guess).all(|(inner, outer)| inner < outer) {
                let third = stretched(&stretched(&most));
                let rest = rest.iter().zip(third).map(|(rest, third)| up(rest + half_square.high * third)).collect();
                return Some(Pushed { vectors, rest, most });
            }
        }
        None
    }
}

/// What varying inputs add in one step: multiples of some vectors and a box at its end, and a box throughout.
struct Pushed {
    vectors: Vec<Vec<Interval>>,
    rest: Vec<f64>,
    most: Vec<f64>,
}

/// A box that no solution leaves in this time, and the rates on it. It lies strictly inside one that it was
/// computed from, so a solution cannot reach the boundary of that.
pub fn enclosure(
    rates: &Program,
    from: &[Interval],
    inputs: &[Interval],
    time: f64,
) -> Option<(Vec<Interval>, Vec<Interval>)> {
    let image = |guess: &[Interval]| {
        let rates = rates.results(&[guess, inputs].concat())?;
        let reached = from.iter().zip(&rates).map(|(&start, &rate)| start + Interval::new(0.0, time) * rate);
        Some((reached.collect::<Vec<_>>(), rates))
    };
    let (mut whole, _) = image(from)?;
    for _ in 0..8 {
        let slack = |(it, start): (&Interval, &Interval)| {
            *it + Interval::within(0.1 * (it.width() - start.width()) + 1e-12 * it.magnitude() + 1e-140)
        };
        whole.iter().all(|it| it.width().is_finite()).then_some(())?;
        let guess: Vec<Interval> = whole.iter().zip(from).map(slack).collect();
        let (reached, rates) = image(&guess)?;
        if reached.iter().zip(&guess).all(|(inner, outer)| outer.low < inner.low && inner.high < outer.high) {
            return Some((reached, rates));
        }
        whole = reached;
    }
    None
}
