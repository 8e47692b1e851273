//! Lemmas that nobody wrote: guesses from the flows and the model, of which the inductive ones are kept.

use rustc_hash::FxHashSet;
use sal_ir::{Abstracted, Control, Evidence, Induction, Linear, Rational, Temporal, Term};
use sal_search::inductive_subset;

use super::closed_loop::contracting_shapes;
use super::ledger::{Ledger, Stage};
use super::unrolling::Paths;
use sal_flow::abstraction::Abstraction;
use sal_flow::dynamics::row_over;
use sal_flow::logic::{atoms, faces, normal_form};
use sal_flow::model::Model;
use sal_flow::relations::contracting_boxes;
use sal_math::matrix::{self, Row, Span};
use sal_math::number::{ratio, round_up};
use sal_math::polyhedron::upper_bound;

const MOST_CANDIDATES: usize = 400;

/// State predicates that may be invariants.
fn candidates(model: &Model, properties: &[Term], control: &Control) -> Vec<Term> {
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

/// The guesses that are left, once they have been made.
#[derive(Default)]
pub struct Candidates(Option<Vec<Term>>);

impl Candidates {
    /// Makes a fact of those that hold initially and are preserved together. Says whether there are any, if it got
    /// that far.
    pub fn prove(&mut self, ledger: &Ledger, abstraction: &Abstraction, control: &Control) -> Option<bool> {
        let (view, model, terms) = (ledger.view, ledger.view.model, ledger.view.model.terms);
        let left = self.0.get_or_insert_with(|| {
            let invariants =
                ledger.properties.iter().filter(|property| property.reach == 0 && ledger.is_open(property.part));
            let invariants: Vec<Term> = invariants.map(|property| view.between_steps(property.holds)).collect();
            candidates(view.plain, &invariants, control)
                .into_iter()
                .map(|it| terms.implies(model.between, it))
                .collect()
        });
        for steps in [0, 1] {
            let mut paths = Paths::new(model, abstraction, steps == 0, control);
            paths.learn(Vec::new(), ledger.facts(0));
            let shape = paths.shape(steps, true);
            let assumed = |holds: Term| if steps == 0 { Term::TRUE } else { holds };
            let step = |holds| (assumed(holds), terms.shift(holds, steps as u32));
            inductive_subset(terms, &mut paths.unrolling.solver, &shape, left, step, control.remaining())?;
        }
        let holds = terms.and(left.iter().copied());
        if holds != Term::TRUE {
            let (formula, merged) = (Some(terms.temporal(Temporal::G, &[holds])), abstraction.merged.clone());
            let abstracted =
                Abstracted { formula, is_relaxed: abstraction.is_relaxed, merged, ..Abstracted::default() };
            let proof = Evidence::Invariant(vec![Induction::new(vec![holds], 1)]);
            ledger.add_fact(holds, Stage { abstracted, side_conditions: abstraction.merged.len(), proof });
        }
        Some(holds != Term::TRUE)
    }
}
