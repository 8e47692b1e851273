//! Each engine, alone, against brute force on random models.

use sal_ir::oracle::Oracle;
use sal_ir::random::{Composition, Generator};
use sal_ir::{Claim, ClaimKind, Control, Goal, Options, Problem, Role, Sort, System, Temporal, Var, VarKind};
use sal_prove::{ENGINES, Row, Scheduler};

use crate::{PATIENCE, outcomes, seeds, with};

/// Returns how many claims were refuted and proved. Unless `is_complete`, the engine may leave true ones open.
fn compare(
    seeds: std::ops::Range<u64>,
    options: &Options,
    is_complete: bool,
    claims: fn(&mut Generator, &System) -> Vec<Claim>,
) -> [usize; 2] {
    let mut counts = [0, 0];
    for seed in seeds {
        let mut generator = Generator::new(seed);
        let system = if seed % 4 == 3 { Generator::halting_system } else { Generator::system };
        let system = system(&mut generator, Composition::Any);
        let (mut oracle, claims) = (Oracle::new(&system), claims(&mut generator, &system));
        oracle.infinite_runs = options.infinite_runs;
        // A real number that nothing reads keeps the finite engines out.
        let mut infinite = system.clone();
        infinite.rigid.push(system.terms.declare(Var::new("unused", Sort::REAL, VarKind::Rigid)));
        let goals = claims.iter().map(|claim| Goal::new("goal", claim.clone(), Role::Target)).collect();
        for (claim, outcome) in claims.iter().zip(outcomes(&Problem { system: infinite, goals }, options)) {
            let shortest = claim.invariant(&system.terms).and_then(|holds| oracle.shortest_violation(holds));
            match (outcome.verdict.as_ref().map(|it| it.conclusion()), oracle.holds(claim)) {
                (Ok(Ok(_)), true) => counts[1] += 1,
                (Ok(Err(trace)), false) => {
                    counts[0] += 1;
                    if let Some(steps) = shortest {
                        assert_eq!(trace.states.len(), steps + 1, "seed {seed}");
                    }
                }
                (Err(_), true) if !is_complete => {}
                (_, holds) => panic!("seed {seed}: {outcome:?}, but the claim is {holds}"),
            }
        }
    }
    counts
}

fn invariants(generator: &mut Generator, system: &System) -> Vec<Claim> {
    (0..4).map(|_| Claim::Formula(system.terms.temporal(Temporal::G, &[generator.predicate(system)]))).collect()
}

fn bounded(engine: &str) -> Options {
    Options { depth: Some(14), ..with(engine) }
}

#[test]
fn bounded_search_finds_shortest_counterexamples() {
    let [refuted, proved] = compare(seeds(40), &bounded("bmc"), false, invariants);
    assert!(refuted > 30 && proved == 0, "{refuted} {proved}");
}

#[test]
fn induction_agrees() {
    assert!(compare(seeds(30), &bounded("kind"), false, invariants).iter().all(|&count| count > 15));
}

#[test]
fn pdr_decides_every_invariant() {
    assert!(compare(seeds(40), &with("pdr"), true, invariants).iter().all(|&count| count > 20));
}

#[test]
fn property_directed_induction_decides_every_invariant() {
    assert!(compare(seeds(30), &with("pdkind"), true, invariants).iter().all(|&count| count > 15));
}

#[test]
fn pdr_over_predicates_agrees() {
    assert!(compare(seeds(30), &with("predicates"), false, invariants).iter().all(|&count| count > 15));
}

#[test]
fn invariant_generation_agrees() {
    assert!(compare(seeds(20), &bounded("invgen"), false, invariants).iter().all(|&count| count > 10));
}

#[test]
fn spacer_agrees() {
    assert!(compare(seeds(12), &bounded("spacer"), false, invariants).iter().all(|&count| count > 5));
}

#[test]
fn the_portfolio_decides_invariants_without_lemmas() {
    let options = Options { use_lemmas: false, ..with("auto") };
    assert!(compare(seeds(12), &options, true, invariants).iter().all(|&count| count > 5));
}

#[test]
fn the_portfolio_decides_ltl_and_deadlock() {
    let claims = |generator: &mut Generator, system: &System| {
        vec![Claim::DeadlockFree, Claim::Formula(generator.ltl(system, true))]
    };
    assert!(compare(seeds(20), &with("auto"), true, claims).iter().all(|&count| count > 5));
}

#[test]
fn ltl_agrees_with_and_without_the_runs_that_halt() {
    let claims = |generator: &mut Generator, system: &System| {
        (0..2).map(|_| Claim::Formula(generator.ltl(system, true))).collect()
    };
    for (engine, infinite_runs) in [("bmc", false), ("bmc", true), ("pdr", true)] {
        let options = Options { infinite_runs, ..if engine == "bmc" { bounded(engine) } else { with(engine) } };
        assert!(compare(seeds(16), &options, engine != "bmc", claims)[0] > 5);
    }
}

#[test]
fn ranks_prove_only_what_is_true() {
    let is_kept = |row: &&Row| row.name == "ranking" || (row.claims == [ClaimKind::Invariant] && !row.trusted);
    let scheduler = Scheduler::new(ENGINES.iter().filter(is_kept).copied().collect());
    let mut proved = 0;
    for seed in seeds(24) {
        let mut generator = Generator::new(seed);
        let system = generator.system(Composition::Any);
        let eventually = system.terms.temporal(Temporal::F, &[generator.predicate(&system)]);
        let claims = [eventually, generator.ltl(&system, true)].map(Claim::Formula);
        let goals = claims.iter().map(|claim| Goal::new("goal", claim.clone(), Role::Target)).collect();
        let (oracle, problem) = (Oracle::new(&system), Problem { system: system.clone(), goals });
        let decided = scheduler.decide(&problem, &with("auto"), &Control::new(PATIENCE)).unwrap();
        for (claim, outcome) in claims.iter().zip(decided.outcomes).filter(|it| it.1.proof().is_some()) {
            assert!(oracle.holds(claim), "seed {seed}: {outcome:?}");
            proved += usize::from(outcome.engine == "ranking");
        }
    }
    assert!(proved > 5, "{proved}");
}
