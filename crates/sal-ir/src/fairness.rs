//! Fairness of components and commands, as a premise of an LTL formula.

use serde::{Deserialize, Serialize};

use crate::normal_form::{Formulas, Node, Paths};
use crate::{Base, Branch, Command, Fired, Process, Replayer, Sort, System, Temporal, Term, Terms, Trace};
use crate::{Var, VarId, VarKind, rules};

/// Of more components and commands than these, a lasso says nothing.
const MOST_EXAMINED: usize = 64;

/// A base module, or its commands with one label. It moves when one of them fires.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Actor {
    /// An index into [`Process::bases`].
    pub base: usize,
    pub label: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Strength {
    /// It moves again and again if it stays enabled.
    Weak,
    /// It moves again and again if it is enabled again and again.
    Strong,
}

impl Actor {
    fn owns(&self, command: &Command) -> bool {
        self.label.is_none() || self.label == command.label
    }

    /// Such as `sender[2]` or `sender[2].retry`.
    pub fn name(&self, system: &System) -> String {
        let base = &system.process.bases()[self.base].name;
        self.label.as_ref().map_or_else(|| base.clone(), |label| format!("{base}.{label}"))
    }
}

impl System {
    /// The system with just the steps in which `actor` moves.
    fn moving(&self, actor: &Actor) -> System {
        let keep = |base: usize, _, command: &Command| base != actor.base || actor.owns(command);
        let process = self.process.narrowed(&mut 0, &|base| base == actor.base, &keep).0;
        System { process, ..self.clone() }
    }

    /// The step relation of just these commands.
    pub fn relation_of(&self, fired: &[Fired]) -> Term {
        let keep = |base, command, _: &Command| fired.contains(&Fired { base, command });
        let process = self.process.narrowed(&mut 0, &|base| fired.iter().any(|it| it.base == base), &keep).0;
        process.relation(&self.terms, &|base, command| command.relation(base, &self.terms))
    }

    /// Adds a watcher for each actor, and returns what holds of the runs that are fair to all. A run that ends in a
    /// deadlock is fair, since nothing is enabled there.
    pub fn watch_fairness(&mut self, actors: &[(Actor, Strength)]) -> Term {
        let terms = self.terms.clone();
        let enabled: Vec<Term> = actors.iter().map(|(actor, _)| self.moving(actor).enabled_formula()).collect();
        let nest = |outer, inner, holds| terms.temporal(outer, &[terms.temporal(inner, &[holds])]);
        let mut conditions = Vec::new();
        for ((actor, strength), enabled) in actors.iter().zip(enabled) {
            let flag = terms.declare(Var::new(format!("moved({})", actor.name(self)), Sort::BOOL, VarKind::State));
            self.process.record(&mut 0, actor, flag);
            let (moved, disabled) = (terms.var(flag), terms.not(enabled));
            self.vars.push(flag);
            self.watchers.push(flag);
            self.init.push(terms.not(moved));
            conditions.push(match strength {
                Strength::Weak => nest(Temporal::G, Temporal::F, terms.or([disabled, moved])),
                Strength::Strong => {
                    terms.or([nest(Temporal::F, Temporal::G, disabled), nest(Temporal::G, Temporal::F, moved)])
                }
            });
        }
        terms.and(conditions)
    }

    /// Who is enabled in the loop of a replayed lasso and never moves in it, each with whether it is enabled throughout.
    pub fn starved(&self, lasso: &Trace) -> Vec<(Actor, bool)> {
        let Some(start) = lasso.loop_to.filter(|_| !self.has_flows()) else { return Vec::new() };
        let (cycle, bases) = (&lasso.states[start..], self.process.bases());
        let fired: Vec<&Fired> = cycle[1..].iter().flat_map(|state| &state.fired).chain(&lasso.loop_fired).collect();
        let (mut components, mut commands) = (Vec::new(), Vec::new());
        for (at, base) in bases.iter().enumerate() {
            let taken: Vec<_> =
                fired.iter().filter(|it| it.base == at).map(|it| &base.commands[it.command].label).collect();
            if taken.is_empty() {
                components.push(Actor { base: at, label: None });
                continue;
            }
            for command in base.commands.iter().filter(|it| it.label.is_some() && !taken.contains(&&it.label)) {
                let actor = Actor { base: at, label: command.label.clone() };
                if commands.len() < MOST_EXAMINED && !commands.contains(&actor) {
                    commands.push(actor);
                }
            }
        }
        let examine = |actor: Actor| {
            let system = self.moving(&actor);
            let (replayer, enabled) = (Replayer::new(&system), system.enabled_formula());
            // The interpreter would try all next states, one by one.
            (!self.terms.has_binder(enabled)).then_some(())?;
            let mut count = 0;
            for (at, state) in cycle.iter().enumerate() {
                if replayer.evaluator(&lasso.rigid, &[&state.values]).holds(enabled).ok()? {
                    // A step that several commands can make is shown with the first, but is a move of each.
                    let next = &cycle[(at + 1) % cycle.len()].values;
                    replayer.step(&lasso.rigid, &state.values, next).ok()?.is_none().then_some(())?;
                    count += 1;
                }
            }
            (count > 0).then_some((actor, count == cycle.len()))
        };
        components.into_iter().chain(commands).take(MOST_EXAMINED).filter_map(examine).collect()
    }
}

