//! Encloses one flow of a run, and checks its invariant throughout.

use sal_ir::{Lasts, Rational, Term};
use sal_math::number::{exact, is_negative};
use sal_pipe::Interval;
use sal_pipe::linear::Trajectory;
use sal_pipe::outcome::Stop;
use sal_pipe::program::Program;
use sal_pipe::taylor::{Accuracy, Set, Stepper};

use super::point::{Judge, Point};
use super::reading::Step;
use crate::logic::{Atom, map_leaves, normal_form};

const MOST_STEPS: usize = 200_000;

/// What encloses the state.
pub(super) enum Carrier {
    Set(Set),
    Ball(Box<Trajectory>),
}

/// A part of a flow: boxes around the states in it, and around their rates if that is known.
struct Stretch {
    states: Vec<Interval>,
    rates: Option<Vec<Interval>>,
}

pub(super) struct Voyage<'a> {
    judge: &'a Judge<'a>,
    step: &'a Step,
    start: &'a Point,
    stepper: Stepper<'a>,
    carrier: &'a mut Carrier,
    stop: Stop<'a>,
    /// The rates that are one exact number throughout.
    steady: Vec<Option<Rational>>,
    stretches: Vec<Stretch>,
}

pub(super) struct Arrival {
    /// Of the state variables.
    pub point: Point,
    pub duration: (Option<Rational>, Interval),
    pub samples: Vec<(f64, Vec<f64>)>,
}

impl Carrier {
    pub fn bounds(&self) -> Vec<Interval> {
        match self {
            Carrier::Set(set) => set.bounds(),
            Carrier::Ball(ball) => ball.bounds(),
        }
    }
}

/// Without the exact values of what flows.
pub(super) fn held(judge: &Judge, step: &Step, start: &Point) -> Point {
    let mut held = start.clone();
    step.rates.iter().filter_map(|it| judge.plant.column(it.0)).for_each(|column| held.exact[column] = None);
    held
}

