//! Z3: its translation, its values, and its limits.

use std::time::Duration;

use sal_ir::*;
use sal_solver::{Answer, Horn, HornAnswer, Solver};

use crate::samples::Samples;
use crate::{control, solver, variable};

/// All on one thread, where the datatypes of many arenas meet in one Z3.
#[test]
fn z3_agrees_with_the_interpreter() {
    for seed in 0..150 {
        let mut samples = Samples::new(seed);
        let t = samples.t.clone();
        let ((fixed, fact), mut solver) = (samples.fact(), solver(&t));
        solver.assert(fixed);
        assert_eq!(solver.check(&[t.not(fact)]), Answer::Unsat, "seed {seed}");
        assert_eq!(solver.check(&[]), Answer::Sat, "seed {seed}");
        let state = solver.assignment(&t.free_vars([fixed]), 0).unwrap();
        assert_eq!(Evaluator::new(&t, &state, &[&state]).holds(fixed), Ok(true), "seed {seed}");
    }
}

#[test]
fn large_and_irrational_numbers_are_exact() {
    let t = Terms::new();
    let x = variable(&t, Sort::REAL);
    let (square, huge) = (t.mul(x, x), t.num(1i128 << 100));
    let cubic = t.sub(t.mul(t.num(2), t.mul(x, square)), t.mul(t.num(3), x));
    let close_roots = t.eq(t.mul(huge, square), t.num(3));
    for formula in [t.eq(t.mul(huge, x), t.num(-3)), t.eq(square, t.num(2)), t.eq(cubic, t.num(-7)), close_roots] {
        let (formula, mut solver) = (t.and([formula, t.lt(x, t.num(0))]), solver(&t));
        assert_eq!(solver.check(&[formula]), Answer::Sat);
        let state = solver.assignment(&t.free_vars([x]), 0).unwrap();
        assert_eq!(Evaluator::new(&t, &state, &[&state]).holds(formula), Ok(true));
    }
}

#[test]
fn a_function_is_read_as_a_table() {
    let t = Terms::new();
    let (sort, i) = (t.array_sort(Sort::INT, Sort::INT), t.declare(Var::new("i", Sort::INT, VarKind::Bound)));
    let (function, mut solver) = (variable(&t, sort), solver(&t));
    let table = t.ite(t.eq(t.var(i), t.num(4)), t.num(7), t.num(1));
    assert_eq!(solver.check(&[t.forall(i, t.eq(t.select(function, t.var(i)), table))]), Answer::Sat);
    assert_eq!(solver.value(function), Some(Value::array(sort, Value::int(1), [(Value::int(4), Value::int(7))])));
}

/// Far beyond any limit here.
fn pigeons(t: &Terms) -> Term {
    let holes: Vec<VarId> = (0..30).map(|_| t.declare(Var::range("hole", 1, 29, VarKind::State))).collect();
    let apart = (0..30).flat_map(|at| (0..at).map(move |other| (at, other)));
    let apart = apart.map(|(at, other)| t.ne(t.var(holes[at]), t.var(holes[other])));
    t.and(apart.chain(holes.iter().map(|&hole| t.within_bounds(hole, t.var(hole)))))
}

#[test]
fn a_solver_goes_on_after_its_time_ran_out() {
    let t = Terms::new();
    let (x, mut solver) = (variable(&t, Sort::INT), solver(&t));
    solver.assert(t.eq(x, t.num(3)));
    assert_eq!(solver.check_within(&[pigeons(&t)], Duration::from_millis(400)), Answer::Unknown);
    assert_eq!(solver.check(&[t.lt(x, t.num(3))]), Answer::Unsat);
}

#[test]
fn cancelling_one_solver_spares_the_others_of_its_thread() {
    let t = Terms::new();
    let (x, mut spared, control) = (variable(&t, Sort::INT), solver(&t), control());
    assert_eq!(spared.check(&[t.eq(x, t.num(3))]), Answer::Sat);
    let mut cancelled = Solver::new(&t, &control);
    std::thread::spawn(move || {
        std::thread::sleep(Duration::from_millis(150));
        control.cancel();
    });
    assert_eq!(cancelled.check(&[pigeons(&t)]), Answer::Unknown);
    assert_eq!(spared.value(t.add(x, x)), Some(Value::int(6)));
}

#[test]
fn spacer_gives_an_inductive_invariant() {
    let t = Terms::new();
    let vars = [Sort::INT; 2].map(|sort| t.declare(Var::new("v", sort, VarKind::State)));
    let [x, y] = vars.map(|var| t.var(var));
    let init = t.and([t.eq(x, t.num(0)), t.eq(y, t.num(1))]);
    let step = t.and([t.eq(t.shift(x, 1), t.add(x, t.num(2))), t.eq(t.shift(y, 1), t.add(y, t.num(2)))]);
    let solve = |bad| Horn { vars: vars.into(), init, step, bad }.solve(&t, &control(), Duration::MAX);
    assert!(matches!(solve(t.eq(x, t.num(6))), HornAnswer::Unsafe));
    let bad = t.or([t.lt(x, t.num(0)), t.lt(y, t.num(1))]);
    let HornAnswer::Safe(holds) = solve(bad) else { panic!("no invariant") };
    for query in [&[init, t.not(holds)][..], &[holds, step, t.not(t.shift(holds, 1))], &[holds, bad]] {
        assert_eq!(solver(&t).check(query), Answer::Unsat);
    }
}
