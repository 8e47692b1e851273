//! What the types of variables ensure, so that an operation that is plainly within its domain needs no check.

use sal_ir::{Linear, Op, Rational, Term};

use crate::lowerer::{Interval, Lowerer};

impl Lowerer<'_> {
    /// Records a formula that holds wherever its variables are used.
    pub fn take_for_granted(&mut self, formula: Term) {
        for conjunct in self.terms.conjuncts(formula) {
            self.granted.formulas.insert(conjunct);
            if let (Op::Le, &[low, high]) = (self.terms.op(conjunct), self.terms.args(conjunct)) {
                let mut slack = Linear::difference(&self.terms, high, low);
                let constant = std::mem::take(&mut slack.constant);
                self.granted.sums.insert(slack, constant);
            }
        }
    }

    /// `formula` without the conjuncts that the types of its variables already ensure.
    pub fn in_doubt(&self, formula: Term) -> Term {
        let terms = &self.terms;
        let is_sure = |conjunct: Term| match (terms.op(conjunct), terms.args(conjunct)) {
            (Op::Le, &[low, high]) => {
                let mut slack = Linear::difference(terms, high, low);
                let [least, _] = self.interval(terms.sub(high, low));
                let constant = std::mem::take(&mut slack.constant);
                least.is_some_and(|least| least >= Rational::ZERO)
                    || self.granted.sums.get(&slack).is_some_and(|it| *it <= constant)
            }
            (Op::Not, &[atom])
                if let (Op::Eq, &[left, right]) = (terms.op(atom), terms.args(atom))
                    && terms.sort(left).is_numeric() =>
            {
                let [least, most] = self.interval(terms.sub(left, right));
                least.is_some_and(|it| it > Rational::ZERO) || most.is_some_and(|it| it < Rational::ZERO)
            }
            _ => false,
        };
        let conjuncts = terms.conjuncts(formula).into_iter();
        terms.and(conjuncts.filter(|it| !self.granted.formulas.contains(it) && !is_sure(*it)))
    }

    fn interval(&self, root: Term) -> Interval {
        let (terms, mut known) = (&self.terms, self.granted.intervals.borrow_mut());
        for term in terms.post_order_until([root], |it| known.contains_key(&it) || !terms.sort(it).is_numeric()) {
            let args = terms.args(term);
            let end = |arg: usize, side: usize| known[&args[arg]][side].clone();
            let interval = match terms.op(term) {
                Op::Num(value) => [Some(value.clone()), Some(value.clone())],
                &Op::Var(var, _) => [&terms.info(var).low, &terms.info(var).high].map(|it| it.clone().map(Into::into)),
                Op::Add => {
                    [0, 1].map(|side| (0..args.len()).try_fold(Rational::ZERO, |sum, at| Some(sum + end(at, side)?)))
                }
                Op::Mul if let Some(factor) = terms.as_num(args[0]) => {
                    let sides = if *factor < Rational::ZERO { [1, 0] } else { [0, 1] };
                    sides.map(|side| Some(factor * end(1, side)?))
                }
                Op::Mod if let Some(divisor) = terms.as_num(args[1]).filter(|it| **it > Rational::ZERO) => {
                    [Some(Rational::ZERO), Some(divisor - Rational::ONE)]
                }
                Op::Ite => [
                    end(1, 0).zip(end(2, 0)).map(|(one, other)| one.min(other)),
                    end(1, 1).zip(end(2, 1)).map(|(one, other)| one.max(other)),
                ],
                _ => [None, None],
            };
            known.insert(term, interval);
        }
        known[&root].clone()
    }
}
