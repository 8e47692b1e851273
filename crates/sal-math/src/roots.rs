//! Certified enclosures of the roots of a polynomial.
//!
//! Floating point guesses. The certificate is exact: for distinct points `z`, the discs around each `z[i]` with
//! `degree` times its Weierstrass correction as radius hold one root each when they are disjoint.

use std::cell::RefCell;
use std::cmp::Ordering;

use crate::Rational;
use rustc_hash::FxHashMap;

use super::number::{abs, approximate, exact, power, round};
use super::polynomial::Polynomial;

/// The relative precision of an enclosure.
const BITS: i32 = 90;
const MOST_ROUNDS: i32 = 40;
const MOST_REMEMBERED: usize = 256;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Complex {
    pub re: Rational,
    pub im: Rational,
}

impl Complex {
    pub fn real(re: Rational) -> Complex {
        Complex { re, im: Rational::ZERO }
    }

    pub fn minus(&self, other: &Complex) -> Complex {
        Complex { re: &self.re - &other.re, im: &self.im - &other.im }
    }

    pub fn times(&self, other: &Complex) -> Complex {
        Complex { re: &self.re * &other.re - &self.im * &other.im, im: &self.re * &other.im + &self.im * &other.re }
    }

    pub fn over(&self, other: &Complex) -> Option<Complex> {
        let norm = other.squared_norm();
        let product = self.times(&Complex { re: other.re.clone(), im: -&other.im });
        (!norm.is_zero()).then(|| Complex { re: product.re / &norm, im: product.im / &norm })
    }

    pub fn squared_norm(&self) -> Rational {
        &self.re * &self.re + &self.im * &self.im
    }

    pub fn at_most(&self) -> Rational {
        abs(&self.re) + abs(&self.im)
    }

    pub fn at_least(&self) -> Rational {
        abs(&self.re).max(abs(&self.im))
    }

    /// The value here of the polynomial with these coefficients.
    pub fn evaluate(&self, coefficients: &[Rational]) -> Complex {
        coefficients.iter().rev().fold(Complex::default(), |sum, coefficient| {
            let product = sum.times(self);
            Complex { re: product.re + coefficient, im: product.im }
        })
    }
}

/// A disc that holds one root. A part of the centre is zero exactly when that part of the root is, and otherwise
/// exceeds the radius.
#[derive(Clone, Debug)]
pub struct Root {
    pub centre: Complex,
    pub radius: Rational,
}

impl Root {
    pub fn is_real(&self) -> bool {
        self.centre.im.is_zero()
    }

    /// The sign of the real part.
    pub fn growth(&self) -> Ordering {
        self.centre.re.cmp(&Rational::ZERO)
    }
}

/// A monic factor, with those of its roots that are not below the real axis.
#[derive(Clone, Debug)]
pub struct Factor {
    pub polynomial: Polynomial,
    pub roots: Vec<Root>,
}

/// Splits a monic polynomial with distinct roots, none of them zero, into the rational factors of degree one and two
/// that can be recognised and the rest. `None` if the roots could not be told apart.
pub fn factors(polynomial: &Polynomial) -> Option<Vec<Factor>> {
    thread_local! {
        /// Modes often share their eigenvalues, and one flow occurs in several systems.
        static KNOWN: RefCell<FxHashMap<Vec<Rational>, Option<Vec<Factor>>>> = RefCell::default();
    }
    KNOWN.with_borrow_mut(|known| {
        if known.len() > MOST_REMEMBERED {
            known.clear();
        }
        known.entry(polynomial.coefficients().to_vec()).or_insert_with(|| find_factors(polynomial)).clone()
    })
}

fn find_factors(polynomial: &Polynomial) -> Option<Vec<Factor>> {
    let mirrored = polynomial.gcd(&polynomial.reflected());
    let mut found = Vec::new();
    for (part, symmetric) in [(polynomial.divide(&mirrored).0, false), (mirrored, true)] {
        if part.degree() > 0 {
            found.extend(split(Factor { roots: isolate(&part, symmetric)?, polynomial: part }));
        }
    }
    Some(found)
}

