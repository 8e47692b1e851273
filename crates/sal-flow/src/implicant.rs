//! The linear comparisons that make a formula true in a given model.

use rustc_hash::{FxHashMap, FxHashSet};
use sal_ir::{Evaluator, Linear, Op, Rational, Sort, Term, Terms, Value};

use crate::logic::{Atom, Comparison, scaled};

/// With the variables that are not real at their values in the model, `atoms` imply the formula, unless a real
/// variable occurs in one of the terms in `opaque`.
#[derive(Default)]
pub struct Implicant {
    /// Their parts are real variables.
    pub atoms: Vec<Atom>,
    pub opaque: Vec<Term>,
}

impl Implicant {
    pub fn of(terms: &Terms, formula: Term, model: &mut Evaluator<'_>) -> Implicant {
        let mut has_reals = FxHashSet::default();
        for term in terms.post_order([formula]) {
            let is_real = terms.as_var(term).is_some() && terms.sort(term) == Sort::REAL;
            if is_real || terms.args(term).iter().any(|arg| has_reals.contains(arg)) {
                has_reals.insert(term);
            }
        }
        let mut walk = Walk { terms, model, pending: vec![formula], forms: FxHashMap::default(), opaque: Vec::new() };
        let (mut seen, mut atoms) = (FxHashSet::default(), Vec::new());
        while let Some(term) = walk.pending.pop() {
            if has_reals.contains(&term) && seen.insert(term) {
                atoms.extend(walk.justify(term, &has_reals).filter(|atom| !atom.form.parts.is_empty()));
            }
        }
        Implicant { atoms, opaque: walk.opaque }
    }
}

struct Walk<'a, 'b> {
    terms: &'a Terms,
    model: &'a mut Evaluator<'b>,
    /// Formulas that must keep their truth value.
    pending: Vec<Term>,
    forms: FxHashMap<Term, Linear>,
    opaque: Vec<Term>,
}

impl Walk<'_, '_> {
    fn justify(&mut self, term: Term, has_reals: &FxHashSet<Term>) -> Option<Atom> {
        let (terms, args) = (self.terms, self.terms.args(term));
        let Ok(holds) = self.model.holds(term) else {
            self.opaque.push(term);
            return None;
        };
        if let Some(atom) = Atom::of(terms, term) {
            let form = self.resolve(&atom.form);
            let flipped = scaled(&form, &Rational::NEG_ONE);
            let (form, comparison) = match (atom.comparison, holds) {
                (comparison, true) => (form, comparison),
                (Comparison::AtMost, false) => (flipped, Comparison::Below),
                (Comparison::Below, false) => (flipped, Comparison::AtMost),
                (Comparison::Equal, false) => {
                    let below = self.model.holds(terms.lt(args[0], args[1])) == Ok(true);
                    (if below { form } else { flipped }, Comparison::Below)
                }
            };
            return Some(Atom { form, comparison });
        }
        match (terms.op(term), holds) {
            (Op::And, false) | (Op::Or, true) => {
                let reasons = args.iter().filter(|&&arg| self.model.holds(arg) == Ok(holds));
                self.pending.extend(reasons.min_by_key(|arg| has_reals.contains(arg)));
            }
            (Op::Ite, _) => {
                let branch = if self.model.holds(args[0]) == Ok(true) { args[1] } else { args[2] };
                self.pending.extend([args[0], branch]);
            }
            (Op::And | Op::Or | Op::Not | Op::Eq, _) if terms.sort(args[0]) == Sort::BOOL => self.pending.extend(args),
            (Op::Eq, _) => args.iter().for_each(|&arg| self.keep_value(arg)),
            _ => self.opaque.push(term),
        }
        None
    }

    /// For a term that is neither a number nor a formula.
    fn keep_value(&mut self, mut term: Term) {
        while let (Op::Ite, &[condition, then, otherwise]) = (self.terms.op(term), self.terms.args(term)) {
            self.pending.push(condition);
            term = if self.model.holds(condition) == Ok(true) { then } else { otherwise };
        }
        self.opaque.extend((!self.terms.args(term).is_empty()).then_some(term));
    }

    fn resolve(&mut self, form: &Linear) -> Linear {
        let mut sum = Linear { constant: form.constant.clone(), ..Linear::default() };
        for (&part, coefficient) in &form.parts {
            if !self.forms.contains_key(&part) {
                let resolved = self.part(part);
                self.forms.insert(part, resolved);
            }
            sum.constant += &self.forms[&part].constant * coefficient;
            for (&var, factor) in &self.forms[&part].parts {
                sum.add_term(self.terms, var, &(factor * coefficient));
            }
        }
        sum
    }

    fn part(&mut self, part: Term) -> Linear {
        let terms = self.terms;
        match (terms.op(part), terms.args(part)) {
            (Op::Var(..), _) if terms.sort(part) == Sort::REAL => Linear::of(terms, part),
            (Op::Ite, &[condition, then, otherwise]) => {
                self.pending.push(condition);
                let branch = if self.model.holds(condition) == Ok(true) { then } else { otherwise };
                self.resolve(&Linear::of(terms, branch))
            }
            _ => {
                self.opaque.push(part);
                let constant = if let Ok(Value::Num(value)) = self.model.value(part) { value } else { Rational::ZERO };
                Linear { constant, ..Linear::default() }
            }
        }
    }
}
