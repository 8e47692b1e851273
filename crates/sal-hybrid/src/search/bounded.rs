//! Bounded model checking and k-induction that refine the abstraction as they go.
//!
//! They differ from the general engines in keeping their solvers across refinements, of which a proof may take
//! hundreds, and in refining on failed induction steps too.

use std::time::Duration;

use sal_flow::abstraction::Abstraction;
use sal_flow::model::Path;
use sal_flow::recipes::Recipes;
use sal_ir::{Abstracted, Claim, Control, Evidence, Induction, Landing, Reason, Term};
use sal_math::number::{approximate, exact};
use sal_search::Board;
use sal_solver::Answer;

use super::abstractions::abstractions;
use super::candidates::Candidates;
use super::general;
use super::ledger::{Ledger, Property, Stage, with_ledger};
use super::unrolling::Paths;
use crate::confirm::confirm;
use crate::refine::Refiner;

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
    refiner: Refiner<'a>,
    paths: [Paths<'a>; 2],
}

struct Bounded<'a, 'b> {
    ledger: &'a Ledger<'a, 'b>,
    lanes: Vec<Lane<'a>>,
    tasks: Vec<Task>,
    candidates: Candidates,
}

pub fn run(board: &Board) {
    with_ledger(board, |ledger| {
        if ledger.properties.iter().any(|property| ledger.is_target(property.part)) {
            let model = ledger.view.model;
            let (abstractions, recipes) =
                (abstractions(model, board.control), Recipes::new(model, &ledger.reading.tested));
            Bounded::new(ledger, &abstractions, &recipes).work();
        }
    });
}