impl<'a> Voyage<'a> {
    pub fn new(
        judge: &'a Judge<'a>,
        (step, rates): (&'a Step, &'a Program),
        (start, carrier): (&'a Point, &'a mut Carrier),
        stop: Stop<'a>,
    ) -> Voyage<'a> {
        let (plant, held) = (judge.plant, held(judge, step, start));
        let is_exact = |var| plant.column(var).is_some_and(|column| held.exact[column].is_some());
        let steady = |rate: Term| {
            let first = plant.terms.args(rate).iter().flat_map(|&it| plant.terms.args(it).iter().chain([&rate]));
            // Most rates of a large system show at a glance that they read what flows.
            first.filter_map(|&it| plant.terms.as_var(it)).all(|it| is_exact(it.0)).then_some(())?;
            plant.terms.as_num(judge.instance(rate, &[&held])).cloned()
        };
        let (steady, stepper) =
            (plant.rates(step).into_iter().map(steady).collect(), Stepper::new(rates, Accuracy::OF_ONE_RUN));
        Voyage { judge, step, start, stepper, carrier, stop, steady, stretches: Vec::new() }
    }

    pub fn sail(mut self, lasts: &Lasts, samples: usize) -> Option<Arrival> {
        let (size, mut plot) = (self.judge.plant.size, Vec::new());
        let (duration, surface) = match lasts {
            Lasts::For(duration) => (Some(duration.clone()), None),
            &Lasts::Until { variable, ref value, about } => {
                match (self.steady.get(variable)?, &self.start.exact[variable]) {
                    (Some(rate), Some(from)) if !rate.is_zero() => (Some((value - from) / rate), None),
                    _ => (None, Some((variable, value, about))),
                }
            }
        };
        let mut time = match surface {
            Some((.., about)) => Interval::point(Some(about * (1.0 - 1e-7)).filter(|it| *it > 0.0 && it.is_finite())?),
            None => Interval::of(duration.as_ref().filter(|it| !is_negative(it))?),
        };
        let middles = |carrier: &Carrier| carrier.bounds()[..size].iter().map(|it| it.middle()).collect();
        plot.push((0.0, middles(self.carrier)));
        for sample in (1..=samples).filter(|_| time.high > 0.0) {
            self.advance(time * Interval::point(samples as f64).reciprocal())?;
            plot.push((time.middle() * sample as f64 / samples as f64, middles(self.carrier)));
        }
        if let Some((variable, value, _)) = surface {
            time = time + self.cross(variable, Interval::of(value))?;
        }
        let mut point = Point::default();
        for (column, &range) in self.carrier.bounds()[..size].iter().enumerate() {
            let value = match (&self.start.exact[column], &self.steady[column], &duration) {
                _ if let Some((_, value, _)) = surface.filter(|it| it.0 == column) => Some(value.clone()),
                (from, rate, _) if time.high == 0.0 || rate.as_ref().is_some_and(Rational::is_zero) => from.clone(),
                (Some(from), Some(rate), Some(duration)) => Some(from + rate * duration),
                _ => None,
            };
            point.push(value, range);
        }
        self.keeps_its_invariant(&point).then_some(Arrival { point, duration: (duration, time), samples: plot })
    }

    fn advance(&mut self, time: Interval) -> Option<()> {
        let (inputs, mut count) = (&self.start.ranges[self.judge.plant.size..], 0);
        let mut note = |stretch: Stretch| {
            count += 1;
            self.stretches.extend((self.step.invariant.demanded != Term::TRUE).then_some(stretch));
            count < MOST_STEPS && !(self.stop)()
        };
        match self.carrier {
            Carrier::Set(set) => {
                *set = self.stepper.across(set.clone(), inputs, time, &mut |segment| {
                    note(Stretch { states: segment.during(Interval::new(0.0, 1.0)), rates: Some(segment.rates) })
                })?;
                Some(())
            }
            Carrier::Ball(ball) => ball.advance(inputs, time, &mut |states| note(Stretch { states, rates: None })),
        }
    }

    /// From just before a variable reaches a value to the instant at which it does. Returns how long that takes.
    fn cross(&mut self, variable: usize, value: Interval) -> Option<Interval> {
        let inputs = &self.start.ranges[self.judge.plant.size..];
        // The time that is left at the rate of now, which is nearly all of it.
        let left = |bounds: &[Interval], rates: &Program| {
            let rates = rates.results(&[&bounds[..rates.outputs.len()], inputs].concat())?;
            Some((value - bounds[variable]) * rates[variable].reciprocal())
                .filter(|it| it.low > 0.0 && it.high.is_finite())
        };
        let closer = 0.99 * left(&self.carrier.bounds(), self.stepper.rates)?.low;
        self.advance(Interval::point(closer))?;
        let Carrier::Set(set) = self.carrier else { return None };
        let reach = Interval::point(2.0 * left(&set.bounds(), self.stepper.rates)?.high);
        let (_, segment) = self.stepper.advance(set, inputs, Some(reach))?;
        // The rate stays in its box during the segment, so the variable gets there within this time.
        let time = (value - segment.from[variable]) * segment.rates[variable].reciprocal();
        (time.low >= 0.0 && time.high <= segment.duration.low).then_some(())?;
        set.widen(&[], &segment.rates.iter().map(|&rate| time * rate).collect::<Vec<_>>());
        set.pin(variable, value);
        self.stretches.push(Stretch { states: segment.whole, rates: Some(segment.rates) });
        Some(time + Interval::point(closer))
    }

    /// A flow may begin and end on the boundary of its invariant, which intervals alone cannot show. But a variable
    /// that has moved one way since the start, or will until the end, is bounded by its exact value there.
    fn keeps_its_invariant(&self, end: &Point) -> bool {
        let (judge, plant, terms) = (self.judge, self.judge.plant, self.judge.plant.terms);
        let invariant = judge.instance(self.step.invariant.demanded, &[&held(judge, self.step, self.start)]);
        let invariant = normal_form(terms, invariant);
        let rate = |stretch: &Stretch, column: usize| match (&self.steady[column], &stretch.rates) {
            (Some(rate), _) => Interval::of(rate),
            (None, rates) => rates.as_ref().map_or(Interval::ALL, |rates| rates[column]),
        };
        let holds_in = |(at, stretch): (usize, &Stretch)| {
            let decided = |leaf: Term| {
                let form = Atom::of(terms, leaf)?.form;
                let (var, _) = terms.as_var(*form.parts.keys().next().filter(|_| form.parts.len() == 1)?)?;
                let column = plant.column(var).filter(|&it| it < plant.size)?;
                let mut ends = [exact(stretch.states[column].low)?, exact(stretch.states[column].high)?];
                let sides = [(&self.stretches[..=at], self.start), (&self.stretches[at..], end)];
                for (side, (between, point)) in sides.into_iter().enumerate() {
                    let Some(value) = &point.exact[column] else { continue };
                    let rates = between.iter().map(|it| rate(it, column)).reduce(Interval::hull)?;
                    let (rises, falls) = (rates.low >= 0.0, rates.high <= 0.0);
                    if [rises, falls][side] && *value > ends[0] {
                        ends[0] = value.clone();
                    }
                    if [falls, rises][side] && *value < ends[1] {
                        ends[1] = value.clone();
                    }
                }
                let holds =
                    |value: &Rational| terms.substitute(leaf, |_, _| Some(terms.num(value.clone()))) == Term::TRUE;
                ends.iter().all(holds).then_some(Term::TRUE)
            };
            let ranges = [&stretch.states[..], &self.start.ranges[plant.size..]].concat();
            judge.holds_on(invariant, &ranges)
                || judge.holds_on(map_leaves(terms, invariant, |leaf| decided(leaf).unwrap_or(leaf)), &ranges)
        };
        judge.holds(invariant, &[self.start]) && self.stretches.iter().enumerate().all(holds_in)
    }
}
