//! Makes the instants of flows into states, so that an invariant of states covers them.
//!
//! Beside its own steps, the model gets flows that are cut in two. The first half stops at an instant that breaks an
//! invariant, and remembers where it began. The second goes on to an end that the whole step allows, marks the
//! invariant as failed, and ends the run. So a trajectory that never becomes a step breaks nothing.

mod unseen;

use sal_ir::{FlowInstant, HybridOptions, Sort, SortKind, System, Term, Trace, Value, Var, VarId, VarKind, Watch};
pub use unseen::unseen_modes;

use crate::model::Model;
use sal_math::number::approximate;

/// The phase of a state between steps, and of one after a second half. Each mode that is cut has its own after these.
const BETWEEN: u32 = 0;
const FINISHED: u32 = 1;

pub struct Instants {
    /// The model's system, with the variables below.
    pub system: System,
    own_vars: usize,
    phase: VarId,
    modes: Vec<usize>,
    /// Each variable that moves or is chosen in one of `modes`, and its value at the start of the first half.
    saved: Vec<(VarId, VarId)>,
    /// The duration of the first half.
    elapsed: VarId,
    /// For each watch, that it failed between the two halves.
    failures: Vec<(Watch, VarId)>,
}

impl Instants {
    /// `None` if no flow needs cutting.
    pub fn new(model: &Model, watches: Vec<Watch>) -> Option<Instants> {
        let (terms, mut system) = (model.terms, model.system.clone());
        let is_cut = |mode: &usize| watches.iter().any(|watch| watch.modes.contains(mode));
        let modes: Vec<usize> = (0..model.modes.len()).filter(is_cut).collect();
        modes.first()?;
        let mut declare = |name: String, sort: Sort| {
            let var = terms.helper(Var::new(name, sort, VarKind::State), 0);
            system.vars.push(var);
            system.init.extend((sort == Sort::REAL).then(|| terms.eq(terms.var(var), terms.num(0))));
            var
        };
        let elements = (0..modes.len() + 2).map(|phase| format!("phase#{phase}")).collect();
        let phase = declare("phase#".into(), terms.declare_sort(SortKind::Enum { name: "phases#".into(), elements }));
        let is_saved = |&var: &VarId| {
            let is_choice = terms.info(var).kind == VarKind::Choice;
            let mut modes = modes.iter().map(|&mode| &model.modes[mode]);
            modes.any(|mode| mode.moving().contains(var) || (is_choice && mode.reads(terms).contains(&var)))
        };
        let saved = [model.system.vars.clone(), model.system.choices()].concat().into_iter().filter(is_saved);
        let saved = saved.map(|var| (var, declare(format!("start#{}", var.index()), terms.info(var).sort))).collect();
        let elapsed = declare("elapsed#".into(), Sort::REAL);
        let failure = |(index, watch)| (watch, declare(format!("failed#{index}"), Sort::BOOL));
        let failures = watches.into_iter().enumerate().map(failure).collect();
        let mut instants =
            Instants { system, own_vars: model.system.vars.len(), phase, modes, saved, elapsed, failures };
        instants.system.init.extend([instants.between(), instants.none_failed()]);
        Some(instants)
    }

    fn phase(&self, phase: u32) -> Term {
        let terms = &self.system.terms;
        terms.element(terms.info(self.phase).sort, phase)
    }

    fn is_in(&self, phase: u32, step: u32) -> Term {
        self.system.terms.eq(self.system.terms.var_at(self.phase, step), self.phase(phase))
    }

    /// Holds of the states that the model has itself.
    pub fn between(&self) -> Term {
        self.is_in(BETWEEN, 0)
    }

    fn none_failed(&self) -> Term {
        let terms = &self.system.terms;
        terms.and(self.failures.iter().map(|&(_, failed)| terms.not(terms.var(failed))))
    }

    /// What an invariant of the model becomes.
    pub fn invariant(&self, holds: Term) -> Term {
        let terms = &self.system.terms;
        let failures = self.failures.iter().filter(|(watch, _)| watch.invariant == holds);
        let between = terms.conjuncts(holds).into_iter().map(|conjunct| terms.implies(self.between(), conjunct));
        terms.and(between.chain(failures.map(|&(_, failed)| terms.not(terms.var(failed)))))
    }

    /// The model with the halves among its steps.
    pub fn model<'a>(&'a self, options: &'a HybridOptions) -> Result<Model<'a>, String> {
        let mut model = Model::new(&self.system, options)?;
        let step = self.with(&model, model.step, self.halves(&model));
        model.relaxed =
            if model.relaxed == model.step { step } else { self.with(&model, model.relaxed, self.shortcuts(&model)) };
        model.step = step;
        let terms = model.terms;
        let types = terms.conjuncts(model.flows.expand(model.state)).into_iter();
        let types = types.filter(|&holds| self.saved.iter().any(|&(var, _)| terms.mentions(holds, var)));
        let invariants = self.failures.iter().map(|(watch, _)| model.flows.expand(watch.invariant));
        model.watched = terms.free_vars(types.chain(invariants));
        model.between = self.between();
        Ok(model)
    }

    /// The steps of the model, and `others` that leave its states.
    fn with(&self, model: &Model, whole: Term, others: Term) -> Term {
        let terms = model.terms;
        let whole = terms.and([self.between(), whole, self.memory(), terms.shift(self.none_failed(), 1)]);
        terms.ite(self.is_in(BETWEEN, 1), whole, terms.and([others, terms.le(terms.num(0), terms.var(model.duration))]))
    }

