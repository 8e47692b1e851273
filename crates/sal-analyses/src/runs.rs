//! Cheap random runs. A step is guessed from the assignments and confirmed by the interpreter; only where guesses fail
//! is a solver asked.

use fastrand::Rng;
use rustc_hash::FxHashSet;
use sal_ir::{Assignment, Base, Control, Evaluator, Process, Rational, Sort, State, System, Term, Trace, Value, VarId};
use sal_search::{Model, Walker};

const GUESSES: usize = 3;

/// After so many steps in a row that no guess found, it guesses only once in so many.
const PATIENCE: usize = 8;

/// A long run ends after so many steps, or once the interpreter has had to look at so many terms.
const MOST_STEPS: usize = 50_000;
const MOST_WORK: usize = 2_000_000;
/// In a hurry, it is left out if that work would not take it this deep.
const LEAST_DEPTH: usize = 2000;

/// What a step by the solver costs, in guessed steps.
const SOLVER_COST: usize = 8;

pub(crate) struct Runner<'m, 'a> {
    model: &'m Model<'a>,
    walker: Walker<'m, 'a>,
    random: Rng,
    /// The variables that no module controls.
    inputs: Vec<VarId>,
    /// The addresses of the commands that have been tried. The others go first.
    tried: FxHashSet<usize>,
    misses: usize,
    /// In guessed steps.
    pub cost: usize,
}

/// A step in the making.
struct Guess<'t> {
    rigid: &'t Assignment,
    now: Assignment,
    next: Assignment,
    /// Updates that read a next value which is not known yet.
    pending: Vec<(VarId, Term)>,
    /// Numbers without bounds change too.
    is_bold: bool,
}

impl<'m, 'a> Runner<'m, 'a> {
    pub fn new(model: &'m Model<'a>, control: &Control) -> Runner<'m, 'a> {
        let controlled = model.system.process.controlled();
        Runner {
            model,
            walker: Walker::new(model, 0, control),
            random: Rng::with_seed(0),
            inputs: model.vars.iter().copied().filter(|var| controlled.binary_search(var).is_err()).collect(),
            tried: FxHashSet::default(),
            misses: 0,
            cost: 0,
        }
    }

    pub fn start(&mut self) -> Option<Trace> {
        self.cost += SOLVER_COST;
        self.walker.start()
    }

    /// Adds a step to `run`, unless none is found.
    pub fn extend(&mut self, run: &mut Trace) -> Option<()> {
        let guesses = if self.misses < PATIENCE || self.misses.is_multiple_of(PATIENCE) { GUESSES } else { 0 };
        for attempt in 0..guesses {
            self.cost += 1;
            if let Some((now, next)) = self.guess(run, attempt == 0) {
                run.states.last_mut()?.values = now;
                run.states.push(State::new(next));
                self.misses = 0;
                return Some(());
            }
        }
        self.misses += 1;
        self.cost += SOLVER_COST;
        self.walker.extend(run)
    }

    /// The last state with its choices, and a successor.
    fn guess(&mut self, run: &Trace, is_bold: bool) -> Option<(Assignment, Assignment)> {
        let (model, now) = (self.model, run.states.last()?.values.clone());
        let mut step = Guess { rigid: &run.rigid, now, next: Assignment::new(), pending: Vec::new(), is_bold };
        for &choice in &model.choices {
            let value = self.any_value(choice, &step)?;
            step.now.insert(choice, value);
        }
        for at in 0..self.inputs.len() {
            let value = self.any_value(self.inputs[at], &step)?;
            step.next.insert(self.inputs[at], value);
        }
        self.moves(&model.system.process, &mut step).then_some(())?;
        while !step.pending.is_empty() {
            let pending = std::mem::take(&mut step.pending);
            self.assign(&pending, &mut step);
            (step.pending.len() < pending.len()).then_some(())?;
        }
        let Guess { rigid, now, mut next, .. } = step;
        for &var in &model.vars {
            let old = now.get(&var)?;
            next.entry(var)
                .or_insert_with(|| old.clone())
                .has_sort(model.terms, model.terms.info(var).sort)
                .then_some(())?;
        }
        (Evaluator::new(model.terms, rigid, &[&now, &next]).holds(model.transition()) == Ok(true))
            .then_some((now, next))
    }

    fn any_value(&mut self, var: VarId, step: &Guess) -> Option<Value> {
        let (terms, old) = (self.model.terms, step.now.get(&var));
        if let Some(size) = terms.domain_size(var).filter(|&size| size > 0) {
            return Some(terms.domain_value(var, self.random.u64(..size)));
        }
        let sort = terms.info(var).sort;
        if !sort.is_numeric() || (!step.is_bold && old.is_some()) {
            return old.cloned();
        }
        let scale = 1 << self.random.u32(0..6);
        let offset = Rational::from(self.random.i32(-scale..=2 * scale))
            / Rational::from(if sort == Sort::REAL { 4 } else { 1 });
        let near = old.and_then(Value::as_num).filter(|_| self.random.bool());
        Some(Value::Num(near.cloned().unwrap_or_default() + offset))
    }

