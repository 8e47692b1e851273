//! The ways in which time can pass: sets of flow commands that fire together.

use rustc_hash::FxHashMap;
use sal_ir::{
    Base, Command, ConstraintKind, Fired, Flow, HybridOptions, Op, Process, Sort, System, Term, Terms, VarId,
};

use crate::arithmetic::implies;
use crate::dynamics::Dynamics;
use crate::invariant::{Invariant, Moving};
use crate::logic::{normal_form, split_conditionals};

const MOST_MODES: usize = 1024;
const MOST_CASES: usize = 32;

/// Flow commands merged into one system of equations with one duration.
#[derive(Debug)]
pub struct Mode {
    pub commands: Vec<Fired>,
    /// Where the conditions in their rates come out as in this mode. It reads nothing that moves.
    pub case: Term,
    pub dynamics: Dynamics,
    /// The variables that a cyclic or `IN` definition ties to a flowing one, without determining them.
    pub drifting: Vec<VarId>,
    /// It includes that each instant is a state.
    pub invariant: Invariant,
    /// The certain invariant, with what it asks of the drifting variables.
    pub at_instant: Term,
}

impl Mode {
    pub fn unbounded(commands: Vec<Fired>, dynamics: Dynamics) -> Mode {
        Mode {
            commands,
            case: Term::TRUE,
            dynamics,
            drifting: Vec::new(),
            invariant: Invariant::NONE,
            at_instant: Term::TRUE,
        }
    }

    pub fn moving(&self) -> Moving<'_> {
        Moving { flowing: &self.dynamics.flowing, drifting: &self.drifting }
    }

    /// All that its equations and its invariant depend on.
    pub fn reads(&self, terms: &Terms) -> Vec<VarId> {
        [self.dynamics.held.clone(), terms.free_vars([self.at_instant, self.invariant.demanded])].concat()
    }
}

/// Reads the flows of one system.
pub struct Flows<'a> {
    system: &'a System,
    options: &'a HybridOptions,
    definitions: FxHashMap<VarId, Term>,
    /// The conjuncts of what makes a state, without defined variables.
    state: Vec<Term>,
}

