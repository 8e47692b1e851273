//! Why linear inequalities contradict each other.

use rustc_hash::FxHashMap;
use sal_ir::{Linear, Rational};

use super::literal::Lit;
use super::number::{Fraction, Point, forget_overflow, has_overflowed};
use super::simplex::{Bound, Feasibility, Simplex};
use super::tableau::Row;

/// Each of `rows` says that a sum is at most zero, or with its flag below zero. Returns positive multipliers for some
/// of them, by index, under which they add up to a false statement about constants. There are none if the rows can
/// hold over the reals, or if the numbers outgrow 64 bits.
pub fn farkas(rows: &[(Linear, bool)]) -> Option<Vec<(usize, Rational)>> {
    forget_overflow();
    let (mut simplex, mut columns) = (Simplex::default(), FxHashMap::default());
    for (index, (sum, is_strict)) in rows.iter().enumerate() {
        let small = if *is_strict { -Fraction::ONE } else { Fraction::ZERO };
        let limit = Point { main: -Fraction::of(&sum.constant)?, small };
        let mut row = Row::new();
        for (&part, coefficient) in &sum.parts {
            let column = *columns.entry(part).or_insert_with(|| simplex.add_variable(Row::new()));
            row.push((column, Fraction::of(coefficient)?));
        }
        row.sort_unstable();
        if !row.is_empty() {
            let slack = simplex.add_variable(row);
            simplex.tighten(slack, true, Bound { limit, reason: Lit::new(index, true) });
        } else if limit < Point::ZERO {
            return Some(vec![(index, Rational::ONE)]);
        }
    }
    let Feasibility::Infeasible(basic) = simplex.check(&|| false) else { return None };
    let multipliers = simplex.conflict(basic).map(|(reason, factor)| (reason.var(), factor.to_rational()));
    (!has_overflowed()).then(|| multipliers.collect())
}
