//! Paths of an abstraction in one incremental solver, which takes up lemmas and invariants as they are found.

use rustc_hash::FxHashMap;
use sal_ir::{Control, Term};
use sal_solver::Solver;

use super::abstraction::Abstraction;
use crate::model::{Model, Path};
use crate::smt::{Answer, Smt};

pub struct Unrolling<'a> {
    model: &'a Model<'a>,
    abstraction: &'a Abstraction,
    smt: Smt<'a>,
    /// For each step, a switch that turns it and those before it on.
    levels: Vec<Term>,
    reduced: Term,
    switches: FxHashMap<Term, Term>,
    /// Each holds of every step.
    pub lemmas: Vec<Term>,
    /// Each holds of every state.
    pub facts: Vec<Term>,
}

impl<'a> Unrolling<'a> {
    pub fn new(model: &'a Model<'a>, abstraction: &'a Abstraction, from_init: bool, solver: Solver) -> Unrolling<'a> {
        let mut smt = Smt::with(model, &abstraction.flags, solver);
        smt.assert(model.terms.and([model.state, if from_init { abstraction.init(model) } else { Term::TRUE }]));
        let reduced = smt.switch(Term::TRUE);
        let (levels, switches, lemmas, facts) = Default::default();
        Unrolling { model, abstraction, smt, levels, reduced, switches, lemmas, facts }
    }

    pub fn learn(&mut self, lemmas: Vec<Term>, facts: Vec<Term>) {
        let terms = self.model.terms;
        if lemmas.is_empty() && facts.is_empty() {
            return;
        }
        let (lemma, fact) = (terms.and(lemmas.iter().copied()), terms.and(facts.iter().copied()));
        self.smt.assert(fact);
        for (step, &level) in (0..).zip(&self.levels) {
            self.smt.assert(terms.implies(level, terms.and([terms.shift(lemma, step), terms.shift(fact, step + 1)])));
        }
        self.lemmas.extend(lemmas);
        self.facts.extend(facts);
    }

    /// Whether a path of exactly `steps` steps satisfies the conditions.
    pub fn check(&mut self, steps: usize, reduced: bool, conditions: &[Term], control: &Control) -> Answer {
        let terms = self.model.terms;
        while self.levels.len() < steps {
            let after = terms.shift(terms.and(self.facts.iter().copied().chain([self.model.state])), 1);
            let own = [self.abstraction.step, terms.implies(self.reduced, self.abstraction.reduction), after];
            let step = terms.shift(terms.and(self.lemmas.iter().copied().chain(own)), self.levels.len() as u32);
            let level = self.smt.switch(terms.and(self.levels.last().copied().into_iter().chain([step])));
            self.levels.push(level);
        }
        let mut assumptions = vec![if reduced { self.reduced } else { terms.not(self.reduced) }];
        assumptions.extend(steps.checked_sub(1).map(|last| self.levels[last]));
        assumptions.extend(self.levels[steps..].iter().map(|&level| terms.not(level)));
        for &condition in conditions {
            assumptions.push(*self.switches.entry(condition).or_insert_with(|| self.smt.switch(condition)));
        }
        self.smt.check(&assumptions, control)
    }

    /// After a satisfiable check.
    pub fn path(&mut self, steps: usize) -> Option<Path> {
        self.smt.path(steps)
    }
}
