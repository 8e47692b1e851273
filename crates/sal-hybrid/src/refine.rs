//! Finds relations that are true of a flow and false of a spurious step.

use std::cell::RefCell;

use rustc_hash::{FxHashMap, FxHashSet};
use sal_flow::logic::{Atom, Comparison, leaves, map_leaves};
use sal_flow::mode::Mode;
use sal_flow::model::{Model, Path};
use sal_flow::recipes::Recipes;
use sal_flow::relations::Slice;
use sal_ir::{Control, Evaluator, Rational, Recipe, Term, Value};
use sal_math::interval::Interval;
use sal_math::number::{approximate, exact, significant};

const MOST_BISECTIONS: usize = 24;
const INTERIOR_SAMPLES: usize = 128;
/// Slices describe flows of up to this many time scales better than eigenforms do.
const SHORT_FLOW: f64 = 4.0;

#[derive(Default)]
struct Learned {
    /// Each constrains one step.
    lemmas: Vec<Term>,
    recipes: Vec<(usize, Recipe)>,
    known: FxHashSet<Term>,
}

/// The refinements of one abstraction.
pub struct Refiner<'a> {
    model: &'a Model<'a>,
    pub builder: &'a Recipes<'a>,
    learned: RefCell<Learned>,
}

impl<'a> Refiner<'a> {
    pub fn new(model: &'a Model<'a>, builder: &'a Recipes<'a>) -> Refiner<'a> {
        Refiner { model, builder, learned: RefCell::default() }
    }

    /// The lemmas after the first `from`.
    pub fn lemmas(&self, from: usize) -> Vec<Term> {
        self.learned.borrow().lemmas[from..].to_vec()
    }

    /// How to build them all again.
    pub fn recipes(&self) -> Vec<(usize, Recipe)> {
        self.learned.borrow().recipes.clone()
    }

    fn violated(&self, mode: usize, recipe: Recipe, step: &mut Evaluator<'_>) -> Option<Recipe> {
        (step.holds(self.builder.relation(mode, &recipe)?) == Ok(false)).then_some(recipe)
    }

    /// Learns a lemma against each step of the path that it can refute. Returns whether there was one.
    pub fn refine(&self, path: &Path, control: &Control) -> bool {
        self.learn(path, |mode, duration, step| match control.should_stop() {
            true => Vec::new(),
            false => self.refute(mode, duration, step),
        })
    }

    /// The last resort, since nearly every path uses the slack of rounding, and long numbers slow a solver down.
    pub fn sharpen(&self, path: &Path) -> bool {
        self.learn(path, |mode, duration, step| {
            let recipe = if self.is_period(duration) { Recipe::SharpSample } else { Recipe::SharpEigenforms };
            Vec::from_iter(self.violated(mode, recipe, step))
        })
    }

    fn is_period(&self, duration: f64) -> bool {
        self.model.options.timed.as_ref().is_some_and(|period| approximate(period) == duration)
    }

    fn learn(&self, path: &Path, refute: impl Fn(usize, f64, &mut Evaluator<'_>) -> Vec<Recipe>) -> bool {
        let mut refuted = false;
        for step in 0..path.steps() {
            let Some(mode) = self.model.mode_of(&path.states[step]) else { continue };
            let duration = approximate(&path.number(self.model.duration, step));
            for recipe in refute(mode, duration, &mut path.evaluator(self.model.terms, step)) {
                let learned = &mut *self.learned.borrow_mut();
                if let Some(lemma) = self.builder.lemma(mode, &recipe).filter(|&lemma| learned.known.insert(lemma)) {
                    learned.lemmas.push(lemma);
                    learned.recipes.push((mode, recipe));
                }
                refuted = true;
            }
        }
        refuted
    }

    /// The coarsest lemmas that the step violates.
    fn refute(&self, mode: usize, duration: f64, step: &mut Evaluator<'_>) -> Vec<Recipe> {
        let mut found = Vec::from_iter(self.interior(mode, duration, step));
        let mut violated = |recipe| self.violated(mode, recipe, step);
        if !self.is_period(duration) && duration.is_finite() && !self.builder.directions[mode].is_empty() {
            let mut slice = Slice { from: 0.0, to: self.model.modes[mode].dynamics.time_scale() };
            if found.is_empty() && duration > SHORT_FLOW * slice.to {
                found.extend(violated(Recipe::Costly));
            }
            while found.is_empty() && slice.to < duration && slice.to < 1e30 {
                slice = Slice { from: slice.to, to: 2.0 * slice.to };
                found.extend(violated(Recipe::Tail(slice.from.to_bits())));
            }
            let mut sibling = None;
            for _ in 0..MOST_BISECTIONS {
                let key = |slice: Slice| Recipe::Slice(slice.from.to_bits(), slice.to.to_bits());
                if !found.is_empty() {
                    break;
                } else if let Some(recipe) = violated(key(slice)) {
                    found.extend([recipe].into_iter().chain(sibling.map(key)));
                }
                let middle = slice.from.midpoint(slice.to);
                let (early, late) = (Slice { to: middle, ..slice }, Slice { from: middle, ..slice });
                (slice, sibling) = if duration <= middle { (early, Some(late)) } else { (late, Some(early)) };
            }
        }
        found
    }

    /// A sample at the time when the true trajectory is furthest outside the invariant, on its first excursion.
    fn interior(&self, index: usize, duration: f64, step: &mut Evaluator<'_>) -> Option<Recipe> {
        let mode: &Mode = &self.model.modes[index];
        let (terms, dynamics, invariant) = (self.model.terms, &mode.dynamics, mode.invariant.certain);
        let mut number = |term| if let Ok(Value::Num(value)) = step.value(term) { value } else { Rational::ZERO };
        let velocities: Vec<Interval> =
            dynamics.rates.iter().map(|rate| Interval::of(&number(dynamics.term(terms, rate, 0)))).collect();
        let mut curves: FxHashMap<Term, (f64, Vec<f64>, Comparison)> = FxHashMap::default();
        for leaf in leaves(terms, invariant).into_iter().filter(|&leaf| dynamics.moves(terms, leaf)) {
            let Some(atom) = Atom::of(terms, leaf) else { continue };
            let Some(direction) = dynamics.direction(terms, &atom.form, 0) else { continue };
            let start = approximate(&number(atom.form.to_term(terms)));
            curves.insert(leaf, (start, direction.iter().map(approximate).collect(), atom.comparison));
        }
        if curves.is_empty() || duration == 0.0 {
            return None;
        }
        let fixed = |leaf| if curves.contains_key(&leaf) { leaf } else { terms.bool(step.holds(leaf) != Ok(false)) };
        let invariant = map_leaves(terms, invariant, fixed);
        let origin = vec![Interval::ZERO; dynamics.size()];
        let horizons =
            [duration.min(16.0 * dynamics.time_scale()), duration.min(256.0 * dynamics.time_scale()), duration];
        let excursion = |horizon: f64| {
            let samples = dynamics.samples(&origin, &velocities, horizon, INTERIOR_SAMPLES).into_iter();
            let distances = samples.map(|(time, changes)| (time, self.distance(invariant, &curves, &changes)));
            let outside = distances.skip_while(|&(_, by)| by <= 1e-11).take_while(|&(_, by)| by > 0.0);
            // The later part of an excursion that lasts says nothing that the end of the step does not.
            let outside: Vec<(f64, f64)> = outside.collect();
            let worst = outside.iter().map(|&(_, by)| by).reduce(f64::max)?;
            outside.into_iter().find(|&(_, by)| by >= worst / 4.0).map(|(time, _)| time)
        };
        let time = exact(horizons.into_iter().find_map(excursion)?)?;
        [2, 3, 5]
            .into_iter()
            .find_map(|digits| self.violated(index, Recipe::Interior(significant(&time, digits), 2 * digits + 2), step))
    }

    /// Positive outside a normal form.
    fn distance(&self, formula: Term, curves: &FxHashMap<Term, (f64, Vec<f64>, Comparison)>, changes: &[f64]) -> f64 {
        let operands = self.model.terms.args(formula).iter().map(|&operand| self.distance(operand, curves, changes));
        match (self.model.terms.op(formula), curves.get(&formula)) {
            (_, Some((start, direction, comparison))) => {
                let value = start + direction.iter().zip(changes).map(|(a, b)| a * b).sum::<f64>();
                if *comparison == Comparison::Equal { value.abs() } else { value }
            }
            (sal_ir::Op::And, _) => operands.fold(f64::NEG_INFINITY, f64::max),
            (sal_ir::Op::Or, _) => operands.fold(f64::INFINITY, f64::min),
            _ => f64::NEG_INFINITY,
        }
    }
}
