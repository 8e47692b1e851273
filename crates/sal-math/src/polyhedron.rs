//! Bounds of a linear form on a small polyhedron, by Fourier-Motzkin elimination.

use crate::Rational;

use super::matrix::{Row, add_multiple, scaled};
use super::number::{abs, is_negative, is_positive};

/// Inequalities beyond this number are dropped, which only weakens the bound.
const MOST_ROWS: usize = 60;

/// An upper bound of `form` where every row of `faces` is at most zero. The last column holds the constants.
pub fn upper_bound(form: &[Rational], faces: &[Row]) -> Option<Rational> {
    let constant = form.len() - 1;
    // One more column stands for the value of the form.
    let mut rows: Vec<Row> = vec![[scaled(form, &Rational::NEG_ONE), vec![Rational::ONE]].concat()];
    rows.extend(faces.iter().map(|face| [face.clone(), vec![Rational::ZERO]].concat()));
    for column in 0..constant {
        let mut kept: Vec<Row> = rows.iter().filter(|row| row[column].is_zero()).cloned().collect();
        for upper in rows.iter().filter(|row| is_positive(&row[column])) {
            for lower in rows.iter().filter(|row| is_negative(&row[column])) {
                let mut sum = upper.clone();
                add_multiple(&mut sum, &abs(&(&upper[column] / &lower[column])), lower);
                kept.push(sum);
            }
        }
        kept.truncate(MOST_ROWS);
        rows = kept;
    }
    rows.iter().filter(|row| is_positive(&row[constant + 1])).map(|row| -&row[constant] / &row[constant + 1]).min()
}
