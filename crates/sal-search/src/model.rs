//! A system as the three formulas that the SMT engines work on.

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use sal_ir::{Assignment, State, System, Term, Terms, Trace, VarId};
use sal_solver::{Horn, Solver};

pub struct Model<'a> {
    pub system: &'a System,
    pub terms: &'a Terms,
    /// The state variables that the formulas read.
    pub vars: Vec<VarId>,
    pub choices: Vec<VarId>,
    /// Holds of every state.
    pub state: Term,
    pub init: Term,
    pub step: Term,
    transition: Term,
    definitions: FxHashMap<VarId, Term>,
    inlined: RefCell<FxHashMap<Term, Term>>,
}

impl<'a> Model<'a> {
    /// With each defined variable replaced by its definition.
    pub fn new(system: &'a System) -> Model<'a> {
        Model::with_definitions(system, system.expanded_definitions())
    }

    /// The system as it is.
    pub fn plain(system: &'a System) -> Model<'a> {
        Model::with_definitions(system, FxHashMap::default())
    }

    fn with_definitions(system: &'a System, definitions: FxHashMap<VarId, Term>) -> Model<'a> {
        let model = Model {
            system,
            terms: &system.terms,
            vars: system.vars.iter().copied().filter(|var| !definitions.contains_key(var)).collect(),
            choices: system.choices(),
            state: system.state_formula(),
            init: system.init_formula(),
            step: system.step_formula(),
            transition: Term::TRUE,
            definitions,
            inlined: RefCell::default(),
        };
        let [state, init, step] = [model.state, model.init, model.step].map(|formula| model.inline(formula));
        let transition = model.terms.and([step, model.terms.shift(state, 1)]);
        Model { state, init, step, transition, ..model }
    }

    /// `term` over [`Model::vars`] alone.
    pub fn inline(&self, term: Term) -> Term {
        if self.definitions.is_empty() {
            return term;
        }
        let mut memo = self.inlined.borrow_mut();
        self.terms.substitute_with(term, &mut memo, |var, step| {
            self.definitions.get(&var).map(|&value| if step == 0 { value } else { self.terms.shift(value, step) })
        })
    }

    /// A step to a state.
    pub fn transition(&self) -> Term {
        self.transition
    }

    pub fn rigid_values(&self, solver: &mut Solver) -> Option<Assignment> {
        solver.assignment(&self.system.rigid, 0)
    }

    /// The state at `step` of the solver's model, with the choices made there.
    pub fn values(&self, solver: &mut Solver, step: u32) -> Option<Assignment> {
        let mut values = solver.assignment(&self.vars, step)?;
        values.append(&mut solver.assignment(&self.choices, step)?);
        Some(values)
    }

    /// The states at `steps` of the solver's model, not yet replayed.
    pub fn trace(&self, solver: &mut Solver, steps: impl Iterator<Item = u32>) -> Option<Trace> {
        let states = steps.map(|step| self.values(solver, step).map(State::new)).collect::<Option<_>>()?;
        Some(Trace { rigid: self.rigid_values(solver)?, states, ..Trace::default() })
    }

    /// The question whether `holds` is an invariant.
    pub fn horn(&self, holds: Term) -> Horn {
        Horn {
            vars: [&self.vars[..], &self.system.rigid].concat(),
            init: self.terms.and([self.state, self.init]),
            step: self.terms.and([self.state, self.transition]),
            bad: self.terms.and([self.state, self.terms.not(holds)]),
        }
    }
}
