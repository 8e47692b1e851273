//! A new engine is one function and one row.

use sal_ir::{Evidence, Reason};
use sal_prove::{ENGINES, Row};
use sal_search::{Board, Question};

use crate::{decide, false_sums, true_sums};

/// Guesses that no variable is ever negative.
fn optimist(board: &Board) {
    let (model, terms) = (board.model(), board.model().terms);
    let signs = model.vars.iter().map(|&var| terms.ge(terms.var(var), terms.num(0)));
    board.establish(signs.collect(), 1);
}

const OPTIMIST: Row = Row::new("optimist", optimist);

#[test]
fn its_guess_becomes_a_checked_proof() {
    let outcome = decide(&[OPTIMIST], &true_sums()).unwrap();
    assert_eq!(outcome.engine, "optimist");
    assert_eq!(outcome.proof().unwrap().invariant, ["x >= 0"]);
    assert!(outcome.verdict.unwrap().unchecked().is_empty());
}

#[test]
fn it_has_no_say_on_a_goal_that_it_does_not_prove() {
    assert_eq!(decide(&[OPTIMIST], &false_sums()).unwrap().verdict.unwrap_err().reason, Reason::Incomplete);
    let outcome = decide(&[&[OPTIMIST], ENGINES].concat(), &false_sums()).unwrap();
    assert_eq!(outcome.counterexample().unwrap().states.len(), 3);
}

#[test]
fn it_may_leave_the_work_to_the_others() {
    fn delegate(board: &Board) {
        let mut problem = board.problem.clone();
        problem.goals[0].name = "asked".into();
        let question =
            Question { problem: &problem, options: board.options, control: board.control, needs_certificate: true };
        let reply = board.ask(question).remove(0).unwrap();
        assert!(matches!(reply.evidence, Ok(Evidence::Invariant(_))) && reply.engine == "optimist");
        board.offer(sal_search::Find::Evidence { goal: 0, evidence: reply.evidence.unwrap() });
    }
    let asker = Row { takes: |it| it.problem.goals[0].name == "goal", ..Row::new("delegate", delegate) };
    let asked = Row { takes: |it| it.problem.goals[0].name == "asked", ..OPTIMIST };
    let outcome = decide(&[asker, asked], &true_sums()).unwrap();
    assert!(outcome.engine == "delegate" && outcome.proof().is_some());
}
