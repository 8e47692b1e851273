//! One trajectory as a chain of straight segments, for a simulation. Nothing here is exact.

use sal_ir::{Evaluator, Rational, Term, Value};

use sal_flow::logic::Atom;
use sal_flow::mode::Mode;
use sal_flow::model::Model;
use sal_math::interval::Interval;
use sal_math::number::{approximate, short};

/// For each doubling of the time. So they lengthen as the fast parts of a solution fade.
const SEGMENTS: usize = 64;
/// The length of a trajectory, in doublings of four time scales.
const HORIZONS: [i32; 6] = [1, 3, 3, 6, 9, 12];
const MOST_CROSSINGS: usize = 16;
/// There and back, or an oscillation would use them all up.
const CROSSINGS_OF_A_SURFACE: usize = 2;
const DIGITS: i32 = 8;

/// A way for a flow to end.
pub struct Stop {
    /// Ties the duration and the end to one segment.
    pub formula: Term,
    /// That it ends on the surface which the segment crosses, if any.
    pub surface: Term,
}

pub struct Sketch<'a> {
    model: &'a Model<'a>,
    mode: &'a Mode,
    /// Both of its steps are the state in which the flow starts.
    start: Evaluator<'a>,
}

/// A time, and how far each flowing variable has moved by then.
type Sample = (f64, Vec<f64>);

impl<'a> Sketch<'a> {
    pub fn new(model: &'a Model<'a>, mode: &'a Mode, start: Evaluator<'a>) -> Sketch<'a> {
        Sketch { model, mode, start }
    }

    fn number(&mut self, term: Term) -> Rational {
        if let Ok(Value::Num(value)) = self.start.value(term) { value } else { Rational::ZERO }
    }

    /// In the order of time: before and on each surface that the flow crosses, until it leaves its invariant.
    pub fn stops(mut self, surfaces: &[Atom], random: &mut fastrand::Rng) -> Vec<Stop> {
        let (terms, dynamics, options) = (self.model.terms, &self.mode.dynamics, self.model.options);
        let mut velocity = |rate| Interval::of(&self.number(dynamics.term(terms, rate, 0)));
        let velocities: Vec<Interval> = dynamics.rates.iter().map(|rate| velocity(rate.as_slice())).collect();
        let origin = vec![Interval::ZERO; dynamics.size()];
        if let Some(period) = &options.timed {
            let samples = dynamics.samples(&origin, &velocities, approximate(period), 1);
            let end = |(_, changes): &Sample| self.ends(changes.iter().map(|&change| terms.num(short(change, DIGITS))));
            return Vec::from_iter(samples.get(1).map(end).map(|formula| Stop { formula, surface: Term::TRUE }));
        }
        let mut samples: Vec<Sample> = Vec::new();
        for doublings in 0..=HORIZONS[random.usize(..HORIZONS.len())] {
            let horizon = 2f64.powi(doublings + 2) * dynamics.time_scale();
            let known = if doublings == 0 { 0 } else { SEGMENTS + 1 };
            samples.extend(dynamics.samples(&origin, &velocities, horizon, 2 * SEGMENTS).into_iter().skip(known));
        }
        let mut crossings: Vec<(usize, f64, Term)> = Vec::new();
        for (atom, step) in surfaces.iter().flat_map(|atom| [(atom, 0), (atom, 1)]) {
            let Some(direction) = dynamics.direction(terms, &atom.form, step) else { continue };
            let (direction, form): (Vec<f64>, _) =
                (direction.iter().map(approximate).collect(), atom.form.to_term(terms));
            let first = approximate(&self.number(form));
            let value = |(_, changes): &Sample| first + direction.iter().zip(changes).map(|(a, b)| a * b).sum::<f64>();
            let most = crossings.len() + CROSSINGS_OF_A_SURFACE;
            for (index, pair) in samples.windows(2).enumerate() {
                let (before, after) = (value(&pair[0]), value(&pair[1]));
                if crossings.len() < most && (before * after < 0.0 || (before == 0.0 && after != 0.0)) {
                    let surface = terms.eq(terms.shift(form, 1 - step), terms.num(0));
                    let surface =
                        if before == 0.0 || terms.has_next(form) != (step == 1) { Term::TRUE } else { surface };
                    crossings.push((index, before / (before - after), surface));
                }
            }
        }
        crossings.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        crossings.dedup_by(|a, b| a.0 == b.0 && (a.1 - b.1).abs() < 1e-9);
        crossings.extend(samples.len().checked_sub(2).map(|last| (last, 0.5, Term::TRUE)));
        let (mut stops, mut from) = (Vec::new(), 0);
        for &(index, fraction, surface) in crossings.iter().take(MOST_CROSSINGS) {
            if from < index {
                stops.push(self.stop(&samples[random.usize(from..index)..], Term::TRUE));
            }
            stops.extend((fraction > 0.0).then(|| self.stop(&samples[index..], surface)));
            from = index + 1;
            if !self.is_inside(&samples[from]) {
                break;
            }
        }
        stops
    }

    fn is_inside(&mut self, (_, changes): &Sample) -> bool {
        let (terms, flowing) = (self.model.terms, &self.mode.dynamics.flowing);
        let moved = |var, _| {
            let index = flowing.iter().position(|&flowing| flowing == var)?;
            Some(terms.add(terms.var(var), terms.num(short(changes[index], DIGITS))))
        };
        self.start.holds(terms.substitute(self.mode.invariant.demanded, moved)) == Ok(true)
    }

    fn ends(&self, changes: impl Iterator<Item = Term>) -> Term {
        let terms = self.model.terms;
        let flowing = self.mode.dynamics.flowing.iter().zip(changes);
        terms.and(flowing.map(|(&var, change)| terms.eq(terms.next(var), terms.add(terms.var(var), change))))
    }

    /// On the segment between the first two samples.
    fn stop(&self, samples: &[Sample], surface: Term) -> Stop {
        let (terms, (from, first), (to, last)) = (self.model.terms, &samples[0], &samples[1]);
        let since = terms.sub(terms.var(self.model.duration), terms.num(short(*from, DIGITS)));
        let change = |(&first, &last): (&f64, &f64)| {
            terms.add(terms.num(short(first, DIGITS)), terms.scale(&short((last - first) / (to - from), DIGITS), since))
        };
        let within = [terms.le(terms.num(0), since), terms.le(since, terms.num(short(to - from, DIGITS)))];
        Stop { formula: terms.and(within.into_iter().chain([self.ends(first.iter().zip(last).map(change))])), surface }
    }
}
