//! Square matrices of floats.

use crate::rounding::{dot, gamma, length, up};

#[derive(Clone)]
pub struct Dense {
    pub size: usize,
    entries: Vec<f64>,
}

impl Dense {
    pub fn from_fn(size: usize, entry: impl Fn(usize, usize) -> f64) -> Dense {
        Dense { size, entries: (0..size * size).map(|at| entry(at / size, at % size)).collect() }
    }

    pub fn diagonal(size: usize, value: f64) -> Dense {
        Dense::from_fn(size, |row, column| if row == column { value } else { 0.0 })
    }

    pub fn row(&self, row: usize) -> &[f64] {
        &self.entries[row * self.size..][..self.size]
    }

    pub fn row_mut(&mut self, row: usize) -> &mut [f64] {
        &mut self.entries[row * self.size..][..self.size]
    }

    pub fn transposed(&self) -> Dense {
        Dense::from_fn(self.size, |row, column| self.row(column)[row])
    }

    /// `own * self + factor * other`
    pub fn plus(&self, own: f64, factor: f64, other: &Dense) -> Dense {
        let entries = self.entries.iter().zip(&other.entries).map(|(a, b)| own * a + factor * b).collect();
        Dense { size: self.size, entries }
    }

    /// `self + selfᵀ`, which is exactly symmetric.
    pub fn both_ways(&self) -> Dense {
        self.plus(1.0, 1.0, &self.transposed())
    }

    pub fn times(&self, other: &Dense) -> Dense {
        let (size, stride, mut entries) = (self.size, self.size as isize, vec![0.0; self.entries.len()]);
        assert_eq!(size, other.size);
        let (a, b, c) = (self.entries.as_ptr(), other.entries.as_ptr(), entries.as_mut_ptr());
        // SAFETY: each of the three has `size` rows of `size` entries, and the product is apart from its factors.
        unsafe { matrixmultiply::dgemm(size, size, size, 1.0, a, stride, 1, b, stride, 1, 0.0, c, stride, 1) };
        Dense { size, entries }
    }

    /// For guesses, which tiny entries would only slow down.
    pub fn without_dust(mut self) -> Dense {
        self.entries.iter_mut().filter(|it| it.abs() < 1e-60).for_each(|it| *it = 0.0);
        self
    }

    /// At least the spectral norm of the sizes of the entries.
    pub fn norm(&self) -> f64 {
        let widest = |it: &Dense| {
            (0..it.size).map(|row| up(it.row(row).iter().map(|entry| entry.abs()).sum())).fold(0.0, f64::max)
        };
        up((widest(self) * widest(&self.transposed())).sqrt()).min(length(&self.entries))
    }

    /// Whether all eigenvalues of a symmetric matrix certainly exceed `floor`, which is not negative. A Cholesky
    /// factorisation that runs to its end is exact for a matrix within `gamma` times the trace.
    pub fn exceeds(&self, floor: f64) -> bool {
        let trace: f64 = (0..self.size).map(|at| self.row(at)[at].abs()).sum();
        let (shift, mut factor) = (up(floor + 4.0 * gamma(self.size) * trace + 1e-100), self.clone());
        for row in 0..self.size {
            for column in 0..=row {
                let own = if row == column { self.row(row)[row] - shift } else { self.row(row)[column] };
                let rest = own - dot(&factor.row(row)[..column], &factor.row(column)[..column]);
                let entry = if row == column { rest.sqrt() } else { rest / factor.row(column)[column] };
                if !entry.is_finite() || (row == column && entry <= 1e-100) {
                    return false;
                }
                factor.row_mut(row)[column] = entry;
            }
        }
        true
    }
}