fn simplest(value: &Rational, slack: &Rational) -> Rational {
    if slack.is_zero() { value.clone() } else { Rational::simplest_in(value - slack, value + slack) }
}

fn split(mut rest: Factor) -> Vec<Factor> {
    let mut found = Vec::new();
    for mut root in std::mem::take(&mut rest.roots) {
        let slack = &root.radius / Rational::from(2);
        let guess = match rest.polynomial.coefficients() {
            [constant, _] => Complex::real(-constant),
            _ => Complex { re: simplest(&root.centre.re, &slack), im: simplest(&root.centre.im, &slack) },
        };
        let inside = guess.minus(&root.centre).squared_norm() <= &root.radius * &root.radius;
        if !(inside && guess.evaluate(rest.polynomial.coefficients()) == Complex::default()) {
            rest.roots.push(root);
            continue;
        }
        let polynomial = Polynomial::new(if root.is_real() {
            vec![-&guess.re, Rational::ONE]
        } else {
            vec![guess.squared_norm(), &guess.re * Rational::from(-2), Rational::ONE]
        });
        rest.polynomial = rest.polynomial.divide(&polynomial).0;
        root = Root { centre: guess, radius: Rational::ZERO };
        found.push(Factor { polynomial, roots: vec![root] });
    }
    found.extend((rest.polynomial.degree() > 0).then_some(rest));
    found
}

/// The roots of a `symmetric` polynomial mirror each other in the imaginary axis; no other has a root on that axis.
fn isolate(polynomial: &Polynomial, symmetric: bool) -> Option<Vec<Root>> {
    let mut points = guess(polynomial)?;
    let degree = Rational::from(points.len());
    for round_number in 0..MOST_ROUNDS {
        let mut discs = Vec::new();
        let mut improved = Vec::new();
        for (index, point) in points.iter().enumerate() {
            let others = points.iter().enumerate().filter(|&(other, _)| other != index);
            let product = others.fold(Complex::real(Rational::ONE), |all, (_, other)| all.times(&point.minus(other)));
            let correction = point.evaluate(polynomial.coefficients()).over(&product)?;
            let size = approximate(&point.at_most()).clamp(1e-200, 1e200).log2() as i32;
            let unit = power(2, size - BITS - 20 - 10 * round_number);
            let next = point.minus(&correction);
            improved.push(Complex { re: round(&next.re, &unit), im: round(&next.im, &unit) });
            let radius = round(&(correction.at_most() * &degree), &unit) + &unit;
            discs.push(snap(Root { centre: point.clone(), radius: radius * Rational::from(2) }, symmetric));
        }
        if is_certified(&discs, symmetric) {
            discs.retain(|root| root.centre.im >= Rational::ZERO);
            discs.sort_by(|a, b| b.centre.re.cmp(&a.centre.re));
            return Some(discs);
        }
        points = improved;
    }
    None
}

/// Centres a disc on each axis of symmetry that it meets. If it still holds only one root, that root is on the axis.
fn snap(mut root: Root, symmetric: bool) -> Root {
    for _ in 0..2 {
        if abs(&root.centre.im) <= root.radius {
            root.radius += abs(&std::mem::take(&mut root.centre.im));
        }
        if symmetric && abs(&root.centre.re) <= root.radius {
            root.radius += abs(&std::mem::take(&mut root.centre.re));
        }
    }
    root
}

fn is_certified(discs: &[Root], symmetric: bool) -> bool {
    discs.iter().enumerate().all(|(index, disc)| {
        let apart = |other: &Root| disc.centre.minus(&other.centre).at_least() > &disc.radius + &other.radius;
        &disc.radius * power(2, BITS) <= disc.centre.at_most()
            && (disc.is_real() || abs(&disc.centre.im) > disc.radius)
            && ((symmetric && disc.centre.re.is_zero()) || abs(&disc.centre.re) > disc.radius)
            && discs[..index].iter().all(apart)
    })
}

