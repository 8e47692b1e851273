//! The polynomials that vanish on a set of points, without the multiples of others (Buchberger and Möller, 1982).
//! The work is done modulo a prime, and only small coefficients are recovered.

use rustc_hash::FxHashSet;
use sal_ir::number_traits::RemEuclid;
use sal_ir::{IBig, Linear, Rational, Term, Terms};
use sal_search::cube::{Comparison, Relation};

const PRIME: u64 = (1 << 61) - 1;
const LARGEST_NUMERATOR: u64 = 100_000;
const LARGEST_DENOMINATOR: u64 = 1000;

/// The places of its factors, ascending.
type Monomial = Vec<usize>;

/// How many monomials there are of at most this degree.
pub(super) fn monomials(variables: usize, degree: usize) -> usize {
    (1..=degree).fold(1, |count: usize, more| count.saturating_mul(variables + more) / more)
}

/// Equations between the `quantities` that hold of their values at all `points`.
pub(super) fn equations(
    terms: &Terms,
    quantities: &[Term],
    points: &FxHashSet<Vec<Rational>>,
    degree: usize,
) -> Vec<Term> {
    let points: Vec<Vec<u64>> = points.iter().map(|point| point.iter().map(residue).collect()).collect();
    // Each row has the values of a polynomial at the points, and then its coefficients. Its pivot is 1.
    let mut rows: Vec<(usize, Vec<u64>)> = Vec::new();
    let (mut independent, mut found) = (Vec::<Monomial>::new(), Vec::new());
    let mut pending = std::collections::VecDeque::from([Monomial::new()]);
    while let Some(monomial) = pending.pop_front() {
        let without = |at: usize| [&monomial[..at], &monomial[at + 1..]].concat();
        if !(0..monomial.len()).all(|at| independent.contains(&without(at))) {
            continue;
        }
        let mut row: Vec<u64> =
            points.iter().map(|it| monomial.iter().fold(1, |all, &at| times(all, it[at]))).collect();
        row.resize(points.len() + independent.len(), 0);
        row.push(1);
        for (pivot, other) in &rows {
            let factor = PRIME - row[*pivot];
            row.iter_mut().zip(other).for_each(|(own, &other)| *own = (*own + times(factor, other)) % PRIME);
        }
        let Some(pivot) = row[..points.len()].iter().position(|&value| value != 0) else {
            found.extend(equation(terms, quantities, independent.iter().chain([&monomial]).zip(&row[points.len()..])));
            continue;
        };
        let scale = inverse(row[pivot]);
        rows.push((pivot, row.into_iter().map(|value| times(value, scale)).collect()));
        if monomial.len() < degree {
            let factors = monomial.last().copied().unwrap_or(0)..quantities.len();
            pending.extend(factors.map(|factor| [&monomial[..], &[factor]].concat()));
        }
        independent.push(monomial);
    }
    found
}

fn equation<'m>(
    terms: &Terms,
    quantities: &[Term],
    polynomial: impl Iterator<Item = (&'m Monomial, &'m u64)>,
) -> Option<Term> {
    let mut sum = Linear::default();
    for (monomial, &coefficient) in polynomial {
        let product = monomial.iter().fold(terms.num(1), |all, &at| terms.mul(all, quantities[at]));
        sum.add_term(terms, product, &small_fraction(coefficient)?);
    }
    (!sum.parts.is_empty()).then(|| Comparison { sum, relation: Relation::Equal }.normal(terms).to_term(terms))
}

fn times(one: u64, other: u64) -> u64 {
    (u128::from(one) * u128::from(other) % u128::from(PRIME)) as u64
}

/// By Fermat's little theorem.
fn inverse(value: u64) -> u64 {
    let bits = (0..u64::BITS).rev().map(|bit| (PRIME - 2) >> bit & 1 == 1);
    bits.fold(1, |power, is_set| times(times(power, power), if is_set { value } else { 1 }))
}

fn residue(number: &Rational) -> u64 {
    let reduced = |whole: IBig| u64::try_from(whole.rem_euclid(IBig::from(PRIME))).expect("it is below the prime");
    times(reduced(number.numerator().clone()), inverse(reduced(number.denominator().clone().into())))
}

fn small_fraction(residue: u64) -> Option<Rational> {
    (1..=LARGEST_DENOMINATOR).find_map(|denominator| {
        let numerator = match times(residue, denominator) {
            positive if positive <= LARGEST_NUMERATOR => Rational::from(positive),
            negative if PRIME - negative <= LARGEST_NUMERATOR => -Rational::from(PRIME - negative),
            _ => return None,
        };
        Some(numerator / Rational::from(denominator))
    })
}
