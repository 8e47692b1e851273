//! Model-based projection: of the ways to satisfy `EXISTS doomed: formula`, the one around a given model.

use rustc_hash::{FxHashMap, FxHashSet};
use sal_ir::{Evaluator, Linear, Rational, Sort, Term, Terms, VarId};

use crate::cube::{Comparison, Cube, Relation, add_multiple, is_integral, scaled};

/// Literals without the `doomed` variables that hold under `values` and imply that `formula` can hold.
pub fn project(
    terms: &Terms,
    formula: Term,
    values: &mut Evaluator,
    doomed: &dyn Fn(VarId, u32) -> bool,
) -> Option<Vec<Term>> {
    let is_doomed = |term: Term| terms.as_var(term).is_some_and(|(var, step)| doomed(var, step));
    let mut cube = Cube::implying(terms, formula, values)?;

    while let Some(mut replacements) = for_opaque_variables(terms, &cube, values, &is_doomed)? {
        let all = terms.and(cube.comparisons.iter().map(|it| it.to_term(terms)).chain(cube.others));
        cube = Cube::implying(terms, terms.rewrite(all, &mut replacements, |term| term), values)?;
    }

    let mut numbers: Vec<Term> =
        cube.comparisons.iter().flat_map(|it| it.sum.parts.keys().copied()).filter(|&it| is_doomed(it)).collect();
    // Reals go first, since an integer can be eliminated only among integers.
    numbers.sort_unstable_by_key(|&var| (terms.sort(var) == Sort::INT, var));
    numbers.dedup();
    numbers.retain(|&var| solve_equation(terms, &mut cube.comparisons, var).is_none());
    for var in numbers {
        if solve_equation(terms, &mut cube.comparisons, var)
            .or_else(|| resolve_bounds(terms, &mut cube.comparisons, var, values))
            .is_none()
        {
            let constant = values.value(var).ok()?.as_num()?.clone();
            substitute(&mut cube.comparisons, var, &Linear { constant, ..Linear::default() });
        }
    }
    Some(cube.literals(terms))
}

/// If some doomed variable is not a plain summand: what such variables equal, or failing that their values.
fn for_opaque_variables(
    terms: &Terms,
    cube: &Cube,
    values: &mut Evaluator,
    is_doomed: &dyn Fn(Term) -> bool,
) -> Option<Option<FxHashMap<Term, Term>>> {
    let parts = cube.comparisons.iter().flat_map(|it| it.sum.parts.keys().copied());
    let opaque = parts.filter(|&part| terms.as_var(part).is_none()).chain(cube.others.iter().copied());
    let stuck: FxHashSet<Term> = terms.post_order(opaque).into_iter().filter(|&term| is_doomed(term)).collect();
    if stuck.is_empty() {
        return Some(None);
    }
    let mut equations: Vec<(Term, Term)> = Vec::new();
    for &literal in &cube.others {
        if let (sal_ir::Op::Eq, &[left, right]) = (terms.op(literal), terms.args(literal)) {
            equations.extend([(left, right), (right, left)]);
        }
    }
    for Comparison { sum, .. } in cube.comparisons.iter().filter(|it| it.relation == Relation::Equal) {
        let solved = sum.parts.keys().filter(|var| is_doomed(**var));
        equations.extend(solved.filter_map(|&var| Some((var, root(terms, sum, var)?.to_term(terms)))));
    }
    let is_definition =
        |&(var, value): &(Term, Term)| is_doomed(var) && !terms.post_order([value]).into_iter().any(is_doomed);
    let definitions: FxHashMap<Term, Term> = equations.into_iter().filter(is_definition).collect();
    if !definitions.is_empty() {
        return Some(Some(definitions));
    }
    stuck.into_iter().map(|var| Some((var, terms.value(&values.value(var).ok()?)?))).collect::<Option<_>>().map(Some)
}

fn substitute(comparisons: &mut [Comparison], var: Term, value: &Linear) {
    for comparison in comparisons {
        if let Some(coefficient) = comparison.sum.parts.remove(&var) {
            add_multiple(&mut comparison.sum, value, &coefficient);
        }
    }
}

