//! Settles the checks, by the cheapest means first: one query, short runs, the engines for a moment, one long run, and
//! the engines again.

use std::time::Duration;

use rustc_hash::FxHashMap;
use sal_ir::{Claim, Finding, FindingKind, Goal, Lenient, Monitor, Problem, Replayer, Role, System, Term, Terms};
use sal_ir::{Trace, VarKind};
use sal_search::Model;
use sal_solver::{Answer, Solver, decide_closed};

use super::check::{Check, Inspected, Stage, Test};
use super::{Brief, Effort, of_claim, samples, time};
use crate::desk::Desk;
use crate::runs::{Ending, Runner, has_outgrown, long_run};

/// Short runs end after this many guessed steps without news.
const IDLE_STEPS: usize = 600;
const RUN_LENGTH: usize = 100;

pub(super) struct Inspection<'a> {
    desk: Desk<'a>,
    system: &'a System,
    terms: &'a Terms,
    known: Vec<Goal>,
    lenient: Option<Lenient<'a>>,
    clocked: Option<System>,
    checks: Vec<Check>,
    is_open: Vec<bool>,
    tell: &'a dyn Fn(Inspected),
}

impl<'a> Inspection<'a> {
    pub fn new(
        desk: Desk<'a>,
        Problem { system, goals }: &'a Problem,
        (lenient, clocked): (Option<Lenient<'a>>, Option<System>),
        checks: Vec<Check>,
        tell: &'a dyn Fn(Inspected),
    ) -> Inspection<'a> {
        let known = goals.iter().filter(|goal| goal.role == Role::Known).cloned().collect();
        let is_open = vec![true; checks.len()];
        Inspection { desk, system, terms: &system.terms, known, lenient, clocked, checks, is_open, tell }
    }

    /// A system that stands for every instance is not `is_concrete`, and gets only the checks that need no run.
    pub fn run(mut self, brief: &Brief, is_concrete: bool) {
        self.try_two_states(brief.moment);
        if !is_concrete {
            if self.system.generic.is_none() {
                self.try_one_query(&Model::new(self.system), brief.moment);
                let limit = if brief.effort == Effort::All { self.desk.control.remaining() / 4 } else { brief.moment };
                self.ask_engines(&|check| check.stage == Stage::Given && check.is_found_by_proof, limit);
            }
            return;
        }
        self.exclude_losses(brief);
        if !self.open(|check| check.stage == Stage::Given).is_empty() {
            let model = Model::new(self.system);
            self.try_one_query(&model, brief.moment);
            if self.system.has_flows() {
                let mut jumps = self.system.clone();
                jumps.process.bases_mut().into_iter().for_each(|base| base.commands.retain(|it| it.flow.is_none()));
                self.try_short_runs(&Model::new(&jumps), brief.moment / 8);
            }
            self.try_short_runs(&model, brief.moment);
        }
        self.bound_time();
        self.look_between_samples();
        let has_flows = self.system.has_flows();
        let is_fault = |check: &Check| !check.is_found_by_proof && matches!(check.test, Test::Never(_));
        self.checks.iter_mut().filter(|check| has_flows && is_fault(check)).for_each(|check| check.is_minor = true);
        let goes_on = |check: &Check| brief.effort >= if check.is_minor { Effort::All } else { Effort::Major };
        let may_lie_deep = |check: &Check| is_fault(check) && !has_flows;
        if !self.open(|check| !goes_on(check) || may_lie_deep(check)).is_empty() {
            let is_slight = |check: &Check| check.is_minor || check.question.kind == FindingKind::DeadCommand;
            let is_hurried = brief.effort == Effort::None && self.open(|check| !is_slight(check)).is_empty();
            self.ask_engines(&|_| true, if is_hurried { brief.moment / 4 } else { brief.moment });
            self.try_long_runs(&may_lie_deep, brief.effort == Effort::None);
        }
        self.ask_engines(&goes_on, Duration::MAX);
    }

    fn open(&self, wanted: impl Fn(&Check) -> bool) -> Vec<usize> {
        (0..self.checks.len()).filter(|&at| self.is_open[at] && wanted(&self.checks[at])).collect()
    }

    fn facts(&self) -> Term {
        self.terms.and(self.known.iter().map(|goal| goal.claim.invariant_part(self.terms)))
    }

