use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use sal_ir::*;

#[derive(Clone, Debug)]
enum Expr {
    Var(usize),
    Const(i64),
    Binary(u8, Box<Expr>, Box<Expr>),
    If(u8, Box<[Expr; 4]>),
}

fn expr() -> impl Strategy<Value = Expr> {
    let leaf = prop_oneof![(0..3usize).prop_map(Expr::Var), (-3..4i64).prop_map(Expr::Const)];
    leaf.prop_recursive(4, 24, 4, |inner| {
        prop_oneof![
            (0..6u8, inner.clone(), inner.clone()).prop_map(|(op, a, b)| Expr::Binary(op, a.into(), b.into())),
            (0..5u8, prop::array::uniform4(inner)).prop_map(|(op, parts)| Expr::If(op, parts.into())),
        ]
    })
}

fn native(expr: &Expr, values: &[i64; 3]) -> i128 {
    match expr {
        Expr::Var(index) => values[*index].into(),
        Expr::Const(value) => (*value).into(),
        Expr::Binary(op, a, b) => {
            let (a, b) = (native(a, values), native(b, values));
            [a + b, a - b, a * b, a.checked_div(b).unwrap_or(0), a.checked_rem_euclid(b).unwrap_or(a), a.min(b)]
                [*op as usize]
        }
        Expr::If(op, parts) => {
            let [a, b, c, d] = parts.each_ref().map(|part| native(part, values));
            if [a == b, a <= b, a < b, a != b && c <= d, (a < b) == (c != d)][*op as usize] { c } else { d }
        }
    }
}

fn build(t: &Terms, expr: &Expr, vars: &[VarId; 3]) -> Term {
    match expr {
        Expr::Var(index) => t.var(vars[*index]),
        Expr::Const(value) => t.num(*value),
        Expr::Binary(op, a, b) => {
            let operator =
                [Terms::add, Terms::sub, Terms::mul, Terms::int_div, Terms::modulo, Terms::min][*op as usize];
            operator(t, build(t, a, vars), build(t, b, vars))
        }
        Expr::If(op, parts) => {
            let [a, b, c, d] = parts.each_ref().map(|part| build(t, part, vars));
            let tests =
                [t.eq(a, b), t.le(a, b), t.lt(a, b), t.and([t.ne(a, b), t.le(c, d)]), t.eq(t.lt(a, b), t.ne(c, d))];
            t.ite(tests[*op as usize], c, d)
        }
    }
}

fn integers(t: &Terms) -> [VarId; 3] {
    ["x", "y", "a[1]"].map(|name| t.declare(Var::new(name, Sort::INT, VarKind::State)))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 1500, failure_persistence: None, ..Default::default() })]

    #[test]
    fn simplifier_and_interpreter_agree_with_machine_arithmetic(expr in expr(), values in prop::array::uniform3(-3..4i64)) {
        let t = Terms::new();
        let vars = integers(&t);
        let term = build(&t, &expr, &vars);
        let expected = native(&expr, &values);
        let state: Assignment = vars.into_iter().zip(values.map(Value::int)).collect();
        prop_assert_eq!(Evaluator::new(&t, &state, &[&state]).value(term), Ok(Value::Num(expected.into())));
        prop_assert_eq!(t.substitute(term, |var, _| t.value(&state[&var])), t.num(expected));
    }
}

#[test]
fn terms_print_as_sal() {
    let t = Terms::new();
    let [x, y, a] = integers(&t);
    let half = t.div(t.sub(t.var(y), t.var(x)), t.num(2));
    assert_eq!(t.show(t.ne(t.next(a), t.num(-1))), "a'[1] /= -1");
    assert_eq!(t.show(t.not(t.le(t.num(3), half))), "1/2 * y - 1/2 * x < 3");
    assert_eq!(t.show(t.neg(t.modulo(t.add(t.var(x), t.num(1)), t.num(4)))), "-((x + 1) MOD 4)");
    let (p, q) = (t.lt(t.var(x), t.var(y)), t.eq(t.var(x), t.num(0)));
    assert_eq!(t.show(t.not(t.and([t.or([p, q]), t.eq(p, q)]))), "NOT ((x < y OR x = 0) AND (x < y) = (x = 0))");
}

#[test]
fn arrays_over_a_finite_sort_are_compared_by_their_elements() {
    let t = Terms::new();
    let sort = t.array_sort(Sort::BOOL, Sort::INT);
    let one = t.store(t.const_array(sort, t.num(0)), Term::TRUE, t.num(1));
    let other = t.store(t.const_array(sort, t.num(1)), Term::FALSE, t.num(0));
    let none = Assignment::new();
    assert_eq!(Evaluator::new(&t, &none, &[]).holds(t.eq(one, other)), Ok(true));
    assert_eq!(Evaluator::new(&t, &none, &[]).holds(t.eq(one, t.const_array(sort, t.num(0)))), Ok(false));
}

#[test]
fn an_infinite_quantifier_is_undecided_without_a_solver() {
    let t = Terms::new();
    let none = Assignment::new();
    let claim = |var: Var| {
        let var = t.declare(var);
        Evaluator::new(&t, &none, &[]).holds(t.forall(var, t.le(t.var(var), t.num(5))))
    };
    assert_eq!(claim(Var::range("i", 0, 5, VarKind::Bound)), Ok(true));
    assert_eq!(claim(Var::range("i", 0, 6, VarKind::Bound)), Ok(false));
    assert_eq!(claim(Var::new("i", Sort::INT, VarKind::Bound)), Err(Undecided));
}

#[test]
fn a_very_deep_term_needs_no_stack() {
    let t = Terms::new();
    let [x, y, _] = integers(&t);
    let table = (0..50_000).fold(t.var(y), |rest, row| t.ite(t.eq(t.var(x), t.num(row)), t.num(row + 1), rest));
    let state = Assignment::from([(x, Value::int(0)), (y, Value::int(7))]);
    assert_eq!(Evaluator::new(&t, &state, &[&state, &state]).value(t.shift(table, 1)), Ok(Value::int(1)));
    assert!(t.show(table).contains('…'));
}
