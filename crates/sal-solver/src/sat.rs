//! An incremental SAT solver, over DIMACS literals.

use sal_ir::Control;

use crate::answer::Answer;

struct Stopper(Control);

impl cadical::Callbacks for Stopper {
    fn terminate(&mut self) -> bool {
        self.0.should_stop()
    }
}

pub struct Sat(cadical::Solver<Stopper>);

impl Sat {
    pub fn new(control: &Control) -> Sat {
        let mut solver = cadical::Solver::new();
        solver.set_callbacks(Some(Stopper(control.clone())));
        Sat(solver)
    }

    pub fn add_clause(&mut self, literals: impl IntoIterator<Item = i32>) {
        self.0.add_clause(literals);
    }

    pub fn solve(&mut self, assumptions: &[i32]) -> Answer {
        match self.0.solve_with(assumptions.iter().copied()) {
            Some(true) => Answer::Sat,
            Some(false) => Answer::Unsat,
            None => Answer::Unknown,
        }
    }

    /// After [`Answer::Sat`]. A variable that does not matter is false.
    pub fn value(&self, literal: i32) -> bool {
        self.0.value(literal).unwrap_or(literal < 0)
    }

    /// After [`Answer::Unsat`]: whether this assumption was needed.
    pub fn failed(&self, literal: i32) -> bool {
        self.0.failed(literal)
    }
}
