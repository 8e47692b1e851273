//! To Z3 a recursive function is unknown but for the calls that have been unfolded (Suter, Köksal and Kuncak, 2011).

use rustc_hash::FxHashMap;
use sal_ir::{Op, Term, VarKind};
use z3::ast::{Bool, Dynamic};

use super::Translator;
use crate::formulas::truth;

#[derive(Default)]
pub(crate) struct Calls {
    /// Each function is an array.
    functions: FxHashMap<Term, Dynamic>,
    /// The calls that are not unfolded, each with its shift and a literal that says that its value does not matter.
    pub folded: Vec<(Term, u32, Bool)>,
    /// Some call can never be unfolded for all its arguments, so no model can be believed.
    pub is_inexact: bool,
    is_defining: bool,
}

impl Translator {
    pub(super) fn function(&mut self, function: Term) -> Dynamic {
        if !self.calls.functions.contains_key(&function) {
            let array = self.fresh(self.terms.sort(function));
            self.calls.functions.insert(function, array);
        }
        self.calls.functions[&function].clone()
    }

    /// A body reads no field of the wrong constructor, and so no call that is passed one. Other calls are unfolded at once.
    pub(super) fn note_call(&mut self, call: Term, shift: u32) {
        let (terms, mut guards) = (self.terms.clone(), Vec::new());
        let (&callee, arguments) = terms.args(call).split_first().expect("a call has a function");
        let is_bound = |term| terms.as_var(term).is_some_and(|(var, _)| terms.info(var).kind == VarKind::Bound);
        let parts = terms.post_order_until(arguments.iter().copied(), |term| *terms.op(term) == Op::Function);
        if *terms.op(callee) != Op::Function || parts.into_iter().any(is_bound) {
            self.calls.is_inexact = true;
            return;
        }
        for &(mut argument) in arguments {
            while let (&Op::Field(constructor, _), &[whole]) = (terms.op(argument), terms.args(argument)) {
                guards.push(terms.is(constructor, whole));
                argument = whole;
            }
        }
        if guards.is_empty() || !self.calls.is_defining {
            return self.define(call, shift);
        }
        let (matters, is_idle) = (self.formula(terms.and(guards), shift), truth(&self.fresh(sal_ir::Sort::BOOL)));
        self.side_conditions.push(is_idle.implies(matters.not()));
        self.calls.folded.push((call, shift, is_idle));
    }

    /// Unfolds the calls whose literals are `chosen`.
    pub fn unfold(&mut self, chosen: impl Fn(&Bool) -> bool) {
        let calls: Vec<_> = self.calls.folded.extract_if(.., |(_, _, is_idle)| chosen(is_idle)).collect();
        calls.into_iter().for_each(|(call, shift, _)| self.define(call, shift));
    }

    fn define(&mut self, call: Term, shift: u32) {
        let body = self.terms.unfolded(call).expect("only calls of functions are noted");
        let was_defining = std::mem::replace(&mut self.calls.is_defining, true);
        let definition = self.formula(self.terms.eq(call, body), shift);
        self.calls.is_defining = was_defining;
        self.side_conditions.push(definition);
    }

    /// Whether a model may give a call a wrong value.
    pub fn has_calls(&self) -> bool {
        self.calls.is_inexact || !self.calls.folded.is_empty()
    }
}
