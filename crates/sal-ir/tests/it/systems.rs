use sal_ir::oracle::Oracle;
use sal_ir::random::{Composition, Generator};
use sal_ir::*;

/// Counts 0, 1, 2, 3 and then goes back to 1.
fn counter() -> (System, VarId) {
    let t = Terms::new();
    let x = t.declare(Var::range("x", 0, 3, VarKind::State));
    let up = Command { updates: vec![(x, t.add(t.var(x), t.num(1)))], ..Command::default() };
    let back = Command { guard: t.eq(t.var(x), t.num(3)), updates: vec![(x, t.num(1))], ..Command::default() };
    let base = Base { controlled: vec![x], commands: vec![up, back], ..Base::default() };
    let init = vec![t.eq(t.var(x), t.num(0))];
    (System { vars: vec![x], init, ..System::new(t, Process::Base(base)) }, x)
}

fn trace(x: VarId, values: &[i64], loop_to: Option<usize>) -> Trace {
    let states = values.iter().map(|&value| State::new([(x, Value::int(value))].into())).collect();
    Trace { states, loop_to, ..Trace::default() }
}

#[test]
fn replay_accepts_only_real_counterexamples() {
    let (system, x) = counter();
    let t = &system.terms;
    let below = |bound| Claim::Formula(t.temporal(Temporal::G, &[t.lt(t.var(x), t.num(bound))]));
    let replay =
        |bound, values: &[i64]| Replayer::new(&system).counterexample(&below(bound), &mut trace(x, values, None));
    assert_eq!(replay(2, &[0, 1, 2]), Ok(()));
    for (bound, corrupt) in [(2, &[0, 1][..]), (2, &[0, 2]), (2, &[1, 2]), (2, &[]), (4, &[0, 1, 2, 3, 4])] {
        assert!(matches!(replay(bound, corrupt), Err(ReplayError::Invalid(_))), "{corrupt:?}");
    }
}

#[test]
fn replay_and_the_oracle_read_ltl_alike() {
    let (system, x) = counter();
    let t = &system.terms;
    let is = |value| t.eq(t.var(x), t.num(value));
    let apply = |operator, arg| t.temporal(operator, &[arg]);
    for (formula, holds) in [
        (apply(Temporal::G, apply(Temporal::F, is(1))), true),
        (apply(Temporal::G, apply(Temporal::F, is(0))), false),
        (apply(Temporal::F, apply(Temporal::G, t.not(is(0)))), true),
        (apply(Temporal::G, t.implies(is(3), apply(Temporal::X, is(1)))), true),
        (t.temporal(Temporal::U, &[t.not(is(2)), is(3)]), false),
    ] {
        let (claim, mut lasso) = (Claim::Formula(formula), trace(x, &[0, 1, 2, 3], Some(1)));
        assert_eq!(Oracle::new(&system).holds(&claim), holds, "{}", t.show(formula));
        assert_eq!(Replayer::new(&system).counterexample(&claim, &mut lasso).is_err(), holds, "{}", t.show(formula));
        assert_eq!(lasso.loop_fired, [Fired { base: 0, command: 1 }]);
    }
}

#[test]
fn the_step_formula_describes_the_steps_that_the_interpreter_finds() {
    let (mut deadlocking, mut deep) = (0, 0);
    for seed in 0..60 {
        let system = Generator::new(seed).system(Composition::Any);
        let (oracle, step, none) = (Oracle::new(&system), system.closed_step_formula(), Assignment::new());
        for (from, successors) in oracle.states.iter().zip(&oracle.successors) {
            for (index, to) in oracle.states.iter().enumerate() {
                let holds = Evaluator::new(&system.terms, &none, &[from, to]).holds(step);
                assert_eq!(holds, Ok(successors.contains(&index)), "seed {seed}");
            }
        }
        deadlocking += usize::from(oracle.shortest_deadlock().is_some());
        deep += usize::from(oracle.distance.last() >= Some(&3));
    }
    assert!((10..50).contains(&deadlocking) && deep >= 10, "the models are too alike: {deadlocking}, {deep}");
}

#[test]
fn a_fingerprint_survives_serialisation_and_unrelated_terms_but_not_a_change() {
    let (system, x) = counter();
    let mut copy: System = postcard::from_bytes(&postcard::to_stdvec(&system).unwrap()).unwrap();
    let other_start = copy.terms.eq(copy.terms.var(x), copy.terms.num(2));
    assert_eq!(copy.fingerprint(), system.fingerprint());
    copy.init = vec![other_start];
    assert_ne!(copy.fingerprint(), system.fingerprint());
}
