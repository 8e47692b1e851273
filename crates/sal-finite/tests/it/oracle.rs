//! The engines against brute force, on random models.

use sal_ir::oracle::Oracle;
use sal_ir::random::{Composition, Generator};
use sal_ir::{Claim, FindingKind, Options, System, Temporal, Term};

use crate::{run, with_reduction};

/// `SAL_FINITE_SEEDS` asks for a longer run.
pub fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("SAL_FINITE_SEEDS").map_or(usual, |count| count.parse().expect("a number"))
}

pub fn claims(generator: &mut Generator, system: &System, with_next: bool) -> Vec<Claim> {
    let mut claims = vec![Claim::DeadlockFree];
    for _ in 0..3 {
        let invariant = system.terms.temporal(Temporal::G, &[generator.predicate(system)]);
        claims.extend(
            [invariant, generator.ltl(system, with_next), generator.ctl(system, with_next)].map(Claim::Formula),
        );
    }
    claims
}

/// Every other one is made to halt.
fn system(generator: &mut Generator, seed: u64) -> System {
    if seed.is_multiple_of(2) { generator.system(Composition::Any) } else { generator.halting_system(Composition::Any) }
}

pub fn oracle(system: &System, infinite_runs: bool) -> Oracle<'_> {
    let mut oracle = Oracle::new(system);
    oracle.infinite_runs = infinite_runs;
    oracle
}

pub fn shortest(oracle: &Oracle, system: &System, claim: &Claim) -> Option<usize> {
    match claim {
        Claim::DeadlockFree => oracle.shortest_deadlock(),
        _ => oracle.shortest_violation(claim.invariant(&system.terms)?),
    }
}

#[test]
fn bdds_agree_in_verdicts_trace_lengths_and_state_counts() {
    let (mut halting, mut certified) = (0, 0);
    for seed in seeds(120) {
        let mut generator = Generator::new(seed);
        let (system, infinite_runs) = (system(&mut generator, seed), seed % 3 == 0);
        let (oracle, claims) = (oracle(&system, infinite_runs), claims(&mut generator, &system, true));
        let found =
            run("bdd", &system, &claims, &Options { infinite_runs, certificate: true, ..with_reduction(false) });
        assert_eq!(found.reachable_states(), Some(oracle.states.len()), "seed {seed}");
        for (index, (claim, outcome)) in claims.iter().zip(&found.outcomes).enumerate() {
            assert!(outcome.verdict.is_ok(), "seed {seed}: {outcome:?}");
            assert_eq!(outcome.proof().is_some(), oracle.holds(claim), "seed {seed}, claim {index}");
            if let (Some(trace), Some(steps)) = (outcome.counterexample(), shortest(&oracle, &system, claim)) {
                assert_eq!(trace.states.len(), steps + 1, "seed {seed}, claim {index}");
            }
            let is_certified = outcome.verdict.as_ref().unwrap().unchecked().is_empty();
            certified +=
                usize::from(is_certified && outcome.proof().is_some() && claim.invariant(&system.terms).is_some());
            let is_temporal = matches!(*claim, Claim::Formula(formula) if system.terms.is_temporal(formula));
            let is_liveness_proof = is_temporal && claim.invariant(&system.terms).is_none() && oracle.holds(claim);
            let needs_warning = infinite_runs && is_liveness_proof && !oracle.holds(&Claim::DeadlockFree);
            let warned = found.findings(FindingKind::CanDeadlock).iter().any(|finding| finding.goal == Some(index));
            assert_eq!(warned, needs_warning, "seed {seed}, claim {index}");
            halting += usize::from(outcome.counterexample().is_some_and(|trace| trace.ends_in_deadlock));
        }
    }
    assert!(halting > 10 && certified > 10, "{halting} {certified}");
}

#[test]
fn explicit_search_agrees_in_verdicts_trace_lengths_and_state_counts() {
    for seed in seeds(60) {
        let mut generator = Generator::new(seed);
        let system = generator.system(Composition::Any);
        let mut claims = claims(&mut generator, &system, true);
        let is_safety =
            |claim: &Claim| matches!(claim, Claim::DeadlockFree) || claim.invariant(&system.terms).is_some();
        claims.retain(is_safety);
        claims.extend([Claim::Formula(generator.predicate(&system)), Claim::Formula(Term::TRUE)]);
        let (oracle, found) = (Oracle::new(&system), run("explicit", &system, &claims, &with_reduction(false)));
        assert_eq!(found.reachable_states(), Some(oracle.states.len()), "seed {seed}");
        for (claim, outcome) in claims.iter().zip(&found.outcomes) {
            match outcome.verdict.as_ref().unwrap().conclusion() {
                Ok(_) => assert!(oracle.holds(claim), "seed {seed}"),
                Err(trace) if is_safety(claim) => {
                    assert_eq!(Some(trace.states.len() - 1), shortest(&oracle, &system, claim), "seed {seed}");
                }
                Err(_) => assert!(!oracle.holds(claim), "seed {seed}"),
            }
        }
    }
}

#[test]
fn induction_is_never_wrong_and_often_decides() {
    let mut proofs = 0;
    for seed in seeds(60) {
        let mut generator = Generator::new(seed);
        let system = generator.system(Composition::Any);
        let (oracle, claims) = (Oracle::new(&system), claims(&mut generator, &system, true));
        let found = run("kind", &system, &claims, &Options::default());
        for (claim, outcome) in claims.iter().zip(&found.outcomes).filter(|(_, it)| it.verdict.is_ok()) {
            assert_eq!(outcome.proof().is_some(), oracle.holds(claim), "seed {seed}");
            proofs += usize::from(outcome.proof().is_some());
        }
    }
    assert!(proofs > 20, "{proofs}");
}

#[test]
fn bounded_search_finds_shortest_violations_and_every_lasso() {
    for seed in seeds(40) {
        let mut generator = Generator::new(seed);
        let (system, infinite_runs) = (system(&mut generator, seed), seed % 3 == 0);
        let mut claims = claims(&mut generator, &system, true);
        claims.retain(|claim| !matches!(*claim, Claim::Formula(formula) if system.terms.has_ctl(formula)));
        let options = Options { depth: Some(20), infinite_runs, ..Options::default() };
        let (oracle, found) = (oracle(&system, infinite_runs), run("bmc", &system, &claims, &options));
        for (claim, outcome) in claims.iter().zip(&found.outcomes) {
            assert_eq!(outcome.counterexample().is_some(), !oracle.holds(claim), "seed {seed}");
            if let (Some(trace), Some(steps)) = (outcome.counterexample(), shortest(&oracle, &system, claim)) {
                assert_eq!(trace.states.len(), steps + 1, "seed {seed}");
            }
            if let (Some(trace), &Claim::Formula(formula)) = (outcome.counterexample(), claim)
                && system.terms.has_ltl(formula)
            {
                let finite = oracle.shortest_finite_violation(formula);
                assert!(finite.is_none_or(|steps| trace.states.len() <= steps + 1), "seed {seed}");
            }
        }
    }
}
