//! Terms over unknown numbers of which only bounds are known.
//!
//! An irrational value is a symbol with an enclosure. Linear relations between such values stay exact, because the
//! symbols cancel; everything else is decided on the enclosures, or not at all.

use rustc_hash::FxHashMap;
use sal_ir::{Linear, Op, Rational, Sort, Term, Terms, Var, VarKind};

use crate::logic::{Atom, Comparison};
use sal_math::interval::Interval;
use sal_math::number::{exact, significant};

const SHOWN_DIGITS: i32 = 9;

pub struct Noise<'a> {
    terms: &'a Terms,
    symbols: FxHashMap<Term, Interval>,
    /// Bounds of sums whose parts nearly cancel, each with a leading factor of 1. They decide nothing.
    sharper: FxHashMap<Term, Interval>,
}

/// The truth of `value comparison 0`, if it is the same for all of the interval.
pub fn compare(value: Interval, comparison: Comparison) -> Option<bool> {
    let (holds, fails) = match comparison {
        Comparison::AtMost => (value.high <= 0.0, value.low > 0.0),
        Comparison::Below => (value.high < 0.0, value.low >= 0.0),
        Comparison::Equal => (value == Interval::ZERO, value.low > 0.0 || value.high < 0.0),
    };
    (holds != fails).then_some(holds)
}

impl<'a> Noise<'a> {
    pub fn new(terms: &'a Terms) -> Noise<'a> {
        Noise { terms, symbols: FxHashMap::default(), sharper: FxHashMap::default() }
    }

    /// Some number within the bounds.
    pub fn symbol(&mut self, bounds: Interval) -> Term {
        if let Some(value) = exact(bounds.low).filter(|_| bounds.low == bounds.high) {
            return self.terms.num(value);
        }
        let symbol = self.terms.var(self.terms.declare(Var::new("noise#", Sort::REAL, VarKind::Rigid)));
        self.symbols.insert(symbol, bounds);
        symbol
    }

    pub fn bounds(&self, term: Term) -> Interval {
        self.bounds_of(&Linear::of(self.terms, term))
    }

    fn bounds_of(&self, form: &Linear) -> Interval {
        let part = |part: Term| match (self.terms.op(part), self.terms.args(part)) {
            (Op::Mul, &[left, right]) => self.bounds(left) * self.bounds(right),
            (Op::Div, &[left, right]) => self.bounds(left) * self.bounds(right).reciprocal(),
            _ => self.symbols.get(&part).copied().unwrap_or(Interval::ALL),
        };
        let parts = form.parts.iter().map(|(&term, coefficient)| Interval::of(coefficient) * part(term));
        parts.fold(Interval::of(&form.constant), std::ops::Add::add)
    }

    /// Replaces each comparison that the bounds decide by its truth.
    pub fn decide(&self, formula: Term) -> Term {
        let terms = self.terms;
        terms.rewrite(formula, &mut FxHashMap::default(), |term| {
            let truth = Atom::of(terms, term).and_then(|atom| compare(self.bounds_of(&atom.form), atom.comparison));
            truth.map_or(term, |truth| terms.bool(truth))
        })
    }

    /// A factor, and the sum of which `term` is that multiple.
    fn factored(&self, term: Term) -> Option<(Interval, Term)> {
        let factor = Linear::of(self.terms, term).parts.into_values().next()?;
        let mut sum = Linear::default();
        sum.add_term(self.terms, term, &(Rational::ONE / &factor));
        Some((Interval::of(&factor), sum.to_term(self.terms)))
    }

    /// Notes other bounds of `term`, for showing it and its multiples.
    pub fn sharpen(&mut self, term: Term, bounds: Interval) {
        if let Some((factor, sum)) = self.factored(term) {
            self.sharper.insert(sum, bounds * factor.reciprocal());
        }
    }

    pub fn sharp_bounds(&self, term: Term) -> Interval {
        let sharper = self.factored(term).and_then(|(factor, sum)| Some(factor * *self.sharper.get(&sum)?));
        self.bounds(term).meet(sharper.unwrap_or(Interval::ALL))
    }

    /// The exact value, or else a short decimal near the middle of the bounds.
    pub fn shown(&self, term: Term) -> Option<Rational> {
        if let Some(value) = self.terms.as_num(term) {
            return Some(value.clone());
        }
        let bounds = self.sharp_bounds(term);
        let middle = exact(bounds.middle())?;
        // No digit of a number is known whose sign is not.
        Some(if bounds.low < 0.0 && 0.0 < bounds.high { Rational::ZERO } else { significant(&middle, SHOWN_DIGITS) })
    }
}
