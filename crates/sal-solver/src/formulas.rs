//! Small steps on Z3's formulas, whose sorts we know when Rust does not.

use sal_ir::{Rational, Sort};
use z3::ast::{Array, Bool, Dynamic, Int, Real};

use crate::smtlib::expression::Expression;

pub(crate) fn truth(ast: &Dynamic) -> Bool {
    ast.as_bool().expect("a formula")
}

pub(crate) fn integer(ast: &Dynamic) -> Int {
    ast.as_int().expect("an integer")
}

pub(crate) fn real(ast: &Dynamic) -> Real {
    ast.as_real().expect("a real")
}

pub(crate) fn array(ast: &Dynamic) -> Array {
    ast.as_array().expect("an array")
}

pub(crate) fn and(parts: &[Bool]) -> Bool {
    match parts {
        [] => Bool::from_bool(true),
        [only] => only.clone(),
        _ => Bool::and(parts),
    }
}

pub(crate) fn or(parts: &[Bool]) -> Bool {
    match parts {
        [] => Bool::from_bool(false),
        [only] => only.clone(),
        _ => Bool::or(parts),
    }
}

pub(crate) fn numeral(value: &Rational, sort: Sort) -> Dynamic {
    let numerator = value.numerator().to_string();
    match sort {
        Sort::INT => numerator.parse::<Int>().expect("digits").into(),
        _ => Real::from_rational_str(&numerator, &value.denominator().to_string()).expect("digits").into(),
    }
}

/// The value of a numeral. Only one beyond 64 bits is read from its text.
pub(crate) fn rational(numeral: &Dynamic) -> Option<Rational> {
    let small = match numeral.as_int() {
        Some(integer) => integer.as_i64().map(Rational::from),
        None => numeral.as_real()?.as_rational().map(|(above, below)| Rational::from(above) / Rational::from(below)),
    };
    small.or_else(|| Expression::parse(&numeral.to_string())?.number())
}
