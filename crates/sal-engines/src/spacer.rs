//! Z3's Spacer as a member of the portfolio. Its invariants are taken as guesses, and proved again.

use std::time::Duration;

use sal_ir::{Problem, Term};
use sal_solver::{Horn, HornAnswer};

use crate::board::Board;
use crate::model::Model;
use crate::stepper::Stepper;

/// What each target gets at first, when there are several. It doubles with each round.
const FIRST_TURN: Duration = Duration::from_secs(2);

pub(crate) fn run(board: &Board) {
    let (model, terms) = (&board.model, board.model.terms);
    let (mut checker, mut abandoned, mut turn) = (None, Vec::new(), FIRST_TURN);
    loop {
        let mut goals = board.open_targets();
        goals.retain(|goal| !abandoned.contains(&goal.index));
        if goals.is_empty() || board.should_stop() {
            return;
        }
        for goal in goals.iter().filter(|goal| board.is_open(goal.index)) {
            let facts = terms.and(board.facts(0));
            let plain = model.horn(goal.holds);
            let horn = Horn { step: terms.and([facts, plain.step]), bad: terms.and([facts, plain.bad]), ..plain };
            match horn.solve(terms, board.control, if goals.len() == 1 { turn * 4 } else { turn }) {
                HornAnswer::OutOfTime => continue,
                HornAnswer::Safe(invariant) => {
                    let proved = inductive_part(board, [terms.conjuncts(invariant), vec![goal.holds]].concat());
                    board.establish_among(proved.unwrap_or_default(), "spacer", &mut checker);
                }
                HornAnswer::Unsafe | HornAnswer::GaveUp => {}
            }
            abandoned.push(goal.index);
        }
        turn *= 2;
    }
}

/// The first goal as constrained Horn clauses in SMT-LIB.
pub fn export_chc(problem: &Problem) -> Result<String, String> {
    let model = Model::new(&problem.system);
    let holds = problem.goals[0].claim.invariant(model.terms).ok_or("Horn clauses state only invariants, `G(p)`")?;
    Ok(model.horn(model.inline(holds)).to_smtlib(model.terms))
}

fn inductive_part(board: &Board, mut guesses: Vec<Term>) -> Option<Vec<Term>> {
    let mut stepper = Stepper::new(board);
    guesses.retain(|&guess| stepper.is_possible_initially(&[board.model.terms.not(guess)]) == Some(false));
    stepper.inductive_subset(guesses)
}
