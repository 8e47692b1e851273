//! Z3's Spacer as an engine. Its invariants are taken as guesses, and proved again.

use std::time::Duration;

use sal_ir::{Problem, Term};
use sal_solver::{Horn, HornAnswer};

use crate::features::formulas;
use sal_search::Board;
use sal_search::Model;
use sal_search::Stepper;

/// What each target gets at first, when there are several. It doubles with each round.
const FIRST_TURN: Duration = Duration::from_secs(2);

pub fn run(board: &Board) {
    let (model, terms) = (board.model(), board.model().terms);
    if !terms.calls(formulas(board)).is_empty() {
        return;
    }
    let mut turn = FIRST_TURN;
    loop {
        let goals = board.unclaimed_targets();
        if goals.is_empty() || board.should_stop() {
            return;
        }
        for goal in goals.iter().filter(|goal| board.is_unclaimed(goal.index)) {
            let facts = terms.and(board.facts(0));
            let plain = model.horn(goal.holds);
            let horn = Horn { step: terms.and([facts, plain.step]), bad: terms.and([facts, plain.bad]), ..plain };
            match horn.solve(terms, &board.control_for(goal.index), if goals.len() == 1 { turn * 4 } else { turn }) {
                HornAnswer::OutOfTime => continue,
                HornAnswer::Safe(invariant) => {
                    let proved = inductive_part(board, [terms.conjuncts(invariant), vec![goal.holds]].concat());
                    board.establish(proved.unwrap_or_default(), 1);
                }
                HornAnswer::Unsafe | HornAnswer::GaveUp => {}
            }
            board.leave(goal.index);
        }
        turn *= 2;
    }
}

/// The first goal as constrained Horn clauses in SMT-LIB.
pub fn export_chc(problem: &Problem) -> Result<String, String> {
    let model = Model::new(&problem.system);
    let holds = problem.goals[0].claim.invariant(model.terms).ok_or("Horn clauses state only invariants, `G(p)`")?;
    if !model.terms.calls([model.state, model.init, model.step, model.inline(holds)]).is_empty() {
        return Err("Horn clauses have no recursive functions".to_owned());
    }
    Ok(model.horn(model.inline(holds)).to_smtlib(model.terms))
}

fn inductive_part(board: &Board, mut guesses: Vec<Term>) -> Option<Vec<Term>> {
    let mut stepper = Stepper::new(board);
    guesses.retain(|&guess| stepper.is_possible_initially(&[board.model().terms.not(guess)]) == Some(false));
    stepper.inductive_subset(guesses)
}
