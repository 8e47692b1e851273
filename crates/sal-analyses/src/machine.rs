//! The state machine of one variable: which commands can take it from which value to which, and whether a run does.

use sal_ir::{Fired, Goal, Problem, Process, Role, System, Term, Terms, Var, VarId, VarKind};
use sal_solver::{Answer, Solver};
use serde::{Deserialize, Serialize};

use crate::Desk;

/// A picture of more says nothing.
pub const MOST_VALUES: u64 = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Knowledge {
    /// A checked run from an initial state gets there.
    Reachable,
    /// It was neither reached nor ruled out.
    Possible,
    /// It is proved that no run gets there.
    Unreachable,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Move {
    pub fired: Fired,
    /// Indices into the variable's domain.
    pub from: usize,
    pub to: usize,
    pub knowledge: Knowledge,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Machine {
    /// For each value, whether it is initial, and whether a run has it.
    pub values: Vec<(bool, Knowledge)>,
    /// Those that some state allows. A step that leaves the variable alone, and does not test it, is none.
    pub moves: Vec<Move>,
    /// Otherwise the solver gave up, and initial values or moves may be missing.
    pub is_complete: bool,
}

/// `var` has at most [`MOST_VALUES`] values.
pub fn state_machine(desk: Desk, system: &System, var: VarId) -> Machine {
    let terms = &system.terms;
    let domain = (0..terms.domain_size(var).unwrap_or(0)).filter_map(|at| terms.value(&terms.domain_value(var, at)));
    let mut search = Search { terms, var, domain: domain.collect(), is_complete: true };
    let (mut solver, state) = (Solver::new(terms, desk.control), system.state_formula());
    solver.assert(state);
    let initial = search.cases(&mut solver, system.init_formula(), 0);

    solver.assert(terms.shift(state, 1));
    let mut moves = Vec::new();
    for (fired, must_change) in bearing_on(system, var) {
        if desk.control.should_stop() {
            search.is_complete = false;
            break;
        }
        let change = if must_change { terms.not(terms.unchanged([var])) } else { Term::TRUE };
        let cases = search.cases(&mut solver, terms.and([steps_with(&system.process, fired, terms), change]), 1);
        moves.extend(cases.into_iter().map(|(from, to)| Move { fired, from, to, knowledge: Knowledge::Possible }));
    }

    let outcomes = desk.ask(search.watching(system, &moves), desk.control.remaining());
    for (step, outcome) in moves.iter_mut().zip(outcomes) {
        step.knowledge = match outcome.as_ref().and_then(|it| it.as_ref().ok()).map(|verdict| verdict.conclusion()) {
            Some(Err(_)) => Knowledge::Reachable,
            Some(Ok(proof)) if proof.assumed.is_empty() => Knowledge::Unreachable,
            _ => Knowledge::Possible,
        };
    }
    let value = |index: usize| {
        let is_initial = initial.iter().any(|&(value, _)| value == index);
        let entries = moves.iter().filter(|step| step.to == index).map(|step| step.knowledge);
        let unseen = if search.is_complete { Knowledge::Unreachable } else { Knowledge::Possible };
        (is_initial, if is_initial { Knowledge::Reachable } else { entries.fold(unseen, Knowledge::min) })
    };
    Machine { values: (0..search.domain.len()).map(value).collect(), is_complete: search.is_complete, moves }
}

/// The commands that may change `var` or that test it, each with whether only its changes count.
fn bearing_on(system: &System, var: VarId) -> Vec<(Fired, bool)> {
    let (terms, bases) = (&system.terms, system.process.bases());
    let definition = system.expanded_definitions().get(&var).copied();
    let (sources, controlled) =
        (system.state_vars([definition.unwrap_or(terms.var(var))]), system.process.controlled());
    let is_free = sources.iter().any(|source| controlled.binary_search(source).is_err());
    let mut found = Vec::new();
    for (base, module) in bases.iter().enumerate() {
        let owns = module.own_vars().any(|own| own == var);
        for (command, it) in module.commands.iter().enumerate() {
            let writes = it.writes();
            let names_it = writes.contains(&var) || (owns && terms.mentions(it.guard, var));
            if names_it || is_free || writes.iter().any(|written| sources.contains(written)) {
                found.push((Fired { base, command }, !names_it));
            }
        }
    }
    found
}

/// Which of `parts` holds their base module number `base`, and its number within that part.
fn holder<'a>(parts: impl Iterator<Item = &'a Process>, mut base: usize) -> (usize, usize) {
    for (index, size) in parts.map(|part| part.bases().len()).enumerate() {
        match base.checked_sub(size) {
            Some(rest) => base = rest,
            None => return (index, base),
        }
    }
    unreachable!("each base module is in some part")
}

/// The steps of `process` in which a command fires.
fn steps_with(process: &Process, Fired { base, command }: Fired, terms: &Terms) -> Term {
    match process {
        Process::Base(module) => module.commands[command].relation(module, terms),
        Process::Sync(parts) => {
            let (at, base) = holder(parts.iter(), base);
            terms.and(parts.iter().enumerate().map(|(index, part)| match index == at {
                true => steps_with(part, Fired { base, command }, terms),
                false => part.relation(terms, &|base, command| command.relation(base, terms)),
            }))
        }
        Process::Async { branches, frame } => {
            let (at, base) = holder(branches.iter().map(|branch| &branch.process), base);
            let step = steps_with(&branches[at].process, Fired { base, command }, terms);
            terms.and([step, terms.unchanged(branches[at].kept(frame))])
        }
    }
}

struct Search<'a> {
    terms: &'a Terms,
    var: VarId,
    domain: Vec<Term>,
    is_complete: bool,
}

