//! Proves each lemma about a component on that component, as it stands in the whole system.

use std::collections::BTreeMap;
use std::time::Duration;

use rustc_hash::FxHashMap;
use sal_ir::rules::cut::{Canonical, Cutter, narrowed, split};
use sal_ir::{Evidence, Goal, GoalId, Piece, Problem, Role, Rule, Term};
use sal_search::{Board, Find, Question};

const FIRST_TURN: Duration = Duration::from_secs(1);

/// The proofs so far, by the fingerprint of the part and the claim. Like components share them.
type Proofs = FxHashMap<([u8; 32], Term), (String, Evidence)>;

pub fn run(board: &Board) {
    let (system, goals) = (narrowed(&board.problem.system), &board.problem.goals);
    let (cutter, mut proofs, mut limit) = (Cutter::new(&system), Proofs::default(), FIRST_TURN);
    // For each goal, how many lemmas there were when an attempt failed for another reason than time.
    let mut failed: FxHashMap<GoalId, usize> = FxHashMap::default();
    while !board.should_stop() {
        let version = board.version();
        let lemmas = || (0..goals.len()).filter(|&it| board.may_cite(it)).filter_map(|it| board.invariant(it));
        let (count, mut components) = (lemmas().count(), BTreeMap::<&[usize], Vec<GoalId>>::new());
        for (id, goal) in goals.iter().enumerate().filter(|&(id, _)| failed.get(&id) != Some(&count)) {
            let fits = !goal.component.is_empty() && goal.component.iter().all(|&base| base < cutter.bases.len());
            if fits && board.is_open(id) {
                components.entry(&goal.component).or_default().push(id);
            }
        }
        if components.is_empty() {
            board.wait(version);
        }
        let mut ran_out = false;
        for (bases, own) in components {
            let lemmas: Vec<Term> = lemmas().collect();
            if !attempt(board, &cutter, (bases, &own), &lemmas, limit, &mut proofs) {
                ran_out = true;
                continue;
            }
            failed.extend(own.into_iter().map(|goal| (goal, lemmas.len())));
        }
        limit = limit.saturating_mul(if ran_out { 4 } else { 1 });
    }
}

/// Returns whether it ended in time.
fn attempt(
    board: &Board,
    cutter: &Cutter,
    (bases, goals): (&[usize], &[GoalId]),
    lemmas: &[Term],
    limit: Duration,
    proofs: &mut Proofs,
) -> bool {
    let (system, terms) = (cutter.system, &cutter.system.terms);
    let claims: Vec<(GoalId, Vec<Term>)> =
        goals.iter().filter_map(|&goal| Some((goal, split(terms, board.invariant(goal)?)))).collect();
    let also = system.state_vars(claims.iter().flat_map(|(_, conjuncts)| conjuncts.iter().copied()));
    let part = cutter.cut(bases, &also);
    let is_within = |conjunct: &Term| system.state_vars([*conjunct]).iter().all(|var| part.scope.contains(var));
    let given: Vec<Term> = lemmas.iter().copied().filter(|&it| split(terms, it).iter().any(is_within)).collect();
    let assumes: Vec<Term> = given.iter().flat_map(|&lemma| split(terms, lemma)).filter(is_within).collect();
    let part = part.assuming(&assumes).system;
    // The checker copies the part with one claim at a time.
    let copy = |(_, conjuncts): &(_, Vec<Term>)| Canonical::new(&part, &[terms.and(conjuncts.clone())]).claims[0];
    let (copies, system) = (claims.iter().map(copy).collect::<Vec<_>>(), Canonical::new(&part, &[]).system);
    let offer = |at: usize, (engine, proof): &(String, Evidence)| {
        let (goal, conjuncts) = claims[at].clone();
        let piece =
            Piece { bases: bases.to_vec(), also: also.clone(), assumes: assumes.clone(), claims: vec![conjuncts] };
        let evidence = Evidence::By(Rule::Cut { given: given.clone(), pieces: vec![piece] }, vec![proof.clone()]);
        board.offer_as(engine, Find::Evidence { goal, evidence });
    };
    let (key, control) = (system.fingerprint(), board.control.child(limit));
    let pose = |(at, &holds): (usize, &Term)| {
        let known = proofs.get(&(key, holds)).inspect(|proof| offer(at, proof));
        Goal::invariant(terms, "", holds, if known.is_some() { Role::Helper } else { Role::Target })
    };
    let problem = Problem { goals: copies.iter().enumerate().map(pose).collect(), system };
    if problem.goals.iter().any(|goal| goal.role == Role::Target) {
        let question =
            Question { problem: &problem, options: board.options, control: &control, needs_certificate: true };
        board.listen(question, &mut |engine, find| match find {
            Find::Evidence { goal, evidence } if evidence.is_proof() => {
                offer(goal, proofs.entry((key, copies[goal])).or_insert((engine.to_owned(), evidence)));
            }
            _ => {}
        });
    }
    control.stop_reason().is_none()
}
