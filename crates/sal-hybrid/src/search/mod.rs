//! Runs the searches side by side: refining BMC and induction on one thread, and all others in turn on a second.

mod abstraction;
mod bounded;
mod candidates;
mod closed_loop;
mod general;
mod goals;
mod ledger;
mod simulation;
mod sketch;
mod unrolling;

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use sal_ir::{Control, Engine, Options, Problem, Proof, Reason, Term};

use crate::model::Model;
use crate::reach::{Progress, Reach};
use crate::refine::Refiner;
use abstraction::Abstraction;
use bounded::Bounded;
use goals::Goals;
use ledger::Ledger;
use simulation::Simulation;

/// Most models are settled before the second thread would have got going.
const HEAD_START: Duration = Duration::from_millis(150);
const SHORTEST_TURN: Duration = Duration::from_secs(1);

/// What the searches share.
struct Run<'a> {
    model: &'a Model<'a>,
    /// The model with none of its flows cut in two.
    plain: &'a Model<'a>,
    ledger: &'a Ledger<'a>,
    abstractions: Vec<Abstraction>,
    /// One for each abstraction.
    refiners: Vec<Refiner<'a>>,
    total: OnceLock<bool>,
}

/// Gives each target of a problem whose system has flows exactly one verdict.
pub fn run(problem: &Problem, options: &Options, control: &Control) {
    if let Err(why) = solve(problem, options, control) {
        let goals = Goals::as_given(problem);
        let ledger = Ledger::new(&goals, options, control);
        ledger.open_targets().into_iter().for_each(|goal| ledger.give_up(goal, Reason::Unsupported, &why));
        ledger.close();
    }
}

fn solve(problem: &Problem, options: &Options, control: &Control) -> Result<(), String> {
    let plain = &Model::new(&problem.system, &options.hybrid)?;
    let goals = Goals::new(problem, plain, &control.child(control.remaining() / 3, drop));
    let cut = goals.instants.as_ref().map(|instants| instants.model(&options.hybrid)).transpose()?;
    let (model, ledger) = (cut.as_ref().unwrap_or(plain), &Ledger::new(&goals, options, control));
    if !ledger.open_targets().is_empty() {
        let properties: Vec<Term> = ledger.properties.iter().map(|property| property.holds).collect();
        let abstractions = Abstraction::all(model, &ledger.control);
        let refiners = abstractions.iter().map(|_| Refiner::new(model, &properties)).collect();
        Run { model, plain, ledger, abstractions, refiners, total: OnceLock::new() }.search();
    }
    ledger.close();
    Ok(())
}

enum Method {
    /// For all goals at once.
    Simulation(u64),
    /// Refined only once the plain abstraction has shown a counterexample.
    General { refined: bool },
    /// Not built until its first turn.
    Boxes(Term, Option<Box<Reach>>),
}

struct Job {
    goal: usize,
    method: Method,
    spent: Duration,
}

impl Run<'_> {
    fn is_total(&self) -> bool {
        *self.total.get_or_init(|| crate::runs::is_total(self.plain, &self.ledger.control))
    }

    fn search(&self) {
        if !matches!(self.ledger.options.engine, Engine::Auto | Engine::Bmc | Engine::Kind) {
            return self.alternate();
        }
        std::thread::scope(|scope| {
            let (running, finished) = std::sync::mpsc::channel::<()>();
            let second = sal_ir::address_space::engine_thread().spawn_scoped(scope, move || {
                let _ = finished.recv_timeout(HEAD_START);
                self.alternate();
            });
            Bounded::new(self).work();
            drop(running);
            if second.is_err() {
                self.alternate();
            }
        });
    }

    /// Shares time between the jobs that `Bounded` does not do.
    fn alternate(&self) {
        let (ledger, engine) = (self.ledger, self.ledger.options.engine);
        let simulation = (engine == Engine::Auto && !ledger.options.hybrid.opt).then_some(Method::Simulation(0));
        let mut jobs = Vec::from_iter(simulation.map(|method| Job { goal: 0, method, spent: Duration::ZERO }));
        for goal in ledger.open_targets() {
            let property = ledger.properties.iter().find(|property| property.goal == goal);
            let invariant = property.filter(|property| property.reach == 0 && engine == Engine::Auto);
            let boxes = invariant.map(|property| Method::Boxes(property.holds, None));
            let general = (property.is_none_or(|it| it.may_fail_early)
                || !matches!(engine, Engine::Bmc | Engine::Kind))
            .then_some(Method::General { refined: false });
            jobs.extend(boxes.into_iter().chain(general).map(|method| Job { goal, method, spent: Duration::ZERO }));
        }
        while !ledger.control.should_stop() {
            jobs.retain(|job| matches!(job.method, Method::Simulation(_)) || ledger.is_open(job.goal));
            let weighted = |job: &Job| job.spent * if matches!(job.method, Method::Boxes(..)) { 1 } else { 6 };
            let Some(index) = (0..jobs.len()).min_by_key(|&index| weighted(&jobs[index])) else { return };
            let (job, started) = (&mut jobs[index], Instant::now());
            let limit = job.spent.max(SHORTEST_TURN);
            let again = match &mut job.method {
                Method::Simulation(walks) => Simulation::turn(self, walks),
                Method::General { refined } => general::attempt(self, job.goal, refined, limit),
                Method::Boxes(holds, reach) => self.boxes(job.goal, *holds, reach),
            };
            job.spent += started.elapsed();
            if !again {
                jobs.remove(index);
            }
        }
    }

    /// One turn. Returns whether another may help.
    fn boxes(&self, goal: usize, holds: Term, reach: &mut Option<Box<Reach>>) -> bool {
        let control = &self.ledger.control;
        if reach.is_none() {
            let (goals, limit) = (self.ledger.goals, control.child(20 * SHORTEST_TURN, drop));
            let holds = goals.watched[goal].unwrap_or_else(|| goals.plain(holds));
            *reach = Reach::new(self.plain, holds, goals.watched[goal].is_some(), &limit).map(Box::new);
        }
        let Some(reach) = reach else { return false };
        let progress = reach.advance(&control.child(SHORTEST_TURN, drop));
        if progress == Progress::Proved {
            self.ledger.prove(goal, "boxes", 0, Proof::default());
        }
        progress == Progress::Unfinished
    }
}
