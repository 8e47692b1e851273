//! Checks that a trace is a run of a system, and that it violates a claim.

use std::fmt;

use rustc_hash::FxHashMap;

use crate::eval::Decide;
use crate::normal_form::{Formula, Formulas, Node};
use crate::{Assignment, Claim, Command, Evaluator, Fired, Op, Process, Rational, System, Temporal};
use crate::{Term, Trace, Undecided, Value, VarId, VarKind};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ReplayError {
    /// The trace is not what it was said to be.
    Invalid(String),
    /// The interpreter cannot tell.
    Undecided,
}

impl From<Undecided> for ReplayError {
    fn from(_: Undecided) -> ReplayError {
        ReplayError::Undecided
    }
}

impl fmt::Display for ReplayError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            ReplayError::Invalid(why) => f.write_str(why),
            ReplayError::Undecided => f.write_str("the interpreter cannot evaluate the model on this trace"),
        }
    }
}

fn require(holds: bool, why: impl FnOnce() -> String) -> Result<(), ReplayError> {
    if holds { Ok(()) } else { Err(ReplayError::Invalid(why())) }
}

#[derive(Clone, Copy)]
pub struct Replayer<'a> {
    pub system: &'a System,
    pub decide: Option<Decide<'a>>,
}

impl<'a> Replayer<'a> {
    pub fn new(system: &'a System) -> Replayer<'a> {
        Replayer { system, decide: None }
    }

    pub fn deciding_with(self, decide: Decide<'a>) -> Replayer<'a> {
        Replayer { decide: Some(decide), ..self }
    }

    pub fn evaluator(&self, rigid: &'a Assignment, steps: &[&'a Assignment]) -> Evaluator<'a> {
        Evaluator::new(&self.system.terms, rigid, steps).deciding_with(self.decide)
    }

    /// Checks that `trace` is a run that violates `claim`, and completes it as [`Replayer::path`] does.
    /// No path shows that a CTL formula fails, so there it checks only the run; and so it does for a claim of freedom
    /// from deadlock. The mark of a run that ends in a deadlock is confirmed, or removed if the run is a bad prefix.
    pub fn counterexample(&self, claim: &Claim, trace: &mut Trace) -> Result<(), ReplayError> {
        match *claim {
            Claim::Formula(formula) if trace.loop_to.is_some() => self.lasso(formula, trace)?,
            _ => self.run(trace)?,
        }
        let terms = &self.system.terms;
        let last = trace.states.len() - 1;
        if trace.ends_in_deadlock {
            let stops = trace.loop_to.is_none() && self.is_stuck(&trace.rigid, &trace.states[last].values)?;
            require(stops, || "the run does not end in a deadlock".into())?;
        }
        let holds = |term: Term, from: usize| {
            let steps: Vec<&Assignment> = trace.states[from..].iter().take(2).map(|state| &state.values).collect();
            self.evaluator(&trace.rigid, &steps).holds(term)
        };
        let satisfied = match (claim, claim.invariant(terms)) {
            (_, Some(invariant)) => holds(invariant, last)?,
            (&Claim::Formula(formula), _) if !terms.is_temporal(formula) => holds(formula, 0)?,
            (&Claim::Formula(formula), _) if !terms.has_ctl(formula) => match trace.loop_to {
                Some(loop_to) => self.lasso_truth(formula, trace, loop_to)?[0],
                None if self.path_failures(formula, trace, false)?[0] => {
                    trace.ends_in_deadlock = false;
                    false
                }
                None => !(trace.ends_in_deadlock && self.path_failures(formula, trace, true)?[0]),
            },
            (Claim::Formula(_) | Claim::DeadlockFree, _) => false,
            (Claim::Implements(specification), _) => {
                holds(specification.state, last)?
                    && if last == 0 { holds(specification.init, 0)? } else { holds(specification.step, last - 1)? }
            }
        };
        require(!satisfied, || "the trace does not violate the property".into())
    }

    /// [`Replayer::run`], where the [`System::spectators`] need not return to their old values.
    fn lasso(&self, formula: Term, trace: &mut Trace) -> Result<(), ReplayError> {
        let loop_to = trace.loop_to.take();
        self.run(trace)?;
        trace.loop_to = loop_to;
        Replayer { system: &self.system.ignoring(&self.system.spectators(formula)), ..*self }.path(trace)
    }

