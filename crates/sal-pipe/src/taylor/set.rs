//! Sets of states.

use sal_math::interval::Interval;

use super::model::{Basis, Model};
use crate::number::{Jet, Number};
use crate::program::Program;
use crate::rounding::{centred, dot, gamma, up};

/// The values of a polynomial for each row, plus any sum of the generators with factors between -1 and 1.
#[derive(Clone, Debug)]
pub struct Set {
    /// None has a radius.
    pub(super) rows: Vec<Model>,
    generators: Vec<Vec<f64>>,
}

impl Set {
    /// A box. Polynomials of degree one are enough for what is affine.
    pub fn of(ranges: &[Interval], is_affine: bool) -> Set {
        let is_wide = |range: &Interval| range.width() > 1e-9 * range.magnitude();
        let parameters = ranges.iter().filter(|it| is_wide(it)).count();
        let degree = match parameters {
            _ if is_affine => 1,
            1 => 8,
            2 => 6,
            3 => 4,
            4..=7 => 3,
            8..=16 => 2,
            _ => 1,
        };
        let (basis, mut numbers) = (Basis::new(parameters, degree), 0..);
        let row = |range: &Interval| Model::spanning(&basis, *range, is_wide(range).then(|| numbers.next()).flatten());
        Set::settled(ranges.iter().map(row).collect(), Vec::new())
    }

    /// Turns the radii into generators.
    fn settled(mut rows: Vec<Model>, mut generators: Vec<Vec<f64>>) -> Set {
        generators.extend(axes(&rows.iter_mut().map(|row| std::mem::take(&mut row.radius)).collect::<Vec<_>>()));
        Set { rows, generators }
    }

    fn radii(&self) -> Vec<f64> {
        radii(self.rows.len(), &self.generators)
    }

    pub fn bounds(&self) -> Vec<Interval> {
        self.rows.iter().zip(self.radii()).map(|(row, radius)| row.range() + Interval::within(radius)).collect()
    }

    /// The image under a smooth map, given the image of the polynomials and the map's slopes on [`Set::bounds`].
    pub(super) fn mapped(&self, mut rows: Vec<Model>, slopes: &[Jet]) -> Set {
        let (radii, size) = (self.radii(), self.rows.len());
        let mut matrix = Vec::new();
        for (row, jet) in rows.iter_mut().zip(slopes) {
            let entries: Vec<(f64, f64)> = (0..size).map(|column| centred(jet.slope(column))).collect();
            let errors = entries.iter().zip(&radii).map(|(it, radius)| (it.1 + gamma(size) * it.0.abs()) * radius);
            let error: f64 = errors.sum();
            if entries.iter().any(|&entry| entry != (0.0, 0.0)) {
                row.radius = up(row.radius + error);
            }
            matrix.push(entries.into_iter().map(|it| it.0).collect::<Vec<f64>>());
        }
        let image = |generator: &Vec<f64>| matrix.iter().map(|row| dot(row, generator)).collect();
        Set::settled(rows, self.generators.iter().map(image).collect())
    }

    /// Adds any multiples between -1 and 1 of some vectors, and any point of a box. Rows past their ends stay.
    pub fn widen(&mut self, vectors: &[Vec<Interval>], offsets: &[Interval]) {
        let (mut rows, mut generators) = (std::mem::take(&mut self.rows), std::mem::take(&mut self.generators));
        for (row, &offset) in rows.iter_mut().zip(offsets).filter(|(_, it)| **it != Interval::ZERO) {
            row.add_scaled(Interval::ONE, &row.constant(offset));
        }
        for vector in vectors {
            let mut generator = vec![0.0; rows.len()];
            for ((entry, row), &range) in generator.iter_mut().zip(&mut rows).zip(vector) {
                let (middle, radius) = centred(range);
                (*entry, row.radius) = (middle, up(row.radius + radius));
            }
            generators.push(generator);
        }
        *self = Set::settled(rows, generators);
    }

    /// Boxes the generators that a box fits nearly exactly, and more if there are many more than `kept`.
    pub(super) fn reduce(&mut self, kept: usize) {
        const NEGLIGIBLE: f64 = 1e-6;
        let scales = self.radii();
        let loss = |generator: &Vec<f64>| {
            let sizes = generator.iter().zip(&scales).map(|(it, scale)| it.abs() / scale.max(f64::MIN_POSITIVE));
            sizes.clone().sum::<f64>() - sizes.fold(0.0, f64::max)
        };
        let mut ranked: Vec<(f64, Vec<f64>)> = self.generators.drain(..).map(|it| (loss(&it), it)).collect();
        let mut boxed: Vec<Vec<f64>> = ranked.extract_if(.., |it| it.0 < NEGLIGIBLE).map(|it| it.1).collect();
        if ranked.len() > kept + kept / 4 {
            ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
            boxed.extend(ranked.drain(kept..).map(|it| it.1));
        }
        self.generators = ranked.into_iter().map(|it| it.1).collect();
        self.generators.extend(axes(&radii(self.rows.len(), &boxed)));
    }

    /// Says that a row is known to have a value in `range`, whatever the others are.
    pub fn pin(&mut self, row: usize, range: Interval) {
        self.rows[row] = self.rows[row].constant(range);
        self.generators.iter_mut().for_each(|generator| generator[row] = 0.0);
        self.widen(&[], &[]);
    }

    /// With each row twice. A flow moves only the first copy, so the second remembers where it began.
    pub fn doubled(&self) -> Set {
        let generators = self.generators.iter().map(|it| it.repeat(2)).collect();
        Set { rows: [&self.rows[..], &self.rows].concat(), generators }
    }

    /// The image under an update of `size` variables, which also reads the inputs before and after it.
    pub fn updated(&self, updates: &Program, inputs: [&[Interval]; 2]) -> Option<Set> {
        fn arguments<N: Number>(rows: &[N], size: usize, inputs: [&[Interval]; 2]) -> Vec<N> {
            let [before, after] = inputs.map(|all| all.iter().map(|&it| rows[0].constant(it)).collect::<Vec<N>>());
            [&rows[rows.len() - size..], &before, &rows[..size], &after].concat()
        }
        let (bounds, size) = (self.bounds(), updates.outputs.len());
        let slopes = updates.results(&arguments(&Jet::variables(&bounds), size, inputs));
        match slopes.zip(updates.results(&arguments(&self.rows, size, inputs))) {
            Some((slopes, rows)) => Some(self.mapped(rows, &slopes)),
            None => Some(Set::of(&updates.results(&arguments(&bounds, size, inputs))?, false)),
        }
    }
}

fn radii(size: usize, generators: &[Vec<f64>]) -> Vec<f64> {
    let mut sums = vec![0.0; size];
    for generator in generators {
        sums.iter_mut().zip(generator).for_each(|(sum, entry)| *sum += entry.abs());
    }
    sums.into_iter().map(|sum| if sum == 0.0 { 0.0 } else { up(sum) }).collect()
}

fn axes(radii: &[f64]) -> Vec<Vec<f64>> {
    let axis = |row: usize| (0..radii.len()).map(|at| if at == row { radii[row] } else { 0.0 }).collect();
    (0..radii.len()).filter(|&row| radii[row] != 0.0).map(axis).collect()
}
