//! Builds the relation that a recipe names.

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use sal_ir::{Recipe, Term};
use sal_math::matrix::{self, Row, Span};

use crate::logic::{Atom, atoms};
use crate::mode::Mode;
use crate::model::Model;
use crate::relations::{DIGITS, Fact, Slice};

const MOST_DIRECTIONS: usize = 24;
const SHARP_DIGITS: i32 = 2 * DIGITS;

pub struct Recipes<'a> {
    model: &'a Model<'a>,
    /// For each mode, the directions that slices bound.
    pub directions: Vec<Vec<Row>>,
    built: RefCell<FxHashMap<(usize, Recipe), Option<Term>>>,
}

impl<'a> Recipes<'a> {
    /// The comparisons of the model and of `tested` give the directions.
    pub fn new(model: &'a Model<'a>, tested: &[Term]) -> Recipes<'a> {
        let terms = model.terms;
        let tests = [tested, &[model.step]].concat().into_iter().map(|test| model.flows.expand(test));
        let atoms: Vec<Atom> = tests.flat_map(|test| atoms(terms, [test])).collect();
        let directions = |mode: &Mode| {
            let dynamics = &mode.dynamics;
            let units = (0..dynamics.size()).map(|index| matrix::unit(dynamics.size(), index));
            let tested = atoms.iter().flat_map(|atom| [0, 1].map(|step| dynamics.direction(terms, &atom.form, step)));
            let mut directions: Vec<Row> = Vec::new();
            for row in units.chain(tested.flatten()).filter_map(|row| Span::of([row]).rows.pop()) {
                if !directions.contains(&row) && !matrix::is_zero(&dynamics.laws.reduce(row.clone())) {
                    directions.push(row);
                }
            }
            directions.truncate(MOST_DIRECTIONS.max(dynamics.size()));
            directions
        };
        Recipes { model, directions: model.modes.iter().map(directions).collect(), built: RefCell::default() }
    }

    /// What holds of every step of the model, by the recipe for one mode.
    pub fn lemma(&self, mode: usize, recipe: &Recipe) -> Option<Term> {
        Some(self.model.terms.implies(self.model.selected(self.model.modes.get(mode)?), self.relation(mode, recipe)?))
    }

    /// What holds of every flow in the mode. `None` if the recipe makes no sense there.
    pub fn relation(&self, mode: usize, recipe: &Recipe) -> Option<Term> {
        *self.built.borrow_mut().entry((mode, recipe.clone())).or_insert_with(|| self.build(mode, recipe))
    }

    fn build(&self, mode: usize, recipe: &Recipe) -> Option<Term> {
        let (terms, relations) = (self.model.terms, self.model.relations(&self.model.modes[mode]));
        let all = |facts: Vec<Fact>| terms.and(facts.iter().map(|fact| fact.formula(terms)));
        let time = |bits: u64| Some(f64::from_bits(bits)).filter(|time| time.is_finite() && *time >= 0.0);
        let options = &self.model.of_any_step(self.model.options);
        match *recipe {
            Recipe::Tail(from) => relations.tail(time(from)?),
            Recipe::Slice(from, to) => {
                let (from, to) = (time(from)?, time(to)?);
                (from <= to).then(|| relations.slice(Slice { from, to }, &self.directions[mode]))?
            }
            Recipe::Costly => {
                Some(all(relations.eigen(options, DIGITS).into_iter().filter(|it| it.is_costly).collect()))
            }
            Recipe::SharpSample => self.model.options.timed.as_ref().map(|period| {
                let sampled = terms.eq(terms.var(self.model.duration), terms.num(period.clone()));
                terms.implies(sampled, all(relations.sampled_with(period, SHARP_DIGITS)))
            }),
            Recipe::SharpEigenforms => Some(all(relations.eigen(options, SHARP_DIGITS))),
            Recipe::Interior(ref at, digits) => (!sal_math::number::is_negative(at)
                && (1..=SHARP_DIGITS).contains(&digits))
            .then(|| relations.interior(at, digits)),
        }
    }
}
