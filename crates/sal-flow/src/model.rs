//! A system with flows as formulas, in which the flowing variables are still unconstrained.

use sal_ir::{
    Assignment, Base, Command, Evaluator, Fired, HybridOptions, Process, Rational, Sort, SortKind, System, Term, Terms,
    Value, Var, VarId, VarKind,
};

use sal_solver::Solver;

use crate::mode::{Flows, Mode};
use crate::relations::Relations;
use crate::throughout::throughout;

pub struct Model<'a> {
    pub system: &'a System,
    pub terms: &'a Terms,
    pub options: &'a HybridOptions,
    pub flows: Flows<'a>,
    pub modes: Vec<Mode>,
    /// For each base module, a choice among standing still (0) and its commands (from 1).
    pub selectors: Vec<VarId>,
    /// The choice of how long a step takes.
    pub duration: VarId,
    pub state: Term,
    pub init: Term,
    /// All of a step but the differential equations and the invariant between its ends.
    pub step: Term,
    /// More steps than `step`: flows lose the conjuncts of their guards that compare the two ends, and their period.
    pub relaxed: Term,
    /// Holds of the states that are not part of a flow that was cut in two.
    pub between: Term,
    /// What is read at the instants where flows are cut.
    pub watched: Vec<VarId>,
}

/// States, each with the choices of the step that leaves it.
#[derive(Clone, Debug)]
pub struct Path {
    pub rigid: Assignment,
    pub states: Vec<Assignment>,
}

impl Path {
    /// After a satisfiable check. `flags` are further state variables. Enclosures start only from rational numbers.
    pub fn read(model: &Model, flags: &[VarId], solver: &mut Solver, steps: usize) -> Option<Path> {
        let own = [model.system.vars.as_slice(), &model.choices(), flags].concat();
        let mut values = |vars, step| solver.assignment(vars, step).filter(|it| it.values().all(Value::is_rational));
        let states = (0..=steps as u32).map(|step| values(&own, step)).collect::<Option<_>>()?;
        Some(Path { rigid: values(&model.system.rigid, 0)?, states })
    }

    pub fn steps(&self) -> usize {
        self.states.len() - 1
    }

    /// Its step 0 is the state at index `from`.
    pub fn evaluator<'a>(&'a self, terms: &'a Terms, from: usize) -> Evaluator<'a> {
        Evaluator::new(terms, &self.rigid, &self.states[from..].iter().collect::<Vec<_>>())
    }

    pub fn number(&self, var: VarId, step: usize) -> Rational {
        let value = self.states[step].get(&var).or_else(|| self.rigid.get(&var));
        value.and_then(Value::as_num).cloned().unwrap_or_default()
    }
}

