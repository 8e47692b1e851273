//! Plain induction, which settles most obligations for far less than it costs to start the portfolio.

use std::time::{Duration, Instant};

use sal_ir::{Proof, System, Term};
use sal_solver::{Answer, Solver};

/// A proof of each of `claims`, if they hold initially and every step keeps them together.
pub(crate) fn prove(solver: &mut Solver, system: &System, claims: &[Term], limit: Duration) -> Option<Vec<Proof>> {
    let (terms, state, started) = (&system.terms, system.state_formula(), Instant::now());
    let is_impossible = |solver: &mut Solver, assumptions: &[Term]| {
        solver.check_within(assumptions, limit.saturating_sub(started.elapsed())) == Answer::Unsat
    };
    solver.reset();
    solver.assert(terms.and([state, system.init_formula(), terms.not(terms.and(claims.iter().copied()))]));
    if !is_impossible(solver, &[]) {
        return None;
    }
    solver.reset();
    solver.assert(terms.and([state, system.step_formula()]));
    solver.assert_at(state, 1);
    let prove_one = |(position, &claim): (usize, &Term)| {
        let breaks = terms.not(terms.shift(claim, 1));
        // Lemmas usually come before what needs them.
        let mut hypotheses = vec![&claims[position..=position], &claims[..=position], claims];
        hypotheses.dedup();
        hypotheses.into_iter().find(|assumed| is_impossible(solver, &[assumed, &[breaks][..]].concat()))?;
        let needed = solver.core();
        let lemmas = (0..claims.len()).filter(|&other| other != position && needed.contains(&claims[other])).collect();
        Some(Proof { depth: Some(1), lemmas, ..Proof::default() })
    };
    claims.iter().enumerate().map(prove_one).collect()
}
