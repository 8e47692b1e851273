//! Polynomials in one variable with rational coefficients.

use crate::Rational;

use super::row::{add_multiple, scaled};

/// Coefficients from the constant upward, with no zero at the end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Polynomial(Vec<Rational>);

impl Polynomial {
    pub fn new(mut coefficients: Vec<Rational>) -> Polynomial {
        while coefficients.last().is_some_and(Rational::is_zero) {
            coefficients.pop();
        }
        Polynomial(coefficients)
    }

    pub fn one() -> Polynomial {
        Polynomial(vec![Rational::ONE])
    }

    pub fn coefficients(&self) -> &[Rational] {
        &self.0
    }

    pub fn degree(&self) -> usize {
        self.0.len().saturating_sub(1)
    }

    pub fn times(&self, other: &Polynomial) -> Polynomial {
        let mut product = vec![Rational::ZERO; self.0.len() + other.0.len()];
        for (shift, factor) in self.0.iter().enumerate() {
            add_multiple(&mut product[shift..], factor, &other.0);
        }
        Polynomial::new(product)
    }

    pub fn power(&self, exponent: usize) -> Polynomial {
        (0..exponent).fold(Polynomial::one(), |product, _| product.times(self))
    }

    /// Quotient and remainder. The divisor is not zero.
    pub fn divide(&self, divisor: &Polynomial) -> (Polynomial, Polynomial) {
        let mut rest = self.0.clone();
        let mut quotient = vec![Rational::ZERO; rest.len().saturating_sub(divisor.degree())];
        for shift in (0..quotient.len()).rev() {
            quotient[shift] = &rest[shift + divisor.degree()] / &divisor.0[divisor.degree()];
            add_multiple(&mut rest[shift..], &-&quotient[shift], &divisor.0);
        }
        (Polynomial::new(quotient), Polynomial::new(rest))
    }

    /// The monic greatest common divisor.
    pub fn gcd(&self, other: &Polynomial) -> Polynomial {
        let (mut first, mut second) = (self.monic(), other.monic());
        while !second.0.is_empty() {
            let rest = first.divide(&second).1.monic();
            first = std::mem::replace(&mut second, rest);
        }
        first
    }

    fn monic(&self) -> Polynomial {
        self.0.last().map_or_else(|| self.clone(), |last| Polynomial(scaled(&self.0, &(Rational::ONE / last))))
    }

    fn derivative(&self) -> Polynomial {
        Polynomial::new(self.0.iter().enumerate().skip(1).map(|(power, entry)| entry * Rational::from(power)).collect())
    }

    /// `self(-x)`
    pub fn reflected(&self) -> Polynomial {
        Polynomial(self.0.iter().enumerate().map(|(power, c)| if power % 2 == 1 { -c } else { c.clone() }).collect())
    }

    /// Monic factors without repeated or common roots, each with the multiplicity of its roots.
    pub fn square_free(&self) -> Vec<(Polynomial, usize)> {
        let mut repeated = self.gcd(&self.derivative());
        let mut distinct = self.monic().divide(&repeated).0;
        let mut factors = Vec::new();
        for multiplicity in 1..=self.degree() {
            let remaining = distinct.gcd(&repeated);
            factors.push((distinct.divide(&remaining).0, multiplicity));
            repeated = repeated.divide(&remaining).0;
            distinct = remaining;
        }
        factors.retain(|(factor, _)| factor.degree() > 0);
        factors
    }
}