impl<'a> Flows<'a> {
    pub fn new(system: &'a System, options: &'a HybridOptions) -> Flows<'a> {
        let mut flows = Flows { system, options, definitions: crate::definitions::solved(system), state: Vec::new() };
        flows.state = system.terms.conjuncts(flows.expand(system.state_formula()));
        flows
    }

    /// Whether [`Flows::expand`] replaces it.
    pub fn is_defined(&self, var: VarId) -> bool {
        self.definitions.contains_key(&var)
    }

    /// Defined variables change along with what they read, so a flow must see through them.
    pub fn expand(&self, term: Term) -> Term {
        let terms = &self.system.terms;
        terms.substitute(term, |var, step| self.definitions.get(&var).map(|&value| terms.shift(value, step)))
    }

    /// The guard, with the primed copies that `--copyguard` adds to a flow.
    pub fn guard(&self, base: &Base, command: &Command) -> Term {
        let terms = &self.system.terms;
        if !self.options.copyguard || command.flow.is_none() {
            return command.guard;
        }
        let own =
            |var| terms.info(var).sort == Sort::REAL && base.controlled.iter().chain(&base.defined).any(|&v| v == var);
        let unprimed = terms.conjuncts(command.guard).into_iter().filter(|&conjunct| !terms.has_next(conjunct));
        let copies = unprimed.map(|conjunct| terms.substitute(conjunct, |var, _| own(var).then(|| terms.next(var))));
        terms.and(copies.chain([command.guard]))
    }

    fn equations(&self, commands: &[Fired]) -> Vec<(VarId, Term)> {
        let rates = self.parts(commands).into_iter().flat_map(|(_, _, flow)| &flow.rates);
        rates.map(|&(var, rate)| (var, self.expand(rate))).collect()
    }

    pub fn mode(&self, commands: Vec<Fired>) -> Result<Mode, String> {
        self.mode_in(Term::TRUE, &self.equations(&commands), commands)
    }

    /// Under `timed`, one mode for each way in which held values, such as a saturated command, select the rates.
    pub fn modes(&self, commands: Vec<Fired>) -> Result<Vec<Mode>, String> {
        let (terms, mut modes) = (&self.system.terms, Vec::new());
        let mut pending = vec![(Term::TRUE, self.equations(&commands))];
        while let Some((case, equations)) = pending.pop() {
            let is_held = |condition: Term| {
                terms
                    .timed_vars([condition])
                    .iter()
                    .all(|&(var, step)| step == 0 && equations.iter().all(|it| it.0 != var))
            };
            let conditionals =
                terms.post_order(equations.iter().map(|it| it.1)).into_iter().filter(|&it| *terms.op(it) == Op::Ite);
            let condition = conditionals.map(|it| terms.args(it)[0]).rfind(|&it| is_held(it) && !terms.has_binder(it));
            match condition.filter(|_| self.options.timed.is_some() && modes.len() + pending.len() < MOST_CASES) {
                None => modes.push(self.mode_in(case, &equations, commands.clone())?),
                Some(condition) => pending.extend([true, false].map(|holds| {
                    let mut known = [(condition, terms.bool(holds))].into_iter().collect();
                    let decided = equations.iter().map(|&(var, rate)| (var, terms.rewrite(rate, &mut known, |it| it)));
                    (terms.and([case, terms.eq(condition, terms.bool(holds))]), decided.collect())
                })),
            }
        }
        Ok(modes)
    }

    fn mode_in(&self, case: Term, equations: &[(VarId, Term)], commands: Vec<Fired>) -> Result<Mode, String> {
        let terms = &self.system.terms;
        if equations.is_empty() {
            return Err("the command is not a flow".into());
        }
        let dynamics = Dynamics::new(terms, equations)?;
        let drifting = self.drifting(&dynamics);
        if let Some(&var) = drifting.iter().find(|var| dynamics.held.contains(var) || terms.mentions(case, **var)) {
            let name = &terms.info(var).name;
            return Err(format!("a flow reads `{name}`, which changes during it and is not defined by an equation"));
        }
        let moving = Moving { flowing: &dynamics.flowing, drifting: &drifting };
        // So that a run is validated only against the rates that its values select.
        let selected = Invariant::sure(split_conditionals(terms, normal_form(terms, case)));
        let mut invariant = self.invariant(&commands, moving).and(terms, selected);
        let at_instant = invariant.certain;
        for &var in &drifting {
            invariant = invariant.without(terms, var).map(|holds| self.beyond_state(holds, moving));
        }
        Ok(Mode { commands, case, dynamics, drifting, invariant, at_instant })
    }

    fn parts(&self, commands: &[Fired]) -> Vec<(&'a Base, &'a Command, &'a Flow)> {
        let bases = self.system.process.bases();
        let part = |fired: &Fired| {
            let base = *bases.get(fired.base)?;
            let command = base.commands.get(fired.command)?;
            Some((base, command, command.flow.as_ref()?))
        };
        commands.iter().filter_map(part).collect()
    }

    pub(crate) fn state(&self) -> &[Term] {
        &self.state
    }

    /// Of flow commands that fire together. It includes that each instant is a state.
    pub(crate) fn invariant(&self, commands: &[Fired], moving: Moving) -> Invariant {
        let terms = &self.system.terms;
        let types = terms.and(self.state.iter().copied().filter(|&conjunct| moving.moves(terms, conjunct)));
        let types = self.beyond_state(split_conditionals(terms, normal_form(terms, types)), moving);
        let mut invariant = Invariant::sure(types);
        for (base, command, flow) in self.parts(commands) {
            let (guard, section) = (self.expand(self.guard(base, command)), self.expand(flow.invariant));
            let mut kept = command.kept(base);
            kept.extend(command.updates.iter().filter(|&&(var, value)| value == terms.var(var)).map(|&(var, _)| var));
            invariant = invariant.and(terms, Invariant::of(terms, moving, guard, section, &kept));
        }
        invariant
    }

    /// The conjuncts of a normal form that can fail while the variables that stand still keep to their types.
    fn beyond_state(&self, formula: Term, moving: Moving) -> Term {
        let terms = &self.system.terms;
        let can_fail = |&conjunct: &Term| {
            let read = terms.free_vars([conjunct]);
            let is_given = |&given: &Term| {
                terms.free_vars([given]).into_iter().all(|var| read.contains(&var) && !moving.contains(var))
            };
            implies(terms, terms.and(self.state.iter().copied().filter(is_given)), conjunct) != Some(true)
        };
        terms.and(terms.conjuncts(formula).into_iter().filter(can_fail))
    }

    fn drifting(&self, dynamics: &Dynamics) -> Vec<VarId> {
        let bases = self.system.process.bases();
        let definitions = self.system.constraints.iter().filter(|c| c.kind == ConstraintKind::Definition);
        let groups: Vec<Vec<VarId>> =
            definitions.map(|c| self.system.terms.free_vars([self.expand(c.holds)])).collect();
        let mut drifting: Vec<VarId> = Vec::new();
        loop {
            let moves =
                |group: &&Vec<VarId>| group.iter().any(|v| dynamics.flowing.contains(v) || drifting.contains(v));
            let is_new = |var: &&VarId| !drifting.contains(var) && bases.iter().any(|base| base.defined.contains(var));
            let Some(&var) = groups.iter().filter(moves).flatten().find(is_new) else { return drifting };
            drifting.push(var);
        }
    }

    /// The nonempty sets of flow commands that the composition lets fire in one step.
    pub fn combinations(&self) -> Result<Vec<Vec<Fired>>, String> {
        let mut all = combinations(&self.system.process, &mut 0)
            .ok_or_else(|| format!("flows can be combined in more than {MOST_MODES} ways"))?;
        all.retain(|commands| !commands.is_empty());
        Ok(all)
    }
}

fn combinations(process: &Process, bases: &mut usize) -> Option<Vec<Vec<Fired>>> {
    let tidy = |mut all: Vec<Vec<Fired>>| {
        all.sort();
        all.dedup();
        (all.len() <= MOST_MODES).then_some(all)
    };
    match process {
        Process::Base(base) => {
            let index = std::mem::replace(bases, *bases + 1);
            let alone =
                |(command, it): (usize, &Command)| it.flow.iter().map(|_| Fired { base: index, command }).collect();
            tidy(base.commands.iter().enumerate().map(alone).collect())
        }
        Process::Sync(parts) => parts.iter().try_fold(vec![Vec::new()], |all, part| {
            let own = combinations(part, bases)?;
            tidy(all.iter().flat_map(|first| own.iter().map(|second| [first.as_slice(), second].concat())).collect())
        }),
        Process::Async { branches, .. } => {
            let each: Option<Vec<_>> = branches.iter().map(|branch| combinations(&branch.process, bases)).collect();
            tidy(each?.concat())
        }
    }
}
