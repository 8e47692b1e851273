//! Bounded model checking and k-induction that refine the abstraction as they go.
//!
//! They differ from the general engines in keeping their solvers across refinements, of which a proof may take
//! hundreds, and in refining on failed induction steps too.

use std::time::{Duration, Instant};

use sal_ir::{Control, Engine, Outcome, Proof, Reason, Term, Verdict};
use sal_solver::Solver;

use super::Run;
use super::abstraction::Abstraction;
use super::candidates::{candidates, keep_inductive};
use super::ledger::Property;
use super::unrolling::Unrolling;
use crate::confirm::{confirm, unconfirmed};
use crate::math::number::{approximate, exact};
use crate::model::Path;
use crate::smt::Answer;

const SHORTEST_TURN: Duration = Duration::from_millis(500);
/// Refinements at one depth before a deeper one gets a turn.
const PATIENCE: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// Excludes counterexamples of each length in turn.
    Base,
    /// Looks for longer counterexamples while the base case is busy refining.
    Ahead,
    Induction,
    /// Shows that no run has this many steps.
    Extent,
    /// Finds lemmas, for all goals at once.
    Candidates,
}

struct Task {
    kind: Kind,
    lane: usize,
    property: Property,
    depth: usize,
    /// Turns at this depth.
    rounds: usize,
    spent: Duration,
    confirming: Duration,
    attempts: u64,
    /// Short flows are refined first.
    horizon: f64,
    /// Excludes paths that could be neither confirmed nor refuted. Only `Ahead` has any.
    excluded: Term,
    retired: bool,
}

/// The solvers of one abstraction: from the initial states, and from anywhere.
struct Lane<'a> {
    abstraction: &'a Abstraction,
    unrollings: [Unrolling<'a>; 2],
}

pub struct Bounded<'a> {
    run: &'a Run<'a>,
    lanes: Vec<Lane<'a>>,
    tasks: Vec<Task>,
    candidates: Vec<Term>,
}

