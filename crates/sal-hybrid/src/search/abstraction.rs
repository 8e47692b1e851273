//! The discrete system that stands for a model.

use std::time::Duration;

use sal_ir::{Base, Command, Control, HybridOptions, Process, Sort, System, Term, Var, VarId, VarKind};

use crate::mode::Mode;
use crate::model::Model;
use crate::smt::{Answer, Smt};

const CHECK_LIMIT: Duration = Duration::from_secs(2);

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
    pub is_relaxed: bool,
}

impl Abstraction {
    /// The abstraction of the model, and then one of its relaxation, if that lets more flows be merged.
    pub fn all(model: &Model, control: &Control) -> Vec<Abstraction> {
        let untimed = HybridOptions { timed: None, ..model.options.clone() };
        let relaxed = model.relaxed;
        // Guards that compare the two ends seldom let flows merge, and can make that slow to find out.
        let limit = if relaxed == model.step { 4 * CHECK_LIMIT } else { CHECK_LIMIT / 8 };
        let mut all = vec![Abstraction::new(model, model.step, model.options, &control.child(limit, drop))];
        if relaxed != model.step && all[0].flags.len() < model.modes.len() {
            let relaxed = Abstraction::new(model, relaxed, &untimed, control);
            all.extend((relaxed.flags.len() > all[0].flags.len()).then_some(relaxed));
        }
        all
    }

    fn new(model: &Model, discrete: Term, options: &HybridOptions, control: &Control) -> Abstraction {
        let terms = model.terms;
        let mut smt = Smt::new(model, control);
        let mut reduction = vec![terms.not(terms.unchanged(model.system.vars.iter().copied()))];
        let mut flags = Vec::new();
        for mode in model.modes.iter().filter(|_| options.timed.is_none() && !control.should_stop()) {
            let (selected, steady) = (model.selected(mode), steady(model, mode));
            let step = terms.and([model.whole(discrete), selected]);
            // The merged step may make the choices of either half.
            let merged = |choices_from: u32| {
                terms.substitute(step, |var, at| {
                    Some(terms.var_at(var, if terms.info(var).kind == VarKind::Choice { choices_from } else { 2 * at }))
                })
            };
            let states = (0..3).map(|at| terms.shift(model.state, at));
            let unmerged =
                states.chain([step, steady, terms.shift(step, 1), terms.not(merged(0)), terms.not(merged(1))]);
            let unmerged = smt.switch(terms.and(unmerged));
            if smt.check(&[unmerged], &control.child(CHECK_LIMIT, drop)) == Answer::Unsat {
                let flag = terms.declare(Var::new(format!("flowed#{}", flags.len()), Sort::BOOL, VarKind::State));
                reduction.push(terms.eq(terms.next(flag), terms.and([selected, steady, model.is_whole()])));
                reduction.push(terms.not(terms.and([terms.var(flag), selected])));
                flags.push(flag);
            }
        }
        let (step, reduction) = (terms.and([discrete, model.initial_relations(options)]), terms.and(reduction));
        Abstraction { discrete, step, reduction, flags, is_relaxed: discrete != model.step }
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
