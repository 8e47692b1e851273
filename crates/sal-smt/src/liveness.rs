//! Decides LTL formulas of infinite-state systems, by invariants of the system together with a monitor.

use std::collections::BTreeMap;

use sal_ir::rules::{self, TemporalPart};
use sal_ir::{Claim, Control, Evidence, GoalId, Rule, System, Term, Trace};
use sal_search::{Board, Find, Question, Reply};

use crate::deadlock::enabledness;

/// What is known of one goal between its turns.
#[derive(Default)]
struct Progress {
    /// The proofs of its first parts.
    proofs: Vec<Evidence>,
    fair_rounds: u64,
}

/// Proves targets, and refutes those that a finite run does. Infinite counterexamples are left to lassos.
pub fn run(board: &Board) {
    let mut goals: BTreeMap<GoalId, Progress> = BTreeMap::new();
    board.in_turns(|goal, control| {
        if let Claim::Formula(formula) = board.problem.goals[goal].claim
            && let Some((engine, evidence)) = goals.entry(goal).or_default().advance(board, goal, formula, control)
        {
            board.offer_as(&engine, Find::Evidence { goal, evidence });
        }
    });
}

impl Progress {
    /// The goal's evidence, and the engine that found the last of it.
    fn advance(&mut self, board: &Board, goal: GoalId, formula: Term, control: &Control) -> Option<(String, Evidence)> {
        let (system, mut last_engine) = (&board.problem.system, String::new());
        let parts = rules::temporal_parts(&system.terms, formula, board.options.infinite_runs)?;
        while let Some(&part) = parts.get(self.proofs.len()) {
            let derived = match part {
                TemporalPart::Endless => rules::fair_rounds_at_most(system, formula, self.fair_rounds),
                _ => without_finite_violation(board, formula, part, control),
            };
            let Reply { engine, evidence } = ask(board, goal, derived?, control)?;
            match evidence.ok()? {
                Evidence::Run(_) if part == TemporalPart::Endless => self.fair_rounds = self.fair_rounds * 2 + 1,
                Evidence::Run(run) => {
                    return Some((
                        engine,
                        Evidence::Run(Trace { ends_in_deadlock: part == TemporalPart::Halting, ..run }),
                    ));
                }
                proof => self.proofs.push(proof),
            }
            last_engine = engine;
        }
        Some((
            last_engine,
            Evidence::By(Rule::Temporal { fair_rounds: self.fair_rounds }, std::mem::take(&mut self.proofs)),
        ))
    }
}

/// The problem that excludes a `part` other than the endless one.
pub(crate) fn without_finite_violation(
    board: &Board,
    formula: Term,
    part: TemporalPart,
    control: &Control,
) -> Option<(System, Claim)> {
    let system = &board.problem.system;
    if part == TemporalPart::BadPrefix {
        return rules::no_bad_prefix(system, formula);
    }
    rules::no_halting_violation(system, formula, enabledness(board.model(), control.remaining() / 3, control))
}

pub(crate) fn ask(board: &Board, goal: GoalId, (system, claim): (System, Claim), control: &Control) -> Option<Reply> {
    let problem = board.restated(goal, system, claim);
    board
        .ask(Question { problem: &problem, options: board.options, control, needs_certificate: true })
        .swap_remove(goal)
}