/// The Weierstrass iteration in floating point, on the polynomial scaled so that its roots are at most 2 in size.
fn guess(polynomial: &Polynomial) -> Option<Vec<Complex>> {
    let degree = polynomial.degree();
    let lower = &polynomial.coefficients()[..degree];
    let size = |(index, coefficient)| approximate(coefficient).abs().log2() / (degree - index) as f64;
    let exponent = lower.iter().enumerate().map(size).fold(-1000.0, f64::max).min(1000.0).ceil() as i32;
    let scale = |(index, coefficient)| approximate(&(coefficient * power(2, -exponent * (degree - index) as i32)));
    let lower: Vec<f64> = lower.iter().enumerate().map(scale).collect();
    let times = |a: (f64, f64), b: (f64, f64)| (a.0 * b.0 - a.1 * b.1, a.0 * b.1 + a.1 * b.0);
    let angle = |index: usize| 0.4 + std::f64::consts::TAU * index as f64 / degree as f64;
    let mut points: Vec<(f64, f64)> = (0..degree).map(|index| angle(index).sin_cos()).collect();
    for _ in 0..300 {
        let mut moving = false;
        for index in 0..degree {
            let point = points[index];
            let value = lower.iter().rev().fold((1.0, 0.0), |sum, coefficient| {
                let product = times(sum, point);
                (product.0 + coefficient, product.1)
            });
            let others = (0..degree).filter(|&other| other != index).map(|other| points[other]);
            let product = others.fold((1.0, 0.0), |all, other| times(all, (point.0 - other.0, point.1 - other.1)));
            let norm = product.0 * product.0 + product.1 * product.1;
            let step = times(value, (product.0 / norm, -product.1 / norm));
            if step.0.is_finite() && step.1.is_finite() {
                points[index] = (point.0 - step.0, point.1 - step.1);
                moving |= step.0.hypot(step.1) > 1e-15 * point.0.hypot(point.1);
            }
        }
        if !moving {
            break;
        }
    }
    // A nudge keeps the points of a cluster distinct, and lets them leave the real axis.
    let nudged = |(index, &(re, im)): (usize, &(f64, f64))| {
        let nudge = re.hypot(im) * 1e-15 * (index + 1) as f64;
        let rounded = |part: f64| Some(round(&exact(part)?, &power(2, nudge.max(1e-200).log2() as i32 - 4)));
        Some(Complex { re: rounded(re + nudge)? * power(2, exponent), im: rounded(im + nudge)? * power(2, exponent) })
    };
    points.iter().enumerate().map(nudged).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::number::ratio;

    fn roots(coefficients: &[Rational]) -> Vec<Root> {
        factors(&Polynomial::new(coefficients.to_vec())).unwrap().into_iter().flat_map(|factor| factor.roots).collect()
    }

    #[test]
    fn rational_roots_are_exact() {
        let found = roots(&[ratio(143, 100), ratio(24, 10), ratio(1, 1)]);
        assert!(found.iter().all(|root| root.radius.is_zero()));
        assert_eq!(
            found.iter().map(|root| root.centre.re.clone()).collect::<Vec<_>>(),
            [ratio(-11, 10), ratio(-13, 10)]
        );
    }

    #[test]
    fn a_real_part_is_zero_only_if_it_is() {
        assert_eq!(roots(&[ratio(2, 1), ratio(0, 1), ratio(1, 1)])[0].growth(), Ordering::Equal);
        assert_eq!(roots(&[ratio(2, 1), power(10, -40), ratio(1, 1)])[0].growth(), Ordering::Less);
    }

    #[test]
    fn close_roots_are_told_apart() {
        let tiny = power(10, -24) * ratio(2, 1);
        assert_eq!(roots(&[ratio(1, 1) - &tiny, ratio(2, 1), ratio(1, 1)]).iter().filter(|r| r.is_real()).count(), 2);
        assert!(!roots(&[ratio(1, 1) + &tiny, ratio(2, 1), ratio(1, 1)])[0].is_real());
    }
}
