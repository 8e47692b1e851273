//! Looks for what makes a proof hollow. It reports only what it has established.

mod situations;

use std::time::Duration;

use rustc_hash::FxHashMap;
use sal_ir::{
    Claim, Control, Evaluator, Finding, FindingKind, Goal, Lenient, Monitor, Problem, Replayer, Role, System,
};
use sal_ir::{Term, Trace, VarKind};
use sal_prove::Verdict;
use sal_search::{Model, Walker};
use sal_solver::{Answer, Solver, decide_closed};

use crate::desk::Desk;
use situations::Situation;

/// Random runs end after this many steps without news.
const IDLE_STEPS: usize = 150;
const RUN_LENGTH: usize = 60;

/// The targets of `problem` have been proved. Proved invariants are [`Role::Known`].
/// Without `whole_module` it looks only at what bears on those goals.
pub fn inspect(desk: Desk, problem: &Problem, whole_module: bool) {
    let system = &problem.system;
    if system.needs_instance() {
        return;
    }
    let mut situations = situations::premises(problem);
    situations.extend(whole_module.then(|| situations::of_module(system)).into_iter().flatten());
    // Without its flows the system has more runs than the model, so a run of it shows nothing.
    situations.retain(|situation| situation.is_expected() || !system.has_flows());
    let inspection = Inspection { problem, desk, control: desk.control };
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
    desk: Desk<'a>,
    control: &'a Control,
}

impl Inspection<'_> {
    /// A run is replayed on the system as it was given, which also strips it of the monitor's variables.
    fn report(&self, situation: &Situation, mut trace: Option<Trace>) {
        let decide = |formula| decide_closed(&self.problem.system.terms, formula, self.control);
        let replays = |trace| Replayer::new(&self.problem.system).deciding_with(&decide).run(trace).is_ok();
        if trace.as_mut().is_none_or(replays) {
            let &Situation { kind, goal, origin, ref message, .. } = situation;
            self.desk.report(Finding { kind, goal, origin, message: message.clone(), trace });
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
        for (goal, verdict) in self.verdicts(derived, self.control.remaining() / 2) {
            let Err(run) = verdict.conclusion() else { continue };
            let loss = lenient.loss(&types[goal], run.clone());
            let lost = if loss.trace.states.len() > 1 { "a step" } else { "an initial state" };
            let message = format!("{lost} is lost here, because a value leaves its type: {}", loss.values);
            let (kind, trace) = (FindingKind::LostStep, Some(loss.trace));
            self.desk.report(Finding { kind, goal: None, origin: loss.origin, message, trace });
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
        let deadline = self.control.now() + self.control.remaining() / 4;
        let mut run = Trace::default();
        while idle < IDLE_STEPS && self.control.now() < deadline && situations.iter().any(Situation::is_expected) {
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
            match verdict.conclusion() {
                Ok(_) if situations[goal].is_expected() => self.report(&situations[goal], None),
                Err(run) if !situations[goal].is_expected() => self.report(&situations[goal], Some(run.clone())),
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
        if goals.is_empty() || !self.desk.options.infinite_runs || system.has_flows() || sal_finite::is_finite(system) {
            return;
        }
        let verdicts = self.decide(system.clone(), vec![Goal::new("", Claim::DeadlockFree, Role::Target)]);
        let Some(Err(trace)) = verdicts.first().map(|(_, verdict)| verdict.conclusion()) else { return };
        for goal in goals {
            let message =
                "the module can deadlock, and a run that stops does not count against this property".to_owned();
            let (kind, goal, trace) = (FindingKind::CanDeadlock, Some(goal), Some(trace.clone()));
            self.desk.report(Finding { kind, goal, origin: None, message, trace });
        }
    }

    /// The verdicts on `goals`, with the help of the known invariants.
    fn decide(&self, system: System, mut goals: Vec<Goal>) -> Vec<(usize, Verdict)> {
        goals.extend(self.problem.goals.iter().filter(|goal| goal.role == Role::Known).cloned());
        self.verdicts(Problem { system, goals }, Duration::MAX)
    }

    fn verdicts(&self, derived: Problem, limit: Duration) -> Vec<(usize, Verdict)> {
        let outcomes = self.desk.ask(derived, limit).into_iter().enumerate();
        outcomes.filter_map(|(goal, outcome)| Some((goal, outcome?.ok()?))).collect()
    }
}
