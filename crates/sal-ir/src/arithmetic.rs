//! Constructors for arithmetic, which keep sums in a normal form.

use dashu_base::RemEuclid;

use crate::{Linear, Op, Rational, Sort, Term, Terms};

impl Terms {
    pub fn sum(&self, terms: impl IntoIterator<Item = Term>) -> Term {
        let mut sum = Linear::default();
        for term in terms {
            sum.add_term(self, term, &Rational::ONE);
        }
        sum.to_term(self)
    }

    pub fn add(&self, left: Term, right: Term) -> Term {
        self.sum([left, right])
    }

    pub fn sub(&self, left: Term, right: Term) -> Term {
        Linear::difference(self, left, right).to_term(self)
    }

    pub fn neg(&self, term: Term) -> Term {
        self.scale(&Rational::NEG_ONE, term)
    }

    pub fn scale(&self, factor: &Rational, term: Term) -> Term {
        let mut product = Linear::default();
        product.add_term(self, term, factor);
        product.to_term(self)
    }

    pub fn mul(&self, left: Term, right: Term) -> Term {
        match (self.as_num(left), self.as_num(right)) {
            (Some(factor), _) => self.scale(factor, right),
            (_, Some(factor)) => self.scale(factor, left),
            _ => self.numeric(Op::Mul, &[left.min(right), left.max(right)]),
        }
    }

    pub fn div(&self, dividend: Term, divisor: Term) -> Term {
        match self.as_num(divisor) {
            Some(divisor) => self.scale(&quotient(&Rational::ONE, divisor), dividend),
            None => self.intern(Op::Div, &[dividend, divisor], Sort::REAL),
        }
    }

    /// Operands that are not integers are rounded down first, here and in [`Terms::modulo`].
    pub fn int_div(&self, dividend: Term, divisor: Term) -> Term {
        let (dividend, divisor) = (self.floor(dividend), self.floor(divisor));
        match (self.as_num(dividend), self.as_num(divisor)) {
            (Some(dividend), Some(divisor)) => self.num(truncated_quotient(dividend, divisor)),
            (_, Some(constant)) if constant.is_zero() => divisor,
            (_, Some(constant)) if constant.is_one() => dividend,
            _ => self.intern(Op::IntDiv, &[dividend, divisor], Sort::INT),
        }
    }

    pub fn modulo(&self, dividend: Term, divisor: Term) -> Term {
        let (dividend, divisor) = (self.floor(dividend), self.floor(divisor));
        match (self.as_num(dividend), self.as_num(divisor)) {
            (Some(dividend), Some(divisor)) => self.num(remainder(dividend, divisor)),
            (_, Some(constant)) if constant.is_zero() => dividend,
            _ => self.intern(Op::Mod, &[dividend, divisor], Sort::INT),
        }
    }

    pub fn floor(&self, term: Term) -> Term {
        match self.as_num(term) {
            _ if self.sort(term) == Sort::INT => term,
            Some(value) => self.num(value.floor()),
            None => self.intern(Op::Floor, &[term], Sort::INT),
        }
    }

    pub fn elementary(&self, function: crate::Elementary, operand: Term) -> Term {
        self.intern(Op::Elementary(function), &[operand], Sort::REAL)
    }

    pub fn is_integer(&self, term: Term) -> Term {
        self.eq(self.floor(term), term)
    }

    pub fn le(&self, left: Term, right: Term) -> Term {
        match self.constant_difference(left, right) {
            Some(difference) => self.bool(difference <= Rational::ZERO),
            None => self.intern(Op::Le, &[left, right], Sort::BOOL),
        }
    }

    pub fn lt(&self, left: Term, right: Term) -> Term {
        match self.constant_difference(left, right) {
            Some(difference) => self.bool(difference < Rational::ZERO),
            None => self.intern(Op::Lt, &[left, right], Sort::BOOL),
        }
    }

    pub fn ge(&self, left: Term, right: Term) -> Term {
        self.le(right, left)
    }

    pub fn gt(&self, left: Term, right: Term) -> Term {
        self.lt(right, left)
    }

    pub fn min(&self, left: Term, right: Term) -> Term {
        self.ite(self.le(left, right), left, right)
    }

    pub fn max(&self, left: Term, right: Term) -> Term {
        self.ite(self.le(left, right), right, left)
    }

    pub fn abs(&self, term: Term) -> Term {
        self.ite(self.le(self.num(0), term), term, self.neg(term))
    }

    pub(crate) fn constant_difference(&self, left: Term, right: Term) -> Option<Rational> {
        match (self.op(left), self.op(right)) {
            _ if left == right => Some(Rational::ZERO),
            (Op::Num(left), Op::Num(right)) => Some(left - right),
            (Op::Num(_), _) | (_, Op::Num(_)) => None,
            (Op::Add, _) | (_, Op::Add) => {
                let difference = Linear::difference(self, left, right);
                difference.parts.is_empty().then_some(difference.constant)
            }
            _ => None,
        }
    }

    /// An operator that gives an integer when all its operands are integers.
    pub(crate) fn numeric(&self, op: Op, args: &[Term]) -> Term {
        let integral = args.iter().all(|&arg| self.sort(arg) == Sort::INT);
        self.intern(op, args, if integral { Sort::INT } else { Sort::REAL })
    }
}

pub(crate) fn quotient(dividend: &Rational, divisor: &Rational) -> Rational {
    if divisor.is_zero() { Rational::ZERO } else { dividend / divisor }
}

pub(crate) fn truncated_quotient(dividend: &Rational, divisor: &Rational) -> Rational {
    quotient(dividend, divisor).trunc().into()
}

pub(crate) fn remainder(dividend: &Rational, divisor: &Rational) -> Rational {
    if divisor.is_zero() { dividend.clone() } else { dividend.floor().rem_euclid(divisor.floor()).into() }
}
