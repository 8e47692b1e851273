//! Random runs, one solver call to a step.

use fastrand::Rng;
use rustc_hash::FxHashMap;
use sal_ir::{Assignment, Control, Process, Replayer, Sort, State, System, Term, Trace, Value, VarId};
use sal_solver::{Answer, Solver, decide_closed};

use crate::model::Model;

/// Pinning a state leaves atoms behind in the solver, which slow it down.
const STEPS_BETWEEN_RESETS: usize = 40;

/// How many free variables get a value suggested in one step.
const NUDGES: usize = 6;

pub struct Walker<'m, 'a> {
    model: &'m Model<'a>,
    solver: Solver,
    random: Rng,
    transition: Term,
    /// The variables that commands do not determine.
    free: Vec<VarId>,
    /// By the numbers of base module and command.
    relations: FxHashMap<(usize, usize), Term>,
    steps: usize,
}

impl<'m, 'a> Walker<'m, 'a> {
    pub fn new(model: &'m Model<'a>, seed: u64, control: &Control) -> Walker<'m, 'a> {
        let controlled = model.system.process.controlled();
        let havoc: rustc_hash::FxHashSet<VarId> =
            model.system.commands().flat_map(|it| it.havoc.iter().copied()).collect();
        let is_free = |var: &VarId| havoc.contains(var) || controlled.binary_search(var).is_err();
        Walker {
            model,
            solver: Solver::quick(model.terms, control),
            random: Rng::with_seed(seed),
            transition: model.transition(),
            free: model.vars.iter().copied().filter(is_free).collect(),
            relations: FxHashMap::default(),
            steps: 0,
        }
    }

    /// A run of one initial state.
    pub fn start(&mut self) -> Option<Trace> {
        let model = self.model;
        self.solver.reset();
        self.solver.assert(model.terms.and([model.state, model.init]));
        self.steps = 0;
        let vars = [&model.vars[..], &model.system.rigid].concat();
        let wishes = (0..vars.len().min(4 * NUDGES)).filter_map(|_| self.nudge(&vars, 0, &Assignment::new())).collect();
        self.grant(&[], wishes)?;
        model.trace(&mut self.solver, 0..=0)
    }

    /// Adds a step to `run`, unless none is found.
    pub fn extend(&mut self, run: &mut Trace) -> Option<()> {
        let (model, terms) = (self.model, self.model.terms);
        if self.steps.is_multiple_of(STEPS_BETWEEN_RESETS) {
            self.solver.reset();
            self.solver.assert(self.transition);
        }
        self.steps += 1;
        let last = &mut run.states.last_mut()?.values;
        let known = model.vars.iter().map(|var| (var, &last[var])).chain(&run.rigid);
        let pins = pin(terms, known)?;
        let mut wishes = Vec::new();
        let mut evaluator = sal_ir::Evaluator::new(terms, &run.rigid, &[last]);
        self.choose(&model.system.process, &mut 0, &mut evaluator, &mut wishes);
        let free = std::mem::take(&mut self.free);
        wishes.extend((0..free.len().min(NUDGES)).filter_map(|_| self.nudge(&free, 1, last)));
        self.free = free;
        wishes.extend((0..model.choices.len().min(NUDGES)).filter_map(|_| self.nudge(&model.choices, 0, last)));
        self.grant(&pins, wishes)?;
        last.append(&mut self.solver.assignment(&model.choices, 0)?);
        run.states.push(State::new(self.solver.assignment(&model.vars, 1)?));
        Some(())
    }

    /// Finds a model of `needs` and of as many `wishes` as come easily, the earlier ones first.
    fn grant(&mut self, needs: &[Term], mut wishes: Vec<Term>) -> Option<()> {
        let mut failures = 0;
        loop {
            match self.solver.check(&[needs, &wishes].concat()) {
                Answer::Sat => return Some(()),
                Answer::Unknown => return None,
                Answer::Unsat => failures += 1,
            }
            let core = self.solver.core();
            let culprit = wishes.iter().rposition(|wish| core.contains(wish))?;
            wishes.remove(culprit);
            if failures > NUDGES {
                wishes.truncate(culprit);
            }
        }
    }

