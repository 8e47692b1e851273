//! Lemmas that nobody wrote: guesses from the flows and the model, of which the inductive ones are kept.

use rustc_hash::FxHashSet;
use sal_ir::{Control, Linear, Rational, Term};
use sal_solver::Solver;

use super::abstraction::Abstraction;
use super::closed_loop::contracting_shapes;
use super::unrolling::Unrolling;
use crate::dynamics::row_over;
use crate::logic::{atoms, faces, normal_form};
use crate::math::matrix::{self, Row, Span};
use crate::math::number::{ratio, round_up};
use crate::math::polyhedron::upper_bound;
use crate::model::Model;
use crate::relations::contracting_boxes;
use crate::smt::Answer;

const MOST_CANDIDATES: usize = 400;

/// State predicates that may be invariants.
pub fn candidates(model: &Model, properties: &[Term], control: &Control) -> Vec<Term> {
    let terms = model.terms;
    let reals = model.reals();
    let row = |term: Term| row_over(terms, &reals, &Linear::of(terms, term));
    let init = faces(terms, normal_form(terms, model.flows.expand(model.init)));
    let init: Vec<Row> = init.iter().filter_map(|face| row_over(terms, &reals, face)).collect();
    let term = |row: &Row| {
        let parts = reals.iter().zip(row).map(|(&var, coefficient)| terms.scale(coefficient, terms.var(var)));
        terms.sum(parts.chain([terms.num(row[reals.len()].clone())]))
    };

    // Each form suggests its sign, and the bounds that it has at first.
    let mut forms: Vec<Row> = (0..reals.len()).map(|index| matrix::unit(reals.len() + 1, index)).collect();
    let mut found: Vec<Term> = properties.iter().flat_map(|&property| terms.conjuncts(property)).collect();
    let radius = |sides: &[Row]| {
        sides.iter().map(|side| upper_bound(side, &init)).collect::<Option<Vec<_>>>()?.into_iter().max()
    };
    let shape = |sides: &[Row], radius: Rational| {
        terms.and(sides.iter().map(|side| terms.le(term(side), terms.num(radius.clone()))))
    };
    let shapes = contracting_shapes(model, control);
    // A shape needs some width to absorb the errors that the others cause.
    let least = shapes.iter().filter_map(|sides| radius(sides)).max().unwrap_or_default() * ratio(1, 1000);
    for (sides, radius) in shapes.iter().filter_map(|sides| Some((sides, radius(sides)?.max(least.clone())))) {
        found.extend([1, 2, 8].map(|factor| shape(sides, round_up(&(&radius * ratio(factor, 1)), 3))));
    }
    for dynamics in model.modes.iter().map(|mode| &mode.dynamics) {
        let over_reals = |form: &Row| row(dynamics.term(terms, form, 0));
        forms
            .extend(dynamics.laws.rows.iter().chain(&matrix::left_kernel(&dynamics.rates).rows).filter_map(over_reals));
        for part in &dynamics.spectrum.parts {
            for form in part.eigenforms(4).iter().filter(|form| form.root.is_real()) {
                // An irrational eigenform has no exact candidate, but one on either side may do.
                let shifted = |by: Rational| {
                    form.re.iter().map(|entry| if entry.is_one() { entry.clone() } else { entry + &by }).collect()
                };
                let variants: [Row; 2] = [form.error.clone(), -&form.error].map(shifted);
                forms.extend(variants.iter().filter_map(|re| over_reals(&matrix::times(re, &part.space.rows))));
            }
        }
        for sides in contracting_boxes(dynamics) {
            let sides =
                sides.iter().filter_map(over_reals).flat_map(|side| [matrix::scaled(&side, &Rational::NEG_ONE), side]);
            let sides: Vec<Row> = sides.collect();
            found.extend(radius(&sides).map(|radius| shape(&sides, radius)));
        }
    }
    let tests = properties.iter().copied().chain([model.step]).map(|test| model.flows.expand(test));
    for atom in atoms(terms, tests) {
        forms.extend(row(terms.substitute(atom.form.to_term(terms), |var, _| Some(terms.var(var)))));
    }
    for form in forms.into_iter().filter_map(|form| Span::of([form]).rows.pop()) {
        for form in [matrix::scaled(&form, &Rational::NEG_ONE), form] {
            found.extend([terms.le(term(&form), terms.num(0)), terms.lt(term(&form), terms.num(0))]);
            found.extend(upper_bound(&form, &init).map(|bound| terms.le(term(&form), terms.num(bound))));
        }
    }
    let mut seen = FxHashSet::default();
    let normal = found.into_iter().map(|candidate| normal_form(terms, candidate));
    normal.filter(|&candidate| !terms.is_literal(candidate) && seen.insert(candidate)).take(MOST_CANDIDATES).collect()
}

/// Drops candidates until the rest hold initially and are preserved together. Returns whether it got that far.
/// The last two checks are in instances of Z3 that have seen no other set.
pub fn keep_inductive(
    model: &Model,
    abstraction: &Abstraction,
    facts: &[Term],
    candidates: &mut Vec<Term>,
    control: &Control,
) -> bool {
    let terms = model.terms;
    let unrolling = |steps: usize, solver: Solver| {
        let mut unrolling = Unrolling::new(model, abstraction, steps == 0, solver);
        unrolling.learn(Vec::new(), facts.to_vec());
        unrolling
    };
    let broken = |candidates: &[Term], steps: usize| {
        let all = terms.and(candidates.iter().copied());
        terms.and([if steps == 0 { Term::TRUE } else { all }, terms.not(terms.shift(all, steps as u32))])
    };
    for steps in [0, 1] {
        let mut unrolling = unrolling(steps, Solver::quick(terms, control));
        loop {
            match unrolling.check(steps, true, &[broken(candidates, steps)], control) {
                Answer::Unsat => break,
                Answer::Unknown => return false,
                Answer::Sat => {
                    let Some(path) = unrolling.path(steps) else { return false };
                    let (mut last, count) = (path.evaluator(terms, steps), candidates.len());
                    candidates.retain(|&candidate| last.holds(candidate) == Ok(true));
                    if candidates.len() == count {
                        candidates.clear();
                    }
                }
            }
        }
    }
    [0, 1].into_iter().all(|steps| {
        unrolling(steps, Solver::new(terms, control)).check(steps, true, &[broken(candidates, steps)], control)
            == Answer::Unsat
    })
}
