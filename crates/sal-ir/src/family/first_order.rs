//! Restates formulas so that an array is only ever a variable that is read at all its indices, like a function.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Op, Sort, SortKind, Term, Terms, Var, VarId, VarKind};

/// What a variable stands for under the binders on the way to a subterm.
type Scope = Vec<(VarId, Term)>;

/// Its results mean what they were given, wherever its equations hold. Each of their binders is known by its depth,
/// so that no index is captured on its way into a `LAMBDA`.
pub struct FirstOrder {
    terms: Terms,
    /// For a variable at a step, its value.
    equations: FxHashMap<Term, Term>,
    known: FxHashMap<(Term, usize, Scope, Vec<Term>), Term>,
}

impl FirstOrder {
    pub fn new(terms: &Terms) -> FirstOrder {
        FirstOrder { terms: terms.clone(), equations: FxHashMap::default(), known: FxHashMap::default() }
    }

    /// Takes as its equations the `conjuncts` that give a state variable its value, rather one at the step `last`.
    /// Returns the others too, restated.
    pub fn solving(terms: &Terms, mut conjuncts: Vec<Term>, last: u32) -> (FirstOrder, Vec<Term>) {
        let mut this = FirstOrder::new(terms);
        conjuncts.retain(|&conjunct| {
            let mut readings = match (terms.op(conjunct), terms.args(conjunct)) {
                (Op::Eq, &[left, right]) => vec![(left, right), (right, left)],
                (Op::Not, &[denied]) => vec![(denied, Term::FALSE)],
                _ => vec![(conjunct, Term::TRUE)],
            };
            readings.sort_by_key(|&(var, _)| terms.as_var(var).is_none_or(|(_, step)| step != last));
            let solution = readings.into_iter().find(|&(var, value)| this.may_define(var, value));
            this.equations.extend(solution);
            solution.is_none()
        });
        let rest = conjuncts.into_iter().flat_map(|conjunct| terms.conjuncts(this.of(conjunct))).collect();
        (this, rest)
    }

    fn may_define(&self, var: Term, value: Term) -> bool {
        let terms = &self.terms;
        let is_state = terms.as_var(var).is_some_and(|(var, _)| terms.info(var).kind == VarKind::State);
        if !is_state || terms.sort(var) != terms.sort(value) || self.equations.contains_key(&var) {
            return false;
        }
        let (mut pending, mut seen) = (vec![value], FxHashSet::default());
        while let Some(term) = pending.pop() {
            if seen.insert(term) {
                pending.extend(terms.args(term).iter().chain(self.equations.get(&term)));
            }
        }
        !seen.contains(&var)
    }

    pub fn of(&mut self, term: Term) -> Term {
        self.at(term, &[])
    }

    /// An element of an array. The `indices` must be first-order already.
    pub fn at(&mut self, array: Term, indices: &[Term]) -> Term {
        self.restate(array, 0, &Scope::new(), indices)
    }

    fn restate(&mut self, term: Term, depth: usize, scope: &Scope, indices: &[Term]) -> Term {
        if self.terms.is_literal(term) || *self.terms.op(term) == Op::Function {
            return term;
        }
        let key = (term, depth, scope.clone(), indices.to_vec());
        if let Some(&known) = self.known.get(&key) {
            return known;
        }
        let restated = self.restate_anew(term, depth, scope, indices);
        self.known.insert(key, restated);
        restated
    }

    fn restate_anew(&mut self, term: Term, depth: usize, scope: &Scope, indices: &[Term]) -> Term {
        let terms = self.terms.clone();
        let args = terms.args(term);
        let read = |array: Term| indices.iter().fold(array, |array, &index| terms.select(array, index));
        let with = |var: VarId, value: Term| [&scope[..], &[(var, value)]].concat();
        match (terms.op(term), indices) {
            (Op::Var(..), _) if let Some(&value) = self.equations.get(&term) => {
                self.restate(value, depth, &Scope::new(), indices)
            }
            (&Op::Var(var, _), _) => read(scope.iter().rfind(|it| it.0 == var).map_or(term, |it| it.1)),
            (Op::Select, _) => {
                let index = self.restate(args[1], depth, scope, &[]);
                self.restate(args[0], depth, scope, &[&[index], indices].concat())
            }
            (Op::Store, [index, deeper @ ..]) => {
                let is_stored = terms.eq(self.restate(args[1], depth, scope, &[]), *index);
                let old = self.restate(args[0], depth, scope, indices);
                terms.ite(is_stored, self.restate(args[2], depth, scope, deeper), old)
            }
            (Op::ConstArray, [_, deeper @ ..]) => self.restate(args[0], depth, scope, deeper),
            (&Op::Lambda(var), [index, deeper @ ..]) => self.restate(args[0], depth, &with(var, *index), deeper),
            (Op::Ite, _) => terms.ite(
                self.restate(args[0], depth, scope, &[]),
                self.restate(args[1], depth, scope, indices),
                self.restate(args[2], depth, scope, indices),
            ),
            (Op::Eq, _) if let sorts @ [_, ..] = &terms.index_sorts(terms.sort(args[0]))[..] => {
                let index = |(&sort, depth): (&Sort, usize)| terms.helper(Var::new("i", sort, VarKind::Bound), depth);
                let bound: Vec<VarId> = sorts.iter().zip(depth..).map(index).collect();
                let everywhere: Vec<Term> = bound.iter().map(|&var| terms.var(var)).collect();
                let [left, right] = [0, 1].map(|at| self.restate(args[at], depth + bound.len(), scope, &everywhere));
                bound.iter().rev().fold(terms.eq(left, right), |body, &var| terms.forall(var, body))
            }
            (op @ &(Op::Forall(var) | Op::Exists(var) | Op::Lambda(var)), _) => {
                let own = terms.helper(terms.info(var).clone(), depth);
                let body = self.restate(args[0], depth + 1, &with(var, terms.var(own)), &[]);
                match op {
                    Op::Forall(_) => terms.forall(own, body),
                    Op::Exists(_) => terms.exists(own, body),
                    _ => terms.lambda(terms.sort(term), own, body),
                }
            }
            _ => {
                let args: Vec<Term> = args.iter().map(|&arg| self.restate(arg, depth, scope, &[])).collect();
                read(terms.rebuild(term, &args))
            }
        }
    }
}

impl Terms {
    /// Those of a curried array, outermost first.
    pub fn index_sorts(&self, mut sort: Sort) -> Vec<Sort> {
        let mut indices = Vec::new();
        while let &SortKind::Array { index, element } = self.sort_kind(sort) {
            indices.push(index);
            sort = element;
        }
        indices
    }

    /// What a curried array holds. Any other sort is its own.
    pub fn element_sort(&self, mut sort: Sort) -> Sort {
        while let &SortKind::Array { element, .. } = self.sort_kind(sort) {
            sort = element;
        }
        sort
    }

    /// `a` and `[i, j]`, for `a[i][j]`.
    pub fn path(&self, mut element: Term) -> (Term, Vec<Term>) {
        let mut indices = Vec::new();
        while let (Op::Select, &[array, index]) = (self.op(element), self.args(element)) {
            indices.insert(0, index);
            element = array;
        }
        (element, indices)
    }
}
