//! Exact derivatives along a flow. Intervals cannot show that one is zero.

use std::collections::BTreeMap;

use sal_ir::{Elementary, Op, Rational, Term, Terms, VarId};
use sal_math::number::is_negative;

const MOST_MONOMIALS: usize = 2000;
const DEEPEST: usize = 40;

/// Terms with their exponents, none of which is zero.
pub type Monomial = BTreeMap<Term, i32>;

/// No coefficient is zero.
#[derive(Clone, Default)]
pub struct Polynomial(pub BTreeMap<Monomial, Rational>);

pub fn is_square(monomial: &Monomial) -> bool {
    monomial.values().all(|exponent| exponent % 2 == 0)
}

impl Polynomial {
    fn power(base: Term, exponent: i32) -> Polynomial {
        Polynomial([([(base, exponent)].into(), Rational::ONE)].into())
    }

    fn number(value: Rational) -> Polynomial {
        Polynomial::default().plus([(Monomial::new(), value)])
    }

    fn plus(mut self, other: impl IntoIterator<Item = (Monomial, Rational)>) -> Polynomial {
        other.into_iter().for_each(|(monomial, factor)| *self.0.entry(monomial).or_default() += factor);
        self.0.retain(|_, factor| !factor.is_zero());
        self
    }

    fn times(&self, other: &Polynomial) -> Option<Polynomial> {
        let product = |(one, a): (&Monomial, &Rational), (other, b): (&Monomial, &Rational)| {
            let mut monomial = one.clone();
            other.iter().for_each(|(&base, exponent)| *monomial.entry(base).or_default() += exponent);
            monomial.retain(|_, exponent| *exponent != 0);
            (monomial, a * b)
        };
        let products = self.0.iter().flat_map(|one| other.0.iter().map(move |other| product(one, other)));
        let result = (self.0.len() * other.0.len() <= MOST_MONOMIALS).then(|| Polynomial::default().plus(products))?;
        result.0.keys().flat_map(Monomial::values).all(|exponent| exponent.abs() <= 1000).then_some(result)
    }

    /// Whether it is a sum of negative multiples of squares.
    pub fn is_never_positive(&self) -> bool {
        self.0.iter().all(|(monomial, factor)| is_square(monomial) && is_negative(factor))
    }
}

/// The derivative of a function of the state, wherever it and the rates have values and are smooth.
pub fn derivative(terms: &Terms, rates: &[(VarId, Term)], function: Term) -> Option<Polynomial> {
    Calculus { terms, rates, effort: 100 * MOST_MONOMIALS }.derivative(function, 0)
}

struct Calculus<'a> {
    terms: &'a Terms,
    rates: &'a [(VarId, Term)],
    effort: usize,
}

impl Calculus<'_> {
    fn spend(&mut self, depth: usize) -> Option<usize> {
        self.effort = self.effort.checked_sub(1)?;
        (depth < DEEPEST).then_some(depth + 1)
    }

    fn expanded(&mut self, term: Term, depth: usize) -> Option<Polynomial> {
        let (terms, depth) = (self.terms, self.spend(depth)?);
        match (terms.op(term), terms.args(term)) {
            (Op::Num(value), _) => Some(Polynomial::number(value.clone())),
            (Op::Add, parts) => {
                parts.iter().try_fold(Polynomial::default(), |sum, &it| Some(sum.plus(self.expanded(it, depth)?.0)))
            }
            (Op::Mul, &[a, b]) => self.expanded(a, depth)?.times(&self.expanded(b, depth)?),
            (Op::Div, &[a, b]) => self.expanded(a, depth)?.times(&Polynomial::power(b, -1)),
            _ => Some(Polynomial::power(term, 1)),
        }
    }

    fn derivative(&mut self, term: Term, depth: usize) -> Option<Polynomial> {
        let (terms, depth) = (self.terms, self.spend(depth)?);
        match (terms.op(term), terms.args(term)) {
            (Op::Num(_), _) => Some(Polynomial::default()),
            (Op::Var(var, 0), _) => match self.rates.iter().find(|it| it.0 == *var) {
                Some(&(_, rate)) => self.expanded(rate, depth),
                None => Some(Polynomial::default()),
            },
            (Op::Add, parts) => {
                parts.iter().try_fold(Polynomial::default(), |sum, &it| Some(sum.plus(self.derivative(it, depth)?.0)))
            }
            (Op::Mul, &[a, b]) => {
                let first = self.derivative(a, depth)?.times(&self.expanded(b, depth)?)?;
                Some(first.plus(self.derivative(b, depth)?.times(&self.expanded(a, depth)?)?.0))
            }
            (Op::Elementary(function), &[inner]) => {
                let outer = match function {
                    Elementary::Ln => Polynomial::power(inner, -1),
                    Elementary::Exp => Polynomial::power(term, 1),
                    Elementary::Sin => Polynomial::power(terms.elementary(Elementary::Cos, inner), 1),
                    Elementary::Cos => self.expanded(terms.neg(terms.elementary(Elementary::Sin, inner)), depth)?,
                    Elementary::Sqrt => return None,
                };
                outer.times(&self.derivative(inner, depth)?)
            }
            _ => None,
        }
    }
}
