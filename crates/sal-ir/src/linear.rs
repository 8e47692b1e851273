//! Numeric terms as sums of multiples.

use std::collections::BTreeMap;

use crate::{Op, Rational, Term, Terms};

/// `constant + Σ coefficient · part`. A part is any term that is not a sum, a multiple or a number.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Linear {
    /// No coefficient is zero.
    pub parts: BTreeMap<Term, Rational>,
    pub constant: Rational,
}

impl Linear {
    pub fn of(terms: &Terms, term: Term) -> Linear {
        let mut linear = Linear::default();
        linear.add_term(terms, term, &Rational::ONE);
        linear
    }

    pub fn difference(terms: &Terms, left: Term, right: Term) -> Linear {
        let mut linear = Linear::of(terms, left);
        linear.add_term(terms, right, &Rational::NEG_ONE);
        linear
    }

    /// Adds `factor · term`.
    pub fn add_term(&mut self, terms: &Terms, term: Term, factor: &Rational) {
        let args = terms.args(term);
        match terms.op(term) {
            Op::Num(value) => self.constant += value * factor,
            Op::Add => args.iter().for_each(|&arg| self.add_term(terms, arg, factor)),
            Op::Mul if let Some(coefficient) = terms.as_num(args[0]) => {
                self.add_term(terms, args[1], &(coefficient * factor));
            }
            _ => {
                let coefficient = self.parts.entry(term).or_default();
                *coefficient += factor;
                if coefficient.is_zero() {
                    self.parts.remove(&term);
                }
            }
        }
    }

    pub fn to_term(&self, terms: &Terms) -> Term {
        let multiple = |(&part, coefficient): (&Term, &Rational)| {
            if coefficient.is_one() { part } else { terms.numeric(Op::Mul, &[terms.num(coefficient.clone()), part]) }
        };
        let mut summands: Vec<Term> = self.parts.iter().map(multiple).collect();
        if summands.is_empty() || !self.constant.is_zero() {
            summands.push(terms.num(self.constant.clone()));
        }
        if let [only] = summands[..] { only } else { terms.numeric(Op::Add, &summands) }
    }
}