    /// False if the state rules out every move of the process.
    fn moves(&mut self, process: &Process, step: &mut Guess) -> bool {
        match process {
            Process::Base(base) => self.fires(base, step).is_some(),
            Process::Sync(parts) => parts.iter().all(|part| self.moves(part, step)),
            Process::Async { branches, frame } => {
                let (first, pending) = (self.random.usize(..branches.len().max(1)), step.pending.len());
                let mover = branches[first..].iter().chain(&branches[..first]).find(|branch| {
                    step.pending.truncate(pending);
                    self.moves(&branch.process, step)
                });
                mover.inspect(|branch| step.keep(&branch.kept(frame))).is_some()
            }
        }
    }

    fn fires(&mut self, base: &Base, step: &mut Guess) -> Option<()> {
        let (model, mut order) = (self.model, Vec::from_iter(&base.commands));
        self.random.shuffle(&mut order);
        order.sort_by_key(|&command| self.tried.contains(&std::ptr::from_ref(command).addr()));
        let mut known = Evaluator::new(model.terms, step.rigid, &[&step.now, &step.next]);
        let command = order.into_iter().find(|command| known.holds(model.inline(command.guard)) != Ok(false))?;
        self.tried.insert(std::ptr::from_ref(command).addr());
        step.keep(&command.kept(base));
        for &var in &command.havoc {
            let value = self.any_value(var, step)?;
            step.next.insert(var, value);
        }
        self.assign(&command.updates, step);
        Some(())
    }

    fn assign(&self, updates: &[(VarId, Term)], step: &mut Guess) {
        let mut known = Evaluator::new(self.model.terms, step.rigid, &[&step.now, &step.next]);
        let values: Vec<_> = updates.iter().map(|&(_, value)| known.value(self.model.inline(value))).collect();
        for (&(var, update), value) in updates.iter().zip(values) {
            match value {
                Ok(value) => _ = step.next.insert(var, value),
                Err(_) => step.pending.push((var, update)),
            }
        }
    }
}

impl Guess<'_> {
    fn keep(&mut self, vars: &[VarId]) {
        self.next.extend(vars.iter().filter_map(|var| Some((*var, self.now.get(var)?.clone()))));
    }
}

/// Evaluates conditions over a state, or over a step, at the end of a run.
pub(crate) struct Ending<'r> {
    model: &'r Model<'r>,
    state: Evaluator<'r>,
    step: Option<Evaluator<'r>>,
}

impl<'r> Ending<'r> {
    pub fn of(model: &'r Model<'r>, run: &'r Trace) -> Ending<'r> {
        let last: Vec<_> = run.states[run.states.len().saturating_sub(2)..].iter().map(|it| &it.values).collect();
        let state = Evaluator::new(model.terms, &run.rigid, &last[last.len() - 1..]);
        Ending { model, state, step: (last.len() == 2).then(|| Evaluator::new(model.terms, &run.rigid, &last)) }
    }

    pub fn meets(&mut self, condition: Term) -> bool {
        let condition = self.model.inline(condition);
        let of_state = if self.model.terms.has_next(condition) { None } else { self.state.holds(condition).ok() };
        // The choices of a step are known only once it has been taken.
        of_state.or_else(|| self.step.as_mut()?.holds(condition).ok()) == Some(true)
    }
}

/// For each condition, a run that ends in it, if one long run meets it. That goes far deeper than an engine's search.
/// The runs have not been replayed.
pub(crate) fn long_run(
    system: &System,
    conditions: &[Term],
    is_hurried: bool,
    control: &Control,
) -> Vec<Option<Trace>> {
    let (model, mut found) = (Model::new(system), vec![None; conditions.len()]);
    let size = model.terms.post_order(conditions.iter().copied().chain([model.transition()])).len();
    let (mut runner, most) = (Runner::new(&model, control), MOST_STEPS.min(MOST_WORK / size));
    if is_hurried && most < LEAST_DEPTH {
        return found;
    }
    let mut run = Trace::default();
    while runner.cost < most && found.contains(&None) && !control.should_stop() {
        if runner.extend(&mut run).is_none() || has_outgrown(&run) {
            let Some(start) = runner.start() else { break };
            run = start;
        }
        let mut ending = Ending::of(&model, &run);
        for (slot, &condition) in found.iter_mut().zip(conditions) {
            if slot.is_none() && ending.meets(condition) {
                *slot = Some(run.clone());
            }
        }
    }
    found
}

/// Exact numbers can double in length at each step.
pub(crate) fn has_outgrown(run: &Trace) -> bool {
    use sal_ir::number_traits::BitTest;
    let mut numbers = run.states.last().into_iter().flat_map(|state| state.values.values()).filter_map(Value::as_num);
    numbers.any(|number| number.numerator().bit_len() + number.denominator().bit_len() > 512)
}
