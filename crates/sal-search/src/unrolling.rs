//! Paths of any length in one solver.

use rustc_hash::FxHashMap;
use sal_ir::{Sort, Term, Terms, Var, VarId, VarKind};
use sal_solver::Solver;

use crate::model::Model;

/// A step binds only while its link is assumed, since a short path may end in a deadlock.
pub struct Unrolling<'a> {
    pub solver: Solver,
    terms: &'a Terms,
    link: VarId,
    /// What holds of each step that is taken.
    linked: Vec<Term>,
    length: u32,
    shifted: FxHashMap<u32, FxHashMap<Term, Term>>,
}

impl<'a> Unrolling<'a> {
    /// Paths that start in an initial state, at step 0.
    pub fn forward(model: &Model<'a>, solver: Solver) -> Unrolling<'a> {
        let mut unrolling = Unrolling::new(model.terms, model.state, model.step, solver);
        unrolling.solver.assert(model.init);
        unrolling
    }

    /// Paths that end at step 0: each step holds the predecessor of the one before, and the choices made in it.
    pub fn backward(model: &Model<'a>, solver: Solver) -> Unrolling<'a> {
        let terms = model.terms;
        Unrolling::new(
            terms,
            model.state,
            terms.substitute(model.step, |var, step| Some(terms.var_at(var, 1 - step))),
            solver,
        )
    }

    /// Paths from any `state`.
    pub fn new(terms: &'a Terms, state: Term, step: Term, mut solver: Solver) -> Unrolling<'a> {
        let link = terms.declare(Var::new("link", Sort::BOOL, VarKind::Choice));
        solver.assert(state);
        let mut paths = Unrolling { solver, terms, link, linked: Vec::new(), length: 0, shifted: FxHashMap::default() };
        paths.assert_of_steps(terms.and([terms.var(link), step, terms.shift(state, 1)]));
        paths
    }

    pub fn assert_of_steps(&mut self, holds: Term) {
        if holds != Term::TRUE {
            let linked = self.terms.implies(self.terms.next(self.link), holds);
            (0..self.length).for_each(|step| self.solver.assert_at(linked, step));
            self.linked.push(linked);
        }
    }

    pub fn assert_of_states(&mut self, holds: Term) {
        self.solver.assert(holds);
        self.assert_of_steps(self.terms.shift(holds, 1));
    }

    /// The assumptions that there is a path of exactly `length` steps.
    pub fn path(&mut self, length: u32) -> Vec<Term> {
        while self.length < length {
            self.linked.iter().for_each(|&step| self.solver.assert_at(step, self.length));
            self.length += 1;
        }
        vec![self.reaches(length), self.terms.not(self.reaches(length + 1))]
    }

    /// That the path has at least `length` steps.
    pub fn reaches(&self, length: u32) -> Term {
        self.terms.var_at(self.link, length)
    }

    pub fn at(&mut self, term: Term, step: u32) -> Term {
        if step == 0 {
            return term;
        }
        let terms = self.terms;
        let memo = self.shifted.entry(step).or_default();
        terms.substitute_with(term, memo, |var, own| Some(terms.var_at(var, own + step)))
    }

    /// That `term` holds at each of `steps`.
    pub fn throughout(&mut self, term: Term, steps: impl Iterator<Item = u32>) -> Term {
        let copies: Vec<Term> = steps.map(|step| self.at(term, step)).collect();
        self.terms.and(copies)
    }
}