impl<'a> Bounded<'a> {
    pub fn new(run: &'a Run<'a>) -> Bounded<'a> {
        let (model, engine) = (run.model, run.ledger.options.engine);
        let lane = |abstraction| Lane {
            abstraction,
            unrollings: [true, false]
                .map(|init| Unrolling::new(model, abstraction, init, Solver::quick(model.terms, &run.ledger.control))),
        };
        let horizon = 4.0 * model.modes.iter().map(|mode| mode.dynamics.time_scale()).fold(0.0, f64::max);
        let mut tasks: Vec<Task> = Vec::new();
        for lane in 0..if engine == Engine::Bmc { 1 } else { run.abstractions.len() } {
            for &property in run.ledger.properties.iter().filter(|property| run.ledger.is_open(property.goal)) {
                let mut kinds = vec![Kind::Base];
                kinds.extend((lane == 0 && run.ledger.is_target(property.goal)).then_some(Kind::Ahead));
                kinds.extend([Kind::Induction, Kind::Extent].into_iter().filter(|_| engine != Engine::Bmc));
                kinds.extend((engine == Engine::Auto && tasks.is_empty()).then_some(Kind::Candidates));
                tasks.extend(kinds.into_iter().map(|kind| Task {
                    depth: usize::from(matches!(kind, Kind::Induction | Kind::Extent)),
                    spent: if kind == Kind::Candidates { Duration::from_millis(20) } else { Duration::ZERO },
                    rounds: 0,
                    confirming: Duration::ZERO,
                    attempts: 0,
                    excluded: Term::TRUE,
                    retired: false,
                    kind,
                    lane,
                    property,
                    horizon,
                }));
            }
        }
        Bounded { run, lanes: run.abstractions.iter().map(lane).collect(), tasks, candidates: Vec::new() }
    }

    /// Gives turns to the task that has had the least time, until none is left or the run stops.
    pub fn work(mut self) {
        let ledger = self.run.ledger;
        while !ledger.control.should_stop() {
            let weighted = |&index: &usize| {
                let task = &self.tasks[index];
                let is_main = task.kind == Kind::Candidates || ledger.is_target(task.property.goal);
                task.spent * if is_main { 1 } else { 4 } * if task.kind == Kind::Base { 1 } else { 2 }
            };
            let Some(index) =
                (0..self.tasks.len()).filter(|&index| self.is_ready(&self.tasks[index])).min_by_key(weighted)
            else {
                return;
            };
            let (started, control) =
                (Instant::now(), ledger.control.child(self.tasks[index].spent.max(SHORTEST_TURN), drop));
            self.tasks[index].rounds += 1;
            match self.tasks[index].kind {
                Kind::Base | Kind::Ahead => self.search(index, &control),
                Kind::Induction => self.induct(index, &control),
                Kind::Extent => self.exhaust(index, &control),
                Kind::Candidates => self.find_lemmas(index, &control),
            }
            self.tasks[index].spent += started.elapsed();
        }
    }

    fn sibling(&self, task: &Task, kind: Kind) -> Option<usize> {
        self.tasks
            .iter()
            .position(|other| (other.kind, other.lane, other.property.goal) == (kind, task.lane, task.property.goal))
    }

    fn is_ready(&self, task: &Task) -> bool {
        let ledger = self.run.ledger;
        let Some(base) = self.sibling(task, Kind::Base).map(|base| &self.tasks[base]) else { return false };
        let bound = ledger.options.depth.filter(|_| ledger.options.engine != Engine::Auto);
        let within_bound =
            bound.is_none_or(|bound| task.depth <= (bound + ledger.goals.extra_steps(task.property.goal)) as usize);
        let wanted = match task.kind {
            Kind::Candidates => return !task.retired,
            Kind::Base => true,
            Kind::Ahead => base.retired || base.rounds > PATIENCE,
            Kind::Induction | Kind::Extent => task.depth <= base.depth,
        };
        wanted && within_bound && !task.retired && ledger.is_open(task.property.goal)
    }

    /// Brings a solver up to date.
    fn unrolling(&mut self, lane: usize, from_init: bool) -> &mut Unrolling<'a> {
        let unrolling = &mut self.lanes[lane].unrollings[usize::from(!from_init)];
        let facts = self.run.ledger.facts(unrolling.facts.len()).iter().map(|fact| fact.holds).collect();
        unrolling.learn(self.run.refiners[lane].lemmas(unrolling.lemmas.len()), facts);
        unrolling
    }

    fn deepen(&mut self, index: usize) {
        let task = &mut self.tasks[index];
        (task.depth, task.rounds) = (task.depth + 1, 0);
    }

    fn violation(&self, task: &Task) -> (usize, Term) {
        let terms = self.run.model.terms;
        (task.depth + task.property.reach, terms.not(task.property.at(terms, task.depth)))
    }

    /// Whether the paths that it unrolls include every violation: no run breaks the property and then stops short.
    fn sees_all(&self, property: Property) -> bool {
        !property.may_fail_early || self.run.is_total()
    }

    /// A path that satisfies the conditions, with short flows if there is one.
    fn find(&mut self, index: usize, steps: usize, conditions: &[Term], control: &Control) -> Result<Path, Answer> {
        let (model, terms) = (self.run.model, self.run.model.terms);
        let Task { lane, kind, property, horizon, .. } = self.tasks[index];
        let unrolling = self.unrolling(lane, kind != Kind::Induction);
        let mut solve = |conditions: &[Term]| match unrolling.check(steps, property.reach == 0, conditions, control) {
            Answer::Sat => unrolling.path(steps).ok_or(Answer::Unknown),
            other => Err(other),
        };
        let path = solve(conditions)?;
        let curved = |step: usize| {
            model.mode_of(&path.states[step]).is_some_and(|mode| !model.modes[mode].dynamics.is_uniform())
        };
        let is_long = |step: usize| curved(step) && approximate(&path.number(model.duration, step)) > horizon;
        let Some(bound) =
            exact(horizon).filter(|_| (lane > 0 || model.options.timed.is_none()) && (0..steps).any(is_long))
        else {
            return Ok(path);
        };
        let short = terms
            .and((0..steps as u32).map(|step| terms.le(terms.var_at(model.duration, step), terms.num(bound.clone()))));
        solve(&[conditions, &[short]].concat()).or_else(|_| {
            self.tasks[index].horizon *= 2.0;
            Ok(path)
        })
    }

    fn search(&mut self, index: usize, control: &Control) {
        let (run, terms) = (self.run, self.run.model.terms);
        if self.tasks[index].kind == Kind::Ahead {
            let base = self.sibling(&self.tasks[index], Kind::Base).map(|base| &self.tasks[base]);
            let least = base.map_or(0, |base| base.depth + usize::from(!base.retired));
            let task = &mut self.tasks[index];
            task.depth = task.depth.max(least);
            // Longer paths get more turns, or they would soon be all that is tried.
            if task.rounds > PATIENCE << (task.depth - least).min(16) {
                self.deepen(index);
            }
        }
        let Task { kind, property, depth, excluded, .. } = self.tasks[index];
        let (steps, violation) = self.violation(&self.tasks[index]);
        match self.find(index, steps, &[violation, excluded], control) {
            Ok(path) => self.examine(index, &path, violation),
            Err(Answer::Unsat) => {
                self.deepen(index);
                if kind == Kind::Base && self.sees_all(property) {
                    run.ledger.safe_to(property.goal, "bmc", depth as u32);
                    run.ledger.give_up(property.goal, Reason::Depth, "");
                }
            }
            Err(_) if control.should_stop() => self.tasks[index].rounds += PATIENCE,
            Err(_) => {
                run.ledger.give_up(
                    property.goal,
                    Reason::Incomplete,
                    format!("the solver gave up on {}", terms.show(violation)),
                );
                self.tasks[index].retired = true;
            }
        }
    }

    /// Confirms an abstract counterexample or refines it away.
    fn examine(&mut self, index: usize, path: &Path, violation: Term) {
        let (run, model, terms) = (self.run, self.run.model, self.run.model.terms);
        let (control, ahead) = (&run.ledger.control, self.sibling(&self.tasks[index], Kind::Ahead));
        let task = &mut self.tasks[index];
        let (abstraction, goal) = (self.lanes[task.lane].abstraction, task.property.goal);
        let refined = run.refiners[task.lane].refine(path, control);
        let formula = terms.and([model.run(abstraction.discrete, path.steps()), violation]);
        let tries = if refined { usize::from(task.attempts < 2 || task.confirming * 3 < task.spent) } else { 4 };
        let started = Instant::now();
        let confirmed = (0..tries).find_map(|_| {
            task.attempts += 1;
            confirm(model, formula, path, task.attempts - 1, control)
        });
        task.confirming += started.elapsed();
        let refined = refined || (confirmed.is_none() && run.refiners[task.lane].sharpen(path));
        if abstraction.is_relaxed {
            task.retired = confirmed.is_some() || !refined;
            return;
        }
        let Some(trace) = confirmed else {
            if task.kind == Kind::Base {
                run.ledger.witness(goal, unconfirmed(model, path));
                task.retired = !refined;
            }
            if let Some(ahead) = ahead.filter(|_| !refined) {
                self.tasks[ahead].excluded =
                    terms.and([self.tasks[ahead].excluded, terms.not(model.same_commands(path))]);
            }
            return;
        };
        run.ledger.conclude(goal, Outcome::new("bmc", Verdict::Refuted(trace)));
    }

    fn induction_step(&self, property: Property, depth: usize) -> Vec<Term> {
        let terms = self.run.model.terms;
        (0..depth).map(|step| property.at(terms, step)).chain([terms.not(property.at(terms, depth))]).collect()
    }

    fn induct(&mut self, index: usize, control: &Control) {
        let Task { property, lane, depth, rounds, .. } = self.tasks[index];
        match self.find(index, depth + property.reach, &self.induction_step(property, depth), control) {
            Ok(path) if rounds < depth.min(PATIENCE) && self.run.refiners[lane].refine(&path, control) => {}
            Ok(_) => self.deepen(index),
            Err(Answer::Unsat) => self.certify(index, depth, true),
            Err(_) => self.tasks[index].retired = !control.should_stop(),
        }
    }

    /// Only short paths are refined away: lemmas against long ones rarely end in a proof, and slow every search.
    fn exhaust(&mut self, index: usize, control: &Control) {
        let (run, model) = (self.run, self.run.model);
        let Task { property, lane, depth, rounds, .. } = self.tasks[index];
        let steps = depth + property.reach;
        let formula = model.run(self.lanes[lane].abstraction.discrete, steps);
        let is_worth_refining =
            |path: &Path| depth <= 2 && rounds <= 4 * PATIENCE && confirm(model, formula, path, 0, control).is_none();
        match self.find(index, steps, &[], control) {
            Ok(path) if is_worth_refining(&path) && run.refiners[lane].refine(&path, control) => {}
            Ok(_) => (self.tasks[index].depth, self.tasks[index].rounds) = (2 * depth, 0),
            Err(Answer::Unsat) => self.certify(index, depth, false),
            Err(_) => self.tasks[index].retired = !control.should_stop(),
        }
    }

    /// Repeats a proof in fresh instances of Z3. Without an induction step, it is that no path has `depth` steps.
    fn certify(&mut self, index: usize, depth: usize, by_induction: bool) {
        let (run, terms, control) = (self.run, self.run.model.terms, &self.run.ledger.control);
        let Task { lane, property, .. } = self.tasks[index];
        if !self.sees_all(property) {
            self.tasks[index].retired = true;
            return;
        }
        let facts: Vec<Term> = run.ledger.facts(0).iter().map(|fact| fact.holds).collect();
        let fresh = |from_init: bool| {
            let mut unrolling =
                Unrolling::new(run.model, self.lanes[lane].abstraction, from_init, Solver::new(terms, control));
            unrolling.learn(run.refiners[lane].lemmas(0), facts.clone());
            unrolling
        };
        let (mut base, reduced, steps) = (fresh(true), property.reach == 0, depth + property.reach);
        let last = match by_induction {
            true => fresh(false).check(steps, reduced, &self.induction_step(property, depth), control),
            false => base.check(steps, reduced, &[], control),
        };
        let cases = (0..depth)
            .map(|at| base.check(at + property.reach, reduced, &[terms.not(property.at(terms, at))], control));
        match [last].into_iter().chain(cases).find(|&answer| answer != Answer::Unsat) {
            None => run.ledger.prove(
                property.goal,
                "kind",
                facts.len(),
                Proof { depth: Some(depth as u32), ..Proof::default() },
            ),
            Some(Answer::Sat) => {
                let message = "a proof about the abstraction failed its second check".into();
                run.ledger.internal_error(property.goal, message);
                self.tasks[index].retired = true;
            }
            Some(_) => self.tasks[index].retired = true,
        }
    }

    fn find_lemmas(&mut self, index: usize, control: &Control) {
        let (run, ledger) = (self.run, self.run.ledger);
        if self.tasks[index].rounds == 1 {
            let invariants =
                ledger.properties.iter().filter(|property| property.reach == 0 && ledger.is_open(property.goal));
            let invariants: Vec<Term> = invariants.map(|property| ledger.goals.plain(property.holds)).collect();
            let candidates = candidates(run.plain, &invariants, control).into_iter();
            self.candidates = candidates.map(|holds| run.model.terms.implies(run.model.between, holds)).collect();
        }
        let facts: Vec<Term> = ledger.facts(0).iter().map(|fact| fact.holds).collect();
        let done = keep_inductive(run.model, self.lanes[0].abstraction, &facts, &mut self.candidates, control);
        self.tasks[index].retired = done || !control.should_stop();
        if done && !self.candidates.is_empty() {
            ledger.add_facts(std::mem::take(&mut self.candidates));
            for task in self.tasks.iter_mut().filter(|task| task.kind == Kind::Induction) {
                (task.depth, task.rounds) = (task.depth.min(2), 0);
            }
        }
    }
}