/// The value of `var` at which `sum` is zero, if `var` can always take it.
fn root(terms: &Terms, sum: &Linear, var: Term) -> Option<Linear> {
    let mut value = scaled(sum, &(Rational::NEG_ONE / sum.parts.get(&var)?));
    value.parts.remove(&var);
    let is_whole =
        || is_integral(terms, &value) && value.constant.is_int() && value.parts.values().all(Rational::is_int);
    (terms.sort(var) == Sort::REAL || is_whole()).then_some(value)
}

fn solve_equation(terms: &Terms, comparisons: &mut Vec<Comparison>, var: Term) -> Option<()> {
    let equations = comparisons.iter().filter(|it| it.relation == Relation::Equal);
    let value = equations.filter_map(|it| root(terms, &it.sum, var)).min_by_key(|value| value.parts.len())?;
    substitute(comparisons, var, &value);
    comparisons.retain(|it| !it.sum.parts.is_empty());
    Some(())
}

/// Compares the other bounds on `var` with the lower one that is greatest in the model.
fn resolve_bounds(terms: &Terms, comparisons: &mut Vec<Comparison>, var: Term, values: &mut Evaluator) -> Option<()> {
    let own: Vec<Comparison> =
        comparisons.iter().filter(|it| it.sum.parts.contains_key(&var)).map(|it| it.clone().normal(terms)).collect();
    if own.iter().any(|it| it.relation == Relation::Equal) {
        return None;
    }
    let (lower, upper): (Vec<_>, Vec<_>) = own.iter().partition(|it| it.sum.parts[&var] < Rational::ZERO);
    let mut resolvents = Vec::new();
    if !lower.is_empty() && !upper.is_empty() {
        let bound = |it: &&Comparison| Some((root(terms, &it.sum, var)?, it.relation == Relation::Below));
        let lower: Vec<(Linear, bool)> = lower.iter().map(bound).collect::<Option<_>>()?;
        let upper: Vec<(Linear, bool)> = upper.iter().map(bound).collect::<Option<_>>()?;
        let height = |(bound, strict): &(Linear, bool)| Some((values.value(bound.to_term(terms)).ok()?, *strict));
        let heights = lower.iter().map(height).collect::<Option<Vec<_>>>()?;
        let (greatest, is_strict) = &lower[(0..lower.len()).max_by_key(|&at| &heights[at])?];
        let mut order = |low: &Linear, high: &Linear, strict: bool| {
            let mut sum = low.clone();
            add_multiple(&mut sum, high, &Rational::NEG_ONE);
            resolvents.push(Comparison { sum, relation: if strict { Relation::Below } else { Relation::AtMost } });
        };
        lower.iter().for_each(|(other, strict)| order(other, greatest, *strict && !is_strict));
        upper.iter().for_each(|(other, strict)| order(greatest, other, *strict || *is_strict));
    }
    comparisons.retain(|it| !it.sum.parts.contains_key(&var));
    comparisons.extend(resolvents.into_iter().filter(|it| !it.sum.parts.is_empty()));
    Some(())
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use sal_ir::{Control, Evaluator, Sort, Terms, Var, VarKind};
    use sal_solver::{Answer, Solver};

    use super::project;

    #[test]
    fn every_point_of_a_projection_extends_to_the_whole_formula() {
        let (t, mut random, mut checked) = (Terms::new(), fastrand::Rng::with_seed(1), 0);
        let vars =
            [Sort::INT, Sort::REAL, Sort::INT, Sort::REAL].map(|sort| t.declare(Var::new("v", sort, VarKind::State)));
        let mut solver = Solver::quick(&t, &Control::new(Duration::from_secs(120)));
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
                    assert_eq!(
                        solver.check(&[formula, point]),
                        Answer::Sat,
                        "{} from {}",
                        t.show(cube),
                        t.show(formula)
                    );
                    checked += 1;
                }
            }
        }
        assert!(checked > 300, "{checked}");
    }
}
