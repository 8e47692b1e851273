//! Bounds on numeric terms, from those of their variables.

use rustc_hash::FxHashMap;

use crate::{Op, Rational, Term, Terms, VarId};

/// A missing end is infinite.
#[derive(Clone, Debug, Default)]
pub(super) struct Range {
    pub low: Option<Rational>,
    pub high: Option<Rational>,
}

fn both(
    one: &Option<Rational>,
    other: &Option<Rational>,
    join: fn(Rational, Rational) -> Rational,
) -> Option<Rational> {
    Some(join(one.clone()?, other.clone()?))
}

impl Range {
    pub fn point(value: &Rational) -> Range {
        Range { low: Some(value.clone()), high: Some(value.clone()) }
    }

    pub fn declared(terms: &Terms, var: VarId) -> Range {
        let info = terms.info(var);
        Range { low: info.low.clone().map(Rational::from), high: info.high.clone().map(Rational::from) }
    }

    pub fn hull(&self, other: &Range) -> Range {
        Range { low: both(&self.low, &other.low, Ord::min), high: both(&self.high, &other.high, Ord::max) }
    }

    pub fn plus(&self, other: &Range) -> Range {
        Range { low: both(&self.low, &other.low, |a, b| a + b), high: both(&self.high, &other.high, |a, b| a + b) }
    }

    pub fn scaled(&self, factor: &Rational) -> Range {
        let (low, high) = (self.low.as_ref().map(|it| it * factor), self.high.as_ref().map(|it| it * factor));
        if *factor < Rational::ZERO { Range { low: high, high: low } } else { Range { low, high } }
    }

    fn is_at_least(&self, least: Rational) -> bool {
        self.low.as_ref().is_some_and(|low| *low >= least)
    }

    fn times(&self, other: &Range) -> Range {
        match (&self.low, &self.high) {
            (Some(low), Some(high)) => other.scaled(low).hull(&other.scaled(high)),
            _ if self.is_at_least(Rational::ZERO) && other.is_at_least(Rational::ZERO) => {
                Range { low: both(&self.low, &other.low, |a, b| a * b), high: None }
            }
            _ => Range::default(),
        }
    }
}

/// Remembers the range of each subterm.
#[derive(Default)]
pub(super) struct Ranges(FxHashMap<Term, Range>);

impl Ranges {
    /// `of_var` gives the range of a variable at a step, and must do so alike in every call.
    pub fn of(&mut self, terms: &Terms, root: Term, of_var: &mut dyn FnMut(VarId, u32) -> Range) -> Range {
        for term in terms.post_order_until([root], |term| !terms.sort(term).is_numeric() || self.0.contains_key(&term))
        {
            let args = terms.args(term);
            let arg = |at: usize| &self.0[&args[at]];
            let zero = Range::point(&Rational::ZERO);
            let range = match terms.op(term) {
                Op::Num(value) => Range::point(value),
                &Op::Var(var, step) => of_var(var, step),
                Op::Add => (0..args.len()).fold(zero, |sum, at| sum.plus(arg(at))),
                Op::Mul => arg(0).times(arg(1)),
                Op::Ite => arg(1).hull(arg(2)),
                Op::Floor => Range { low: arg(0).low.as_ref().map(|low| low.floor().into()), ..arg(0).clone() },
                Op::IntDiv if arg(1).is_at_least(Rational::ONE) => {
                    arg(0).scaled(&(Rational::ONE / arg(1).low.as_ref().expect("it has a least value"))).hull(&zero)
                }
                Op::IntDiv => arg(0).hull(&arg(0).scaled(&Rational::NEG_ONE)).hull(&zero),
                Op::Mod => {
                    let size = arg(1).hull(&arg(1).scaled(&Rational::NEG_ONE)).high;
                    let remainders = Range { high: size.map(|size| size - Rational::ONE), ..zero };
                    if arg(1).is_at_least(Rational::ONE) { remainders } else { remainders.hull(arg(0)) }
                }
                _ => Range::default(),
            };
            self.0.insert(term, range);
        }
        self.0.get(&root).cloned().unwrap_or_default()
    }
}
