//! Decides `IMPLEMENTS` as an invariant of the system together with a monitor.

use sal_ir::{Claim, Evidence, Options, Rule, rules};
use sal_search::{Board, Find, Question};

pub fn run(board: &Board) {
    let engine = if board.options.engine == "compositional" { "auto" } else { &board.options.engine }.to_owned();
    let options = Options { engine, ..board.options.clone() };
    board.in_turns(|goal, control| {
        let Claim::Implements(specification) = &board.problem.goals[goal].claim else { return };
        let (system, claim) = rules::conformance(&board.problem.system, specification);
        let problem = board.restated(goal, system, claim);
        let question = Question { problem: &problem, options: &options, control, needs_certificate: false };
        board.listen(question, &mut |engine, find| match find {
            Find::Evidence { goal, evidence } if evidence.is_proof() => {
                board.offer_as(
                    engine,
                    Find::Evidence { goal, evidence: Evidence::By(Rule::Conformance, vec![evidence]) },
                );
            }
            Find::Finding(_) | Find::Statistics(_) => {}
            find => board.offer_as(engine, find),
        });
    });
}