    /// The test of a check is true, or false as the run shows.
    fn settle(&mut self, at: usize, outcome: Result<(), Option<Trace>>) {
        self.is_open[at] = false;
        let Check { question, message, is_found_by_proof, .. } = &self.checks[at];
        if outcome.is_ok() != *is_found_by_proof {
            return (self.tell)(Inspected::Excluded(at));
        }
        let (kind, goal, origin) = (question.kind, question.goal, question.origin);
        let mut finding = Finding { kind, goal, origin, message: message.clone(), trace: None };
        if let Err(Some(run)) = outcome {
            self.explain(&self.checks[at], run, &mut finding);
        }
        (self.tell)(Inspected::Found(at, finding));
    }

    fn explain(&self, check: &Check, mut run: Trace, finding: &mut Finding) {
        const MOST_NAMED: usize = 4;
        let terms = self.terms;
        if let (Stage::Lenient, Some(lenient), &Test::Never(lost)) = (check.stage, &self.lenient, &check.test) {
            let loss = lenient.loss(&Goal::invariant(terms, "", terms.not(lost), Role::Target), run);
            let lost = if loss.trace.states.len() > 1 { "a step" } else { "an initial state" };
            finding.message = format!("{lost} is lost here, because a value leaves its type: {}", loss.values);
            return (finding.origin, finding.trace) = (loss.origin, Some(loss.trace));
        }
        // This strips it of the monitor's variables. The states of a flow may be rounded, and then stay as they are.
        let mut stripped = run.clone();
        if self.replays(self.system, &mut stripped) {
            run = stripped;
        }
        if let Test::Never(condition) | Test::NotAtFirst(condition) = check.test
            && !matches!(finding.kind, FindingKind::HiddenDeadlock | FindingKind::MissingAlways)
        {
            let first = run.states.len().saturating_sub(if terms.has_next(condition) { 2 } else { 1 });
            let unknowns = self.system.undefined_vars();
            let value = |(var, step): (_, u32)| {
                let value = run.states.get(first + step as usize)?.values.get(&var).or(run.rigid.get(&var))?;
                let prime = if step == 0 { "" } else { "'" };
                (!unknowns.contains(&var))
                    .then(|| format!("`{}{prime}` is {}", terms.info(var).name, terms.show_value(value)))
            };
            let values: Vec<String> = terms.timed_vars([condition]).into_iter().filter_map(value).collect();
            if (1..=MOST_NAMED).contains(&values.len()) {
                finding.message += &format!(", when {}", values.join(" and "));
            }
        }
        finding.trace = Some(run);
    }

    fn replays(&self, system: &System, run: &mut Trace) -> bool {
        let decide = |formula| decide_closed(self.terms, formula, self.desk.control);
        Replayer::new(system).deciding_with(&decide).run(run).is_ok()
    }

    /// What our own solver calls impossible is believed only where that raises no warning.
    fn is_confirmed(&self, at: usize, impossible: &[Term], limit: Duration) -> bool {
        !self.checks[at].is_found_by_proof
            || Solver::new(self.terms, self.desk.control).check_within(impossible, limit) == Answer::Unsat
    }

    /// Nearly every formula is false on some run of two states, and so is no tautology.
    fn try_two_states(&mut self, moment: Duration) {
        let terms = self.terms;
        for at in self.open(|check| matches!(check.stage, Stage::Anything(_))) {
            let Test::Holds(claim @ Claim::Formula(formula)) = &self.checks[at].test else { continue };
            let of_one_state = claim.invariant(terms).or((!terms.is_temporal(*formula)).then_some(*formula));
            let fails = terms.not(of_one_state.unwrap_or_else(|| of_claim::on_two_states(terms, *formula)));
            match Solver::quick(terms, self.desk.control).check_within(&[fails], moment) {
                // The solver's parameters need not be those of an instance.
                Answer::Sat if !self.system.needs_instance() => self.settle(at, Err(None)),
                Answer::Unsat if of_one_state.is_some() && self.is_confirmed(at, &[fails], moment) => {
                    self.settle(at, Ok(()))
                }
                _ => {}
            }
        }
    }

    fn exclude_losses(&mut self, brief: &Brief) {
        let Some(lenient) = &self.lenient else { return };
        let is_impossible = || {
            let is_lost = self.terms.or(lenient.one_step(self.facts()));
            Solver::quick(self.terms, self.desk.control).check_within(&[is_lost], brief.moment) == Answer::Unsat
        };
        if brief.loses_nothing || is_impossible() {
            self.open(|check| check.stage == Stage::Lenient).into_iter().for_each(|at| self.settle(at, Ok(())));
        }
    }

