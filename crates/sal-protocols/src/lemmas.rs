//! Proves the invariants that the user wrote by mutual induction: it drops those that fail until the rest hold up.

use std::time::Duration;

use sal_ir::{FirstOrder, GoalId, Reason, Role, Term, Witness, WitnessKind};
use sal_search::{Board, Find};
use sal_solver::Answer;

use crate::alternation::Alternation;
use crate::counterexamples::smallest_failed_step;
use crate::induction::{Inductor, Supported, citable, evidence};

/// For one lemma. If Z3 leaves a step open, all are tried again for four times as long.
const FIRST_PATIENCE: Duration = Duration::from_secs(4);

/// A goal that was dropped.
struct Failure {
    goal: GoalId,
    answer: Answer,
    /// What its step could assume.
    hypotheses: Vec<Term>,
}

pub fn run(board: &Board) {
    let mut inductor = Inductor::new(&board.problem.system);
    let mut patience = FIRST_PATIENCE;
    while !board.open_targets().is_empty() && !board.should_stop() {
        let (version, cited) = (board.version(), citable(board));
        let failures = attempt(board, &mut inductor, &cited, patience);
        let open = board.open_targets();
        for failure in failures.iter().filter(|it| open.contains(&it.goal)) {
            explain(board, &mut inductor, failure, &failures);
        }
        if failures.iter().any(|it| it.answer == Answer::Unknown) && patience < board.control.remaining() {
            patience = patience.saturating_mul(4);
            continue;
        }
        // Only a further lemma can change the outcome.
        let mut version = version;
        while citable(board) == cited && !board.open_targets().is_empty() && !board.should_stop() {
            board.wait(version);
            version = board.version();
        }
    }
}

fn attempt(board: &Board, inductor: &mut Inductor, cited: &[Term], patience: Duration) -> Vec<Failure> {
    let mut alive: Vec<(GoalId, Term)> =
        board.open_goals().iter().filter_map(|it| Some((it.index, board.invariant(it.index)?))).collect();
    alive.retain(|(_, holds)| !cited.contains(holds));
    let (mut failures, mut supported): (_, Supported) = (Vec::new(), cited.iter().map(|&it| (it, None)).collect());
    loop {
        let is_needed = |&(goal, holds): &(GoalId, Term)| {
            let is_used = || supported.values().flatten().any(|support| support.contains(&holds));
            !supported.contains_key(&holds) && (board.problem.goals[goal].role == Role::Target || is_used())
        };
        let Some(at) = alive.iter().position(is_needed) else { break };
        let (goal, holds) = alive[at];
        let hypotheses: Vec<Term> = alive.iter().map(|it| it.1).chain(cited.iter().copied()).collect();
        match inductor.support(holds, &hypotheses, &board.control.child(patience)) {
            Ok(support) => {
                _ = supported.insert(holds, Some(without_assumptions(board, inductor, holds, support, patience)))
            }
            Err(_) if board.should_stop() => return Vec::new(),
            Err(answer) => {
                alive.remove(at);
                supported.retain(|_, support| support.as_ref().is_none_or(|support| !support.contains(&holds)));
                failures.push(Failure { goal, answer, hypotheses });
            }
        }
    }
    for goal in board.open_targets() {
        if let Some(holds) = board.invariant(goal).filter(|holds| supported.contains_key(holds)) {
            board.offer(Find::Evidence { goal, evidence: evidence(holds, &supported) });
        }
    }
    failures
}

/// An assumption that is kept makes the result conditional.
fn without_assumptions(
    board: &Board,
    inductor: &mut Inductor,
    holds: Term,
    support: Vec<Term>,
    patience: Duration,
) -> Vec<Term> {
    let goals = || 0..board.problem.goals.len();
    let is_assumed = |goal: &GoalId| board.problem.goals[*goal].role == Role::Assumed;
    let assumed: Vec<Term> = goals().filter(is_assumed).filter_map(|goal| board.invariant(goal)).collect();
    let own: Vec<Term> = support.iter().copied().filter(|it| !assumed.contains(it)).collect();
    if own.len() == support.len() {
        return support;
    }
    inductor.support(holds, &own, &board.control.child(patience)).unwrap_or(support)
}

fn explain(board: &Board, inductor: &mut Inductor, Failure { goal, answer, hypotheses }: &Failure, all: &[Failure]) {
    let (system, goals) = (&board.problem.system, &board.problem.goals);
    let Some(holds) = board.invariant(*goal) else { return };
    let trace = smallest_failed_step(system, holds, hypotheses, &board.control_for(*goal));
    let mut clauses = vec![match (answer, &trace) {
        (Answer::Unknown, None) => "its induction step was not decided".to_owned(),
        _ => "it is not inductive".to_owned(),
    }];
    let earlier = all.iter().take_while(|it| it.goal != *goal).map(|it| format!("`{}`", goals[it.goal].name));
    if let names @ [_, ..] = &earlier.collect::<Vec<_>>()[..] {
        clauses[0] += &format!(" without {}, which failed before it", names.join(", "));
    }
    clauses.extend(cycle(board, inductor, hypotheses));
    let reason = if system.needs_instance() { Reason::NeedsInstance } else { Reason::Timeout };
    clauses.extend(system.needs_instance().then(|| "give the context's parameters with `--instance`".to_owned()));
    board.offer(Find::Doubt { goal: *goal, reason, detail: clauses.join("; ") });
    let witness = trace.map(|trace| Witness { kind: WitnessKind::Induction, trace });
    board.offer(Find::Witness { goal: *goal, witness });
}

fn cycle(board: &Board, inductor: &mut Inductor, hypotheses: &[Term]) -> Option<String> {
    let system = &board.problem.system;
    let (terms, family) = (&system.terms, system.family.as_ref()?);
    inductor.steps.iter_mut().find_map(|(restater, path): &mut (FirstOrder, Vec<Term>)| {
        let mut alternation = Alternation::new(system, family);
        path.iter().for_each(|&formula| alternation.assert(formula, "the module or a type"));
        for (goal, own) in board.problem.goals.iter().enumerate() {
            if let Some(holds) = board.invariant(goal).filter(|holds| hypotheses.contains(holds)) {
                alternation
                    .assert(restater.of(terms.not(terms.shift(holds, 1))), &format!("the negation of `{}`", own.name));
                alternation.assert(restater.of(holds), &format!("`{}`", own.name));
            }
        }
        alternation.cycle()
    })
}
