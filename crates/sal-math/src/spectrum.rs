//! The eigenvalues of a square matrix, and the linear forms that they scale.

use std::cmp::Ordering;

use crate::Rational;

use super::matrix::{self, Row, Span};
use super::number::{abs, approximate, last_place, power, round, round_up};
use super::polynomial::Polynomial;
use super::roots::{self, Complex, Factor, Root};

/// The nonzero eigenvalues of a matrix, grouped into rational invariant subspaces.
#[derive(Clone, Debug, Default)]
pub struct Spectrum {
    pub parts: Vec<Part>,
    /// How many eigenvalues are not zero.
    pub rank: usize,
}

#[derive(Clone, Debug)]
pub struct Part {
    pub factor: Factor,
    /// Of each root of the factor.
    pub multiplicity: usize,
    /// All the rows that belong to these eigenvalues.
    pub space: Span,
    /// The action of the matrix on the coordinates of `space`.
    pub action: Vec<Row>,
}

/// With `u` the values of the rows of its part's space, `re·u + i im·u` is within `error·‖u‖₁` of a form that the
/// matrix multiplies by the eigenvalue.
#[derive(Clone, Debug)]
pub struct Eigenform {
    pub root: Root,
    pub re: Row,
    pub im: Row,
    pub error: Rational,
}

impl Spectrum {
    /// Leaves out eigenvalues that cannot be isolated, which only loses relations.
    pub fn of(matrix: &[Row]) -> Spectrum {
        let characteristic = matrix::characteristic(matrix);
        let zeros = matrix::leading(characteristic.coefficients()).unwrap_or(0);
        let mut parts = Vec::new();
        for (distinct, multiplicity) in Polynomial::new(characteristic.coefficients()[zeros..].to_vec()).square_free() {
            for factor in roots::factors(&distinct).unwrap_or_default() {
                let space = matrix::left_kernel(&matrix::evaluate(&factor.polynomial.power(multiplicity), matrix));
                let action = space.rows.iter().map(|row| space.coordinates(&matrix::times(row, matrix))).collect();
                parts.push(Part { factor, multiplicity, space, action });
            }
        }
        Spectrum { parts, rank: matrix.len() - zeros }
    }
}

impl Part {
    pub fn is_stable(&self) -> bool {
        self.factor.roots.iter().all(|root| root.growth() == Ordering::Less)
    }

    /// The eigenvalue, if there is just one, which is then rational.
    pub fn rational(&self) -> Option<&Rational> {
        (self.factor.polynomial.degree() == 1).then(|| &self.factor.roots[0].centre.re)
    }

    /// Forms that span every eigenspace, with inexact coefficients rounded to `digits` places.
    pub fn eigenforms(&self, digits: i32) -> Vec<Eigenform> {
        let size = self.action.len();
        let mut starts = match self.multiplicity {
            1 => (0..size).map(|index| matrix::unit(size, index)).collect(),
            _ => matrix::left_kernel(&matrix::evaluate(&self.factor.polynomial, &self.action)).rows,
        };
        let independent = starts.len();
        if self.rational().is_some() {
            // Every combination is an eigenform too, and each says something new.
            for index in 1..independent.min(4) {
                for sign in [Rational::ONE, Rational::NEG_ONE] {
                    let mut combined = starts[index - 1].clone();
                    matrix::add_multiple(&mut combined, &sign, &starts[index]);
                    starts.push(combined);
                }
            }
        }
        let (mut forms, mut covered) = (Vec::new(), Span::default());
        for (index, start) in starts.into_iter().enumerate() {
            if index < independent && !covered.insert(start.clone()) {
                continue;
            }
            // The factor is a multiple of the start's own polynomial, so dividing it by `x - root` projects the start
            // onto the root's eigenspace.
            let mut powers = vec![start];
            while powers.len() < self.factor.polynomial.degree() {
                powers.push(matrix::times(&powers[powers.len() - 1], &self.action));
                covered.insert(powers[powers.len() - 1].clone());
            }
            forms.extend(self.factor.roots.iter().filter_map(|root| self.project(&powers, root, digits)));
        }
        forms
    }

    fn project(&self, powers: &[Row], root: &Root, digits: i32) -> Option<Eigenform> {
        let coefficients = self.factor.polynomial.coefficients();
        // Entry `j` of the form is the polynomial with coefficients `by_power[..][j]`, at the root.
        let by_power: Vec<Row> =
            (1..coefficients.len()).map(|from| matrix::times(&coefficients[from..], powers)).collect();
        let reach = round_up(&(root.centre.at_most() + &root.radius), 3);
        let (mut entries, mut error) = (Vec::new(), Rational::ZERO);
        for index in 0..self.action.len() {
            let entry: Row = by_power.iter().map(|row| row[index].clone()).collect();
            let slopes = entry.iter().enumerate().skip(1).rev().map(|(power, c)| abs(c) * Rational::from(power));
            error = error.max(slopes.fold(Rational::ZERO, |sum, slope| sum * &reach + slope) * &root.radius);
            entries.push(root.centre.evaluate(&entry));
        }
        if !root.radius.is_zero() {
            // Shorter numbers make the divisions below much cheaper.
            let grain =
                last_place(entries.iter().map(|it| approximate(&it.at_least())).fold(0.0, f64::max), digits + 4);
            entries.iter_mut().for_each(|it| *it = Complex { re: round(&it.re, &grain), im: round(&it.im, &grain) });
            error += grain;
        }
        let largest = entries.iter().rev().max_by_key(|entry| entry.at_least())?.clone();
        let unit = power(10, -digits);
        if error > largest.at_least() * &unit / Rational::from(4) {
            return None;
        }
        let entries: Vec<Complex> = entries.iter().map(|entry| entry.over(&largest)).collect::<Option<_>>()?;
        // Rounding moves an entry by less than three quarters of a unit.
        let shown = |part: &Rational| if root.radius.is_zero() { part.clone() } else { round(part, &unit) };
        Some(Eigenform {
            root: root.clone(),
            re: entries.iter().map(|entry| shown(&entry.re)).collect(),
            im: entries.iter().map(|entry| shown(&entry.im)).collect(),
            error: if root.radius.is_zero() { Rational::ZERO } else { unit },
        })
    }

    /// For a rational eigenvalue `λ`: sequences of at least two rows of the matrix's own width, in which the
    /// derivative of each is `λ` times itself plus the next.
    pub fn chains(&self) -> Vec<Vec<Row>> {
        if self.rational().is_none() {
            return Vec::new();
        }
        let shifted = matrix::evaluate(&self.factor.polynomial, &self.action);
        let chain = |index| matrix::orbit(matrix::unit(shifted.len(), index), &shifted).0;
        let chains = (0..shifted.len()).map(chain).filter(|chain| chain.len() > 1);
        chains.map(|chain| chain.iter().map(|row| matrix::times(row, &self.space.rows)).collect()).collect()
    }
}
