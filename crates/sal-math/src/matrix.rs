//! Matrices of rationals, as lists of rows. Vectors are rows, and multiply from the left.

use crate::Rational;

use super::polynomial::Polynomial;
pub use super::row::{Row, add_multiple, is_zero, leading, scaled, unit};

/// `row * matrix`. Missing rows of the matrix count as zero.
pub fn times(row: &[Rational], matrix: &[Row]) -> Row {
    let mut product = vec![Rational::ZERO; matrix.first().map_or(0, Vec::len)];
    for (factor, row) in row.iter().zip(matrix) {
        add_multiple(&mut product, factor, row);
    }
    product
}

/// A subspace, as a basis in reduced echelon form.
#[derive(Clone, Debug, Default)]
pub struct Span {
    pub rows: Vec<Row>,
    pub pivots: Vec<usize>,
}

impl Span {
    pub fn of(rows: impl IntoIterator<Item = Row>) -> Span {
        let mut span = Span::default();
        for row in rows {
            span.insert(row);
        }
        span
    }

    /// What is left of `row` once it is zero at every pivot.
    pub fn reduce(&self, mut row: Row) -> Row {
        for (basis, &pivot) in self.rows.iter().zip(&self.pivots) {
            let factor = -&row[pivot];
            add_multiple(&mut row, &factor, basis);
        }
        row
    }

    /// Whether the span grew.
    pub fn insert(&mut self, row: Row) -> bool {
        let row = self.reduce(row);
        let Some(pivot) = leading(&row) else { return false };
        let row = scaled(&row, &(Rational::ONE / &row[pivot]));
        for basis in &mut self.rows {
            let factor = -&basis[pivot];
            add_multiple(basis, &factor, &row);
        }
        let place = self.pivots.partition_point(|&other| other < pivot);
        self.rows.insert(place, row);
        self.pivots.insert(place, pivot);
        true
    }

    /// The weights of the basis that give `row`, which must lie in the span.
    pub fn coordinates(&self, row: &[Rational]) -> Row {
        self.pivots.iter().map(|&pivot| row[pivot].clone()).collect()
    }
}

/// Each row, followed by the unit vector of its index, in echelon form.
fn tracked(matrix: &[Row]) -> Span {
    Span::of(matrix.iter().enumerate().map(|(index, row)| [row.clone(), unit(matrix.len(), index)].concat()))
}

/// The rows `c` with `c * matrix = 0`.
pub fn left_kernel(matrix: &[Row]) -> Span {
    let width = matrix.first().map_or(0, Vec::len);
    Span::of(tracked(matrix).rows.into_iter().filter(|row| is_zero(&row[..width])).map(|row| row[width..].to_vec()))
}

pub fn inverse(matrix: &[Row]) -> Option<Vec<Row>> {
    let size = matrix.len();
    let span = tracked(matrix);
    span.pivots.iter().all(|&pivot| pivot < size).then(|| span.rows.iter().map(|row| row[size..].to_vec()).collect())
}

/// `row, row * matrix, ...` while they are independent, and the least monic polynomial that sends `row` to zero.
pub fn orbit(row: Row, matrix: &[Row]) -> (Vec<Row>, Polynomial) {
    let width = row.len();
    let (mut rows, mut span, mut current) = (Vec::new(), Span::default(), row);
    loop {
        let reduced = span.reduce([current.clone(), unit(width + 1, rows.len())].concat());
        if is_zero(&reduced[..width]) {
            return (rows, Polynomial::new(reduced[width..].to_vec()));
        }
        span.insert(reduced);
        let next = times(&current, matrix);
        rows.push(std::mem::replace(&mut current, next));
    }
}

/// The characteristic polynomial of a square matrix, as the product over a chain of invariant subspaces.
pub fn characteristic(matrix: &[Row]) -> Polynomial {
    let size = matrix.len();
    let (mut done, mut product) = (Span::default(), Polynomial::one());
    while let Some(start) = (0..size).find(|index| !done.pivots.contains(index)) {
        let quotient: Vec<Row> = matrix.iter().map(|row| done.reduce(row.clone())).collect();
        let (rows, factor) = orbit(unit(size, start), &quotient);
        product = product.times(&factor);
        for row in rows {
            done.insert(row);
        }
    }
    product
}

/// `polynomial(matrix)`
pub fn evaluate(polynomial: &Polynomial, matrix: &[Row]) -> Vec<Row> {
    let row = |index: usize| {
        polynomial.coefficients().iter().rev().fold(vec![Rational::ZERO; matrix.len()], |sum, coefficient| {
            let mut sum = times(&sum, matrix);
            sum[index] += coefficient;
            sum
        })
    };
    (0..matrix.len()).map(row).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn matrix<const N: usize>(rows: [[i64; N]; N]) -> Vec<Row> {
        rows.iter().map(|row| row.iter().map(|&entry| entry.into()).collect()).collect()
    }

    #[test]
    fn a_matrix_satisfies_its_characteristic_polynomial() {
        let matrix = matrix([[2, 0, 0, 1], [0, 2, 0, 0], [1, 3, -1, 0], [0, 0, 0, 2]]);
        let polynomial = characteristic(&matrix);
        assert_eq!(polynomial, Polynomial::new([-8, 4, 6, -5, 1].map(Rational::from).to_vec()));
        assert!(evaluate(&polynomial, &matrix).iter().all(|row| is_zero(row)));
    }

    #[test]
    fn a_singular_matrix_has_a_kernel_and_no_inverse() {
        let singular = matrix([[1, 2], [2, 4]]);
        assert_eq!(left_kernel(&singular).rows, [vec![Rational::ONE, -Rational::ONE / Rational::from(2)]]);
        assert!(inverse(&singular).is_none());
        assert_eq!(inverse(&matrix([[2, 1], [1, 1]])), Some(matrix([[1, -1], [-1, 2]])));
    }
}
