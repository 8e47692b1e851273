//! Plain induction, which settles most obligations for far less than it costs to start the portfolio.

use std::time::{Duration, Instant};

use sal_ir::{Proof, System, Term};
use sal_solver::{Answer, Solver};

/// A proof for each of the largest set of `claims` that hold initially and that every step keeps together.
pub(crate) fn prove(solver: &mut Solver, system: &System, claims: &[Term], limit: Duration) -> Vec<Option<Proof>> {
    let (terms, state, started) = (&system.terms, system.state_formula(), Instant::now());
    let is_impossible = |solver: &mut Solver, assumptions: &[Term]| {
        solver.check_within(assumptions, limit.saturating_sub(started.elapsed())) == Answer::Unsat
    };
    solver.reset();
    solver.assert(terms.and([state, system.init_formula()]));
    let mut alive: Vec<Term> = claims.to_vec();
    alive.retain(|&claim| is_impossible(solver, &[terms.not(claim)]));

    solver.reset();
    solver.assert(terms.and([state, system.step_formula()]));
    solver.assert_at(state, 1);
    // For each claim of `alive` so far, those that its step needed.
    let mut needed: Vec<Vec<Term>> = Vec::new();
    while let Some(&claim) = alive.get(needed.len()) {
        let (at, breaks) = (needed.len(), [terms.not(terms.shift(claim, 1))]);
        // Lemmas usually come before what needs them.
        let mut hypotheses = vec![&alive[at..=at], &alive[..=at], &alive[..]];
        hypotheses.dedup();
        if hypotheses.into_iter().any(|assumed| is_impossible(solver, &[assumed, &breaks].concat())) {
            needed.push(solver.core());
        } else {
            alive.remove(at);
            needed.truncate(needed.iter().position(|used| used.contains(&claim)).unwrap_or(at));
        }
    }
    let proof = |claim: &Term| {
        let needed = &needed[alive.iter().position(|it| it == claim)?];
        let lemmas = (0..claims.len()).filter(|&at| claims[at] != *claim && needed.contains(&claims[at])).collect();
        Some(Proof { depth: Some(1), lemmas, ..Proof::default() })
    };
    claims.iter().map(proof).collect()
}
