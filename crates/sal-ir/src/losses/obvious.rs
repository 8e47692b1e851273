//! Sees without a solver that a formula follows from literals, bounds and guards. It may miss that it does.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ranges::{Range, Ranges};
use crate::{Linear, Op, Rational, Sort, Term, Terms};

/// The work that one formula may take.
const FUEL: u32 = 400;
/// How many facts one comparison may rest on.
const CHAIN: u32 = 2;

/// That a sum is at most zero, or below it.
#[derive(Clone)]
struct Negative {
    sum: Linear,
    strictly: bool,
}

pub struct Obvious<'a> {
    terms: &'a Terms,
    ranges: Ranges,
    given: FxHashSet<Term>,
    /// The comparisons among what is given, under each of their parts.
    given_about: FxHashMap<Term, Vec<Negative>>,
    /// What holds in the case at hand.
    case: Vec<Negative>,
    fuel: u32,
}

impl<'a> Obvious<'a> {
    /// Besides `given`, it takes each variable to lie within its bounds.
    pub fn new(terms: &'a Terms, given: &[Term]) -> Obvious<'a> {
        let (ranges, given_about, case) = Default::default();
        let mut obvious = Obvious { terms, ranges, given: given.iter().copied().collect(), given_about, case, fuel: 0 };
        given.iter().for_each(|&fact| obvious.assume(fact));
        for fact in std::mem::take(&mut obvious.case) {
            for &part in fact.sum.parts.keys() {
                obvious.given_about.entry(part).or_default().push(fact.clone());
            }
        }
        obvious
    }

    pub fn follows(&mut self, premise: Term, conclusion: Term) -> bool {
        // Most assignments need no guard, and a guard may be long.
        self.fuel = FUEL / 8;
        self.holds(conclusion) || {
            self.fuel = FUEL;
            self.under(premise, |this| this.holds(conclusion))
        }
    }

    fn under(&mut self, condition: Term, show: impl FnOnce(&mut Self) -> bool) -> bool {
        let before = self.case.len();
        self.assume(condition);
        let shown = show(self);
        self.case.truncate(before);
        shown
    }

    fn negative(&self, left: Term, right: Term, strictly: bool) -> Negative {
        let mut sum = Linear::difference(self.terms, left, right);
        if strictly && self.terms.sort(left) == Sort::INT && self.terms.sort(right) == Sort::INT {
            sum.constant += Rational::ONE;
            return Negative { sum, strictly: false };
        }
        Negative { sum, strictly }
    }

    /// The operator of a comparison of numbers, its sides, and whether it is asserted rather than denied.
    fn comparison(&self, literal: Term) -> Option<(&'a Op, Term, Term, bool)> {
        let terms = self.terms;
        let atom = if *terms.op(literal) == Op::Not { terms.args(literal)[0] } else { literal };
        match (terms.op(atom), terms.args(atom)) {
            (op @ (Op::Le | Op::Lt | Op::Eq), &[left, right]) if terms.sort(left).is_numeric() => {
                Some((op, left, right, atom == literal))
            }
            _ => None,
        }
    }

    fn assume(&mut self, condition: Term) {
        let mut unequal = Vec::new();
        for literal in self.terms.conjuncts(condition) {
            match self.comparison(literal) {
                Some((Op::Eq, left, right, true)) => {
                    self.case.extend([self.negative(left, right, false), self.negative(right, left, false)]);
                }
                Some((Op::Eq, left, right, false)) => unequal.extend([(left, right), (right, left)]),
                Some((op, left, right, true)) => self.case.push(self.negative(left, right, *op == Op::Lt)),
                Some((op, left, right, false)) => self.case.push(self.negative(right, left, *op == Op::Le)),
                None => {}
            }
        }
        for (left, right) in unequal {
            if self.by_facts(&self.negative(left, right, false), 1) {
                self.case.push(self.negative(left, right, true));
            }
        }
    }

    fn spend(&mut self) -> bool {
        self.fuel = self.fuel.saturating_sub(1);
        self.fuel > 0
    }

    fn holds(&mut self, formula: Term) -> bool {
        let terms = self.terms;
        if formula == Term::TRUE || self.given.contains(&formula) {
            return true;
        }
        if let Some((op, left, right, is_asserted)) = self.comparison(formula) {
            let mut below = |left, right, strictly| self.by_cases(&self.negative(left, right, strictly));
            return match (op, is_asserted) {
                (Op::Eq, true) => below(left, right, false) && below(right, left, false),
                (Op::Eq, false) => below(left, right, true) || below(right, left, true),
                (_, true) => below(left, right, *op == Op::Lt),
                (_, false) => below(right, left, *op == Op::Le),
            };
        }
        match (terms.op(formula), terms.args(formula)) {
            _ if !self.spend() => false,
            (Op::And, parts) => parts.iter().all(|&part| self.holds(part)),
            (Op::Or, parts) => parts.iter().any(|&part| self.holds(part)),
            (Op::Ite, &[condition, then, otherwise]) => {
                self.under(condition, |this| this.holds(then))
                    && self.under(terms.not(condition), |this| this.holds(otherwise))
            }
            _ => false,
        }
    }

    fn by_cases(&mut self, claim: &Negative) -> bool {
        if self.by_facts(claim, CHAIN) {
            return true;
        }
        let terms = self.terms;
        let is_open = |part: &Term| matches!(terms.op(*part), Op::Ite | Op::Mod);
        let Some(part) = claim.sum.parts.keys().copied().find(is_open) else { return false };
        let with = |value: Term| {
            let mut claim = claim.clone();
            let factor = claim.sum.parts.remove(&part).expect("it is one of the parts");
            claim.sum.add_term(terms, value, &factor);
            claim
        };
        match *terms.args(part) {
            _ if !self.spend() => false,
            [condition, then, otherwise] => {
                self.under(condition, |this| this.by_cases(&with(then)))
                    && self.under(terms.not(condition), |this| this.by_cases(&with(otherwise)))
            }
            [_, divisor] => {
                let is_added = claim.sum.parts[&part] > Rational::ZERO;
                let worst = if is_added { terms.sub(divisor, terms.num(1)) } else { terms.num(0) };
                self.holds(terms.lt(terms.num(0), divisor)) && self.by_cases(&with(worst))
            }
            _ => false,
        }
    }

    fn by_facts(&mut self, claim: &Negative, chain: u32) -> bool {
        let terms = self.terms;
        let mut range = Range::point(&claim.sum.constant);
        for (&part, factor) in &claim.sum.parts {
            range = range.plus(&self.ranges.of(terms, part, &mut |var, _| Range::declared(terms, var)).scaled(factor));
        }
        if range.high.is_some_and(|high| high < Rational::ZERO || (high.is_zero() && !claim.strictly)) {
            return true;
        }
        if chain == 0 {
            return false;
        }
        for (part, factor) in &claim.sum.parts {
            let facts = self.case.iter().rev().chain(self.given_about.get(part).into_iter().flatten());
            let facts: Vec<Negative> = facts.filter(|fact| fact.sum.parts.contains_key(part)).cloned().collect();
            for fact in facts {
                // Taking a multiple of the fact away leaves a claim without this part.
                let multiple = factor / &fact.sum.parts[part];
                if multiple > Rational::ZERO && self.spend() {
                    let mut rest = Negative { sum: claim.sum.clone(), strictly: claim.strictly && !fact.strictly };
                    rest.sum.add_term(terms, fact.sum.to_term(terms), &-multiple);
                    if self.by_facts(&rest, chain - 1) {
                        return true;
                    }
                }
            }
        }
        false
    }
}
