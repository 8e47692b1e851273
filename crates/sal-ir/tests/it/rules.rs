//! The restatements of temporal claims and the replay of finite runs, against brute force.

use sal_ir::oracle::Oracle;
use sal_ir::random::{Composition, Generator};
use sal_ir::{Assignment, Base, Claim, Command, Process, Replayer, State, System, Temporal, Term, Terms, Trace};
use sal_ir::{Value, Var, VarKind, rules};

/// A random graph on four states, of which some have no successor. Small, since each promise doubles it.
fn graph(seed: u64) -> System {
    let (mut rng, terms) = (fastrand::Rng::with_seed(seed), Terms::new());
    let at = terms.declare(Var::range("at", 0, 3, VarKind::State));
    let is = |value: i32| terms.eq(terms.var(at), terms.num(value));
    let edge = |from: i32| {
        let to = if from < 3 { from + 1 } else { rng.i32(0..4) };
        let from = if from < 3 { from } else { rng.i32(0..4) };
        Command { guard: is(from), updates: vec![(at, terms.num(to))], ..Command::default() }
    };
    let commands = (0..3 + seed as i32 % 3).map(edge).collect();
    let process = Process::Base(Base { controlled: vec![at], commands, ..Base::default() });
    System { vars: vec![at], init: vec![is(0)], ..System::new(terms.clone(), process) }
}

fn shortest_violation((system, claim): (System, Claim)) -> Option<usize> {
    Oracle::new(&system).shortest_violation(claim.invariant(&system.terms).unwrap())
}

#[test]
fn the_monitors_find_the_shortest_finite_violations() {
    let mut counts = [0, 0];
    for seed in 0..150 {
        let system = graph(seed);
        let (terms, mut generator) = (&system.terms, Generator::over(seed, &system.terms));
        let mut next = |inner: Term| terms.and([generator.predicate(&system), terms.temporal(Temporal::X, &[inner])]);
        let ahead = [next(Term::TRUE), next(Term::FALSE)].map(|inner| terms.not(next(inner)));
        let looks_ahead = terms.temporal(Temporal::G, &[terms.eq(ahead[0], ahead[1])]);
        let formula = if seed % 5 == 0 { looks_ahead } else { generator.ltl(&system, true) };
        // Brute force doubles with each variable of a monitor.
        if !terms.is_temporal(formula) || rules::no_bad_prefix(&system, formula).unwrap().0.vars.len() > 7 {
            continue;
        }
        let mut oracle = Oracle::new(&system);
        let any = oracle.shortest_finite_violation(formula);
        oracle.infinite_runs = true;
        let prefix = shortest_violation(rules::no_bad_prefix(&system, formula).unwrap());
        assert_eq!(prefix, oracle.shortest_finite_violation(formula), "seed {seed}");
        counts[0] += usize::from(prefix.is_some());
        if formula != looks_ahead {
            let halting = rules::no_halting_violation(&system, formula, system.enabled_formula()).unwrap();
            assert_eq!(prefix.into_iter().chain(shortest_violation(halting)).min(), any, "seed {seed}");
            counts[1] += usize::from(any != prefix);
        }
    }
    assert!(counts.iter().all(|&count| count > 5), "{counts:?}");
}

#[test]
fn stuttering_keeps_each_verdict() {
    for seed in 0..200 {
        let system = graph(seed);
        let (mut generator, mut oracle) = (Generator::over(seed, &system.terms), Oracle::new(&system));
        oracle.infinite_runs = seed % 2 == 0;
        for formula in [generator.ltl(&system, true), generator.ctl(&system, true)] {
            let can_step = system.enabled_formula();
            let (endless, claim) =
                rules::stutter_at_deadlock(&system, formula, can_step, oracle.infinite_runs).unwrap();
            let (restated, Claim::Formula(new)) = (Oracle::new(&endless), &claim) else { panic!("a formula") };
            assert_eq!(restated.shortest_deadlock(), None);
            // Brute force doubles with each operator.
            if system.terms.post_order_until([*new], |part| !system.terms.has_ltl(part)).len() < 14 {
                assert_eq!(restated.holds(&claim), oracle.holds(&Claim::Formula(formula)), "seed {seed}");
            }
        }
    }
}

