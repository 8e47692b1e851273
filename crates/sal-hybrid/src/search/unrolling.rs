//! Paths of an abstraction, which take up lemmas and invariants as they are found.

use sal_flow::abstraction::Abstraction;
use sal_flow::model::{Model, Path};
use sal_ir::{Control, Sort, Term, Var, VarId, VarKind};
use sal_search::Unrolling;
use sal_solver::{Answer, Solver};

pub struct Paths<'a> {
    model: &'a Model<'a>,
    flags: &'a [VarId],
    pub unrolling: Unrolling<'a>,
    reduced: Term,
    /// How many it has been given.
    pub lemmas: usize,
    pub facts: usize,
}

impl<'a> Paths<'a> {
    pub fn new(model: &'a Model<'a>, abstraction: &'a Abstraction, from_init: bool, control: &Control) -> Paths<'a> {
        let terms = model.terms;
        let reduced = terms.var(terms.declare(Var::new("reduced#", Sort::BOOL, VarKind::Rigid)));
        let step = terms.and([abstraction.step, terms.implies(reduced, abstraction.reduction)]);
        let mut unrolling = Unrolling::new(terms, model.state, step, Solver::quick(terms, control));
        unrolling.solver.assert(if from_init { abstraction.init(model) } else { Term::TRUE });
        Paths { model, flags: &abstraction.flags, unrolling, reduced, lemmas: 0, facts: 0 }
    }

    /// Each lemma holds of every step, and each fact of every state.
    pub fn learn(&mut self, lemmas: Vec<Term>, facts: Vec<Term>) {
        let terms = self.model.terms;
        (self.lemmas, self.facts) = (self.lemmas + lemmas.len(), self.facts + facts.len());
        self.unrolling.assert_of_steps(terms.and(lemmas));
        self.unrolling.assert_of_states(terms.and(facts));
    }

    /// That the path has exactly `steps` steps, none of which is idle if it is `reduced`.
    pub fn shape(&mut self, steps: usize, reduced: bool) -> Vec<Term> {
        let mut shape = self.unrolling.path(steps as u32);
        shape.push(if reduced { self.reduced } else { self.model.terms.not(self.reduced) });
        shape
    }

    /// A path of that shape that satisfies the conditions.
    pub fn find(
        &mut self,
        steps: usize,
        reduced: bool,
        conditions: &[Term],
        control: &Control,
    ) -> Result<Path, Answer> {
        let query = [&self.shape(steps, reduced), conditions].concat();
        match self.unrolling.solver.check_within(&query, control.remaining()) {
            Answer::Sat => Path::read(self.model, self.flags, &mut self.unrolling.solver, steps).ok_or(Answer::Unknown),
            other => Err(other),
        }
    }
}
