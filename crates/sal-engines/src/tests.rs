//! Corrupted evidence is rejected, and projections are sound.

use std::time::Duration;

use sal_ir::{
    Base, Command, Control, Evaluator, Event, Goal, Options, Problem, Process, Role, Sort, State, System, Term, Terms,
    Trace, Value, Var, VarKind, Verdict,
};
use sal_solver::{Answer, Solver};

use crate::board::Board;
use crate::projection::project;

const PATIENCE: Duration = Duration::from_secs(120);

/// `x` counts up from 0, and `y` adds it up. The one goal is `goal(x, y)`.
fn problem(goal: fn(&Terms, Term, Term) -> Term) -> (Problem, Term) {
    let t = Terms::new();
    let vars = ["x", "y"].map(|name| t.declare(Var::new(name, Sort::INT, VarKind::State)));
    let [x, y] = vars.map(|var| t.var(var));
    let command =
        Command { updates: vec![(vars[0], t.add(x, t.num(1))), (vars[1], t.add(y, x))], ..Command::default() };
    let base = Base { controlled: vars.into(), commands: vec![command], ..Base::default() };
    let init = vec![t.eq(x, t.num(0)), t.eq(y, t.num(0))];
    let system = System { vars: vars.into(), init, ..System::new(t.clone(), Process::Base(base)) };
    (Problem { system, goals: vec![Goal::invariant(&t, "goal", goal(&t, x, y), Role::Target)] }, x)
}

/// What the user hears when an engine makes a `claim`.
fn heard(problem: &Problem, claim: impl FnOnce(&Board)) -> String {
    let events =
        Control::new(PATIENCE, drop).collect(PATIENCE, |it| claim(&Board::new(problem, &Options::default(), it)));
    match &events[..] {
        [Event::InternalError { message, .. }] => message.clone(),
        [Event::Verdict { outcome, .. }] if matches!(outcome.verdict, Verdict::Proved(_)) => "proved".to_owned(),
        [Event::Verdict { outcome, .. }] if matches!(outcome.verdict, Verdict::Refuted(_)) => "refuted".to_owned(),
        _ => panic!("{events:?}"),
    }
}

#[test]
fn a_corrupted_invariant_is_rejected() {
    let (problem, x) = problem(|t, _, y| t.ge(y, t.num(0)));
    let t = &problem.system.terms;
    let with = |found: Term| heard(&problem, |board| board.establish(&[0], &[found], 1, "pdr", &mut None));
    assert_eq!(with(t.ge(x, t.num(0))), "proved");
    assert_eq!(with(t.ge(x, t.num(1))), "pdr: a proof failed its check: an invariant fails in its base case");
    for not_enough in [t.ge(x, t.num(-1)), t.eq(x, t.num(0))] {
        assert_eq!(with(not_enough), "pdr: a proof failed its check: an invariant is not inductive");
    }
}

#[test]
fn a_corrupted_trace_is_rejected() {
    let (problem, _) = problem(|t, _, y| t.lt(y, t.num(1)));
    let with = |states: &[[i64; 2]]| {
        let state =
            |values: &[i64; 2]| State::new(problem.system.vars.iter().copied().zip(values.map(Value::int)).collect());
        let trace = Trace { states: states.iter().map(state).collect(), ..Trace::default() };
        heard(&problem, |board| board.refute(0, Some(trace), "bmc"))
            .replace("bmc: a counterexample failed its replay: ", "")
    };
    assert_eq!(with(&[[0, 0], [1, 0], [2, 1]]), "refuted");
    assert_eq!(with(&[[0, 0], [1, 1]]), "there is no step from state 0 to state 1");
    assert_eq!(with(&[[1, 0], [2, 1]]), "the first state is not initial");
    assert_eq!(with(&[[0, 0], [1, 0]]), "the trace does not violate the property");
}

#[test]
fn every_point_of_a_projection_extends_to_the_whole_formula() {
    let (t, mut random, mut checked) = (Terms::new(), fastrand::Rng::with_seed(1), 0);
    let vars =
        [Sort::INT, Sort::REAL, Sort::INT, Sort::REAL].map(|sort| t.declare(Var::new("v", sort, VarKind::State)));
    let mut solver = Solver::quick(&t, &Control::new(PATIENCE, drop));
    for _ in 0..300 {
        let mut atom = || {
            let mut multiple = |at: usize| t.mul(t.num(random.i32(-2..3)), t.var(vars[at]));
            let sum = t.sum((0..4).map(&mut multiple).collect::<Vec<_>>());
            [Terms::le, Terms::lt, Terms::eq, Terms::ne][random.usize(..4)](&t, sum, t.num(random.i32(-5..6)))
        };
        let formula = t.and([atom(), atom(), t.or([atom(), atom()])]);
        solver.reset();
        if solver.check(&[formula]) != Answer::Sat {
            continue;
        }
        let model = solver.assignment(&vars, 0).unwrap();
        let mut values = Evaluator::new(&t, &model, &[&model]);
        let cube = t.and(project(&t, formula, &mut values, &|var, _| vars[..2].contains(&var)).unwrap());
        assert!(values.holds(cube).unwrap() && t.free_vars([cube]).iter().all(|var| vars[2..].contains(var)));
        for _ in 0..10 {
            let (whole, half) = (t.num(random.i32(-4..5)), t.div(t.num(random.i32(-8..9)), t.num(2)));
            let point = t.and([t.eq(t.var(vars[2]), whole), t.eq(t.var(vars[3]), half)]);
            if solver.check(&[cube, point]) == Answer::Sat {
                assert_eq!(solver.check(&[formula, point]), Answer::Sat, "{} from {}", t.show(cube), t.show(formula));
                checked += 1;
            }
        }
    }
    assert!(checked > 300, "{checked}");
}