    /// Settles what concerns only initial states, and the faults that no state could have.
    fn try_one_query(&mut self, model: &Model, moment: Duration) {
        let is_due = |check: &Check| match check.test {
            Test::NotAtFirst(_) => true,
            Test::Never(_) => check.stage == Stage::Given && !check.is_found_by_proof,
            _ => false,
        };
        let due = self.open(is_due);
        if due.is_empty() {
            return;
        }
        let (terms, mut solver) = (self.terms, Solver::quick(self.terms, self.desk.control));
        let state = terms.and([model.inline(self.facts()), model.state]);
        solver.assert(state);
        for at in due {
            let (start, condition) = match self.checks[at].test {
                Test::NotAtFirst(condition) => (Some(model.init), model.inline(condition)),
                Test::Never(condition) => (None, model.inline(condition)),
                _ => continue,
            };
            let query = [start.unwrap_or(Term::TRUE), condition, state];
            match solver.check_within(&query[..2], moment) {
                Answer::Unsat if self.is_confirmed(at, &query, moment) => self.settle(at, Ok(())),
                Answer::Sat if start.is_some() && !self.system.needs_instance() => {
                    let Some(mut run) = model.trace(&mut solver, 0..=0) else { continue };
                    if self.replays(self.system, &mut run) {
                        self.settle(at, Err(Some(run)));
                    }
                }
                _ => {}
            }
        }
    }

    /// Excludes what should happen and does. The engines find shorter runs to a fault.
    fn try_short_runs(&mut self, model: &Model, moment: Duration) {
        let is_due = |check: &Check| check.stage == Stage::Given && check.is_found_by_proof;
        let mut due = self.open(|check| is_due(check) && matches!(check.test, Test::Never(_) | Test::Holds(_)));
        let has_flows = self.system.has_flows();
        due.retain(|&at| !matches!(&self.checks[at].test, Test::Holds(it) if has_flows || it.kind(self.terms) != sal_ir::ClaimKind::Ltl));
        let control = self.desk.control.child(moment);
        let (mut runner, mut run, mut last_news) = (Runner::new(model, &control), Trace::default(), 0);
        while !due.is_empty() && runner.cost < last_news + IDLE_STEPS && !control.should_stop() {
            let mut seen = Vec::new();
            if run.states.len() >= RUN_LENGTH || has_outgrown(&run) || runner.extend(&mut run).is_none() {
                seen.extend(due.extract_if(.., |&mut at| self.is_broken_by(at, model, &run)));
                let Some(start) = runner.start() else { return };
                run = start;
            }
            let mut ending = Ending::of(model, &run);
            seen.extend(
                due.extract_if(.., |&mut at| matches!(self.checks[at].test, Test::Never(it) if ending.meets(it))),
            );
            for at in seen {
                last_news = runner.cost;
                match model.system.has_flows() {
                    // The runs ignore the equations of flows, so this is only likely.
                    true => self.checks[at].is_minor = true,
                    false => self.settle(at, Err(None)),
                }
            }
        }
    }

    /// Whether the run refutes an LTL test, as it is or closed into its longest loop.
    fn is_broken_by(&self, at: usize, model: &Model, run: &Trace) -> bool {
        let Test::Holds(claim) = &self.checks[at].test else { return false };
        let states = &run.states;
        let is_same = |one: usize, other: usize| {
            model.vars.iter().all(|it| states[one].values.get(it) == states[other].values.get(it))
        };
        let mut loops =
            (1..states.len()).rev().flat_map(|length| (length..states.len()).map(move |end| (end - length, end)));
        let mut run = run.clone();
        if let Some((start, end)) = loops.find(|&(start, end)| is_same(start, end)) {
            run.states.truncate(end);
            run.loop_to = Some(start);
        }
        !states.is_empty() && Replayer::new(self.system).counterexample(claim, &mut run).is_ok()
    }

    fn bound_time(&mut self) {
        let due = self.open(|check| check.question.kind == FindingKind::TimeStops && matches!(check.test, Test::Apart));
        let control = self.desk.control.child(self.desk.control.remaining() / 4);
        let search = || time::find_bound(self.system, self.facts(), &self.desk.options.hybrid, &control);
        let Some(warning) = (!due.is_empty()).then(search).flatten() else { return };
        for at in due {
            self.checks[at].message = warning.clone().unwrap_or_default();
            self.settle(at, if warning.is_some() { Ok(()) } else { Err(None) });
        }
    }

    fn look_between_samples(&mut self) {
        let due = self.open(|check| matches!(check.test, Test::BetweenSamples(_)));
        for (done, &at) in due.iter().enumerate() {
            let Test::BetweenSamples(holds) = self.checks[at].test else { continue };
            let control = self.desk.control.child(self.desk.control.remaining() / (due.len() - done) as u32);
            let desk = Desk { control: &control, ..self.desk };
            if let Some(outcome) = samples::settle(desk, self.problem(Stage::Given), holds) {
                self.settle(at, outcome.map_err(Some));
            }
        }
    }

