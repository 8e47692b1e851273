//! A solver whose models are paths of one model.

use sal_ir::{Control, Sort, Term, Var, VarKind};
pub use sal_solver::Answer;
use sal_solver::Solver;

use crate::model::{Model, Path};

pub struct Smt<'a> {
    model: &'a Model<'a>,
    solver: Solver,
}

impl<'a> Smt<'a> {
    /// No check outlives `control`.
    pub fn new(model: &'a Model<'a>, control: &Control) -> Smt<'a> {
        Smt { model, solver: Solver::new(model.terms, control) }
    }

    /// For a search whose result is checked afterwards.
    pub fn quick(model: &'a Model<'a>, control: &Control) -> Smt<'a> {
        Smt { model, solver: Solver::quick(model.terms, control) }
    }

    pub fn assert(&mut self, formula: Term) {
        self.solver.assert(formula);
    }

    pub fn reset(&mut self) {
        self.solver.reset();
    }

    /// A new Boolean that implies the formula.
    pub fn switch(&mut self, formula: Term) -> Term {
        let terms = self.model.terms;
        let switch = terms.var(terms.declare(Var::new("switch#", Sort::BOOL, VarKind::Rigid)));
        self.assert(terms.implies(switch, formula));
        switch
    }

    /// Ends at the deadline of `turn` at the latest.
    pub fn check(&mut self, assumptions: &[Term], turn: &Control) -> Answer {
        self.solver.check_within(assumptions, turn.remaining())
    }

    /// After a satisfiable check.
    pub fn path(&mut self, steps: usize) -> Option<Path> {
        Path::read(self.model, &[], &mut self.solver, steps)
    }
}
