//! Vectors of rationals.

use crate::Rational;

pub type Row = Vec<Rational>;

pub fn unit(size: usize, index: usize) -> Row {
    let mut row = vec![Rational::ZERO; size];
    row[index] = Rational::ONE;
    row
}

pub fn is_zero(row: &[Rational]) -> bool {
    row.iter().all(Rational::is_zero)
}

pub fn scaled(row: &[Rational], factor: &Rational) -> Row {
    row.iter().map(|entry| entry * factor).collect()
}

/// `target += factor * row`
pub fn add_multiple(target: &mut [Rational], factor: &Rational, row: &[Rational]) {
    if !factor.is_zero() {
        for (target, entry) in target.iter_mut().zip(row).filter(|(_, entry)| !entry.is_zero()) {
            *target += factor * entry;
        }
    }
}

pub fn leading(row: &[Rational]) -> Option<usize> {
    row.iter().position(|entry| !entry.is_zero())
}
