//! The circuits for arithmetic against the interpreter.

use fastrand::Rng;
use sal_ir::{Assignment, Claim, Evaluator, Options, Process, System, Term, Terms, Var, VarId, VarKind};

use crate::oracle::seeds;
use crate::run;

fn expression(rng: &mut Rng, terms: &Terms, vars: &[VarId], depth: u32) -> Term {
    if depth == 0 {
        return if rng.u8(..4) == 0 { terms.num(rng.i32(-5..=5)) } else { terms.var(vars[rng.usize(..vars.len())]) };
    }
    let shallower = rng.u32(..depth);
    let (one, other) = (expression(rng, terms, vars, depth - 1), expression(rng, terms, vars, shallower));
    match rng.u8(..10) {
        0 => terms.add(one, other),
        1 => terms.sub(one, other),
        2 => terms.mul(one, other),
        3 | 4 => terms.int_div(one, other),
        5 | 6 => terms.modulo(one, other),
        7 => terms.div(one, expression(rng, terms, vars, 0)),
        8 => terms.ite(terms.lt(one, other), other, terms.floor(one)),
        _ => terms.max(one, terms.neg(other)),
    }
}

#[test]
fn every_operator_has_the_value_that_the_interpreter_gives() {
    for seed in seeds(150) {
        let (mut rng, terms) = (Rng::with_seed(seed), Terms::new());
        let vars = ["x", "y"].map(|name| {
            let low = rng.i32(-6..=3);
            terms.declare(Var::range(name, low, low + rng.i32(0..=6), VarKind::State))
        });
        let value = expression(&mut rng, &terms, &vars, 3);
        let values = |var: VarId| (0..terms.domain_size(var).unwrap()).map(move |index| (var, index));
        let mut table = Vec::new();
        for point in values(vars[0]).flat_map(|x| values(vars[1]).map(move |y| [x, y])) {
            let state: Assignment =
                point.into_iter().map(|(var, index)| (var, terms.domain_value(var, index))).collect();
            let expected = Evaluator::new(&terms, &Assignment::new(), &[&state]).value(value).unwrap();
            let here = state.iter().map(|(&var, value)| terms.eq(terms.var(var), terms.value(value).unwrap()));
            table.push(terms.and(here.chain([terms.eq(value, terms.value(&expected).unwrap())])));
        }
        let system = System { vars: vars.into(), ..System::new(terms.clone(), Process::Sync(Vec::new())) };
        let found = run("explicit", &system, &[Claim::Formula(terms.or(table))], &Options::default());
        assert!(found.outcomes[0].proof().is_some(), "{}: {:?}", terms.show(value), found.outcomes);
    }
}
