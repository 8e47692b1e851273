//! Infinite-state proofs that need an invariant which nobody wrote down.

use sal_ir::{
    Base, Claim, Command, Goal, Options, Problem, Process, Role, Sort, System, Temporal, Term, Terms, Var, VarKind,
};

use sal_prove::Outcome;

use crate::{outcomes, with};

/// Integers that start at zero and change together, by the updates of any one command.
fn counters<const N: usize>(commands: impl Fn(&Terms, [Term; N]) -> Vec<[Term; N]>) -> (System, [Term; N]) {
    let t = Terms::new();
    let vars: [_; N] = std::array::from_fn(|at| t.declare(Var::new(["x", "y", "z"][at], Sort::INT, VarKind::State)));
    let now = vars.map(|var| t.var(var));
    let command = |next: [Term; N]| Command { updates: vars.into_iter().zip(next).collect(), ..Command::default() };
    let commands = commands(&t, now).into_iter().map(command).collect();
    let mut system =
        System::new(t.clone(), Process::Base(Base { controlled: vars.into(), commands, ..Base::default() }));
    (system.vars, system.init) = (vars.into(), now.map(|var| t.eq(var, t.num(0))).into());
    (system, now)
}

fn verdict(system: &System, formula: Term, options: &Options) -> Outcome {
    let goals = vec![Goal::new("goal", Claim::Formula(formula), Role::Target)];
    outcomes(&Problem { system: system.clone(), goals }, options).remove(0)
}

#[test]
fn each_engine_finds_a_missing_bound() {
    let all = ["pdr", "invgen", "auto", "spacer"];
    finds_that_x_is_not_negative(|t, x, y| t.ite(t.lt(x, t.num(0)), x, y), &all);
    // Blocking alone would learn `y + k * x >= 0` for one k after another, as Spacer does.
    finds_that_x_is_not_negative(Terms::add, &all[..3]);
}

fn finds_that_x_is_not_negative(next_y: fn(&Terms, Term, Term) -> Term, engines: &[&str]) {
    let (system, [_, y]) = counters(|t, [x, y]| vec![[t.add(x, t.num(1)), next_y(t, x, y)], [x, y]]);
    let claim = system.terms.temporal(Temporal::G, &[system.terms.ge(y, system.terms.num(0))]);
    assert!(verdict(&system, claim, &Options { depth: Some(6), ..with("kind") }).verdict.is_err());
    for &engine in engines {
        let proof = verdict(&system, claim, &with(engine)).proof().expect(engine).clone();
        assert!(proof.invariant.iter().any(|conjunct| conjunct.contains('x')), "{engine:?}: {proof:?}");
    }
}

#[test]
fn interpolation_finds_a_relation_that_no_atom_states() {
    let (mut system, [x, y, z]) = counters(|t, [x, y, z]| vec![[t.add(x, z), t.sum([y, z, z, z]), z]]);
    // `z` is an input, so no bound on one variable holds for even a step.
    system = system.ignoring(&[system.terms.as_var(z).unwrap().0]);
    let t = &system.terms;
    let claim = |least: i32| t.temporal(Temporal::G, &[t.implies(t.ge(x, t.num(1000)), t.ge(y, t.num(least)))]);
    for engine in ["pdr", "pdkind", "predicates"] {
        assert!(verdict(&system, claim(3000), &with(engine)).proof().is_some(), "{engine}");
        assert!(verdict(&system, claim(3001), &with(engine)).counterexample().is_some(), "{engine}");
    }
}

#[test]
fn refinement_goes_on_until_a_counterexample_is_real() {
    let (system, [x, y]) = counters(|t, [x, y]| vec![[t.add(x, t.num(1)), t.add(y, x)], [x, t.sub(y, t.num(1))]]);
    let t = &system.terms;
    let claim = t.temporal(Temporal::G, &[t.lt(y, t.add(x, t.num(20)))]);
    for engine in ["pdkind", "predicates"] {
        let outcome = verdict(&system, claim, &with(engine));
        assert_eq!(outcome.counterexample().map(|run| run.states.len()), Some(9), "{engine}");
    }
}

#[test]
fn generation_finds_a_linear_equation() {
    let (system, [x, y, z]) = counters(|t, [x, y, z]| {
        let plus = |var, amount: i32| t.add(var, t.num(amount));
        vec![[plus(x, 1), y, plus(z, 3)], [x, plus(y, 1), plus(z, 2)], [x, y, z]]
    });
    let t = &system.terms;
    let claim = t.implies(t.and([t.eq(x, t.num(100)), t.eq(y, t.num(100))]), t.eq(z, t.num(500)));
    assert!(verdict(&system, t.temporal(Temporal::G, &[claim]), &with("invgen")).proof().is_some());
}

#[test]
fn generation_finds_the_stride_of_a_counter() {
    let (system, [x]) = counters(|t, [x]| vec![[t.add(x, t.num(6))], [t.sub(x, t.num(9))]]);
    let t = &system.terms;
    let avoids = |value: i32| {
        let claim = t.temporal(Temporal::G, &[t.not(t.eq(x, t.num(value)))]);
        verdict(&system, claim, &Options { depth: Some(3), ..with("invgen") })
    };
    let proof = avoids(100).proof().expect("100 is no multiple of 3").clone();
    assert!(proof.invariant.iter().any(|conjunct| conjunct.contains("x MOD 3")), "{proof:?}");
    assert!(avoids(99).proof().is_none());
}

#[test]
fn a_counter_that_nothing_reads_need_not_repeat_in_a_lasso() {
    let (system, [x, y]) = counters(|t, [x, y]| vec![[t.sub(t.num(1), x), t.add(y, t.num(1))]]);
    let (t, options) = (&system.terms, Options { depth: Some(6), ..with("bmc") });
    let reaches = |var| verdict(&system, t.temporal(Temporal::F, &[t.eq(var, t.num(50))]), &options);
    assert!(matches!(reaches(x).counterexample(), Some(trace) if (trace.states.len(), trace.loop_to) == (2, Some(0))));
    assert!(reaches(y).verdict.is_err());
}

#[test]
fn a_counter_that_another_variable_reads_must_repeat() {
    let (system, [x, _]) =
        counters(|t, [_, y]| vec![[t.ite(t.ge(y, t.num(50)), t.num(1), t.num(0)), t.add(y, t.num(1))]]);
    let claim = system.terms.temporal(Temporal::F, &[system.terms.eq(x, system.terms.num(1))]);
    assert!(verdict(&system, claim, &Options { depth: Some(6), ..with("bmc") }).verdict.is_err());
}