    /// That what a first half has saved stays as it is.
    fn memory(&self) -> Term {
        self.system.terms.unchanged(self.saved.iter().map(|&(_, start)| start).chain([self.elapsed]))
    }

    /// That the next state tells which invariants fail at this step.
    fn marks(&self, step: u32) -> Term {
        let terms = &self.system.terms;
        let mark = |(watch, failed): &(Watch, VarId)| {
            terms.eq(terms.next(*failed), terms.not(terms.shift(watch.invariant, step)))
        };
        terms.and(self.failures.iter().map(mark))
    }

    /// A flow from a state of the model to an instant that breaks an invariant.
    fn first_half(&self, model: &Model, index: usize) -> Term {
        let (terms, mode, bases) = (model.terms, &model.modes[index], model.system.process.bases());
        let guards = mode.commands.iter().map(|fired| bases[fired.base].commands[fired.command].guard);
        let start = guards.flat_map(|guard| terms.conjuncts(guard)).filter(|&conjunct| !terms.has_next(conjunct));
        let still = self.system.vars[..self.own_vars].iter().copied();
        let still = still.filter(|&var| !mode.moving().contains(var) && !model.flows.is_defined(var));
        let inside = terms.substitute(mode.at_instant, |var, _| mode.moving().contains(var).then(|| terms.next(var)));
        let watches = self.failures.iter().filter(|(watch, _)| watch.modes.contains(&index));
        let broken = terms.or(watches.map(|(watch, _)| terms.not(terms.shift(watch.invariant, 1))));
        terms.and(start.chain([self.between(), model.selected(mode), terms.unchanged(still), inside, broken]))
    }

    fn halves(&self, model: &Model) -> Term {
        let terms = model.terms;
        let phases = (FINISHED + 1..).zip(self.modes.iter().copied());
        let firsts =
            phases.clone().map(|(phase, mode)| terms.and([self.is_in(phase, 1), self.first_half(model, mode)]));
        let remember = self.saved.iter().copied().chain([(model.duration, self.elapsed)]);
        let remember = terms.and(remember.map(|(var, start)| terms.eq(terms.next(start), terms.var(var))));
        let first = terms.and([terms.or(firsts), remember, terms.shift(self.none_failed(), 1)]);

        let seconds = phases.map(|(phase, mode)| terms.and([self.is_in(phase, 0), model.selected(&model.modes[mode])]));
        let choices = self.saved.iter().filter(|&&(var, _)| terms.info(var).kind == VarKind::Choice);
        let same_choices = terms.and(choices.map(|&(var, start)| terms.eq(terms.var(var), terms.var(start))));
        let from_start = terms.substitute(model.flows.expand(model.step), |var, step| match step {
            0 if var == model.duration => Some(terms.add(terms.var(self.elapsed), terms.var(var))),
            0 => self.saved.iter().find(|&&(saved, _)| saved == var).map(|&(_, start)| terms.var(start)),
            _ => None,
        });
        let second =
            [terms.or(seconds), self.is_in(FINISHED, 1), from_start, same_choices, self.memory(), self.marks(0)];
        terms.or([first, terms.and(second)])
    }

    /// First halves that count without a second. That is cheaper, and can only prove.
    fn shortcuts(&self, model: &Model) -> Term {
        let terms = model.terms;
        let firsts = terms.or(self.modes.iter().map(|&mode| self.first_half(model, mode)));
        terms.and([firsts, self.is_in(FINISHED, 1), self.memory(), self.marks(1)])
    }

    /// What a formula says of the states between steps.
    pub fn plain(&self, formula: Term) -> Term {
        self.system.terms.substitute(formula, |var, _| match var == self.phase {
            true => Some(self.phase(BETWEEN)),
            false => self.failures.iter().any(|&(_, failed)| failed == var).then_some(Term::FALSE),
        })
    }

    /// The run of the model that a trace stands for. Two halves become one flow again.
    pub fn restore(&self, trace: &mut Trace) {
        let is_finished =
            |state: &sal_ir::State| matches!(state.values.get(&self.phase), Some(Value::Enum(_, FINISHED)));
        let is_cut = trace.states.last().is_some_and(is_finished);
        let added = &self.system.vars[self.own_vars..];
        trace.states.iter_mut().for_each(|state| state.values.retain(|var, _| !added.contains(var)));
        let Some(at) = trace.states.len().checked_sub(2).filter(|&at| is_cut && at > 0) else { return };
        let (mut instant, choices) = (trace.states.remove(at), self.system.choices());
        // The second half made the choices of the whole step.
        trace.states[at - 1].values.extend(instant.values.extract_if(.., |var, _| choices.contains(var)));
        if let (Some(first), Some(flow)) = (instant.flow, &mut trace.states[at].flow) {
            let later =
                flow.samples.drain(..).skip(1).map(|(time, values)| (time + approximate(&first.duration), values));
            flow.samples = first.samples.into_iter().chain(later).collect();
            flow.duration += &first.duration;
            flow.approximate |= first.approximate;
            flow.violation =
                Some(FlowInstant { time: first.duration, values: instant.values, rounded: instant.rounded });
        }
    }
}
