//! Quick questions about the induction step, which rank the guesses. The scheduler confirms what the user is told.

use std::time::Duration;

use sal_ir::{Control, Term, Written};
use sal_search::{Model, Unrolling};
use sal_solver::{Answer, Solver};

pub(super) struct Step<'a> {
    model: &'a Model<'a>,
    /// Step 0 is the last state.
    paths: Unrolling<'a>,
    depth: u32,
    /// For each query.
    limit: Duration,
}

impl<'a> Step<'a> {
    /// `facts` may be assumed in every state.
    pub fn new(model: &'a Model<'a>, facts: Term, depth: u32, control: &Control) -> Step<'a> {
        let mut paths = Unrolling::backward(model, Solver::quick(model.terms, control));
        paths.assert_of_states(model.inline(facts));
        Step { model, paths, depth: depth.max(1), limit: control.remaining() / 50 }
    }

    fn is_impossible(&mut self, length: u32, conditions: &[Term]) -> bool {
        let query = [&self.paths.path(length)[..], conditions].concat();
        self.paths.solver.check_within(&query, self.limit) == Answer::Unsat
    }

    /// Whether the step keeps `holds` true where `lemma` is true throughout.
    pub fn is_preserved(&mut self, holds: Term, lemma: Term) -> bool {
        let [holds, lemma] = [holds, lemma].map(|formula| self.model.inline(formula));
        let before = [self.paths.throughout(holds, 1..=self.depth), self.paths.throughout(lemma, 0..=self.depth)];
        self.is_impossible(self.depth, &[before[0], before[1], self.model.terms.not(holds)])
    }

    /// Whether the step keeps them all true together.
    pub fn is_inductive(&mut self, formulas: &[Term]) -> bool {
        self.is_preserved(self.model.terms.and(formulas.iter().copied()), Term::TRUE)
    }

    pub fn implies(&mut self, premise: Term, conclusion: Term) -> bool {
        self.is_impossible(0, &[premise, self.model.terms.not(conclusion)].map(|it| self.model.inline(it)))
    }

    /// A few of `guesses` that are inductive together with `holds`. It keeps the earlier ones where it can.
    pub fn strengthening(&mut self, holds: Term, guesses: Vec<Written>) -> Option<Vec<Written>> {
        let (model, depth) = (self.model, self.depth);
        let mut alive: Vec<Term> = guesses.iter().map(|it| it.meaning).chain([holds]).collect();
        let path = self.paths.path(depth);
        let step = |formula: Term| {
            let now = model.inline(formula);
            (model.terms.and((1..=depth).map(|before| model.terms.shift(now, before))), now)
        };
        sal_search::inductive_subset(model.terms, &mut self.paths.solver, &path, &mut alive, step, self.limit)?;
        alive.contains(&holds).then_some(())?;
        let mut kept: Vec<Written> = guesses.into_iter().filter(|it| alive.contains(&it.meaning)).collect();
        // A guess may be needed only by one that goes later, so one pass is not enough.
        let mut before = usize::MAX;
        while kept.len() < std::mem::replace(&mut before, kept.len()) {
            for at in (0..kept.len()).rev() {
                let dropped = kept.remove(at);
                if !self.is_inductive(&kept.iter().map(|it| it.meaning).chain([holds]).collect::<Vec<_>>()) {
                    kept.insert(at, dropped);
                }
            }
        }
        (!kept.is_empty()).then_some(kept)
    }
}