#[test]
fn a_rule_gives_the_same_terms_each_time() {
    let mut generator = Generator::new(1);
    let system = generator.halting_system(Composition::Any);
    let formula = system.terms.temporal(Temporal::U, &[generator.ltl(&system, true), generator.ltl(&system, true)]);
    let restate = || {
        let can_step = system.enabled_formula();
        let all = [
            rules::no_bad_prefix(&system, formula),
            rules::no_halting_violation(&system, formula, can_step),
            rules::fair_rounds_at_most(&system, formula, 3),
            rules::stutter_at_deadlock(&system, formula, can_step, false),
        ];
        assert!(all.iter().all(Option::is_some));
        format!("{all:?}")
    };
    assert_eq!(restate(), restate());
}

#[test]
fn an_invariant_is_known_in_any_spelling() {
    let system = graph(0);
    let (t, at) = (&system.terms, system.terms.var(system.vars[0]));
    let [p, q] = [1, 2].map(|value| t.ne(at, t.num(value)));
    let unary = |operator, arg| t.temporal(operator, &[arg]);
    let invariant = |formula| Claim::Formula(formula).invariant(t);
    assert_eq!(invariant(t.not(unary(Temporal::F, t.not(p)))), Some(p));
    assert_eq!(invariant(t.not(unary(Temporal::EF, t.not(p)))), Some(p));
    assert_eq!(invariant(t.and([unary(Temporal::G, p), unary(Temporal::G, q)])), Some(t.and([p, q])));
    let others = [t.and([p, unary(Temporal::G, q)]), t.or([unary(Temporal::G, p), unary(Temporal::G, q)])];
    for other in others.into_iter().chain([unary(Temporal::EG, p), t.not(unary(Temporal::AF, p)), p]) {
        assert_eq!(invariant(other), None);
    }
}

#[test]
fn the_replay_confirms_bad_prefixes_and_deadlocks() {
    // It counts to 3 and stops.
    let system = graph(0);
    let (t, at) = (&system.terms, system.vars[0]);
    let is = |value: i32| t.eq(t.var(at), t.num(value));
    let replay = |formula: Term, last: i32, ends_in_deadlock: bool| {
        let state = |value: i32| State::new(Assignment::from([(at, Value::Num(value.into()))]));
        let mut trace = Trace { states: (0..=last).map(state).collect(), ends_in_deadlock, ..Trace::default() };
        Replayer::new(&system)
            .counterexample(&Claim::Formula(formula), &mut trace)
            .ok()
            .map(|()| trace.ends_in_deadlock)
    };
    let restarts_after = |value| t.temporal(Temporal::G, &[t.implies(is(value), t.temporal(Temporal::X, &[is(0)]))]);
    assert_eq!(replay(restarts_after(1), 1, false), None);
    assert_eq!(replay(restarts_after(1), 2, false), Some(false));
    assert_eq!(replay(restarts_after(1), 3, true), Some(false));
    assert_eq!(replay(restarts_after(3), 3, true), None);
    let finishes = t.temporal(Temporal::F, &[is(4)]);
    assert_eq!(replay(finishes, 3, true), Some(true));
    assert_eq!(replay(finishes, 3, false), None);
    assert_eq!(replay(finishes, 2, true), None);
}

#[test]
fn the_counter_of_a_deadline_finds_the_shortest_bad_prefix() {
    let mut broken = 0;
    for seed in 0..40 {
        let system = graph(seed);
        let (t, mut generator) = (&system.terms, Generator::over(seed, &system.terms));
        let [trigger, p, q] = [(); 3].map(|()| generator.predicate(&system));
        let longer = |rest: Term, _| match (seed % 3, t.temporal(Temporal::X, &[rest])) {
            (0, later) => t.or([t.not(q), t.and([p, later])]),
            (1, later) => t.and([p, later]),
            (_, later) => later,
        };
        let formula = t.temporal(Temporal::G, &[t.implies(trigger, (0..18).fold(t.not(q), longer))]);
        if rules::has_deadline(t, formula) {
            let mut oracle = Oracle::new(&system);
            oracle.infinite_runs = true;
            let watched = rules::no_bad_prefix(&system, formula).unwrap();
            assert_eq!(watched.0.vars.len(), 2, "seed {seed}");
            let prefix = shortest_violation(watched);
            assert_eq!(prefix, oracle.shortest_finite_violation(formula), "seed {seed}");
            broken += usize::from(prefix.is_some());
        }
    }
    assert!(broken > 3);
}