impl Search<'_> {
    fn goes(&self, (from, to): (usize, usize), last: u32) -> Term {
        let is = |step, index: usize| self.terms.eq(self.terms.var_at(self.var, step), self.domain[index]);
        self.terms.and([is(0, from), is(last, to)])
    }

    /// Each pair of values that `formula` allows the variable at step 0 and at step `last`.
    fn cases(&mut self, solver: &mut Solver, formula: Term, last: u32) -> Vec<(usize, usize)> {
        let (mut cases, mut assumptions) = (Vec::new(), vec![formula]);
        loop {
            let answer = solver.check(&assumptions);
            let mut index = |step| {
                let value = self.terms.value(&solver.value_at(self.terms.var(self.var), step)?)?;
                self.domain.iter().position(|&known| known == value)
            };
            let Some(case) = (answer == Answer::Sat).then(|| index(0).zip(index(last))).flatten() else {
                self.is_complete &= answer == Answer::Unsat;
                cases.sort_unstable();
                return cases;
            };
            assumptions.push(self.terms.not(self.goes(case, last)));
            cases.push(case);
        }
    }

    /// For each move, the goal that it never happens. A new variable of each base module notes its latest move.
    fn watching(&self, system: &System, moves: &[Move]) -> Problem {
        let (terms, mut system, mut goals) = (self.terms, system.clone(), Vec::new());
        for own in moves.chunk_by(|a, b| a.fired.base == b.fired.base) {
            let base = own[0].fired.base;
            let latest = terms.declare(Var::range(format!("move#{base}"), 0, own.len(), VarKind::State));
            system.vars.push(latest);
            system.init.push(terms.eq(terms.var(latest), terms.num(0)));
            hand_over(&mut system.process, base, latest);
            let commands = &mut system.process.bases_mut().swap_remove(base).commands;
            let mut noted = vec![terms.num(0); commands.len()];
            for (step, number) in own.iter().zip(1usize..) {
                let (number, noted) = (terms.num(number), &mut noted[step.fired.command]);
                *noted = terms.ite(self.goes((step.from, step.to), 1), number, *noted);
                let name = format!("move#{}", goals.len());
                goals.push(Goal::invariant(terms, name, terms.ne(terms.var(latest), number), Role::Target));
            }
            commands.iter_mut().zip(noted).for_each(|(command, noted)| command.updates.push((latest, noted)));
        }
        Problem { system, goals }
    }
}

/// Gives `var` to base module number `base`, so that it stands still while others move.
fn hand_over(process: &mut Process, base: usize, var: VarId) {
    match process {
        Process::Base(module) => module.controlled.push(var),
        Process::Sync(parts) => {
            let (at, base) = holder(parts.iter(), base);
            hand_over(&mut parts[at], base, var);
        }
        Process::Async { branches, frame } => {
            let (at, base) = holder(branches.iter().map(|branch| &branch.process), base);
            frame.push(var);
            branches[at].writes.push(var);
            hand_over(&mut branches[at].process, base, var);
        }
    }
}
