//! Sums that count, such as the number of components at a location. A solver that sees only conditionals in them tries
//! one subset of the components after another.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::{Linear, Op, Sort, SortKind, Term, Terms, Var, VarKind};

/// Fewer summands do no harm.
const LEAST_COUNTED: usize = 6;

impl Terms {
    /// The summands of the counts in `formulas`: each chooses between two numbers.
    pub fn counted(&self, formulas: &[Term]) -> Vec<Term> {
        let is_choice = |&part: &Term| {
            *self.op(part) == Op::Ite && self.args(part)[1..].iter().all(|&it| self.as_num(it).is_some())
        };
        let mut all = Vec::new();
        for sum in self.post_order(formulas.iter().copied()).into_iter().filter(|&it| *self.op(it) == Op::Add) {
            let summands: Vec<Term> = Linear::of(self, sum).parts.into_keys().filter(is_choice).collect();
            if summands.len() >= LEAST_COUNTED {
                all.extend(summands);
            }
        }
        all.sort_unstable();
        all.dedup();
        all
    }

    /// Formulas that can hold exactly when `formulas` can, with a variable that is 0 or 1 for each condition of a count.
    pub fn with_bounded_counts(&self, formulas: Vec<Term>) -> Vec<Term> {
        if formulas.iter().any(|&formula| self.has_binder(formula)) {
            return formulas;
        }
        let (zero, one) = (self.num(0), self.num(1));
        let (mut sums, mut bits) = (FxHashMap::default(), BTreeMap::new());
        for summand in self.counted(&formulas) {
            let &[condition, then, otherwise] = self.args(summand) else { continue };
            let bit = self.var(self.helper(Var::new("counted", Sort::INT, VarKind::Rigid), condition.index()));
            sums.insert(summand, self.add(otherwise, self.mul(self.sub(then, otherwise), bit)));
            bits.insert(condition, bit);
        }
        let (mut meanings, mut by_subject) = (Vec::new(), BTreeMap::<Term, Vec<Term>>::new());
        for (condition, bit) in bits {
            let is_set = self.ite(condition, self.le(one, bit), self.le(bit, zero));
            meanings.extend([self.le(zero, bit), self.le(bit, one), is_set]);
            if let (Op::Eq, &[subject, value]) = (self.op(condition), self.args(condition))
                && self.is_literal(value)
            {
                by_subject.entry(subject).or_default().push(bit);
            }
        }
        // A term has one value at a time.
        for (subject, bits) in by_subject {
            let are_all = matches!(self.sort_kind(self.sort(subject)), SortKind::Enum { elements, .. } if elements.len() == bits.len());
            let total = self.sum(bits);
            meanings.push(if are_all { self.eq(total, one) } else { self.le(total, one) });
        }
        formulas.into_iter().chain(meanings).map(|formula| self.rewrite(formula, &mut sums, |term| term)).collect()
    }
}
