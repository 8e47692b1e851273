//! Bounds on numeric terms, from those of their variables.

use rustc_hash::FxHashMap;

use crate::{Linear, Op, Rational, Sort, Term, Terms, VarId};

/// A missing end is infinite.
#[derive(Clone, Debug, Default)]
pub struct Range {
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

    pub fn meet(&self, other: &Range) -> Range {
        let low = self.low.iter().chain(&other.low).max().cloned();
        Range { low, high: self.high.iter().chain(&other.high).min().cloned() }
    }

    pub fn includes(&self, other: &Range) -> bool {
        self.low.as_ref().is_none_or(|low| other.is_at_least(low.clone()))
            && self.high.as_ref().is_none_or(|high| other.high.as_ref().is_some_and(|it| it <= high))
    }

    /// Of `sum` where `fact` is at most zero, from that of what is left when a multiple of the fact is taken away.
    pub(crate) fn given(sum: &Linear, fact: &Linear, of_rest: &mut dyn FnMut(&Linear) -> Range) -> Range {
        let shared = fact.parts.iter().find_map(|(part, factor)| Some(sum.parts.get(part)? / factor));
        let Some(multiple) = shared else { return Range::default() };
        let mut rest = Linear { parts: sum.parts.clone(), constant: &sum.constant - &multiple * &fact.constant };
        fact.parts.iter().for_each(|(&part, factor)| *rest.parts.entry(part).or_default() -= &multiple * factor);
        rest.parts.retain(|_, factor| !factor.is_zero());
        of_rest(&rest).plus(&Range { low: None, high: Some(Rational::ZERO) }.scaled(&multiple))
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

/// The sums that are at most zero where a comparison of numbers, or its negation, holds.
pub(crate) fn at_most_zero(terms: &Terms, literal: Term) -> Vec<Linear> {
    let is_negated = *terms.op(literal) == Op::Not;
    let atom = if is_negated { terms.args(literal)[0] } else { literal };
    let &[left, right] = terms.args(atom) else { return Vec::new() };
    let below = |left: Term, right: Term, strictly: bool| {
        let mut sum = Linear::difference(terms, left, right);
        let has_gap = strictly && terms.sort(left) == Sort::INT && terms.sort(right) == Sort::INT;
        sum.constant += Rational::from(u8::from(has_gap));
        sum
    };
    match (terms.op(atom), is_negated) {
        (Op::Eq, false) if terms.sort(left).is_numeric() => vec![below(left, right, false), below(right, left, false)],
        (op @ (Op::Le | Op::Lt), false) => vec![below(left, right, *op == Op::Lt)],
        (op @ (Op::Le | Op::Lt), true) => vec![below(right, left, *op == Op::Le)],
        _ => Vec::new(),
    }
}

/// Remembers the range of each subterm.
#[derive(Default)]
pub(crate) struct Ranges(FxHashMap<Term, Range>);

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
                Op::Ite => self.branch(terms, args[0], args[1]).hull(&self.branch(terms, terms.not(args[0]), args[2])),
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

    /// The range of `value`, which is known, where `literal` holds.
    fn branch(&self, terms: &Terms, literal: Term, value: Term) -> Range {
        let mut of_rest = |rest: &Linear| {
            let known = |part| self.0.get(part).cloned().unwrap_or_default();
            rest.parts
                .iter()
                .fold(Range::point(&rest.constant), |sum, (part, factor)| sum.plus(&known(part).scaled(factor)))
        };
        let (sum, facts) = (Linear::of(terms, value), at_most_zero(terms, literal));
        facts.iter().fold(self.0[&value].clone(), |range, fact| range.meet(&Range::given(&sum, fact, &mut of_rest)))
    }
}
