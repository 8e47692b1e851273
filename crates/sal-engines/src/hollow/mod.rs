//! Looks for what makes a proof hollow. It reports only what it has established.

mod situations;

use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;
use sal_ir::{
    Claim, Control, Evaluator, Event, Finding, FindingKind, Goal, Lenient, Monitor, Options, Problem, Role, System,
    Term, Trace, VarKind, Verdict,
};
use sal_solver::{Answer, Solver};

use crate::evidence::with_replayer;
use crate::model::Model;
use crate::walk::Walker;
use situations::Situation;

/// Random runs end after this many steps without news.
const IDLE_STEPS: usize = 150;
const RUN_LENGTH: usize = 60;

/// The targets of `problem` have been proved. Proved invariants are [`Role::Known`].
/// Without `whole_module` it looks only at what bears on those goals.
pub fn inspect(problem: &Problem, whole_module: bool, options: &Options, control: &Control) {
    let system = &problem.system;
    if system.generic.is_some() {
        return;
    }
    let mut situations = situations::premises(problem);
    situations.extend(whole_module.then(|| situations::of_module(system)).into_iter().flatten());
    // Without its flows the system has more runs than the model, so a run of it shows nothing.
    situations.retain(|situation| situation.is_expected() || !system.has_flows());
    let Options { jobs, memory_megabytes, infinite_runs, .. } = *options;
    let options = Options { jobs, memory_megabytes, infinite_runs, ..Options::default() };
    let inspection = Inspection { problem, options, control };
    if whole_module && !system.has_flows() {
        inspection.look_for_losses();
    }
    if !situations.is_empty() {
        let model = Model::new(system);
        inspection.settle_by_one_query(&model, &mut situations);
        inspection.settle_by_simulation(&model, &mut situations);
        inspection.settle_by_model_checking(&situations);
    }
    inspection.look_for_deadlock();
}

struct Inspection<'a> {
    problem: &'a Problem,
    options: Options,
    control: &'a Control,
}