impl<'a> Model<'a> {
    pub fn new(system: &'a System, options: &'a HybridOptions) -> Result<Model<'a>, String> {
        let (terms, flows) = (&system.terms, Flows::new(system, options));
        let modes = flows.combinations()?.into_iter().map(|commands| flows.modes(commands));
        let modes = modes.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect();
        let selector = |(index, base): (usize, &Base)| {
            let elements = (0..=base.commands.len()).map(|command| format!("command#{index}#{command}")).collect();
            let sort = terms.declare_sort(SortKind::Enum { name: format!("commands#{index}"), elements });
            terms.helper(Var::new(format!("command#{index}"), sort, VarKind::Choice), 0)
        };
        let mut model = Model {
            selectors: system.process.bases().into_iter().enumerate().map(selector).collect(),
            duration: terms.helper(Var::new("duration#", Sort::REAL, VarKind::Choice), 0),
            state: system.state_formula(),
            init: system.init_formula(),
            step: Term::TRUE,
            relaxed: Term::TRUE,
            between: Term::TRUE,
            watched: Vec::new(),
            system,
            terms,
            options,
            flows,
            modes,
        };
        model.step = model.step_with(options, &|base, command| model.flows.guard(base, command));
        model.relaxed = model.relaxed_step(&HybridOptions { timed: None, ..options.clone() });
        Ok(model)
    }

    fn relaxed_step(&self, options: &HybridOptions) -> Term {
        let terms = self.terms;
        self.step_with(options, &|base, command| {
            let one_sided = |&conjunct: &Term| {
                let vars = terms.timed_vars([conjunct]);
                let state_at =
                    |step| vars.iter().any(|&(var, at)| at == step && terms.info(var).kind == VarKind::State);
                command.flow.is_none() || !(state_at(0) && state_at(1))
            };
            terms.and(terms.conjuncts(self.flows.guard(base, command)).into_iter().filter(one_sided))
        })
    }

    fn step_with(&self, options: &HybridOptions, guard: &dyn Fn(&Base, &Command) -> Term) -> Term {
        let (terms, duration) = (self.terms, self.terms.var(self.duration));
        let flowing = terms.or(self.modes.iter().map(|mode| self.selected(mode)));
        let mut bounds = vec![terms.le(terms.num(options.min_dwell.clone().unwrap_or_default()), duration)];
        bounds.push(terms.le(terms.num(0), duration));
        bounds.extend(options.timed.clone().map(|period| terms.eq(duration, terms.num(period))));
        let time = terms.ite(flowing, terms.and(bounds), terms.eq(duration, terms.num(0)));
        terms.and([self.moves(&self.system.process, 0, guard), time])
    }

    /// The steps of a process whose first base module has the index `first`.
    fn moves(&self, process: &Process, first: usize, guard: &dyn Fn(&Base, &Command) -> Term) -> Term {
        let terms = self.terms;
        let mut next = first;
        let mut place = |part: &Process| {
            let start = next;
            next += part.bases().len();
            start..next
        };
        match process {
            Process::Base(base) => terms.or(base.commands.iter().enumerate().map(|(index, command)| {
                let command = Command { guard: guard(base, command), ..command.clone() };
                terms.and([self.chooses(first, index + 1), command.relation(base, terms)])
            })),
            Process::Sync(parts) => terms.and(parts.iter().map(|part| self.moves(part, place(part).start, guard))),
            Process::Async { branches, frame } => {
                let all = first..first + process.bases().len();
                terms.or(branches.iter().map(|branch| {
                    let own = place(&branch.process);
                    let idle = all.clone().filter(|base| !own.contains(base)).map(|base| self.chooses(base, 0));
                    let moves = self.moves(&branch.process, own.start, guard);
                    terms.and(idle.chain([moves, terms.unchanged(branch.kept(frame))]))
                }))
            }
        }
    }

    /// That a base module stands still (0), or takes a command (from 1).
    pub fn chooses(&self, base: usize, element: usize) -> Term {
        let selector = self.selectors[base];
        self.terms.eq(self.terms.var(selector), self.terms.element(self.terms.info(selector).sort, element as u32))
    }

    /// That the flow commands of the step are exactly those of `mode`, in its case.
    pub fn selected(&self, mode: &Mode) -> Term {
        let terms = self.terms;
        let commands = terms.and(self.system.process.bases().into_iter().enumerate().map(|(index, base)| {
            match mode.commands.iter().find(|fired| fired.base == index) {
                Some(fired) => self.chooses(index, fired.command + 1),
                None => {
                    let flows = base.commands.iter().enumerate().filter(|(_, command)| command.flow.is_some());
                    terms.not(terms.or(flows.map(|(command, _)| self.chooses(index, command + 1))))
                }
            }
        }));
        terms.and([commands, mode.case])
    }

    /// The steps in one mode.
    pub fn step_in(&self, mode: &Mode) -> Term {
        let terms = self.terms;
        terms.substitute(terms.and([self.step, self.selected(mode)]), |var, _| {
            let fired = mode.commands.iter().find(|fired| self.selectors[fired.base] == var)?;
            Some(terms.element(terms.info(var).sort, fired.command as u32 + 1))
        })
    }

    /// That a step is not half of a flow.
    pub fn is_whole(&self) -> Term {
        self.terms.and([self.between, self.terms.shift(self.between, 1)])
    }

    /// Those of some steps that are not halves.
    pub fn whole(&self, steps: Term) -> Term {
        let mut known = [(self.terms.shift(self.between, 1), Term::TRUE)].into_iter().collect();
        self.terms.and([self.terms.rewrite(steps, &mut known, |term| term), self.is_whole()])
    }

    /// Those of `options` that hold of every step. What is assumed of a flow is not assumed of its halves.
    pub fn of_any_step(&self, options: &HybridOptions) -> HybridOptions {
        match self.between {
            Term::TRUE => options.clone(),
            _ => HybridOptions { min_dwell: None, opt: false, ..options.clone() },
        }
    }

    pub fn relations<'m>(&'m self, mode: &'m Mode) -> Relations<'m> {
        Relations::new(self.terms, mode, self.terms.var(self.duration))
    }

    /// What the unrefined abstraction knows of a flow.
    pub fn relations_of(&self, mode: &Mode, options: &HybridOptions) -> Term {
        let terms = self.terms;
        terms.and([self.relations(mode).cheap(options), throughout(terms, mode, terms.var(self.duration)).0])
    }

    /// What the unrefined abstraction adds to `step`.
    pub fn initial_relations(&self, options: &HybridOptions) -> Term {
        let (terms, weaker) = (self.terms, self.of_any_step(options));
        let all = |options| {
            terms
                .and(self.modes.iter().map(|mode| terms.implies(self.selected(mode), self.relations_of(mode, options))))
        };
        if weaker == *options { all(options) } else { terms.ite(self.is_whole(), all(options), all(&weaker)) }
    }

    /// Whether the unrefined abstraction has exactly the steps of the model.
    pub fn is_exact(&self) -> bool {
        let is_exact =
            |mode: &Mode| mode.dynamics.is_uniform() && throughout(self.terms, mode, self.terms.var(self.duration)).1;
        !self.options.opt && self.modes.iter().all(is_exact)
    }

    pub fn reals(&self) -> Vec<VarId> {
        self.system.vars.iter().copied().filter(|&var| self.terms.info(var).sort == Sort::REAL).collect()
    }

    pub fn choices(&self) -> Vec<VarId> {
        [self.system.choices(), self.selectors.clone(), vec![self.duration]].concat()
    }

    /// The commands of the step that leaves a state with these choices.
    pub fn fired(&self, choices: &Assignment) -> Vec<Fired> {
        let fired = |(base, selector)| match choices.get(selector)? {
            Value::Enum(_, element) => Some(Fired { base, command: element.checked_sub(1)? as usize }),
            _ => None,
        };
        self.selectors.iter().enumerate().filter_map(fired).collect()
    }

    /// That a path starts with the commands of this one.
    pub fn same_commands(&self, path: &Path) -> Term {
        let fired =
            (0..path.steps()).flat_map(|step| self.fired(&path.states[step]).into_iter().map(move |it| (step, it)));
        self.terms.and(fired.map(|(step, it)| self.terms.shift(self.chooses(it.base, it.command + 1), step as u32)))
    }

    /// The index of the mode of the step that leaves a state with these choices, if it is a flow.
    pub fn mode_of(&self, choices: &Assignment) -> Option<usize> {
        let (mut fired, bases) = (self.fired(choices), self.system.process.bases());
        fired.retain(|fired| bases[fired.base].commands[fired.command].flow.is_some());
        let no_constants = Assignment::new();
        let is_excluded =
            |case| case != Term::TRUE && Evaluator::new(self.terms, &no_constants, &[choices]).holds(case) == Ok(false);
        let own = (0..self.modes.len()).filter(|&at| self.modes[at].commands == fired);
        own.min_by_key(|&at| is_excluded(self.modes[at].case))
    }

    /// That steps 0 to `steps` are a run, apart from the differential equations.
    pub fn run(&self, step: Term, steps: usize) -> Term {
        let terms = self.terms;
        let states = (0..=steps as u32).map(|at| terms.shift(self.state, at));
        terms.and(states.chain((0..steps as u32).map(|at| terms.shift(step, at))).chain([self.init]))
    }
}
