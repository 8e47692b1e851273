//! Adds variables that watch a system.

use crate::{Base, Command, Process, Sort, System, Term, Var, VarId, VarKind};

pub struct Monitor {
    system: System,
    step: Vec<Term>,
}

impl Monitor {
    pub fn new(system: &System) -> Monitor {
        Monitor { system: system.clone(), step: Vec::new() }
    }

    /// A state variable that is free until it is constrained. The same calls on the same system give the same ones.
    pub fn variable(&mut self, like: Var) -> VarId {
        let System { terms, vars, .. } = &mut self.system;
        let like = Var { kind: VarKind::State, origin: None, ..like };
        let mut candidates = (vars.len()..).map(|number| terms.helper(like.clone(), number));
        let var = candidates.find(|var| !vars.contains(var)).expect("a system has finitely many variables");
        vars.push(var);
        var
    }

    pub fn flag(&mut self) -> VarId {
        self.variable(Var::new("monitor", Sort::BOOL, VarKind::State))
    }

    pub fn initially(&mut self, holds: Term) {
        self.system.init.push(holds);
    }

    pub fn at_each_step(&mut self, holds: Term) {
        self.step.push(holds);
    }

    /// Whether the step that led to the current state satisfied `condition`. It is false in an initial state.
    pub fn after(&mut self, condition: Term) -> Term {
        let (flag, terms) = (self.flag(), self.system.terms.clone());
        self.initially(terms.not(terms.var(flag)));
        self.at_each_step(terms.eq(terms.next(flag), condition));
        terms.var(flag)
    }

    /// The watcher comes last, so that the system's own base modules keep their numbers.
    pub fn finish(mut self) -> System {
        let (terms, constraint) = (&self.system.terms, self.system.terms.and(self.step));
        // It reads a command's choices also in the steps that another command takes.
        let mut choices = terms.free_vars([constraint]);
        choices.retain(|&var| terms.info(var).kind == VarKind::Choice);
        let command = Command { choices, constraint, ..Command::default() };
        let watcher = Process::Base(Base { commands: vec![command], ..Base::default() });
        self.system.process = Process::Sync(vec![self.system.process, watcher]);
        self.system
    }
}