impl Inspection<'_> {
    /// A run is replayed on the system as it was given, which also strips it of the monitor's variables.
    fn report(&self, situation: &Situation, mut trace: Option<Trace>) {
        let replays = |trace| with_replayer(&self.problem.system, self.control, |it| it.run(trace)).is_ok();
        if trace.as_mut().is_none_or(replays) {
            let &Situation { kind, goal, origin, ref message, .. } = situation;
            self.control.emit(Event::Finding(Finding { kind, goal, origin, message: message.clone(), trace }));
        }
    }

    /// Reports a lost step or initial state for each variable that has one.
    fn look_for_losses(&self) {
        let Problem { system, goals } = self.problem;
        let (terms, Some(lenient)) = (&system.terms, Lenient::of(system)) else { return };
        let known: Vec<Goal> = goals.iter().filter(|goal| goal.role == Role::Known).cloned().collect();
        let is_lost = terms.or(lenient.one_step(terms.and(known.iter().map(|goal| goal.claim.invariant_part(terms)))));
        if Solver::quick(terms, self.control).check_within(&[is_lost], self.control.remaining() / 8) == Answer::Unsat {
            return;
        }
        let (mut derived, types) = (lenient.problem(&known), lenient.type_goals());
        derived.goals.splice(0..0, types.iter().cloned());
        for (goal, verdict) in self.verdicts(&derived, types.len(), self.control.remaining() / 2) {
            let Verdict::Refuted(trace) = verdict else { continue };
            let loss = lenient.loss(&types[goal], trace);
            let lost = if loss.trace.states.len() > 1 { "a step" } else { "an initial state" };
            let message = format!("{lost} is lost here, because a value leaves its type: {}", loss.values);
            let (kind, trace) = (FindingKind::LostStep, Some(loss.trace));
            self.control.emit(Event::Finding(Finding { kind, goal: None, origin: loss.origin, message, trace }));
        }
    }

    /// Settles what concerns only initial states, and drops the faults that no state could have.
    fn settle_by_one_query(&self, model: &Model, situations: &mut Vec<Situation>) {
        let terms = model.terms;
        let mut solver = Solver::quick(terms, self.control);
        let known = self
            .problem
            .goals
            .iter()
            .filter(|goal| goal.role == Role::Known)
            .filter_map(|goal| goal.claim.invariant(terms));
        solver.assert(terms.and(known.map(|holds| model.inline(holds)).chain([model.state])));
        situations.retain(|situation| {
            let start = if situation.is_initial { model.init } else { Term::TRUE };
            let limit = self.control.remaining() / 8;
            match (!situation.is_expected())
                .then(|| solver.check_within(&[start, model.inline(situation.condition)], limit))
            {
                Some(Answer::Sat) if situation.is_initial => {
                    model.trace(&mut solver, 0..=0).into_iter().for_each(|trace| self.report(situation, Some(trace)));
                    false
                }
                answer => answer != Some(Answer::Unsat) && !situation.is_initial,
            }
        });
    }

    /// Drops what is expected and happens on a random run.
    fn settle_by_simulation(&self, model: &Model, situations: &mut Vec<Situation>) {
        let (mut walker, mut idle) = (Walker::new(model, 0, self.control), 0);
        let deadline = Instant::now() + self.control.remaining() / 4;
        let mut run = Trace::default();
        while idle < IDLE_STEPS && Instant::now() < deadline && situations.iter().any(Situation::is_expected) {
            if run.states.len() >= RUN_LENGTH || walker.extend(&mut run).is_none() {
                let Some(start) = walker.start() else { return };
                run = start;
            }
            let last: Vec<_> = run.states[run.states.len().saturating_sub(2)..].iter().map(|it| &it.values).collect();
            let (mut step, before) = (Evaluator::new(model.terms, &run.rigid, &last), situations.len());
            situations.retain(|it| !it.is_expected() || step.holds(model.inline(it.condition)) != Ok(true));
            idle = if situations.len() < before { 0 } else { idle + 1 };
        }
    }

    fn settle_by_model_checking(&self, situations: &[Situation]) {
        let terms = &self.problem.system.terms;
        let (mut monitor, mut stand_ins) = (Monitor::new(&self.problem.system), FxHashMap::default());
        let never = |situation: &Situation| {
            let arises = match terms.has_next(situation.condition) {
                true => monitor.after(situation.condition),
                false => terms.substitute(situation.condition, |var, _| {
                    let choice = Some(terms.info(var)).filter(|info| info.kind == VarKind::Choice)?;
                    Some(terms.var(*stand_ins.entry(var).or_insert_with(|| monitor.variable(choice.clone()))))
                }),
            };
            Goal::invariant(terms, "", terms.not(arises), Role::Target)
        };
        let goals: Vec<Goal> = situations.iter().map(never).collect();
        for (goal, verdict) in self.decide(monitor.finish(), goals) {
            match verdict {
                Verdict::Proved(_) if situations[goal].is_expected() => self.report(&situations[goal], None),
                Verdict::Refuted(trace) if !situations[goal].is_expected() => {
                    self.report(&situations[goal], Some(trace))
                }
                _ => {}
            }
        }
    }

    /// The finite engines warn of this themselves.
    fn look_for_deadlock(&self) {
        let system = &self.problem.system;
        let is_liveness = |goal: &Goal| {
            matches!(goal.claim, Claim::Formula(it) if system.terms.has_ltl(it))
                && goal.claim.invariant(&system.terms).is_none()
        };
        let goals: Vec<usize> =
            (0..self.problem.goals.len()).filter(|&goal| is_liveness(&self.problem.goals[goal])).collect();
        if goals.is_empty() || !self.options.infinite_runs || system.has_flows() || sal_finite::is_finite(system) {
            return;
        }
        let verdicts = self.decide(system.clone(), vec![Goal::new("", Claim::DeadlockFree, Role::Target)]);
        let Some((_, Verdict::Refuted(trace))) = verdicts.first() else { return };
        for goal in goals {
            let message =
                "the module can deadlock, and a run that stops does not count against this property".to_owned();
            let (kind, goal, trace) = (FindingKind::CanDeadlock, Some(goal), Some(trace.clone()));
            self.control.emit(Event::Finding(Finding { kind, goal, origin: None, message, trace }));
        }
    }

    /// The verdicts on `goals`, with the help of the known invariants.
    fn decide(&self, system: System, mut goals: Vec<Goal>) -> Vec<(usize, Verdict)> {
        let count = goals.len();
        goals.extend(self.problem.goals.iter().filter(|goal| goal.role == Role::Known).cloned());
        self.verdicts(&Problem { system, goals }, count, Duration::MAX)
    }

    /// Those on the first `count` goals.
    fn verdicts(&self, derived: &Problem, count: usize, limit: Duration) -> Vec<(usize, Verdict)> {
        let verdict = |event: Event| match event {
            Event::Verdict { goal, outcome } if goal < count => Some((goal, outcome.verdict)),
            Event::InternalError { message, .. } => {
                self.control.emit(Event::InternalError { goal: None, message });
                None
            }
            _ => None,
        };
        let events = self.control.collect(limit, |inner| crate::run(derived, &self.options, inner));
        events.into_iter().filter_map(verdict).collect()
    }
}
