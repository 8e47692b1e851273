//! Farkas multipliers against Z3.

use std::time::Duration;

use sal_ir::{Control, Linear, Rational, Sort, Terms, Var, VarKind};
use sal_solver::{Answer, Solver, farkas};

#[test]
fn multipliers_exist_just_for_contradictions_and_add_up_to_one() {
    let (t, mut random, mut contradictions) = (Terms::new(), fastrand::Rng::with_seed(1), 0);
    let vars = [(); 3].map(|()| t.var(t.declare(Var::new("v", Sort::REAL, VarKind::State))));
    let mut z3 = Solver::new(&t, &Control::new(Duration::from_secs(120)));
    for _ in 0..200 {
        let mut row = || {
            let sum = t.sum(vars.map(|var| t.mul(t.num(random.i32(-2..3)), var)));
            (Linear::of(&t, t.add(sum, t.num(random.i32(-2..3)))), random.bool())
        };
        let rows = [(); 6].map(|()| row());
        let holds = |(sum, is_strict): &(Linear, bool)| {
            [Terms::le, Terms::lt][usize::from(*is_strict)](&t, sum.to_term(&t), t.num(0))
        };
        let multipliers = farkas(&rows);
        assert_eq!(multipliers.is_some(), z3.check(&rows.each_ref().map(holds)) == Answer::Unsat);
        let Some(multipliers) = multipliers else { continue };
        assert!(multipliers.iter().all(|(_, factor)| *factor > Rational::ZERO));
        let total = t.sum(multipliers.iter().map(|(at, factor)| t.scale(factor, rows[*at].0.to_term(&t))));
        let is_strict = multipliers.iter().any(|(at, _)| rows[*at].1);
        assert_eq!(holds(&(Linear::of(&t, total), is_strict)), sal_ir::Term::FALSE);
        contradictions += 1;
    }
    assert!((40..160).contains(&contradictions), "{contradictions}");
}
