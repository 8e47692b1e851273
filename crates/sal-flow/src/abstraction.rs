//! The discrete system that stands for a model.

use sal_ir::{Base, Command, HybridOptions, Merge, Process, Sort, System, Term, Var, VarId, VarKind};

use crate::mode::Mode;
use crate::model::Model;

pub struct Abstraction {
    /// The model's step, or a weaker one.
    pub discrete: Term,
    /// `discrete` and the unrefined relations.
    pub step: Term,
    /// Forbids steps that reach no new state: one that changes nothing, and a flow that only continues the last.
    /// It keeps the reachable states, but not the runs.
    pub reduction: Term,
    /// State variables of `reduction`: the last step was in this mode, and the next could be merged with it.
    pub flags: Vec<VarId>,
    /// One for each flag.
    pub merged: Vec<Merge>,
    pub is_relaxed: bool,
}

impl Abstraction {
    /// It keeps the reachable states only if [`Abstraction::unmerged`] is unsatisfiable for each of `merged`.
    pub fn new(model: &Model, is_relaxed: bool, merged: Vec<Merge>) -> Abstraction {
        let (terms, discrete) = (model.terms, if is_relaxed { model.relaxed } else { model.step });
        let options =
            HybridOptions { timed: model.options.timed.clone().filter(|_| !is_relaxed), ..model.options.clone() };
        let mut reduction = vec![terms.not(terms.unchanged(model.system.vars.iter().copied()))];
        let mut flags = Vec::new();
        for &Merge { mode: index, is_partial } in &merged {
            let (mode, flag) =
                (&model.modes[index], terms.helper(Var::new(format!("flowed#{index}"), Sort::BOOL, VarKind::State), 0));
            let selected = model.selected(mode);
            reduction.push(terms.eq(terms.next(flag), terms.and([selected, steady(model, mode), model.is_whole()])));
            reduction.push(terms.not(terms.and([terms.var(flag), selected, continues(model, mode, is_partial)])));
            flags.push(flag);
        }
        let (step, reduction) = (terms.and([discrete, model.initial_relations(&options)]), terms.and(reduction));
        Abstraction { discrete, step, reduction, flags, merged, is_relaxed }
    }

    /// That two flows in a row in this mode are not one flow. `None` if they never are.
    pub fn unmerged(model: &Model, is_relaxed: bool, merge: Merge) -> Option<Term> {
        let (terms, mode) =
            (model.terms, model.modes.get(merge.mode).filter(|_| is_relaxed || model.options.timed.is_none())?);
        let step = terms.and([model.whole(if is_relaxed { model.relaxed } else { model.step }), model.selected(mode)]);
        // The merged step may make the choices of either half.
        let merged = |choices_from: u32| {
            terms.substitute(step, |var, at| {
                Some(terms.var_at(var, if terms.info(var).kind == VarKind::Choice { choices_from } else { 2 * at }))
            })
        };
        let states = (0..3).map(|at| terms.shift(model.state, at));
        Some(terms.and(states.chain([
            step,
            steady(model, mode),
            terms.shift(terms.and([step, continues(model, mode, merge.is_partial)]), 1),
            terms.not(merged(0)),
            terms.not(merged(1)),
        ])))
    }

    pub fn init(&self, model: &Model) -> Term {
        model.terms.and(self.flags.iter().map(|&flag| model.terms.not(model.terms.var(flag))).chain([model.init]))
    }

    /// A system without flows, for the general engines.
    pub fn system(&self, model: &Model, lemmas: Vec<Term>, reduced: bool) -> System {
        let mut system = System { hazards: Vec::new(), generic: None, ..model.system.clone() };
        let guard = model.terms.and(lemmas.into_iter().chain([self.step]).chain(reduced.then_some(self.reduction)));
        if reduced {
            system.vars.extend(&self.flags);
            system.init = vec![self.init(model)];
        }
        let is_defined = |var: &VarId| system.definitions.iter().any(|(defined, _)| defined == var);
        let mut controlled: Vec<VarId> = system.vars.iter().copied().filter(|var| !is_defined(var)).collect();
        controlled.sort_unstable();
        let command = Command { choices: model.choices(), guard, havoc: controlled.clone(), ..Command::default() };
        system.process = Process::Base(Base { controlled, commands: vec![command], ..Base::default() });
        system
    }
}

/// That a step leaves the equations and the invariant of the mode as they were, and what is read at its instants.
fn steady(model: &Model, mode: &Mode) -> Term {
    let mut read = [mode.dynamics.held.clone(), model.terms.free_vars([mode.invariant.certain])].concat();
    read.extend(&model.watched);
    read.retain(|var| !mode.dynamics.flowing.contains(var));
    let is_choice = |&var: &VarId| model.terms.info(var).kind == VarKind::Choice;
    if read.iter().any(is_choice) { Term::FALSE } else { model.terms.unchanged(read) }
}

/// What a merge asks of its second flow.
fn continues(model: &Model, mode: &Mode, is_partial: bool) -> Term {
    let still = model.system.vars.iter().copied().filter(|&var| !mode.moving().contains(var));
    model.terms.unchanged(still.filter(|&var| is_partial && !model.flows.is_defined(var)))
}