    /// [`Replayer::path`], from an initial state.
    pub fn run(&self, trace: &mut Trace) -> Result<(), ReplayError> {
        self.path(trace)?;
        require(self.is_initial(&trace.rigid, &trace.states[0].values)?, || "the first state is not initial".into())
    }

    /// Checks that the trace consists of states and steps. Fills in the defined variables and the commands that
    /// fired, and drops the values of variables that are not the system's.
    pub fn path(&self, trace: &mut Trace) -> Result<(), ReplayError> {
        require(!trace.states.is_empty(), || "the trace is empty".into())?;
        // No replay confirms it.
        trace.rounds = None;
        let system = self.system;
        let own: rustc_hash::FxHashSet<VarId> = system.vars.iter().chain(&system.rigid).copied().collect();
        let choices = system.choices();
        trace.rigid.retain(|&var, _| own.contains(&var) || system.terms.info(var).kind == VarKind::Last);
        self.well_typed(&system.rigid, &trace.rigid)?;
        let axioms = system.terms.and(system.axioms.iter().map(|axiom| axiom.holds));
        require(self.evaluator(&trace.rigid, &[]).holds(axioms)?, || "a constant is outside its type".into())?;
        for state in &mut trace.states {
            state.values.retain(|var, _| own.contains(var) || choices.binary_search(var).is_ok());
            self.complete_state(&trace.rigid, &mut state.values)?;
        }
        let mut values = trace.rigid.values().chain(trace.states.iter().flat_map(|state| state.values.values()));
        let are_known = values.all(|value| system.terms.is_in_universe(&trace.rigid, value));
        require(are_known, || "an element is outside its type".into())?;
        let step = |trace: &Trace, from: usize, to: usize| {
            let fired = self.step(&trace.rigid, &trace.states[from].values, &trace.states[to].values)?;
            fired.ok_or_else(|| ReplayError::Invalid(format!("there is no step from state {from} to state {to}")))
        };
        for to in 1..trace.states.len() {
            trace.states[to].fired = step(trace, to - 1, to)?;
        }
        if let Some(to) = trace.loop_to {
            require(to < trace.states.len(), || "the loop leaves the trace".into())?;
            trace.loop_fired = step(trace, trace.states.len() - 1, to)?;
        }
        Ok(())
    }

    pub fn is_initial(&self, rigid: &Assignment, state: &Assignment) -> Result<bool, Undecided> {
        self.evaluator(rigid, &[state]).holds(self.system.init_formula())
    }

    /// Whether a complete state has no successor.
    pub fn is_stuck(&self, rigid: &Assignment, state: &Assignment) -> Result<bool, Undecided> {
        let (system, terms) = (self.system, &self.system.terms);
        let here = |formula: Term| {
            terms.substitute(formula, |var, step| match terms.info(var).kind {
                VarKind::Rigid => terms.value(rigid.get(&var)?),
                VarKind::State if step == 0 => terms.value(state.get(&var)?),
                _ => None,
            })
        };
        let stuck = terms.not(here(system.some_successor(here(system.step_formula()))));
        match self.decide {
            // The interpreter would try all next states, one by one.
            Some(decide) if terms.has_binder(stuck) => decide(stuck).ok_or(Undecided),
            _ => self.evaluator(rigid, &[state]).holds(stuck),
        }
    }

    /// Adds the defined variables that are missing, and checks that the result is a state.
    pub fn complete_state(&self, rigid: &Assignment, values: &mut Assignment) -> Result<(), ReplayError> {
        let terms = &self.system.terms;
        let given = values.clone();
        let mut evaluator = self.evaluator(rigid, &[&given]);
        for &(var, definition) in &self.system.definitions {
            if given.contains_key(&var) {
                let agrees = evaluator.holds(terms.eq(terms.var(var), definition))?;
                require(agrees, || format!("`{}` differs from its definition", terms.info(var).name))?;
            } else {
                let value = evaluator.value(definition)?;
                evaluator.bind(var, 0, value.clone());
                values.insert(var, value);
            }
        }
        self.well_typed(&self.system.vars, values)?;
        for constraint in &self.system.constraints {
            require(evaluator.holds(constraint.holds)?, || "a state breaks a type or a definition".into())?;
        }
        Ok(())
    }

