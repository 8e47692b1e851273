//! Random runs of an instance. A solver gives the initial states, and the steps are guessed and tested.

use fastrand::Rng;
use rustc_hash::FxHashSet;
use sal_ir::{Assignment, Control, Rational, Sort, SortKind, State, System, Term, Terms, Trace, Value, VarId};
use sal_solver::{Answer, Solver};

use super::machine::{Machine, NodeId};

/// The constants, and then the state variables.
pub(crate) type Values = Vec<f64>;

/// How often one move is tried from one state.
const TRIES: usize = 6;

/// How many values an unbounded choice takes.
const SPREAD: u64 = 7;

#[derive(Clone)]
pub(crate) struct Run {
    pub states: Vec<Values>,
    /// For each step, its move and that move's choices.
    steps: Vec<(usize, Vec<f64>)>,
}

struct Action {
    choices: Vec<(NodeId, Vec<f64>)>,
    guard: NodeId,
    /// With what the next state must meet.
    relation: NodeId,
    /// The next values that are simply given, and the variables that keep theirs.
    updates: Vec<(NodeId, NodeId)>,
    kept: Vec<usize>,
}

pub(crate) struct Simulator<'a> {
    system: &'a System,
    pub machine: Machine,
    rng: Rng,
    vars: Vec<VarId>,
    current: Vec<NodeId>,
    /// For each state variable.
    next: Vec<NodeId>,
    actions: Vec<Action>,
    starts: Vec<Values>,
    starter: Solver,
    /// Demands that no initial state meets.
    impossible: FxHashSet<Term>,
    runs: usize,
}

impl Run {
    pub fn from(start: Values) -> Run {
        Run { states: vec![start], steps: Vec::new() }
    }

    pub fn last(&self) -> &Values {
        &self.states[self.steps.len()]
    }
}

fn candidates(terms: &Terms, var: VarId) -> Vec<f64> {
    let info = terms.info(var);
    let low = info.low.as_ref().map_or(0.0, |low| low.to_f64().value());
    let count = terms.domain_size(var).map_or(SPREAD, |size| size.min(4 * SPREAD));
    (0..count).map(|at| low + at as f64 / if info.sort == Sort::REAL { 2.0 } else { 1.0 }).collect()
}