    /// Adds the relations of commands that might fire together. False if the current state rules out all.
    fn choose(
        &mut self,
        process: &Process,
        next_base: &mut usize,
        state: &mut sal_ir::Evaluator,
        out: &mut Vec<Term>,
    ) -> bool {
        let model = self.model;
        match process {
            Process::Base(base) => {
                *next_base += 1;
                let mut order: Vec<usize> = (0..base.commands.len()).collect();
                self.random.shuffle(&mut order);
                let Some(at) =
                    order.into_iter().find(|&at| state.holds(model.inline(base.commands[at].guard)) != Ok(false))
                else {
                    return false;
                };
                let relation = || model.inline(base.commands[at].relation(base, model.terms));
                out.push(*self.relations.entry((*next_base, at)).or_insert_with(relation));
                true
            }
            Process::Sync(parts) => parts.iter().filter(|part| !self.choose(part, next_base, state, out)).count() == 0,
            Process::Async { branches, .. } => {
                let mut enabled = Vec::new();
                for branch in branches {
                    let mut wishes = Vec::new();
                    if self.choose(&branch.process, next_base, state, &mut wishes) {
                        enabled.push(wishes);
                    }
                }
                self.random.choice(enabled).map(|wishes| out.extend(wishes)).is_some()
            }
        }
    }

    /// A wish for the value at `step` of one of `vars`: any of a small type, or a number near its `current` one.
    fn nudge(&mut self, vars: &[VarId], step: u32, current: &Assignment) -> Option<Term> {
        let (terms, var) = (self.model.terms, *self.random.choice(vars)?);
        let (term, sort) = (terms.var_at(var, step), terms.info(var).sort);
        if let Some(size) = terms.domain_size(var).filter(|&size| size > 0) {
            return Some(terms.eq(term, terms.value(&terms.domain_value(var, self.random.u64(..size)))?));
        }
        let scale = 1 << self.random.u32(0..6);
        let offset = terms.num(self.random.i32(-scale..=2 * scale));
        let offset = if sort == Sort::REAL { terms.div(offset, terms.num(4)) } else { offset };
        let near = current.get(&var).and_then(|value| terms.value(value)).unwrap_or(terms.num(0));
        sort.is_numeric().then(|| terms.eq(term, terms.add(near, offset)))
    }
}

/// That the variables have these values at step 0. Elements of an uninterpreted sort cannot be named.
pub fn pin<'v>(terms: &sal_ir::Terms, values: impl Iterator<Item = (&'v VarId, &'v Value)>) -> Option<Vec<Term>> {
    values.map(|(&var, value)| Some(terms.eq(terms.var(var), terms.value(value)?))).collect()
}

/// A random run of up to `steps` steps, the same for the same `seed`. It is shorter if no further step is found,
/// and says so if there is none.
pub fn simulate(system: &System, steps: usize, seed: u64, control: &Control) -> Result<Trace, String> {
    let model = Model::new(system);
    let mut walker = Walker::new(&model, seed, control);
    let mut run = walker.start().ok_or("no initial state was found")?;
    if pin(model.terms, run.states[0].values.iter().chain(&run.rigid)).is_none() {
        run = whole_run(&model, steps as u32, control).unwrap_or(run);
    } else {
        while run.states.len() <= steps && walker.extend(&mut run).is_some() {}
    }
    let decide = |formula| decide_closed(model.terms, formula, control);
    let replayer = Replayer::new(system).deciding_with(&decide);
    replayer.run(&mut run).map_err(|error| error.to_string())?;
    let stopped_at = run.states.last().filter(|_| run.states.len() <= steps && !control.should_stop());
    run.ends_in_deadlock = stopped_at.is_some_and(|last| replayer.is_stuck(&run.rigid, &last.values) == Ok(true));
    Ok(run)
}

/// The longest run of up to `steps` steps, where states cannot be pinned one after the other.
fn whole_run(model: &Model, steps: u32, control: &Control) -> Option<Trace> {
    let mut paths = crate::unrolling::Unrolling::forward(model, Solver::quick(model.terms, control));
    let length = (0..=steps).rev().find(|&length| {
        let path = paths.path(length);
        paths.solver.check(&path) == Answer::Sat
    })?;
    model.trace(&mut paths.solver, 0..=length)
}
