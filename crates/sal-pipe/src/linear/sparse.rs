//! Sparse matrices that are known within intervals, and the Taylor series of their flows.

use sal_math::interval::Interval;

use super::dense::Dense;
use crate::rounding::{centred, gamma, length, up};

/// The entries of each row, with their columns.
pub type Rows = Vec<Vec<(usize, Interval)>>;

pub fn transposed(rows: &Rows) -> Rows {
    let mut columns = vec![Vec::new(); rows.len()];
    for (row, entries) in rows.iter().enumerate() {
        entries.iter().for_each(|&(column, entry)| columns[column].push((row, entry)));
    }
    columns
}

/// A vector within `error` of `values`. All norms are Euclidean.
#[derive(Clone)]
pub struct Ball {
    pub values: Vec<f64>,
    pub error: f64,
}

impl Ball {
    pub fn around(ranges: &[Interval]) -> Ball {
        let (values, radii): (Vec<f64>, Vec<f64>) = ranges.iter().map(|&it| centred(it)).unzip();
        Ball { values, error: length(&radii) }
    }

    pub fn norm(&self) -> f64 {
        up(length(&self.values) + self.error)
    }
}

pub struct Sparse {
    rows: Vec<Vec<(usize, f64)>>,
    /// At least the norm of the true matrix, and of the sizes of its entries.
    pub norm: f64,
    /// A computed product, even if it is then scaled, is within this times the vector's norm of the true one.
    pub error: f64,
}

/// A polynomial in the fraction of a step that nearly solves `ẋ = Ax + b`.
pub struct Series {
    pub terms: Vec<Vec<f64>>,
    /// The sum of the norms of the terms.
    pub size: f64,
    /// At its end.
    pub end: Vec<f64>,
    /// A bound on the integral of what it misses the equation by, plus the rounding of `end`.
    pub residual: f64,
}

const MOST_TERMS: usize = 40;

impl Sparse {
    pub fn new(rows: &Rows) -> Sparse {
        let columns = transposed(rows);
        let norm_of = |size: &dyn Fn(Interval) -> f64| {
            let widest = |it: &Rows| it.iter().map(|row| up(row.iter().map(|it| size(it.1)).sum())).fold(0.0, f64::max);
            up((widest(rows) * widest(&columns)).sqrt())
        };
        let (norm, longest) = (norm_of(&|it| it.magnitude()), rows.iter().map(Vec::len).max().unwrap_or(0));
        Sparse {
            rows: rows.iter().map(|row| row.iter().map(|&(at, entry)| (at, centred(entry).0)).collect()).collect(),
            error: up(norm_of(&|it| centred(it).1) + gamma(longest + 4) * norm),
            norm,
        }
    }

    pub fn size(&self) -> usize {
        self.rows.len()
    }

    pub fn apply(&self, vector: &[f64]) -> Vec<f64> {
        // Dropping what is this small errs by less than the allowance for underflow, and keeps the numbers normal.
        let tidy = |sum: f64| if sum.abs() < 1e-200 { 0.0 } else { sum };
        self.rows.iter().map(|row| tidy(row.iter().map(|&(at, entry)| entry * vector[at]).sum())).collect()
    }

    pub fn times(&self, other: &Dense) -> Dense {
        let mut product = Dense::diagonal(other.size, 0.0);
        for (row, entries) in self.rows.iter().enumerate() {
            for &(at, entry) in entries {
                product.row_mut(row).iter_mut().zip(other.row(at)).for_each(|(sum, it)| *sum += entry * it);
            }
        }
        product
    }

    /// A power of two for which the series converges quickly.
    pub fn stride(&self) -> f64 {
        (2.5 / self.norm).clamp(1e-30, 1e6).log2().floor().exp2()
    }

    pub fn series(&self, start: &[f64], force: Option<&Ball>, duration: Interval) -> Series {
        let (time, doubt) = centred(duration);
        let (mut terms, mut last) = (vec![start.to_vec()], length(start));
        let mut size = last;
        while terms.len() < 2 || (terms.len() < MOST_TERMS && last > 1e-17 * size + 1e-149) {
            let (mut next, factor) = (self.apply(&terms[terms.len() - 1]), time / terms.len() as f64);
            if let Some(force) = force.filter(|_| terms.len() == 1) {
                next.iter_mut().zip(&force.values).for_each(|(sum, it)| *sum += it);
            }
            next.iter_mut().for_each(|it| *it *= factor);
            last = length(&next);
            size += last;
            terms.push(next);
        }
        let end = (0..start.len()).map(|at| terms.iter().rev().map(|term| term[at]).sum()).collect();
        let forced = force.map_or(0.0, |it| duration.high * (it.error + gamma(4) * it.norm()) + doubt * it.norm());
        let each = duration.high * self.error + doubt * self.norm + gamma(terms.len());
        let residual = up(each * size + duration.high * (self.norm * last + 1e-150) + forced);
        Series { terms, size: up(size), end, residual }
    }
}
