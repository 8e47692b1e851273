//! Seeded random models and formulas, small enough for [`crate::oracle`], for testing engines.

use fastrand::Rng;

use crate::{Base, Command, Constraint, ConstraintKind, Process, Sort, SortKind, System, Temporal, Term, Terms};
use crate::{Var, VarId, VarKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Composition {
    Synchronous,
    /// Components mostly read their own variables, so that reduction has something to do.
    Asynchronous,
    /// Either kind, or one nested in the other.
    Any,
}

pub struct Generator {
    rng: Rng,
    terms: Terms,
}

impl Generator {
    pub fn new(seed: u64) -> Generator {
        Generator { rng: Rng::with_seed(seed), terms: Terms::new() }
    }

    /// For formulas about a system that was built elsewhere.
    pub fn over(seed: u64, terms: &Terms) -> Generator {
        Generator { rng: Rng::with_seed(seed), terms: terms.clone() }
    }

    /// Two or three components over a few hundred states at most. It may deadlock, or have no initial state.
    pub fn system(&mut self, composition: Composition) -> System {
        let terms = self.terms.clone();
        let synchronous =
            composition == Composition::Synchronous || (composition == Composition::Any && self.rng.bool());
        let mut system = System::new(terms.clone(), Process::Sync(Vec::new()));
        let owned: Vec<VarId> = (0..self.rng.usize(2..=3)).map(|index| self.variable(format!("x{index}"))).collect();
        let extra = self.variable("extra".into());
        system.vars = owned.iter().copied().chain([extra]).collect();
        let mut controlled: Vec<Vec<VarId>> = owned.iter().map(|&var| vec![var]).collect();
        match self.rng.u8(0..4) {
            0 => system.inputs.push(extra),
            1 => system.definitions.push((extra, self.value_for(extra, &owned))),
            2 if !synchronous => controlled[..2].iter_mut().for_each(|vars| vars.push(extra)),
            _ => controlled[0].push(extra),
        }
        if self.chance(8) {
            let holds = terms.or([self.atom(&owned), self.atom(&owned), self.atom(&owned)]);
            system.constraints.push(Constraint { holds, kind: ConstraintKind::Type, origin: None });
        }
        for &var in &system.vars {
            if controlled.iter().any(|vars| vars.contains(&var)) && !self.chance(6) {
                let first = terms.value(&terms.domain_value(var, 0)).filter(|_| !self.chance(3));
                system.init.push(terms.eq(terms.var(var), first.unwrap_or_else(|| self.literal(var))));
            }
        }
        let mut parts: Vec<Process> =
            controlled.into_iter().map(|vars| Process::Base(self.base(vars, &system.vars, synchronous))).collect();
        if parts.len() == 3 && composition != Composition::Synchronous && self.chance(3) {
            let inner = parts.split_off(1);
            let is_sync = !synchronous && composition == Composition::Any;
            parts.push(if is_sync { Process::Sync(inner) } else { Process::interleave(inner) });
        }
        system.process = if synchronous { Process::Sync(parts) } else { Process::interleave(parts) };
        system
    }

    /// A [`Generator::system`] that gets stuck in some more states.
    pub fn halting_system(&mut self, composition: Composition) -> System {
        let mut system = self.system(composition);
        let may_go_on = system.terms.or([self.atom(&system.vars), self.atom(&system.vars)]);
        for command in system.process.bases_mut().into_iter().flat_map(|base| &mut base.commands) {
            command.guard = self.terms.and([command.guard, may_go_on]);
        }
        system
    }

    /// A predicate on states, true of most.
    pub fn predicate(&mut self, system: &System) -> Term {
        let atoms: Vec<Term> = (0..self.rng.usize(1..=3)).map(|_| self.atom(&system.vars)).collect();
        self.terms.or(atoms)
    }

    pub fn ltl(&mut self, system: &System, with_next: bool) -> Term {
        let operators = [Temporal::X, Temporal::G, Temporal::F, Temporal::U];
        self.formula(system, &operators[usize::from(!with_next)..], 3)
    }

    pub fn ctl(&mut self, system: &System, with_next: bool) -> Term {
        use Temporal::{AF, AG, AU, AX, EF, EG, EU, EX};
        self.formula(system, &[AX, EX, AG, EG, AF, EF, AU, EU][if with_next { 0 } else { 2 }..], 3)
    }

    fn formula(&mut self, system: &System, operators: &[Temporal], depth: u32) -> Term {
        if depth == 0 || (depth < 3 && self.chance(3)) {
            return self.atom(&system.vars);
        }
        let terms = self.terms.clone();
        let first = self.formula(system, operators, depth - 1);
        match (self.rng.u8(0..8), self.pick(operators)) {
            (0, _) => terms.not(first),
            (1, _) => terms.and([first, self.formula(system, operators, depth - 1)]),
            (2, _) => terms.implies(first, self.formula(system, operators, depth - 1)),
            (_, until @ (Temporal::U | Temporal::AU | Temporal::EU)) => {
                terms.temporal(until, &[first, self.formula(system, operators, depth - 1)])
            }
            (_, operator) => terms.temporal(operator, &[first]),
        }
    }

    fn base(&mut self, controlled: Vec<VarId>, all: &[VarId], synchronous: bool) -> Base {
        let terms = self.terms.clone();
        let mut commands: Vec<Command> = Vec::new();
        for index in 0..self.rng.usize(2..=3) {
            let visible = if self.chance(if synchronous { 2 } else { 3 }) { all } else { &controlled[..1] };
            commands.push(Command { label: Some(format!("c{index}")), ..self.command(&controlled, visible) });
        }
        if !self.chance(4) {
            commands[0] = self.advance(controlled[0], all);
        }
        if self.chance(3) || (synchronous && self.chance(3)) {
            let guard = terms.not(terms.or(commands.iter().map(|command| command.guard)));
            commands.push(Command { guard, is_else: true, ..Command::default() });
        }
        Base { name: format!("owner_of_{}", terms.info(controlled[0]).name), controlled, commands, ..Base::default() }
    }

    /// Takes `var` to its next value, so that some states lie many steps from the start.
    fn advance(&mut self, var: VarId, all: &[VarId]) -> Command {
        let terms = self.terms.clone();
        let size = terms.domain_size(var).expect("generated variables are finite");
        let value = |index: u64| terms.value(&terms.domain_value(var, index)).expect("finite values are literals");
        let is = |index: u64| terms.eq(terms.var(var), value(index));
        let successor = (1..size).fold(value(0), |rest, index| terms.ite(is(index - 1), value(index), rest));
        let may_wrap = if self.chance(3) { Term::FALSE } else { self.atom(all) };
        let guard = terms.implies(is(size - 1), may_wrap);
        Command { label: Some("advance".into()), guard, updates: vec![(var, successor)], ..Command::default() }
    }

    fn command(&mut self, controlled: &[VarId], visible: &[VarId]) -> Command {
        let terms = self.terms.clone();
        let mut command = Command { guard: self.atom(visible), ..Command::default() };
        if self.chance(12) {
            command.guard = terms.and([command.guard, terms.shift(self.atom(visible), 1)]);
        }
        for (position, &var) in controlled.iter().enumerate() {
            match self.rng.u8(0..12) {
                0 => {
                    command.havoc.push(var);
                    let differs = terms.ne(terms.next(var), self.literal(var));
                    command.constraint = terms.and([command.constraint, differs]);
                }
                1 => {
                    let choice =
                        terms.declare(Var { name: "pick".into(), kind: VarKind::Choice, ..terms.info(var).clone() });
                    command.choices.push(choice);
                    command.updates.push((var, terms.var(choice)));
                }
                2 => command.updates.push((var, terms.shift(self.value_for(var, visible), 1))),
                3..=8 if position > 0 => {}
                _ => command.updates.push((var, self.value_for(var, visible))),
            }
        }
        command
    }

    fn variable(&mut self, name: String) -> VarId {
        let colour =
            SortKind::Enum { name: "colour".into(), elements: ["red", "amber", "green"].map(String::from).into() };
        self.terms.declare(match self.rng.u8(0..5) {
            0 => Var::new(name, Sort::BOOL, VarKind::State),
            1 => Var::new(name, self.terms.declare_sort(colour), VarKind::State),
            2 => Var::range(name, -1, 1, VarKind::State),
            _ => Var::range(name, 0, self.rng.i32(2..=4), VarKind::State),
        })
    }

    fn literal(&mut self, var: VarId) -> Term {
        let index = self.rng.u64(0..self.terms.domain_size(var).expect("generated variables are finite"));
        self.terms.value(&self.terms.domain_value(var, index)).expect("finite values are literals")
    }

    /// A value of the sort of `var`, not always within its bounds.
    fn value_for(&mut self, var: VarId, visible: &[VarId]) -> Term {
        let terms = self.terms.clone();
        let sort = terms.info(var).sort;
        let alike: Vec<VarId> = visible.iter().copied().filter(|&other| terms.info(other).sort == sort).collect();
        if alike.is_empty() {
            return terms.ite(self.atom(visible), self.literal(var), self.literal(var));
        }
        let (one, other) = (terms.var(self.pick(&alike)), terms.var(self.pick(&alike)));
        match self.rng.u8(0..9) {
            0 | 1 => self.literal(var),
            2 => terms.ite(self.atom(visible), one, self.literal(var)),
            _ if sort == Sort::BOOL => self.atom(visible),
            _ if sort != Sort::INT => terms.ite(terms.eq(one, self.literal(var)), self.literal(var), self.literal(var)),
            3 => terms.modulo(terms.sub(one, terms.num(1)), terms.num(3)),
            4 => terms.int_div(terms.add(one, other), terms.num(2)),
            5 => terms.sub(one, terms.num(1)),
            _ => terms.add(one, terms.num(1)),
        }
    }

    fn atom(&mut self, vars: &[VarId]) -> Term {
        let terms = self.terms.clone();
        let (var, other) = (self.pick(vars), self.pick(vars));
        let sort = terms.info(var).sort;
        let right = if other != var && terms.info(other).sort == sort && self.chance(3) {
            terms.var(other)
        } else {
            self.literal(var)
        };
        let atom = match self.rng.u8(0..4) {
            0 if sort == Sort::INT => terms.le(terms.var(var), right),
            1 if sort == Sort::INT => terms.lt(terms.var(var), right),
            _ => terms.eq(terms.var(var), right),
        };
        if self.rng.bool() { atom } else { terms.not(atom) }
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())]
    }

    fn chance(&mut self, one_in: u8) -> bool {
        self.rng.u8(..one_in) == 0
    }
}
