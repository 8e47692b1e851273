//! A solver whose models are paths of one model.

use sal_ir::{Control, Sort, Term, Var, VarId, VarKind};
pub use sal_solver::Answer;
use sal_solver::Solver;

use crate::model::{Model, Path};

pub struct Smt<'a> {
    model: &'a Model<'a>,
    solver: Solver,
    vars: Vec<VarId>,
}

impl<'a> Smt<'a> {
    /// `flags` are further state variables. No check outlives `control`.
    pub fn new(model: &'a Model<'a>, flags: &[VarId], control: &Control) -> Smt<'a> {
        let vars = [model.system.vars.as_slice(), &model.choices(), flags].concat();
        Smt { model, solver: Solver::new(model.terms, control), vars }
    }

    pub fn assert(&mut self, formula: Term) {
        self.solver.assert(formula);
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
        let states = (0..=steps as u32).map(|step| self.solver.assignment(&self.vars, step)).collect::<Option<_>>()?;
        Some(Path { rigid: self.solver.assignment(&self.model.system.rigid, 0)?, states })
    }
}
