//! Rationals: rounding to short decimals, and conversion from and to floating point.

use crate::{IBig, Rational, UBig};

pub fn ratio(numerator: i64, denominator: u64) -> Rational {
    Rational::from_parts(numerator.into(), denominator.into())
}

pub fn abs(value: &Rational) -> Rational {
    if is_negative(value) { -value } else { value.clone() }
}

pub fn is_negative(value: &Rational) -> bool {
    *value.numerator() < IBig::ZERO
}

pub fn is_positive(value: &Rational) -> bool {
    *value.numerator() > IBig::ZERO
}

pub fn power(base: u8, exponent: i32) -> Rational {
    let size = Rational::from(UBig::from(base).pow(exponent.unsigned_abs() as usize));
    if exponent < 0 { Rational::ONE / size } else { size }
}

pub fn approximate(value: &Rational) -> f64 {
    value.to_f64().value()
}

/// The value of a finite float.
pub fn exact(value: f64) -> Option<Rational> {
    Rational::try_from(value).ok()
}

/// The nearest multiple of `unit`.
pub fn round(value: &Rational, unit: &Rational) -> Rational {
    Rational::from((value / unit).round()) * unit
}

/// The power of ten of the last of `digits` significant digits of a number of this size.
pub fn last_place(size: f64, digits: i32) -> Rational {
    power(10, size.abs().clamp(1e-300, 1e300).log10().floor() as i32 + 1 - digits)
}

pub fn significant(value: &Rational, digits: i32) -> Rational {
    round(value, &last_place(approximate(value), digits))
}

/// A guess as a decimal of so many significant digits. It is zero for what is not a number.
pub fn short(value: f64, digits: i32) -> Rational {
    significant(&exact(value).unwrap_or_default(), digits)
}

/// A decimal with about `digits` significant digits that is not below `value`.
pub fn round_up(value: &Rational, digits: i32) -> Rational {
    let unit = last_place(approximate(value), digits);
    Rational::from((value / &unit).ceil()) * unit
}

pub fn round_down(value: &Rational, digits: i32) -> Rational {
    -round_up(&-value, digits)
}

/// A SAL expression for exactly this number: a decimal where there is one, or else a fraction.
pub fn literal(value: &Rational) -> String {
    let scales = std::iter::successors(Some(UBig::ONE), |scale| Some(scale * 10u8));
    match scales.enumerate().take(41).find(|(_, scale)| (scale % value.denominator()).is_zero()) {
        Some((0, _)) | None => value.to_string(),
        Some((places, scale)) => {
            let width = places + 1;
            let digits = format!("{:0>width$}", (abs(value) * Rational::from(scale)).to_string());
            let (whole, fraction) = digits.split_at(digits.len() - places);
            format!("{}{whole}.{fraction}", if is_negative(value) { "-" } else { "" })
        }
    }
}

/// For people: six significant digits.
pub fn decimal(value: &Rational) -> String {
    literal(&significant(value, 6))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn literals_are_exact() {
        let written: Vec<String> =
            [ratio(-1, 40), ratio(1, 3), ratio(12, 1), ratio(5, 2)].iter().map(literal).collect();
        assert_eq!(written, ["-0.025", "1/3", "12", "2.5"]);
    }

    #[test]
    fn rounding_goes_outward() {
        assert_eq!(round_up(&ratio(1, 3), 2), ratio(34, 100));
        assert_eq!(round_down(&ratio(-1, 3), 2), ratio(-34, 100));
        assert_eq!(round_up(&Rational::ZERO, 2), Rational::ZERO);
    }
}
