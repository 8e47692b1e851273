//! Intervals of numbers, with ends that may be open or missing.

use sal_ir::{Rational, Sort, System, Term, Terms, VarId};
use sal_search::cube::{Comparison, Relation};

/// A place between numbers.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Cut {
    First,
    /// Just after the number if the flag is set, and else just before it.
    At(Rational, bool),
    Last,
}

/// Over the integers, its ends are closed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Interval {
    /// Over the integers, each cut lies just before an integer, so that neighbours share one.
    pub(super) from: Cut,
    pub(super) to: Cut,
    pub is_integer: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct End {
    pub value: Rational,
    pub is_included: bool,
}

impl Interval {
    pub fn new(low: Option<End>, high: Option<End>, is_integer: bool) -> Interval {
        let cut = |value: Rational, is_after: bool| match is_integer {
            true => Cut::At(if is_after { value.floor() + 1 } else { value.ceil() }.into(), false),
            false => Cut::At(value, is_after),
        };
        let from = low.map_or(Cut::First, |end| cut(end.value, !end.is_included));
        Interval { from, to: high.map_or(Cut::Last, |end| cut(end.value, end.is_included)), is_integer }
    }

    pub fn between(low: Option<Rational>, high: Option<Rational>, is_integer: bool) -> Interval {
        let closed = |value| End { value, is_included: true };
        Interval::new(low.map(closed), high.map(closed), is_integer)
    }

    pub fn point(value: Rational, is_integer: bool) -> Interval {
        Interval::between(Some(value.clone()), Some(value), is_integer)
    }

    /// What those of `literals` that compare `var` with a number allow, and whether all of them do.
    pub(super) fn of(terms: &Terms, var: VarId, literals: &[Term]) -> (Interval, bool) {
        let is_integer = terms.info(var).sort == Sort::INT;
        let limit = |literal: Term| {
            let Comparison { sum, relation } = Comparison::of(terms, literal)?;
            let factor = sum.parts.get(&terms.var(var)).filter(|_| sum.parts.len() == 1)?;
            let end = Some(End { value: -&sum.constant / factor, is_included: relation != Relation::Below });
            Some(match relation {
                Relation::Equal => Interval::new(end.clone(), end, is_integer),
                _ if *factor > Rational::ZERO => Interval::new(None, end, is_integer),
                _ => Interval::new(end, None, is_integer),
            })
        };
        let limits: Vec<_> = literals.iter().filter(|&&it| it != Term::TRUE).map(|&it| limit(it)).collect();
        let whole = Interval::between(None, None, is_integer);
        (limits.iter().flatten().fold(whole, |all, it| all.meet(it)), limits.iter().all(Option::is_some))
    }

    /// An interval that has all the values of the constant `var`.
    pub fn around_type(system: &System, var: VarId) -> Interval {
        Interval::of(&system.terms, var, &system.terms.conjuncts(system.rigid_formula())).0
    }

    pub fn low(&self) -> Option<End> {
        let Cut::At(value, is_after) = &self.from else { return None };
        Some(End { value: value.clone(), is_included: !is_after })
    }

    pub fn high(&self) -> Option<End> {
        let Cut::At(value, is_after) = &self.to else { return None };
        Some(match self.is_integer {
            true => End { value: value - Rational::ONE, is_included: true },
            false => End { value: value.clone(), is_included: *is_after },
        })
    }

    pub fn is_empty(&self) -> bool {
        self.from >= self.to
    }

    pub fn only_value(&self) -> Option<Rational> {
        self.low().filter(|low| Some(low) == self.high().as_ref()).map(|end| end.value)
    }

    pub fn width(&self) -> Option<Rational> {
        Some(self.high()?.value - self.low()?.value)
    }

    pub fn meet(&self, other: &Interval) -> Interval {
        self.part(self.from.clone().max(other.from.clone()), self.to.clone().min(other.to.clone()))
    }

    pub(super) fn part(&self, from: Cut, to: Cut) -> Interval {
        Interval { from, to, is_integer: self.is_integer }
    }

    pub fn contains(&self, terms: &Terms, number: Term) -> Term {
        let order = |end: &End, low, high| if end.is_included { terms.le(low, high) } else { terms.lt(low, high) };
        let low = self.low().map(|end| order(&end, terms.num(end.value.clone()), number));
        terms.and(low.into_iter().chain(self.high().map(|end| order(&end, number, terms.num(end.value.clone())))))
    }
}
