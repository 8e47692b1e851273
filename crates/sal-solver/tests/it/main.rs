mod farkas;
mod general;
mod outside;
mod quick;
mod samples;
mod script;

use std::time::Duration;

use sal_ir::*;
use sal_solver::{Answer, Solver};

fn control() -> Control {
    Control::new(Duration::from_secs(60))
}

fn solver(t: &Terms) -> Solver {
    Solver::new(t, &control())
}

fn variable(t: &Terms, sort: Sort) -> Term {
    t.var(t.declare(Var::new("v", sort, VarKind::State)))
}

#[test]
fn division_means_what_the_simplifier_says() {
    let t = Terms::new();
    let (a, b) = (variable(&t, Sort::INT), variable(&t, Sort::INT));
    let mut solver = solver(&t);
    for operator in [Terms::div, Terms::int_div, Terms::modulo] {
        for (x, y) in [(7, 3), (-7, 3), (7, -3), (-7, -3), (5, 0)] {
            let (x, y) = (t.num(x), t.num(y));
            let differs = t.ne(operator(&t, a, b), operator(&t, x, y));
            assert_eq!(solver.check(&[t.eq(a, x), t.eq(b, y), differs]), Answer::Unsat);
        }
    }
}

#[test]
fn a_model_satisfies_its_formula_in_the_interpreter() {
    let t = Terms::new();
    let colour =
        t.declare_sort(SortKind::Enum { name: "C".into(), elements: vec!["r".into(), "g".into(), "b".into()] });
    let fields = vec![("head".into(), Some(Sort::REAL)), ("tail".into(), None)];
    let constructors =
        vec![Constructor { name: "nil".into(), fields: vec![] }, Constructor { name: "cons".into(), fields }];
    let list = t.declare_sort(SortKind::Datatype { name: "L".into(), constructors });
    let thing = t.declare_sort(SortKind::Uninterpreted { name: "T".into() });
    let [a, c, l, i, p, q] =
        [t.array_sort(Sort::INT, colour), colour, list, Sort::INT, thing, thing].map(|it| variable(&t, it));
    let formula = t.and([
        t.ne(t.select(a, i), t.select(a, t.num(1))),
        t.eq(t.select(a, i), c),
        t.ne(c, t.element(colour, 0)),
        t.is(1, l),
        t.eq(t.scale(&3.into(), t.field(1, 0, l)), i),
        t.lt(t.num(3), i),
        t.ne(p, q),
    ]);
    let mut solver = solver(&t);
    solver.assert(formula);
    assert_eq!(solver.check(&[]), Answer::Sat);
    let state = solver.assignment(&t.free_vars([formula]), 0).unwrap();
    assert_eq!(Evaluator::new(&t, &state, &[&state]).holds(formula), Ok(true));
}

#[test]
fn a_core_names_the_assumptions_that_conflict() {
    let t = Terms::new();
    let (x, y) = (variable(&t, Sort::REAL), variable(&t, Sort::REAL));
    let conflicting = [t.lt(x, t.num(0)), t.and([t.lt(t.num(1), x), t.lt(x, t.num(9))])];
    let mut solver = solver(&t);
    assert_eq!(solver.check(&[conflicting[0], t.lt(y, t.num(2)), conflicting[1]]), Answer::Unsat);
    let mut core = solver.core();
    core.sort();
    assert_eq!(core, conflicting);
}

#[test]
fn quantifiers_over_numbers_are_decided() {
    let t = Terms::new();
    for (sort, is_dense) in [(Sort::REAL, true), (Sort::INT, false)] {
        let (x, y) = (variable(&t, sort), variable(&t, sort));
        let [j, k] = [(); 2].map(|()| t.declare(Var::new("b", sort, VarKind::Bound)));
        let between = t.exists(k, t.and([t.lt(x, t.var(k)), t.lt(t.var(k), y)]));
        let no_largest = t.forall(j, t.exists(k, t.gt(t.var(k), t.add(t.var(j), x))));
        let mut solver = solver(&t);
        assert_eq!(solver.check(&[t.lt(x, y), t.not(between)]), if is_dense { Answer::Unsat } else { Answer::Sat });
        assert_eq!(solver.check(&[t.le(y, x), between]), Answer::Unsat);
        assert_eq!([no_largest, t.not(no_largest)].map(|it| solver.check(&[it])), [Answer::Sat, Answer::Unsat]);
    }
}