impl<'a, 'b> Bounded<'a, 'b> {
    fn new(ledger: &'a Ledger<'a, 'b>, abstractions: &'a [Abstraction], recipes: &'a Recipes<'a>) -> Bounded<'a, 'b> {
        let (model, engine) = (ledger.view.model, ledger.board.options.engine.as_str());
        let lane = |abstraction| Lane {
            abstraction,
            refiner: Refiner::new(model, recipes),
            paths: [true, false].map(|from_init| Paths::new(model, abstraction, from_init, ledger.board.control)),
        };
        let horizon = 4.0 * model.modes.iter().map(|mode| mode.dynamics.time_scale()).fold(0.0, f64::max);
        let mut tasks: Vec<Task> = Vec::new();
        for lane in 0..if engine == "bmc" { 1 } else { abstractions.len() } {
            for &property in ledger.properties.iter().filter(|property| ledger.is_open(property.part)) {
                let mut kinds = vec![Kind::Base];
                kinds.extend((lane == 0 && ledger.is_target(property.part)).then_some(Kind::Ahead));
                kinds.extend([Kind::Induction, Kind::Extent].into_iter().filter(|_| engine != "bmc"));
                kinds.extend((engine == "auto" && tasks.is_empty()).then_some(Kind::Candidates));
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
        Bounded { ledger, lanes: abstractions.iter().map(lane).collect(), tasks, candidates: Candidates::default() }
    }

    /// Gives turns to the task that has had the least time, until none is left or the run stops.
    fn work(mut self) {
        let ledger = self.ledger;
        while !ledger.board.should_stop() && !ledger.board.open_targets().is_empty() {
            let weighted = |&index: &usize| {
                let task = &self.tasks[index];
                let is_main = task.kind == Kind::Candidates || ledger.is_target(task.property.part);
                task.spent * if is_main { 1 } else { 4 } * if task.kind == Kind::Base { 1 } else { 2 }
            };
            let Some(index) =
                (0..self.tasks.len()).filter(|&index| self.is_ready(&self.tasks[index])).min_by_key(weighted)
            else {
                return;
            };
            let (started, control) =
                (ledger.board.control.now(), ledger.board.control.child(self.tasks[index].spent.max(SHORTEST_TURN)));
            self.tasks[index].rounds += 1;
            match self.tasks[index].kind {
                Kind::Base | Kind::Ahead => self.search(index, &control),
                Kind::Induction => self.induct(index, &control),
                Kind::Extent => self.exhaust(index, &control),
                Kind::Candidates => self.find_lemmas(index, &control),
            }
            self.tasks[index].spent += control.since(started);
        }
    }

    fn sibling(&self, task: &Task, kind: Kind) -> Option<usize> {
        self.tasks
            .iter()
            .position(|other| (other.kind, other.lane, other.property.part) == (kind, task.lane, task.property.part))
    }

    fn is_ready(&self, task: &Task) -> bool {
        let ledger = self.ledger;
        let Some(base) = self.sibling(task, Kind::Base).map(|base| &self.tasks[base]) else { return false };
        let bound = ledger.board.options.depth.filter(|_| ledger.board.options.engine != "auto");
        let within_bound =
            bound.is_none_or(|bound| task.depth <= (bound + ledger.parts[task.property.part].extra_steps) as usize);
        let wanted = match task.kind {
            Kind::Candidates => return !task.retired,
            Kind::Base => true,
            Kind::Ahead => base.retired || base.rounds > PATIENCE,
            Kind::Induction | Kind::Extent => task.depth <= base.depth,
        };
        wanted && within_bound && !task.retired && ledger.is_open(task.property.part)
    }

    /// Brings a solver up to date.
    fn paths(&mut self, lane: usize, from_init: bool) -> &mut Paths<'a> {
        let Lane { refiner, paths, .. } = &mut self.lanes[lane];
        let paths = &mut paths[usize::from(!from_init)];
        paths.learn(refiner.lemmas(paths.lemmas), self.ledger.facts(paths.facts));
        paths
    }

    fn deepen(&mut self, index: usize) {
        let task = &mut self.tasks[index];
        (task.depth, task.rounds) = (task.depth + 1, 0);
    }

    fn violation(&self, task: &Task) -> (usize, Term) {
        let terms = self.ledger.view.model.terms;
        (task.depth + task.property.reach, terms.not(task.property.at(terms, task.depth)))
    }

    /// Whether the paths that it unrolls include every violation: no run breaks the property and then stops short.
    fn sees_all(&self, property: Property) -> bool {
        !property.may_fail_early || self.ledger.is_total()
    }

    /// A path that satisfies the conditions, with short flows if there is one.
    fn find(&mut self, index: usize, steps: usize, conditions: &[Term], control: &Control) -> Result<Path, Answer> {
        let (model, terms) = (self.ledger.view.model, self.ledger.view.model.terms);
        let Task { lane, kind, property, horizon, .. } = self.tasks[index];
        let paths = self.paths(lane, kind != Kind::Induction);
        let mut solve = |conditions: &[Term]| paths.find(steps, property.reach == 0, conditions, control);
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
        let terms = self.ledger.view.model.terms;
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
                    self.ledger.safe_to(property.part, "bmc", depth as u32);
                }
            }
            Err(_) if control.should_stop() => self.tasks[index].rounds += PATIENCE,
            Err(_) => {
                self.ledger.doubt(
                    property.part,
                    Reason::Incomplete,
                    format!("the solver gave up on {}", terms.show(violation)),
                );
                self.tasks[index].retired = true;
            }
        }
    }

    /// Confirms an abstract counterexample or refines it away.
    fn examine(&mut self, index: usize, path: &Path, violation: Term) {
        let (ledger, model, terms) = (self.ledger, self.ledger.view.model, self.ledger.view.model.terms);
        let (control, ahead) = (ledger.board.control, self.sibling(&self.tasks[index], Kind::Ahead));
        let task = &mut self.tasks[index];
        let (Lane { abstraction, refiner, .. }, part) = (&self.lanes[task.lane], task.property.part);
        let refined = refiner.refine(path, control);
        let relaxed_run = terms.and([model.run(abstraction.discrete, path.steps()), violation]);
        let tries = if refined { usize::from(task.attempts < 2 || task.confirming * 3 < task.spent) } else { 4 };
        let started = control.now();
        let is_real = (0..tries).any(|_| {
            task.attempts += 1;
            match abstraction.is_relaxed {
                true => confirm(model, relaxed_run, path, task.attempts - 1, control).is_some(),
                false => ledger.refute(part, "bmc", (path, Landing::Anywhere), task.attempts - 1, control),
            }
        });
        task.confirming += control.since(started);
        let refined = refined || (!is_real && refiner.sharpen(path));
        if abstraction.is_relaxed || is_real {
            task.retired = is_real || !refined;
            return;
        }
        if task.kind == Kind::Base {
            ledger.witness(part, path, None);
            task.retired = !refined;
        }
        if let Some(ahead) = ahead.filter(|_| !refined) {
            self.tasks[ahead].excluded = terms.and([self.tasks[ahead].excluded, terms.not(model.same_commands(path))]);
        }
    }

    fn induction_step(&self, property: Property, depth: usize) -> Vec<Term> {
        let terms = self.ledger.view.model.terms;
        (0..depth).map(|step| property.at(terms, step)).chain([terms.not(property.at(terms, depth))]).collect()
    }

    fn induct(&mut self, index: usize, control: &Control) {
        let Task { property, lane, depth, rounds, .. } = self.tasks[index];
        match self.find(index, depth + property.reach, &self.induction_step(property, depth), control) {
            Ok(path) if rounds < depth.min(PATIENCE) && self.lanes[lane].refiner.refine(&path, control) => {}
            Ok(_) => self.deepen(index),
            Err(Answer::Unsat) => self.conclude(index, depth, true),
            Err(_) => self.tasks[index].retired = !control.should_stop(),
        }
    }

    /// Only short paths are refined away: lemmas against long ones rarely end in a proof, and slow every search.
    fn exhaust(&mut self, index: usize, control: &Control) {
        let model = self.ledger.view.model;
        let Task { property, lane, depth, rounds, .. } = self.tasks[index];
        let steps = depth + property.reach;
        let formula = model.run(self.lanes[lane].abstraction.discrete, steps);
        let is_worth_refining =
            |path: &Path| depth <= 2 && rounds <= 4 * PATIENCE && confirm(model, formula, path, 0, control).is_none();
        match self.find(index, steps, &[], control) {
            Ok(path) if is_worth_refining(&path) && self.lanes[lane].refiner.refine(&path, control) => {}
            Ok(_) => (self.tasks[index].depth, self.tasks[index].rounds) = (2 * depth, 0),
            Err(Answer::Unsat) => self.conclude(index, depth, false),
            Err(_) => self.tasks[index].retired = !control.should_stop(),
        }
    }

    /// Without an induction step, the proof is that no run has `depth` steps.
    fn conclude(&mut self, index: usize, depth: usize, by_induction: bool) {
        let (ledger, &Task { lane, property, spent, .. }) = (self.ledger, &self.tasks[index]);
        self.tasks[index].retired = true;
        let (Claim::Formula(formula), true) = (&ledger.parts[property.part].claim, self.sees_all(property)) else {
            return;
        };
        let Lane { abstraction, refiner, .. } = &self.lanes[lane];
        let (merged, recipes) = (abstraction.merged.clone(), refiner.recipes());
        let abstracted = Abstracted {
            formula: Some(*formula),
            is_relaxed: abstraction.is_relaxed,
            merged,
            recipes,
            ..Abstracted::default()
        };
        if property.reach == 0 {
            let induction =
                Induction { ends_all_runs: !by_induction, ..Induction::new(vec![property.holds], depth as u32) };
            let stage = Stage {
                abstracted,
                side_conditions: abstraction.merged.len(),
                proof: Evidence::Invariant(vec![induction]),
            };
            return ledger.prove(property.part, "kind", stage);
        }
        // The relations now suffice, and the general engines know how a proof that looks ahead is written down.
        let control = ledger.board.control.child(8 * spent.max(SHORTEST_TURN));
        if let Ok((engine, Ok(stage))) =
            general::ask(ledger, property.part, (abstracted, refiner.builder), false, &control)
        {
            ledger.prove(property.part, &engine, stage);
        }
    }

    fn find_lemmas(&mut self, index: usize, control: &Control) {
        let found = self.candidates.prove(self.ledger, self.lanes[0].abstraction, control);
        self.tasks[index].retired = found.is_some() || !control.should_stop();
        for task in self.tasks.iter_mut().filter(|task| task.kind == Kind::Induction && found == Some(true)) {
            (task.depth, task.rounds) = (task.depth.min(2), 0);
        }
    }
}