    fn well_typed(&self, vars: &[VarId], values: &Assignment) -> Result<(), ReplayError> {
        vars.iter().try_for_each(|&var| {
            let fits = values.get(&var).is_some_and(|value| self.fits(var, value));
            require(fits, || format!("`{}` has no value of its type", self.system.terms.info(var).name))
        })
    }

    fn fits(&self, var: VarId, value: &Value) -> bool {
        let info = self.system.terms.info(var);
        let within = |number: &Rational| {
            info.low.as_ref().is_none_or(|low| low <= number.numerator())
                && info.high.as_ref().is_none_or(|high| number.numerator() <= high)
        };
        value.has_sort(&self.system.terms, info.sort) && value.as_num().is_none_or(within)
    }

    /// The commands that make a step between two states, if there is one. Choices that `from` lacks are searched for.
    pub fn step(
        &self,
        rigid: &Assignment,
        from: &Assignment,
        to: &Assignment,
    ) -> Result<Option<Vec<Fired>>, Undecided> {
        let evaluator = self.evaluator(rigid, &[from, to]);
        let mut search = StepSearch { replayer: self, evaluator, from, to, next_base: 0, undecided: false };
        match search.moves(&self.system.process) {
            None if search.undecided => Err(Undecided),
            found => Ok(found),
        }
    }

    /// For each state of a finite run, whether the rest is a bad prefix of an LTL formula or, if it `stays` in its last
    /// state, violates it.
    pub(crate) fn path_failures(&self, formula: Term, trace: &Trace, stays: bool) -> Result<Vec<bool>, Undecided> {
        let (formulas, negation) = Formulas::negating(&self.system.terms, formula).ok_or(Undecided)?;
        let parts: Vec<(Formula, &Node)> = formulas.parts(negation).collect();
        let mut next: Option<FxHashMap<Formula, bool>> = None;
        let mut failures = vec![false; trace.states.len()];
        for (at, state) in trace.states.iter().enumerate().rev() {
            let mut evaluator = self.evaluator(&trace.rigid, &[&state.values]);
            let later = |part: &Formula| next.as_ref().map(|next| next[part]);
            let mut now: FxHashMap<Formula, bool> = FxHashMap::default();
            for (part, node) in &parts {
                let holds = match node {
                    Node::Atom(atom) => evaluator.holds(*atom)?,
                    Node::And(operands) => operands.iter().all(|operand| now[operand]),
                    Node::Or(operands) => operands.iter().any(|operand| now[operand]),
                    Node::Next(_, operand) => later(operand).unwrap_or(false),
                    Node::Until(_, hold, goal) => now[goal] || (now[hold] && later(part).unwrap_or(false)),
                    Node::Release(_, end, hold) => now[hold] && (now[end] || later(part).unwrap_or(stays)),
                };
                now.insert(*part, holds);
            }
            failures[at] = now[&negation];
            next = Some(now);
        }
        Ok(failures)
    }

