//! Proves LTL formulas by lexicographic ranking functions. Ranks are fitted to the steps seen so far, and the other
//! engines either prove them, with whatever invariants that takes, or show a run on which they fail.

mod fitting;
mod linear;

use std::collections::BTreeMap;

use sal_ir::rules::{self, TemporalPart};
use sal_ir::{Claim, Control, Evidence, GoalId, Rule, Term};
use sal_search::{Board, Find};

use crate::liveness::{ask, without_finite_violation};
use fitting::Fitter;

/// What is known of one goal between its turns.
struct Progress {
    fitter: Fitter,
    ranks: Vec<Term>,
    /// The proofs of its last parts, from the last.
    proofs: Vec<Evidence>,
}

pub fn run(board: &Board) {
    let mut goals: BTreeMap<GoalId, Option<Progress>> = BTreeMap::new();
    board.in_turns(|goal, control| {
        let Claim::Formula(formula) = board.problem.goals[goal].claim else { return };
        let start = || {
            let fitter = Fitter::new(&board.problem.system, formula)?;
            Some(Progress { fitter, ranks: Vec::new(), proofs: Vec::new() })
        };
        let progress = goals.entry(goal).or_insert_with(start);
        if let Some(evidence) = progress.as_mut().and_then(|it| it.advance(board, goal, formula, control)) {
            board.offer(Find::Evidence { goal, evidence });
        }
    });
}

impl Progress {
    fn advance(&mut self, board: &Board, goal: GoalId, formula: Term, control: &Control) -> Option<Evidence> {
        let system = &board.problem.system;
        let parts = rules::temporal_parts(&system.terms, formula, board.options.infinite_runs)?;
        parts.contains(&TemporalPart::Endless).then_some(())?;
        while let Some(&part) = parts.iter().rev().nth(self.proofs.len()) {
            let derived = match part {
                TemporalPart::Endless => rules::ranked(system, formula, &self.ranks),
                _ => without_finite_violation(board, formula, part, control),
            };
            match ask(board, goal, derived?, control)?.evidence.ok()? {
                Evidence::Run(run) if part == TemporalPart::Endless => self.ranks = self.fitter.refit(run, control)?,
                Evidence::Run(_) => return None,
                proof => self.proofs.push(proof),
            }
        }
        Some(Evidence::By(Rule::Ranking { ranks: self.ranks.clone() }, self.proofs.drain(..).rev().collect()))
    }
}
