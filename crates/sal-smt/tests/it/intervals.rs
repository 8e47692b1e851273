//! Induction in interval arithmetic, against brute force.

use sal_ir::intervals::{Intervals, stated};
use sal_ir::oracle::Oracle;
use sal_ir::random::{Composition, Generator};
use sal_ir::{Claim, Goal, Problem, Role, System, Term};

use crate::{outcomes, seeds, with};

/// Each bound on one number that its type does not give.
fn bounds(system: &System) -> Vec<Term> {
    let terms = &system.terms;
    let numbers = system.vars.iter().filter(|&&var| terms.info(var).sort.is_numeric());
    let of_var = |&var: &sal_ir::VarId| {
        let values =
            (1..terms.domain_size(var).unwrap()).map(move |at| terms.value(&terms.domain_value(var, at)).unwrap());
        values.flat_map(move |value| [terms.lt(terms.var(var), value), terms.ge(terms.var(var), value)])
    };
    numbers.flat_map(of_var).collect()
}

#[test]
fn bounds_that_are_accepted_hold() {
    let mut accepted = 0;
    for seed in seeds(100) {
        let system = Generator::new(seed).system(Composition::Any);
        let (terms, intervals, all) = (&system.terms, Intervals::new(&system).unwrap(), bounds(&system));
        let pairs = all.iter().flat_map(|&one| all.iter().map(move |&other| [one, other]));
        let (oracle, pairs) =
            (Oracle::new(&system), pairs.filter(|&pair| intervals.are_invariant(&stated(terms, pair, 0))));
        for pair in pairs {
            assert!(oracle.holds(&Claim::always(terms, terms.and(pair))), "seed {seed}");
            accepted += 1;
        }
    }
    assert!(accepted > 20, "{accepted}");
}

#[test]
fn the_engine_proves_only_what_is_true() {
    let mut proved = 0;
    for seed in seeds(60) {
        let mut generator = Generator::new(seed);
        let system = generator.system(Composition::Any);
        let claims: Vec<Term> = (0..4).map(|_| generator.predicate(&system)).chain(bounds(&system)).collect();
        let goals = claims.iter().map(|&holds| Goal::invariant(&system.terms, "goal", holds, Role::Target)).collect();
        let (oracle, problem) = (Oracle::new(&system), Problem { system: system.clone(), goals });
        for outcome in outcomes(&problem, &with("intervals")).into_iter().filter(|it| it.proof().is_some()) {
            assert!(oracle.holds(&problem.goals[outcome.goal].claim), "seed {seed}");
            proved += 1;
        }
    }
    assert!(proved > 10, "{proved}");
}