    /// The truth of a temporal formula in each state of a lasso.
    pub(crate) fn lasso_truth(&self, formula: Term, trace: &Trace, loop_to: usize) -> Result<Vec<bool>, ReplayError> {
        let terms = &self.system.terms;
        let length = trace.states.len();
        let after = |position: usize| if position + 1 < length { position + 1 } else { loop_to };
        let until = |hold: &dyn Fn(usize) -> bool, goal: &dyn Fn(usize) -> bool| {
            let mut holds = vec![false; length];
            // The second pass carries what the first found around the loop.
            for at in (0..length).rev().chain((0..length).rev()) {
                holds[at] = goal(at) || (hold(at) && holds[after(at)]);
            }
            holds
        };
        let mut evaluators: Vec<Evaluator> =
            trace.states.iter().map(|state| self.evaluator(&trace.rigid, &[&state.values])).collect();
        let mut truth: FxHashMap<Term, Vec<bool>> = FxHashMap::default();
        for term in terms.post_order_until([formula], |term| !terms.is_temporal(term)) {
            for &arg in terms.args(term).iter().filter(|&&arg| !terms.is_temporal(arg)) {
                truth.insert(arg, evaluators.iter_mut().map(|state| state.holds(arg)).collect::<Result<_, _>>()?);
            }
            let args: Vec<&Vec<bool>> = terms.args(term).iter().map(|arg| &truth[arg]).collect();
            let values = match terms.op(term) {
                Op::Temporal(Temporal::X) => (0..length).map(|at| args[0][after(at)]).collect(),
                Op::Temporal(Temporal::F) => until(&|_| true, &|at| args[0][at]),
                Op::Temporal(Temporal::G) => until(&|_| true, &|at| !args[0][at]).iter().map(|fails| !fails).collect(),
                Op::Temporal(Temporal::U) => until(&|at| args[0][at], &|at| args[1][at]),
                op => pointwise(op, &args).ok_or(Undecided)?,
            };
            truth.insert(term, values);
        }
        Ok(truth[&formula].clone())
    }
}

/// Applies a connective at each position.
pub(crate) fn pointwise(op: &Op, args: &[&Vec<bool>]) -> Option<Vec<bool>> {
    let at_position = |at: usize| match op {
        Op::Not => Some(!args[0][at]),
        Op::And => Some(args.iter().all(|arg| arg[at])),
        Op::Or => Some(args.iter().any(|arg| arg[at])),
        Op::Eq => Some(args[0][at] == args[1][at]),
        Op::Ite => Some(args[if args[0][at] { 1 } else { 2 }][at]),
        _ => None,
    };
    (0..args[0].len()).map(at_position).collect()
}

struct StepSearch<'a> {
    replayer: &'a Replayer<'a>,
    evaluator: Evaluator<'a>,
    from: &'a Assignment,
    to: &'a Assignment,
    next_base: usize,
    undecided: bool,
}

impl StepSearch<'_> {
    fn moves(&mut self, process: &Process) -> Option<Vec<Fired>> {
        match process {
            Process::Base(base) => {
                self.next_base += 1;
                let changed = self.changed(&base.controlled);
                let command = base.commands.iter().position(|command| self.fires(command, &changed))?;
                Some(vec![Fired { base: self.next_base - 1, command }])
            }
            Process::Sync(parts) => {
                // Every part is visited, to keep the count of bases.
                let moves: Vec<_> = parts.iter().map(|part| self.moves(part)).collect();
                moves.into_iter().collect::<Option<Vec<_>>>().map(|moves| moves.concat())
            }
            Process::Async { branches, frame } => {
                let changed = self.changed(frame);
                let mut found = None;
                for branch in branches {
                    if found.is_none() && changed.iter().all(|var| branch.writes.contains(var)) {
                        found = self.moves(&branch.process);
                    } else {
                        self.next_base += branch.process.bases().len();
                    }
                }
                found
            }
        }
    }

    fn changed(&mut self, vars: &[VarId]) -> Vec<VarId> {
        let has_changed = |var: &VarId| {
            let differs =
                self.from.get(var).zip(self.to.get(var)).and_then(|(old, new)| self.evaluator.differ(old, new));
            self.undecided |= differs.is_none();
            differs != Some(false)
        };
        vars.iter().copied().filter(has_changed).collect()
    }

    fn fires(&mut self, command: &Command, changed: &[VarId]) -> bool {
        let writes = command.writes();
        if !changed.iter().all(|var| writes.binary_search(var).is_ok()) {
            return false;
        }
        let terms = &self.replayer.system.terms;
        if command.choices.is_empty() && self.evaluator.holds(command.guard) == Ok(false) {
            return false;
        }
        let is_given = |var: &VarId| self.from.get(var).is_some_and(|value| self.replayer.fits(*var, value));
        let missing: Vec<VarId> = command.choices.iter().copied().filter(|var| !is_given(var)).collect();
        let effect = command.effect(terms);
        let effect = if missing.is_empty() { effect } else { terms.project(&missing, 0, effect) };
        let holds = self.evaluator.holds(effect);
        self.undecided |= holds.is_err();
        holds == Ok(true)
    }
}