/// Whether leaving out the unfair runs can change the verdict on a formula. Each finite run is the start of a fair one.
pub fn depends_on_fairness(terms: &Terms, formula: Term) -> bool {
    let is_endless = |node: &Node| matches!(node, Node::Release(Paths::Some, ..) | Node::Until(Paths::All, ..));
    Formulas::negating(terms, formula).is_none_or(|(all, root)| all.parts(root).any(|(_, node)| is_endless(node)))
}

/// That an LTL formula holds of the `fair` runs, and has no bad prefix.
pub fn on_fair_runs(terms: &Terms, fair: Term, formula: Term) -> Option<Term> {
    let (formulas, negation) = Formulas::negating(terms, formula)?;
    let is_broken =
        if formulas.may_hold_of_a_prefix(negation) { rules::bad_prefix_formula(terms, formula)? } else { Term::FALSE };
    Some(terms.and([terms.implies(fair, formula), terms.not(is_broken)]))
}

impl Process {
    /// The tree without the commands that are not kept, and without the alternatives to a branch that has a base that
    /// must move. Also whether it has such a base.
    fn narrowed(
        &self,
        next_base: &mut usize,
        must_move: &dyn Fn(usize) -> bool,
        keep: &dyn Fn(usize, usize, &Command) -> bool,
    ) -> (Process, bool) {
        match self {
            Process::Base(base) => {
                let number = std::mem::replace(next_base, *next_base + 1);
                let kept = base.commands.iter().enumerate().filter(|(at, command)| keep(number, *at, command));
                let commands = kept.map(|(_, command)| command.clone()).collect();
                (Process::Base(Base { commands, ..base.clone() }), must_move(number))
            }
            Process::Sync(parts) => {
                let (parts, moves): (_, Vec<bool>) =
                    parts.iter().map(|it| it.narrowed(next_base, must_move, keep)).unzip();
                (Process::Sync(parts), moves.contains(&true))
            }
            Process::Async { branches, frame } => {
                let narrow = |branch: &Branch| {
                    let (process, moves) = branch.process.narrowed(next_base, must_move, keep);
                    (Branch { process, writes: branch.writes.clone() }, moves)
                };
                let all: Vec<(Branch, bool)> = branches.iter().map(narrow).collect();
                let moves = all.iter().any(|it| it.1);
                let branches = all.into_iter().filter(|it| it.1 == moves).map(|it| it.0).collect();
                (Process::Async { branches, frame: frame.clone() }, moves)
            }
        }
    }

    /// Has exactly one command of each step set `flag` to whether the actor moves.
    fn record(&mut self, next_base: &mut usize, actor: &Actor, flag: VarId) {
        match self {
            Process::Base(base) => {
                let is_own = std::mem::replace(next_base, *next_base + 1) == actor.base;
                base.controlled.push(flag);
                for command in &mut base.commands {
                    command.updates.push((flag, if is_own && actor.owns(command) { Term::TRUE } else { Term::FALSE }));
                }
            }
            Process::Sync(parts) => {
                let mut starts = vec![*next_base];
                parts.iter().for_each(|part| starts.push(starts[starts.len() - 1] + part.bases().len()));
                *next_base = starts[parts.len()];
                let chosen = starts.windows(2).position(|it| (it[0]..it[1]).contains(&actor.base)).unwrap_or(0);
                parts.get_mut(chosen).into_iter().for_each(|part| part.record(&mut starts[chosen], actor, flag));
            }
            Process::Async { branches, frame } => {
                frame.push(flag);
                for branch in branches {
                    branch.writes.push(flag);
                    branch.process.record(next_base, actor, flag);
                }
            }
        }
    }
}
