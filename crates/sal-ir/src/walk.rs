//! Walks over terms. None recurses, so deep terms cannot exhaust the stack.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Op, Term, Terms, VarId, VarKind};

impl Terms {
    /// Each subterm once, operands first.
    pub fn post_order(&self, roots: impl IntoIterator<Item = Term>) -> Vec<Term> {
        self.post_order_until(roots, |_| false)
    }

    /// Like [`Terms::post_order`], but leaves out the terms that are `done`, and does not look inside them.
    pub fn post_order_until(&self, roots: impl IntoIterator<Item = Term>, done: impl Fn(Term) -> bool) -> Vec<Term> {
        let mut order = Vec::new();
        let mut seen = FxHashSet::default();
        let mut pending = Vec::new();
        for root in roots {
            pending.push((root, false));
            while let Some((term, expanded)) = pending.pop() {
                if expanded {
                    order.push(term);
                } else if !done(term) && seen.insert(term) {
                    pending.push((term, true));
                    pending.extend(self.args(term).iter().rev().map(|&arg| (arg, false)));
                }
            }
        }
        order
    }

    /// Rebuilds `root` from the leaves up. `visit` gets each subterm with its operands already rewritten, and returns
    /// its replacement. Entries of `memo` are reused, and may be put there beforehand to replace whole subterms.
    pub fn rewrite(&self, root: Term, memo: &mut FxHashMap<Term, Term>, mut visit: impl FnMut(Term) -> Term) -> Term {
        let mut args = Vec::new();
        for term in self.post_order_until([root], |term| memo.contains_key(&term)) {
            args.clear();
            args.extend(self.args(term).iter().map(|arg| memo[arg]));
            memo.insert(term, visit(self.rebuild(term, &args)));
        }
        memo[&root]
    }

    /// Replaces, all at once, each variable at a step for which `replace` gives a term.
    pub fn substitute(&self, root: Term, replace: impl FnMut(VarId, u32) -> Option<Term>) -> Term {
        self.substitute_with(root, &mut FxHashMap::default(), replace)
    }

    /// [`Terms::substitute`] with a memo, which calls with the same `replace` may share.
    pub fn substitute_with(
        &self,
        root: Term,
        memo: &mut FxHashMap<Term, Term>,
        mut replace: impl FnMut(VarId, u32) -> Option<Term>,
    ) -> Term {
        let mut args = Vec::new();
        for term in self.post_order_until([root], |term| memo.contains_key(&term)) {
            args.clear();
            args.extend(self.args(term).iter().map(|arg| memo[arg]));
            let replacement = self.as_var(term).and_then(|(var, step)| replace(var, step));
            memo.insert(term, replacement.unwrap_or_else(|| self.rebuild(term, &args)));
        }
        memo[&root]
    }

    /// The same term, `steps` later.
    pub fn shift(&self, term: Term, steps: u32) -> Term {
        self.substitute(term, |var, step| Some(self.var_at(var, step + steps)))
    }

    /// The state, rigid and choice variables in `roots`, at any step, sorted.
    pub fn free_vars(&self, roots: impl IntoIterator<Item = Term>) -> Vec<VarId> {
        let mut vars: Vec<VarId> = self.timed_vars(roots).into_iter().map(|(var, _)| var).collect();
        vars.dedup();
        vars
    }

    /// The state, rigid and choice variables in `roots` with their steps, sorted.
    pub fn timed_vars(&self, roots: impl IntoIterator<Item = Term>) -> Vec<(VarId, u32)> {
        let all = self.post_order(roots).into_iter().filter_map(|term| self.as_var(term));
        let mut vars: Vec<_> = all.filter(|&(var, _)| self.info(var).kind != VarKind::Bound).collect();
        vars.sort_unstable();
        vars
    }

    pub fn mentions(&self, term: Term, var: VarId) -> bool {
        self.post_order([term]).into_iter().any(|term| self.as_var(term).is_some_and(|(found, _)| found == var))
    }

    /// The top-level conjuncts, through nested conjunctions and negated disjunctions.
    pub fn conjuncts(&self, term: Term) -> Vec<Term> {
        let mut found = Vec::new();
        let mut seen = FxHashSet::default();
        let mut pending = vec![term];
        while let Some(term) = pending.pop() {
            let args = self.args(term);
            match self.op(term) {
                _ if !seen.insert(term) => {}
                Op::Bool(true) => {}
                Op::And => pending.extend(args.iter().rev()),
                Op::Not if *self.op(args[0]) == Op::Or => {
                    pending.extend(self.args(args[0]).iter().rev().map(|&arg| self.not(arg)));
                }
                _ => found.push(term),
            }
        }
        found
    }

    /// The top-level disjuncts, through nested disjunctions and negated conjunctions.
    pub fn disjuncts(&self, term: Term) -> Vec<Term> {
        self.conjuncts(self.not(term)).into_iter().map(|term| self.not(term)).collect()
    }
}
