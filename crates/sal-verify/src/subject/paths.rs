//! Paths of a prescribed length, which the engines never need: they look for shortest ones.

use sal_ir::{Control, Replayer, System, Term, Trace, VarId};
use sal_solver::{Answer, Solver, decide_closed};

/// A path that grows by one state at a time.
pub(super) struct Paths<'a> {
    system: &'a System,
    control: Control,
    solver: Solver,
    state: Term,
    step: Term,
    /// If the states must differ, the variables by which they are compared.
    compared: Option<Vec<VarId>>,
}

impl<'a> Paths<'a> {
    pub fn new(system: &'a System, acyclic: bool, control: Control) -> Paths<'a> {
        let (state, step) = (system.state_formula(), system.step_formula());
        let (solver, compared) = (Solver::new(&system.terms, &control), acyclic.then(|| compared(system, step)));
        Paths { system, control, solver, state, step, compared }
    }

    /// A shortest run of `from` to `to` steps whose last state satisfies `end`.
    pub fn run(mut self, from: u32, to: u32, end: Term) -> Result<Option<Trace>, String> {
        self.solver.assert(self.system.init_formula());
        for last in 0..=to {
            self.extend(last)?;
            if last >= from && self.is_possible(self.system.terms.shift(end, last))? {
                return self.trace(last, true).map(Some);
            }
        }
        Ok(None)
    }

    /// A path of `depth` steps from any state, with `lemmas` throughout and `holds` everywhere but at its end.
    pub fn break_induction(mut self, depth: u32, holds: Term, lemmas: Term) -> Result<Option<Trace>, String> {
        let terms = &self.system.terms;
        for position in 0..=depth {
            self.extend(position)?;
            self.solver.assert_at(lemmas, position);
            self.solver.assert_at(if position < depth { holds } else { terms.not(holds) }, position);
        }
        if self.is_possible(Term::TRUE)? { self.trace(depth, false).map(Some) } else { Ok(None) }
    }

    fn extend(&mut self, position: u32) -> Result<(), String> {
        if self.control.should_stop() {
            return Err("the time is up".to_owned());
        }
        let terms = &self.system.terms;
        self.solver.assert_at(self.state, position);
        if position > 0 {
            self.solver.assert_at(self.step, position - 1);
        }
        if let Some(compared) = &self.compared {
            for earlier in 0..position {
                let differs = |&var: &VarId| terms.ne(terms.var_at(var, earlier), terms.var_at(var, position));
                self.solver.assert(terms.or(compared.iter().map(differs)));
            }
        }
        Ok(())
    }

    fn is_possible(&mut self, formula: Term) -> Result<bool, String> {
        match self.solver.check(&[formula]) {
            Answer::Sat => Ok(true),
            Answer::Unsat => Ok(false),
            Answer::Unknown if self.control.should_stop() => Err("the time is up".to_owned()),
            Answer::Unknown => Err("the solver gave up".to_owned()),
        }
    }

    fn trace(&mut self, last: u32, is_run: bool) -> Result<Trace, String> {
        let mut trace = self.solver.trace(self.system, last).ok_or("the solver's path has an irrational value")?;
        let decide = |formula| decide_closed(&self.system.terms, formula, &self.control);
        let replayer = Replayer::new(self.system).deciding_with(&decide);
        let replayed = if is_run { replayer.run(&mut trace) } else { replayer.path(&mut trace) };
        replayed.map_err(|error| format!("the solver's path does not replay: {error}"))?;
        Ok(trace)
    }
}

/// The variables that tell states apart. Inputs are left out if no step or initialisation restricts them, for then a
/// path can be cut short between two states that differ only there.
fn compared(system: &System, step: Term) -> Vec<VarId> {
    let (terms, definitions) = (&system.terms, system.expanded_definitions());
    let is_input = |var: &VarId| system.inputs.contains(var);
    let follows_input = |var: VarId| {
        is_input(&var) || definitions.get(&var).is_some_and(|&value| terms.free_vars([value]).iter().any(is_input))
    };
    let is_restricted = terms.timed_vars([step]).into_iter().any(|(var, step)| step > 0 && follows_input(var))
        || terms.free_vars([system.init_formula()]).into_iter().any(follows_input);
    let counts = |var: &VarId| !definitions.contains_key(var) && (is_restricted || !is_input(var));
    system.vars.iter().copied().filter(counts).collect()
}