    /// The system of a stage, with what is known of it.
    fn problem(&self, stage: Stage) -> Problem {
        match (stage, &self.lenient, &self.clocked) {
            (Stage::Lenient, Some(lenient), _) => lenient.problem(&self.known),
            (Stage::Clocked, _, Some(clocked)) => Problem { system: clocked.clone(), goals: self.known.clone() },
            (Stage::Anything(at), ..) => {
                let Test::Holds(claim) = &self.checks[at].test else { unreachable!("it is about a claim") };
                Problem { system: of_claim::anything(self.terms, claim), goals: Vec::new() }
            }
            _ => Problem { system: self.system.clone(), goals: self.known.clone() },
        }
    }

    fn by_stage(&self, wanted: &dyn Fn(&Check) -> bool) -> Vec<(Stage, Vec<usize>)> {
        let mut stages: Vec<(Stage, Vec<usize>)> = Vec::new();
        for at in self.open(|check| wanted(check) && !matches!(check.test, Test::Apart | Test::BetweenSamples(_))) {
            match stages.iter_mut().find(|(stage, _)| *stage == self.checks[at].stage) {
                Some((_, checks)) => checks.push(at),
                None => stages.push((self.checks[at].stage, vec![at])),
            }
        }
        // The given system has most of the checks, and takes what the others leave.
        stages.sort_by_key(|(stage, _)| *stage == Stage::Given);
        stages
    }

    fn try_long_runs(&mut self, wanted: &dyn Fn(&Check) -> bool, is_hurried: bool) {
        for (stage, due) in self.by_stage(wanted) {
            let system = self.problem(stage).system;
            let condition = |&at: &usize| if let Test::Never(it) = self.checks[at].test { it } else { Term::FALSE };
            let control = self.desk.control.child(self.desk.control.remaining() / 2);
            let runs = long_run(&system, &due.iter().map(condition).collect::<Vec<_>>(), is_hurried, &control);
            for (at, mut run) in due.into_iter().zip(runs) {
                if run.as_mut().is_some_and(|run| self.replays(&system, run)) {
                    self.settle(at, Err(run));
                }
            }
        }
    }

    fn ask_engines(&mut self, wanted: &dyn Fn(&Check) -> bool, limit: Duration) {
        let (terms, stages) = (self.terms, self.by_stage(wanted));
        for (done, (stage, due)) in stages.iter().enumerate() {
            if self.desk.control.should_stop() {
                return;
            }
            let Problem { system, goals: known } = self.problem(*stage);
            let (mut monitor, mut stand_ins, mut is_watched) = (Monitor::new(&system), FxHashMap::default(), false);
            let mut claim = |test: &Test| match *test {
                Test::Never(condition) if terms.has_next(condition) => {
                    is_watched = true;
                    Claim::always(terms, terms.not(monitor.after(condition)))
                }
                Test::Never(condition) | Test::NotAtFirst(condition) => {
                    let never = terms.not(terms.substitute(condition, |var, _| {
                        let choice = Some(terms.info(var)).filter(|info| info.kind == VarKind::Choice)?;
                        is_watched = true;
                        Some(terms.var(*stand_ins.entry(var).or_insert_with(|| monitor.variable(choice.clone()))))
                    }));
                    if matches!(test, Test::Never(_)) { Claim::always(terms, never) } else { Claim::Formula(never) }
                }
                Test::Holds(ref claim) => claim.clone(),
                Test::Apart | Test::BetweenSamples(_) => unreachable!("the engines are not asked"),
            };
            // Several assertions may have one test in common.
            let (mut goals, mut numbers) = (Vec::new(), FxHashMap::default());
            let mut number = |claim: Claim| {
                *numbers.entry(claim.clone()).or_insert_with(|| {
                    goals.push(Goal::new("", claim, Role::Target));
                    goals.len() - 1
                })
            };
            let numbers: Vec<usize> = due.iter().map(|&at| number(claim(&self.checks[at].test))).collect();
            goals.extend(known);
            let system = if is_watched { monitor.finish() } else { system };
            let share = self.desk.control.remaining() / (stages.len() - done) as u32;
            let verdicts = self.desk.ask(Problem { system, goals }, limit.min(share));
            for (&at, number) in due.iter().zip(numbers) {
                if let Some(Ok(verdict)) = &verdicts[number] {
                    self.settle(at, verdict.conclusion().map(drop).map_err(|run| Some(run.clone())));
                }
            }
        }
    }
}
