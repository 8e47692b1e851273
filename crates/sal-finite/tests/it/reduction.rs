//! Partial-order reduction, on random processes that have plenty of local steps.

use fastrand::Rng;
use sal_ir::random::Generator;
use sal_ir::{Base, Claim, Command, FindingKind, Options, Process, Sort, System, Temporal, Term, Terms};
use sal_ir::{Var, VarId, VarKind};

use crate::oracle::{claims, oracle, seeds};
use crate::{run, with_reduction};

/// Three processes with a counter each. All share one flag; the last two share another, and are nested or not.
/// Returns the system, and a copy of it that shows only the variables that properties should mention.
pub fn processes(seed: u64) -> (System, System) {
    let (mut rng, terms) = (Rng::with_seed(seed), Terms::new());
    let flag = |name: &str| terms.declare(Var::new(name, Sort::BOOL, VarKind::State));
    let (global, inner) = (flag("global"), flag("inner"));
    let counters = [3, 2, 2].map(|last| (terms.declare(Var::range("pc", 0, last, VarKind::State)), last));
    let flags: [&[VarId]; 3] = [&[global], &[global, inner], &[inner, inner, global]];
    let mut parts: Vec<Process> =
        counters.iter().zip(flags).map(|(&(pc, last), flags)| process(&mut rng, &terms, pc, last, flags)).collect();
    if rng.bool() {
        let nested = Process::interleave(parts.split_off(1));
        parts.push(nested);
    }
    let mut system = System::new(terms.clone(), Process::interleave(parts));
    system.vars = counters.iter().map(|&(pc, _)| pc).chain([global, inner]).collect();
    system.init =
        counters.iter().map(|&(pc, _)| terms.le(terms.var(pc), terms.num(i32::from(rng.u8(..8) == 0)))).collect();
    system.init.push(terms.not(terms.var(global)));
    let visible = vec![global, system.vars[rng.usize(..5)]];
    (system.clone(), System { vars: visible, ..system })
}

fn process(rng: &mut Rng, terms: &Terms, pc: VarId, last: i32, flags: &[VarId]) -> Process {
    let mut commands = Vec::new();
    for turn in 0..last + rng.i32(1..=3) {
        let from = if turn <= last { turn } else { rng.i32(0..=last) };
        let to = if turn <= last && rng.u8(..8) > 0 { (from + 1) % (last + 1) } else { rng.i32(0..=last) };
        let flag = flags[rng.usize(..flags.len())];
        let (mut guard, mut updates) = (terms.eq(terms.var(pc), terms.num(from)), vec![(pc, terms.num(to))]);
        match rng.u8(..9) {
            0 => guard = terms.and([guard, terms.eq(terms.var(flag), terms.bool(rng.bool()))]),
            1 => updates.push((flag, terms.bool(rng.bool()))),
            2 => updates.push((flag, terms.not(terms.var(flag)))),
            3 => {
                guard = terms.and([guard, terms.var(flag)]);
                updates.push((flag, Term::FALSE));
            }
            _ => {}
        }
        commands.push(Command { guard, updates, ..Command::default() });
    }
    let mut controlled = [flags, &[pc]].concat();
    controlled.sort();
    controlled.dedup();
    Process::Base(Base { controlled, commands, ..Base::default() })
}

fn stuttering_claims(seed: u64, view: &System) -> Vec<Claim> {
    let (terms, mut generator) = (&view.terms, Generator::over(seed, &view.terms));
    let mut claims = claims(&mut generator, view, false);
    for (always, eventually) in [(Temporal::G, Temporal::F), (Temporal::AG, Temporal::AF)] {
        let response = terms.temporal(eventually, &[generator.predicate(view)]);
        claims.push(Claim::Formula(terms.temporal(always, &[terms.implies(generator.predicate(view), response)])));
    }
    claims
}

#[test]
fn reduced_searches_agree_with_brute_force() {
    let (mut reduced, mut all) = (0, 0);
    for seed in seeds(60) {
        let (system, view) = processes(seed);
        let infinite_runs = seed % 3 == 0;
        let (oracle, claims) = (oracle(&system, infinite_runs), stuttering_claims(seed, &view));
        let with_reduction = |por| Options { infinite_runs, ..with_reduction(por) };
        let [with, without] = [true, false].map(|por| run("bdd", &system, &claims, &with_reduction(por)));
        let bounded = run("bmc", &system, &claims, &Options { depth: Some(12), ..with_reduction(true) });
        for (index, claim) in claims.iter().enumerate() {
            let holds = oracle.holds(claim);
            for outcome in [&with.outcomes[index], &without.outcomes[index]] {
                assert!(outcome.verdict.is_ok(), "seed {seed}: {outcome:?}");
                assert_eq!(outcome.proof().is_some(), holds, "seed {seed}, claim {index}");
            }
            let is_reduced = with.outcomes[index].engine == "bdd+por";
            let reasons = with.findings(FindingKind::ReductionNotApplied);
            assert_eq!(reasons.iter().any(|finding| finding.goal == Some(index)), !is_reduced, "seed {seed}");
            if bounded.outcomes[index].engine == "bmc+por" {
                let is_refuted = bounded.outcomes[index].counterexample().is_some();
                assert_eq!(is_refuted, !holds, "seed {seed}, claim {index}");
            }
            (reduced, all) = (reduced + usize::from(is_reduced), all + 1);
        }
        assert_eq!(with.findings(FindingKind::CanDeadlock).len(), without.findings(FindingKind::CanDeadlock).len());
    }
    assert!(2 * reduced > all, "only {reduced} of {all} searches were reduced");
}

#[test]
fn says_why_a_property_rules_reduction_out() {
    let (system, view) = processes(1);
    let (terms, flag) = (&system.terms, system.terms.var(view.vars[0]));
    let next = terms.temporal(Temporal::X, &[flag]);
    let branching = terms.temporal(Temporal::AG, &[terms.temporal(Temporal::EF, &[flag])]);
    for (formula, why) in [(next, "next-state operator"), (branching, "outside forward CTL")] {
        let found = run("bdd", &system, &[Claim::Formula(formula)], &with_reduction(true));
        assert_eq!(found.outcomes[0].engine, "bdd");
        assert!(found.findings(FindingKind::ReductionNotApplied)[0].message.contains(why));
    }
}

#[test]
fn a_handshake_is_safe_for_the_composition_that_hides_it() {
    let terms = Terms::new();
    let [request, other] = ["request", "other"].map(|name| terms.declare(Var::range(name, 0, 2, VarKind::State)));
    let step = |var: VarId, from: i32| {
        let (guard, updates) = (terms.eq(terms.var(var), terms.num(from)), vec![(var, terms.num(from + 1))]);
        let commands = vec![Command { guard, updates, ..Command::default() }];
        Process::Base(Base { controlled: vec![var], commands, ..Base::default() })
    };
    let pair = || vec![step(request, 0), step(request, 1)];
    let nested = vec![Process::interleave(pair()), step(other, 0)];
    let flat = pair().into_iter().chain([step(other, 0)]).collect();
    for (parts, engine) in [(nested, "bdd+por"), (flat, "bdd")] {
        let system = System { vars: vec![request, other], ..System::new(terms.clone(), Process::interleave(parts)) };
        let claim = Claim::Formula(terms.temporal(Temporal::G, &[terms.le(terms.var(other), terms.num(2))]));
        let watched = Claim::Formula(terms.temporal(Temporal::F, &[terms.eq(terms.var(other), terms.num(1))]));
        assert_eq!(run("bdd", &system, &[claim, watched], &with_reduction(true)).outcomes[1].engine, engine);
    }
}