impl<'a> Simulator<'a> {
    pub fn new(system: &'a System, seed: u64, control: &Control) -> Simulator<'a> {
        let (terms, mut machine) = (&system.terms, Machine::new(&system.terms));
        let vars = [&system.rigid[..], &system.vars].concat();
        let current = vars.iter().map(|&var| machine.compile(terms.var(var))).collect();
        let next = system.vars.iter().map(|&var| machine.compile(terms.next(var))).collect();
        let is_state = System { rigid: Vec::new(), axioms: Vec::new(), ..system.clone() }.state_formula();
        let base = system.process.bases()[0];
        let action = |command: &sal_ir::Command| {
            let kept: FxHashSet<VarId> = command.kept(base).into_iter().collect();
            let update = |&(var, value): &(VarId, Term)| (machine.compile(terms.next(var)), machine.compile(value));
            let (later, plain): (Vec<_>, Vec<_>) = command.updates.iter().partition(|it| terms.has_next(it.1));
            let updates = plain.iter().map(update).collect();
            let later = later.into_iter().map(|(var, value)| terms.eq(terms.next(var), value));
            let relation = terms.and(later.chain([command.guard, command.constraint, terms.shift(is_state, 1)]));
            let choice = |&var: &VarId| (machine.compile(terms.var(var)), candidates(terms, var));
            Action {
                choices: command.choices.iter().map(choice).collect(),
                guard: machine.compile(command.guard),
                relation: machine.compile(relation),
                updates,
                kept: (0..system.vars.len()).filter(|&at| kept.contains(&system.vars[at])).collect(),
            }
        };
        let actions = base.commands.iter().map(action).collect();
        let mut starter = Solver::quick(terms, control);
        starter.assert(terms.and([system.state_formula(), system.init_formula()]));
        let (rng, (starts, impossible)) = (Rng::with_seed(seed), Default::default());
        Simulator { system, machine, rng, vars, current, next, actions, starts, starter, impossible, runs: 0 }
    }

    /// Makes `values` the state that the machine evaluates.
    pub fn load(&mut self, values: &Values) {
        self.current.iter().zip(values).for_each(|(&var, &value)| self.machine.set(var, value));
    }

    /// The state at `step` of a solver's model.
    pub fn read(&self, solver: &mut Solver, step: u32) -> Option<Values> {
        read(&self.system.terms, &self.vars, solver, step)
    }

    /// For the step of a solver's model, among others the variables of its first state that make `outcome` true.
    pub fn causes(
        &mut self,
        solver: &mut Solver,
        [before, after]: [&Values; 2],
        outcome: Term,
    ) -> Option<FxHashSet<NodeId>> {
        let (terms, choices, constants) = (&self.system.terms, self.system.choices(), self.system.rigid.len());
        self.load(before);
        let machine = &mut self.machine;
        self.next.iter().zip(&after[constants..]).for_each(|(&var, &value)| machine.set(var, value));
        for (&choice, value) in choices.iter().zip(read(terms, &choices, solver, 0)?) {
            let choice = machine.compile(terms.var(choice));
            machine.set(choice, value);
        }
        let action = self.actions.iter().find(|action| {
            let is_updated = action.updates.iter().all(|&(var, value)| machine.value(var) == machine.value(value));
            is_updated
                && action.kept.iter().all(|at| before[constants + at] == after[constants + at])
                && machine.holds(action.relation) == Some(true)
        })?;
        let (outcome, mut causes) = (machine.compile(outcome), FxHashSet::default());
        machine.explain(outcome, &mut causes);
        machine.explain(action.guard, &mut causes);
        for (at, &var) in self.next.iter().enumerate().filter(|it| causes.contains(it.1)).collect::<Vec<_>>() {
            match action.updates.iter().find(|it| it.0 == var) {
                Some(&(_, value)) => machine.explain(value, &mut causes),
                None => _ = causes.insert(self.current[constants + at]),
            }
        }
        Some(causes)
    }

    /// An initial state, which is a new one ever more seldom. It rather meets each of `wishes`.
    pub fn start(&mut self, wishes: &[Term]) -> Option<Values> {
        self.runs += 1;
        if self.starts.len().pow(2) < 16 * self.runs {
            let new = self.new_start(wishes);
            self.starts.extend(new);
        }
        (!self.starts.is_empty()).then(|| self.starts[self.rng.usize(..self.starts.len())].clone())
    }

    fn new_start(&mut self, wishes: &[Term]) -> Option<Values> {
        let terms = &self.system.terms;
        let mut demands: Vec<Term> = Vec::new();
        for &var in &self.vars {
            let values = candidates(terms, var);
            let value = terms.value(&exact(terms, var, values[self.rng.usize(..values.len())])?)?;
            demands.push(terms.eq(terms.var(var), value));
        }
        self.rng.shuffle(&mut demands);
        let wishes: Vec<Term> = wishes.iter().copied().filter(|_| self.rng.u8(..5) > 0).collect();
        demands.splice(..0, wishes);
        demands.retain(|demand| !self.impossible.contains(demand));
        loop {
            match self.starter.check(&demands) {
                Answer::Sat => return read(terms, &self.vars, &mut self.starter, 0),
                Answer::Unknown => return None,
                Answer::Unsat => {}
            }
            let core = self.starter.core();
            let dropped = demands.remove(demands.iter().rposition(|demand| core.contains(demand))?);
            self.impossible.extend((core.len() == 1).then_some(dropped));
        }
    }

    /// Takes up to `length` more steps. `visit` sees each new state loaded, and says whether to go on.
    pub fn extend(&mut self, run: &mut Run, length: usize, visit: &mut dyn FnMut(&mut Machine) -> bool) {
        // Each run has favourites of its own, since no one mix of moves reaches all corners.
        let weights: Vec<f64> = self.actions.iter().map(|_| f64::from(1 << self.rng.u8(..5))).collect();
        self.load(run.last());
        for _ in 0..length {
            let mut order: Vec<(f64, usize)> = weights.iter().map(|it| -self.rng.f64().ln() / it).zip(0..).collect();
            order.sort_by(|one, other| one.0.total_cmp(&other.0));
            let step = order.into_iter().find_map(|(_, action)| {
                self.actions[action].choices.iter().for_each(|&(choice, _)| self.machine.forget(choice));
                self.next.iter().for_each(|&var| self.machine.forget(var));
                Some((action, self.choose(action, 0, run.last(), &mut TRIES.clone())?))
            });
            let Some((action, state)) = step else { return };
            let choices = self.actions[action].choices.iter().map(|&(choice, _)| self.machine.value(choice));
            run.steps.push((action, choices.collect()));
            self.load(&state);
            run.states.push(state);
            if !visit(&mut self.machine) {
                return;
            }
        }
    }

    /// Another state, by some values of the choices from the one at `first` on.
    fn choose(&mut self, action: usize, first: usize, from: &Values, tries: &mut usize) -> Option<Values> {
        if self.machine.holds(self.actions[action].guard) == Some(false) {
            return None;
        }
        let Some((choice, mut values)) = self.actions[action].choices.get(first).cloned() else {
            *tries -= 1;
            return self.successor(action, from).filter(|state| state != from);
        };
        self.rng.shuffle(&mut values);
        for value in values {
            self.machine.set(choice, value);
            if let found @ Some(_) = (*tries > 0).then(|| self.choose(action, first + 1, from, tries)).flatten() {
                return found;
            }
        }
        self.machine.forget(choice);
        None
    }

    fn successor(&mut self, action: usize, from: &Values) -> Option<Values> {
        let (Action { relation, updates, kept, .. }, constants) = (&self.actions[action], self.system.rigid.len());
        let (terms, machine, rng) = (&self.system.terms, &mut self.machine, &mut self.rng);
        let mut found = None;
        for _ in 0..TRIES {
            kept.iter().for_each(|&at| machine.set(self.next[at], from[constants + at]));
            for &(var, value) in updates {
                let value = machine.value(value);
                machine.set(var, value);
            }
            while machine.demand(*relation, true, None) {}
            let is_forced = machine.holds(*relation) == Some(false);
            while machine.demand(*relation, true, Some(rng)) {}
            for (at, &var) in self.next.iter().enumerate() {
                if machine.value(var).is_nan() {
                    machine.set(var, guess(terms, self.system.vars[at], (from, constants + at), rng));
                    while machine.demand(*relation, true, None) {}
                }
            }
            if machine.holds(*relation) == Some(true) {
                found = Some(
                    from[..constants].iter().copied().chain(self.next.iter().map(|&it| machine.value(it))).collect(),
                );
            }
            self.next.iter().for_each(|&var| machine.forget(var));
            if is_forced || found.is_some() {
                break;
            }
        }
        found
    }

    /// The run without the steps that it does not need to end where `holds` fails.
    pub fn trim(&mut self, mut run: Run, holds: NodeId) -> Run {
        for left_out in (0..run.steps.len()).rev() {
            let before = left_out.min(run.steps.len());
            let mut shorter = Run { states: run.states[..=before].to_vec(), steps: run.steps[..before].to_vec() };
            for (action, choices) in run.steps.iter().skip(before + 1) {
                self.load(shorter.last());
                let own = self.actions[*action].choices.iter().zip(choices);
                own.for_each(|(&(choice, _), &value)| self.machine.set(choice, value));
                if let Some(state) = self.successor(*action, shorter.last()) {
                    shorter.states.push(state);
                    shorter.steps.push((*action, choices.clone()));
                }
            }
            self.load(shorter.last());
            if self.machine.holds(holds) == Some(false) {
                run = shorter;
            }
        }
        run
    }

    /// Its states, with no choices.
    pub fn trace(&self, run: &Run) -> Option<Trace> {
        let (terms, constants) = (&self.system.terms, self.system.rigid.len());
        let assign = |vars: &[VarId], values: &[f64]| -> Option<Assignment> {
            vars.iter().zip(values).map(|(&var, &value)| Some((var, exact(terms, var, value)?))).collect()
        };
        let states = run.states.iter().map(|it| assign(&self.system.vars, &it[constants..]).map(State::new));
        let rigid = assign(&self.system.rigid, run.last())?;
        Some(Trace { rigid, states: states.collect::<Option<_>>()?, ..Trace::default() })
    }
}

/// A value for the variable at `place` of the next state. An unbounded one is near its own or another's.
fn guess(terms: &Terms, var: VarId, (from, place): (&Values, usize), rng: &mut Rng) -> f64 {
    if terms.domain_size(var).is_some() {
        let values = candidates(terms, var);
        return values[rng.usize(..values.len())];
    }
    let near = from[if rng.u8(..4) == 0 { rng.usize(..from.len()) } else { place }];
    let by = f64::from(rng.i8(-1..=3));
    if terms.info(var).sort == Sort::REAL { near + by / f64::from(1 << rng.u8(..3)) } else { near.floor() + by }
}

fn read(terms: &Terms, vars: &[VarId], solver: &mut Solver, step: u32) -> Option<Values> {
    let number = |&var: &VarId| match solver.value_at(terms.var(var), step)? {
        Value::Bool(holds) => Some(f64::from(u8::from(holds))),
        Value::Enum(_, index) => Some(f64::from(index)),
        value => Some(value.as_num()?.to_f64().value()),
    };
    vars.iter().map(number).collect()
}

fn exact(terms: &Terms, var: VarId, value: f64) -> Option<Value> {
    let sort = terms.info(var).sort;
    Some(match terms.sort_kind(sort) {
        SortKind::Bool => Value::Bool(value != 0.0),
        SortKind::Enum { .. } => Value::Enum(sort, value as u32),
        _ => Value::Num(Rational::simplest_from_f64(value)?),
    })
}
