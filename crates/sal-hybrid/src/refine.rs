//! Finds relations that are true of a flow and false of a spurious step.

use std::sync::{Mutex, MutexGuard, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};
use sal_ir::{Control, Evaluator, Rational, Term, Value};

use crate::logic::{Atom, Comparison, atoms, leaves, map_leaves};
use crate::math::interval::Interval;
use crate::math::matrix::{self, Row, Span};
use crate::math::number::{approximate, exact, significant};
use crate::mode::Mode;
use crate::model::{Model, Path};
use crate::relations::{DIGITS, Fact, Slice};

const MOST_DIRECTIONS: usize = 24;
const MOST_BISECTIONS: usize = 24;
const INTERIOR_SAMPLES: usize = 128;
/// Slices describe flows of up to this many time scales better than eigenforms do.
const SHORT_FLOW: f64 = 4.0;
const SHARP_DIGITS: i32 = 2 * DIGITS;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Lemma {
    /// The floats are kept as bits.
    Tail(u64),
    Slice(u64, u64),
    /// The initial relations that a search starts without.
    Costly,
    SharpSample,
    SharpEigenforms,
}

#[derive(Default)]
struct Learned {
    /// Each constrains one step.
    lemmas: Vec<Term>,
    known: FxHashSet<Term>,
    built: FxHashMap<(usize, Lemma), Option<Term>>,
}

/// The refinements of one abstraction, which all its searches share.
pub struct Refiner<'a> {
    model: &'a Model<'a>,
    /// For each mode, the directions that slices bound.
    directions: Vec<Vec<Row>>,
    learned: Mutex<Learned>,
}

impl<'a> Refiner<'a> {
    pub fn new(model: &'a Model<'a>, properties: &[Term]) -> Refiner<'a> {
        let terms = model.terms;
        let tests = [properties, &[model.step]].concat().into_iter().map(|test| model.flows.expand(test));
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
        Refiner { model, directions: model.modes.iter().map(directions).collect(), learned: Mutex::default() }
    }

    fn learned(&self) -> MutexGuard<'_, Learned> {
        self.learned.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The lemmas after the first `from`.
    pub fn lemmas(&self, from: usize) -> Vec<Term> {
        self.learned().lemmas[from..].to_vec()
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
            let lemma = if self.is_period(duration) { Lemma::SharpSample } else { Lemma::SharpEigenforms };
            Vec::from_iter(self.build(mode, lemma).filter(|&lemma| step.holds(lemma) == Ok(false)))
        })
    }

    fn is_period(&self, duration: f64) -> bool {
        self.model.options.timed.as_ref().is_some_and(|period| approximate(period) == duration)
    }

    fn learn(&self, path: &Path, refute: impl Fn(usize, f64, &mut Evaluator<'_>) -> Vec<Term>) -> bool {
        let mut refuted = false;
        for step in 0..path.steps() {
            let Some(mode) = self.model.mode_of(&path.states[step]) else { continue };
            let duration = approximate(&path.number(self.model.duration, step));
            for lemma in refute(mode, duration, &mut path.evaluator(self.model.terms, step)) {
                let lemma = self.model.terms.implies(self.model.selected(&self.model.modes[mode]), lemma);
                let mut learned = self.learned();
                if learned.known.insert(lemma) {
                    learned.lemmas.push(lemma);
                }
                refuted = true;
            }
        }
        refuted
    }

    /// The coarsest lemmas that the step violates.
    fn refute(&self, mode: usize, duration: f64, step: &mut Evaluator<'_>) -> Vec<Term> {
        let mut found = Vec::from_iter(self.interior(&self.model.modes[mode], duration, step));
        let mut violated = |lemma| self.build(mode, lemma).filter(|&lemma| step.holds(lemma) == Ok(false));
        if !self.is_period(duration) && duration.is_finite() && !self.directions[mode].is_empty() {
            let mut slice = Slice { from: 0.0, to: self.model.modes[mode].dynamics.time_scale() };
            if found.is_empty() && duration > SHORT_FLOW * slice.to {
                found.extend(violated(Lemma::Costly));
            }
            while found.is_empty() && slice.to < duration && slice.to < 1e30 {
                slice = Slice { from: slice.to, to: 2.0 * slice.to };
                found.extend(violated(Lemma::Tail(slice.from.to_bits())));
            }
            let mut sibling = None;
            for _ in 0..MOST_BISECTIONS {
                let key = |slice: Slice| Lemma::Slice(slice.from.to_bits(), slice.to.to_bits());
                if !found.is_empty() {
                    break;
                } else if let Some(lemma) = violated(key(slice)) {
                    found.extend([lemma].into_iter().chain(sibling.and_then(|sibling| self.build(mode, key(sibling)))));
                }
                let middle = slice.from.midpoint(slice.to);
                let (early, late) = (Slice { to: middle, ..slice }, Slice { from: middle, ..slice });
                (slice, sibling) = if duration <= middle { (early, Some(late)) } else { (late, Some(early)) };
            }
        }
        found
    }

    fn build(&self, mode: usize, lemma: Lemma) -> Option<Term> {
        if let Some(&built) = self.learned().built.get(&(mode, lemma)) {
            return built;
        }
        let (terms, relations) = (self.model.terms, self.model.relations(&self.model.modes[mode]));
        let all = |facts: Vec<Fact>| terms.and(facts.iter().map(|fact| fact.formula(terms)));
        let options = &self.model.of_any_step(self.model.options);
        let built = match lemma {
            Lemma::Tail(time) => relations.tail(f64::from_bits(time)),
            Lemma::Slice(from, to) => {
                relations.slice(Slice { from: f64::from_bits(from), to: f64::from_bits(to) }, &self.directions[mode])
            }
            Lemma::Costly => {
                Some(all(relations.eigen(options, DIGITS).into_iter().filter(|it| it.is_costly).collect()))
            }
            Lemma::SharpSample => self.model.options.timed.as_ref().map(|period| {
                let sampled = terms.eq(terms.var(self.model.duration), terms.num(period.clone()));
                terms.implies(sampled, all(relations.sampled_with(period, SHARP_DIGITS)))
            }),
            Lemma::SharpEigenforms => Some(all(relations.eigen(options, SHARP_DIGITS))),
        };
        self.learned().built.insert((mode, lemma), built);
        built
    }

    /// A sample at the time when the true trajectory is furthest outside the invariant, on its first excursion.
    fn interior(&self, mode: &Mode, duration: f64, step: &mut Evaluator<'_>) -> Option<Term> {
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
        let lemma = |digits| self.model.relations(mode).interior(&significant(&time, digits), 2 * digits + 2);
        [2, 3, 5].into_iter().map(lemma).find(|&lemma| step.holds(lemma) == Ok(false))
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
