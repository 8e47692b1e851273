//! The table of engines, and the one scheduler that shares the cores among them and the checker.

mod apart;
mod event;
mod ledger;
mod preflight;
mod race;
mod row;
mod table;
mod turns;

use std::sync::Arc;

pub use event::{Event, Outcome, Results, Stored};
pub use row::{Row, Situation};
use sal_check::Checker;
pub use sal_check::{Proof, Verdict};
use sal_ir::{Control, Options, Problem, Role};
pub use table::ENGINES;

use crate::race::Contest;
use crate::turns::Turns;

const CALLER_SHARE: u32 = 12;

/// Calls on several threads share its cores.
pub struct Scheduler {
    table: Vec<Row>,
    turns: Arc<Turns>,
}

impl Default for Scheduler {
    fn default() -> Scheduler {
        Scheduler::new(ENGINES.to_vec())
    }
}

impl Scheduler {
    pub fn new(table: Vec<Row>) -> Scheduler {
        Scheduler { table, turns: Arc::default() }
    }

    /// Gives each target a verdict, an `unknown` or an internal error. `stored` is tried before any engine starts.
    pub fn prove(
        &self,
        problem: &Problem,
        options: &Options,
        stored: Vec<Stored>,
        control: &Control,
        hear: &mut dyn FnMut(Event),
    ) {
        self.turns.set_cores(options.jobs);
        if preflight::run(problem, options, control, hear) {
            let (checker, mut stored) = (Checker::new(problem, options), stored);
            let contest = Contest { table: &self.table, turns: &self.turns, checker: &checker };
            control.resting(&mut || contest.prove(problem, options, std::mem::take(&mut stored), control, hear));
        }
    }

    /// Runs `work` on this thread within the same cores, for a caller that asks a solver itself.
    pub fn work<T>(&self, cores: usize, control: &Control, work: impl FnOnce(&Control) -> T) -> T {
        self.turns.set_cores(cores);
        let seat = self.turns.seat(None, CALLER_SHARE);
        seat.take_turn();
        let result = work(&control.for_thread(Some(seat.clone())));
        seat.end_turn();
        result
    }

    /// [`Scheduler::prove`] for a caller that can wait for the end. It fails with the first internal error.
    pub fn decide(&self, problem: &Problem, options: &Options, control: &Control) -> Result<Results, String> {
        let (mut results, mut error) = (Results::default(), None);
        self.prove(problem, options, Vec::new(), control, &mut |event| match event {
            Event::Decided { goal, engine, verdict, obligations, .. } => {
                results.outcomes.push(Outcome { goal, engine, verdict: Ok(verdict), obligations });
            }
            Event::Unknown { goal, engine, unknown, obligations } => {
                results.outcomes.push(Outcome { goal, engine, verdict: Err(unknown), obligations });
            }
            Event::Finding(finding) => results.findings.push(finding),
            Event::Statistics(statistics) => results.statistics.push(statistics),
            Event::InternalError { message, .. } => _ = error.get_or_insert(message),
            Event::Progress { .. } => {}
        });
        results.outcomes.retain(|outcome| problem.goals[outcome.goal].role == Role::Target);
        results.outcomes.sort_by_key(|outcome| outcome.goal);
        error.map_or(Ok(results), Err)
    }
}

/// What `--engine` may name, in the order of the table.
pub fn engine_names() -> Vec<&'static str> {
    let mut names = Vec::new();
    for &name in ENGINES.iter().flat_map(|row| row.chosen_by) {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    names
}
