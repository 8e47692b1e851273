//! Polynomials in one unknown, as their rational coefficients from the constant up. The last is not zero.

use crate::Rational;

pub(super) fn value(polynomial: &[Rational], at: &Rational) -> Rational {
    polynomial.iter().rev().fold(Rational::ZERO, |sum, coefficient| sum * at + coefficient)
}

fn derivative(polynomial: &[Rational]) -> Vec<Rational> {
    polynomial.iter().enumerate().skip(1).map(|(power, coefficient)| coefficient * Rational::from(power)).collect()
}

/// The quotient and the remainder.
fn divide(dividend: &[Rational], divisor: &[Rational]) -> (Vec<Rational>, Vec<Rational>) {
    let mut rest = dividend.to_vec();
    let mut quotient = vec![Rational::ZERO; (rest.len() + 1).saturating_sub(divisor.len())];
    for shift in (0..quotient.len()).rev() {
        quotient[shift] = &rest[shift + divisor.len() - 1] / &divisor[divisor.len() - 1];
        for (power, coefficient) in divisor.iter().enumerate() {
            rest[shift + power] -= coefficient * &quotient[shift];
        }
    }
    while rest.pop_if(|last| last.is_zero()).is_some() {}
    (quotient, rest)
}

/// Sturm's sequence. It ends in the greatest common divisor of the polynomial and its derivative.
pub(super) fn sturm(polynomial: &[Rational]) -> Vec<Vec<Rational>> {
    let mut chain = vec![polynomial.to_vec()];
    let mut next = derivative(polynomial);
    while !next.is_empty() {
        let rest = divide(&chain[chain.len() - 1], &next).1;
        chain.push(std::mem::replace(&mut next, rest.into_iter().map(|it| -it).collect()));
    }
    chain
}

/// The monic polynomial that has each of its roots once.
pub(super) fn square_free(polynomial: &[Rational]) -> Vec<Rational> {
    let chain = sturm(polynomial);
    let simple = divide(polynomial, &chain[chain.len() - 1]).0;
    simple.iter().map(|coefficient| coefficient / &simple[simple.len() - 1]).collect()
}

/// How many roots lie between `low` and `high`, if neither is one.
pub(super) fn roots_between(sturm: &[Vec<Rational>], low: &Rational, high: &Rational) -> Option<usize> {
    let changes = |at: &Rational| {
        let values = sturm.iter().map(|polynomial| value(polynomial, at));
        let signs: Vec<bool> = values.filter(|it| !it.is_zero()).map(|it| it > Rational::ZERO).collect();
        (!value(&sturm[0], at).is_zero()).then(|| signs.windows(2).filter(|pair| pair[0] != pair[1]).count())
    };
    changes(low)?.checked_sub(changes(high)?)
}

/// The sums of the powers 0 to `last` of the roots of a monic polynomial, by Newton's identities.
pub(super) fn power_sums(monic: &[Rational], last: usize) -> Vec<Rational> {
    let degree = monic.len() - 1;
    let mut sums = vec![Rational::from(degree)];
    for power in 1..=last {
        let mut sum = if power <= degree { &monic[degree - power] * Rational::from(power) } else { Rational::ZERO };
        for back in 1..power.min(degree + 1) {
            sum += &monic[degree - back] * &sums[power - back];
        }
        sums.push(-sum);
    }
    sums
}

/// The inverse of [`power_sums`], where `last` was the degree.
pub(super) fn from_power_sums(sums: &[Rational]) -> Vec<Rational> {
    let mut falling = vec![Rational::ONE];
    for power in 1..sums.len() {
        let sum = (0..power).fold(Rational::ZERO, |sum, at| sum + &falling[at] * &sums[power - at]);
        falling.push(-sum / Rational::from(power));
    }
    falling.reverse();
    falling
}
