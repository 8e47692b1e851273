//! A system's meaning as formulas, in the plainest encoding. Proofs are re-checked against these.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Base, Branch, Command, Process, System, Term, Terms, Var, VarId, VarKind};

const MOST_WITH_OWN_FRAMES: usize = 64;

impl Terms {
    /// That `value` lies within the bounds of `var`.
    pub fn within_bounds(&self, var: VarId, value: Term) -> Term {
        let info = self.info(var);
        let low = info.low.iter().map(|low| self.le(self.num(low.clone()), value));
        self.and(low.chain(info.high.iter().map(|high| self.le(value, self.num(high.clone())))))
    }

    /// Quantifies each of `vars` at `step` existentially, within its bounds.
    pub fn project(&self, vars: &[VarId], step: u32, body: Term) -> Term {
        let bind = |&var: &VarId| (var, self.declare(Var { kind: VarKind::Bound, ..self.info(var).clone() }));
        let bound: FxHashMap<VarId, VarId> = vars.iter().map(bind).collect();
        let body = self.substitute(body, |var, at| bound.get(&var).filter(|_| at == step).map(|&var| self.var(var)));
        vars.iter().rev().fold(body, |body, var| self.exists(bound[var], body))
    }
}

impl System {
    /// What holds of the rigid variables.
    pub fn rigid_formula(&self) -> Term {
        let terms = &self.terms;
        let bounds = self.rigid.iter().map(|&var| terms.within_bounds(var, terms.var(var)));
        terms.and(bounds.chain(self.axioms.iter().map(|axiom| axiom.holds)))
    }

    /// What makes the values at step 0 a state: bounds, definitions, constraints and [`System::rigid_formula`].
    /// It must hold at every step of a path, beside the two formulas below.
    pub fn state_formula(&self) -> Term {
        let terms = &self.terms;
        let bounds = self.vars.iter().map(|&var| terms.within_bounds(var, terms.var(var)));
        let definitions = self.definitions.iter().map(|&(var, value)| terms.eq(terms.var(var), value));
        let constraints = self.constraints.iter().map(|constraint| constraint.holds);
        terms.and(bounds.chain(definitions).chain(constraints).chain([self.rigid_formula()]))
    }

    pub fn init_formula(&self) -> Term {
        self.terms.and(self.init.iter().copied())
    }

    /// Over steps 0 and 1, with the choice variables free at step 0.
    pub fn step_formula(&self) -> Term {
        self.process.relation(&self.terms, &|base, command| command.relation(base, &self.terms))
    }

    /// [`System::step_formula`] with the choices quantified, so that it can be negated.
    pub fn closed_step_formula(&self) -> Term {
        let terms = &self.terms;
        self.process.relation(terms, &|base, command| terms.project(&command.choices, 0, command.relation(base, terms)))
    }

    /// Each defined variable's value over the variables that are not defined.
    pub fn expanded_definitions(&self) -> FxHashMap<VarId, Term> {
        let mut expanded = FxHashMap::default();
        let mut memo = FxHashMap::default();
        for &(var, value) in &self.definitions {
            let value = self.terms.substitute_with(value, &mut memo, |var, _| expanded.get(&var).copied());
            expanded.insert(var, value);
        }
        expanded
    }

    /// Replaces every term that the system holds, in a fixed order.
    pub fn map_terms(&mut self, mut map: impl FnMut(Term) -> Term) {
        let constraints = self.axioms.iter_mut().chain(&mut self.constraints).map(|constraint| &mut constraint.holds);
        let definitions = self.definitions.iter_mut().map(|(_, value)| value);
        let hazards = self.hazards.iter_mut().map(|hazard| &mut hazard.condition);
        constraints.chain(definitions).chain(&mut self.init).chain(hazards).for_each(|term| *term = map(*term));
        self.unused_axioms.iter_mut().for_each(|axiom| axiom.holds = map(axiom.holds));
        for equation in &mut self.equations {
            let terms = [&mut equation.when, &mut equation.demand].into_iter().chain(&mut equation.value);
            terms.for_each(|term| *term = map(*term));
        }
        for undefined in &mut self.undefined {
            let stand_ins = undefined.leaves.iter_mut().map(|(_, value)| value);
            stand_ins.chain([&mut undefined.fits]).for_each(|term| *term = map(*term));
        }
        self.generic.iter_mut().flat_map(|generic| &mut generic.elements).for_each(|(_, term)| *term = map(*term));
        self.family.iter_mut().flat_map(|family| &mut family.domains).for_each(|it| it.holds = map(it.holds));
        for command in self.process.bases_mut().into_iter().flat_map(|base| &mut base.commands) {
            command.map_terms(&mut map);
        }
    }
}

impl Process {
    /// The step relation of the tree, given that of each command.
    pub fn relation(&self, terms: &Terms, of_command: &dyn Fn(&Base, &Command) -> Term) -> Term {
        match self {
            Process::Base(base) => terms.or(base.commands.iter().map(|command| of_command(base, command))),
            Process::Sync(parts) => terms.and(parts.iter().map(|part| part.relation(terms, of_command))),
            Process::Async { branches, frame } => {
                let move_of = |branch: &Branch| (branch.process.relation(terms, of_command), branch.writes.clone());
                one_of(terms, branches.iter().map(move_of).collect(), frame)
            }
        }
    }
}

/// One of `moves`, and what of `frame` it does not write is kept. Many are taken in halves, which share their frames.
fn one_of(terms: &Terms, mut moves: Vec<(Term, Vec<VarId>)>, frame: &[VarId]) -> Term {
    if moves.len() > MOST_WITH_OWN_FRAMES {
        let second = moves.split_off(moves.len() / 2);
        let joined = |half: Vec<(Term, Vec<VarId>)>| {
            let written: FxHashSet<VarId> = half.iter().flat_map(|it| &it.1).copied().collect();
            let own: Vec<VarId> = frame.iter().copied().filter(|var| written.contains(var)).collect();
            (one_of(terms, half, &own), own)
        };
        moves = vec![joined(moves), joined(second)];
    }
    terms.or(moves.into_iter().map(|(step, mut writes)| {
        writes.sort_unstable();
        terms.and([step, terms.unchanged(frame.iter().copied().filter(|var| writes.binary_search(var).is_err()))])
    }))
}

impl Command {
    /// Its guard, assignments and the bounds of its choices, without the frame.
    pub fn effect(&self, terms: &Terms) -> Term {
        let choices = self.choices.iter().map(|&var| terms.within_bounds(var, terms.var(var)));
        let updates = self.updates.iter().map(|&(var, value)| terms.eq(terms.next(var), value));
        terms.and(choices.chain(updates).chain([self.guard, self.constraint]))
    }

    /// Its effect and the frame of its `base`.
    pub fn relation(&self, base: &Base, terms: &Terms) -> Term {
        terms.and([self.effect(terms), terms.unchanged(self.kept(base))])
    }

    /// Replaces every term that it holds, in a fixed order.
    pub fn map_terms(&mut self, mut map: impl FnMut(Term) -> Term) {
        let flow = self.flow.iter_mut();
        let flow = flow.flat_map(|flow| flow.rates.iter_mut().map(|(_, rate)| rate).chain([&mut flow.invariant]));
        let updates = self.updates.iter_mut().map(|(_, value)| value);
        [&mut self.guard, &mut self.constraint]
            .into_iter()
            .chain(updates)
            .chain(flow)
            .for_each(|term| *term = map(*term));
    }
}
