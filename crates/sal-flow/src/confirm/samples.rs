//! Points of a flow that are close enough for straight lines between them to show the curve.

use std::f64::consts::TAU;

use sal_ir::{Evaluator, Op, Term, Value, VarId};
use sal_math::exponential::Advance;
use sal_math::interval::Interval;
use sal_math::number::{approximate, exact};

use super::plan::Leg;
use crate::dynamics::Dynamics;
use crate::model::{Model, Path};

const FEWEST_STRIDES: f64 = 48.0;
const MOST_STRIDES: f64 = 16384.0;
/// With so many, a chord is within half a percent of the amplitude.
const STRIDES_IN_A_CYCLE: f64 = 32.0;
/// A part of the solution that has shrunk by `e` to this power no longer shows.
const FADED: f64 = 14.0;
/// How often a stride is halved to find where a definition changes from one case to another.
const HALVINGS: usize = 12;

type Sample = (f64, Vec<f64>);

/// The solution of `ẋ = Ax + drive`.
pub struct Curve<'a> {
    pub dynamics: &'a Dynamics,
    pub drive: Vec<Interval>,
}

impl Curve<'_> {
    /// Unlike the start plus a change, this keeps the digits of a value that has become tiny.
    pub fn after(&self, advance: &Advance, start: &[Interval]) -> Vec<Interval> {
        let parts = advance.exponential.apply(start).into_iter().zip(advance.integral.apply(&self.drive));
        parts.map(|(free, driven)| free + driven).collect()
    }

    fn advance(&self, time: f64) -> Advance {
        self.dynamics.exponential.at(Interval::point(time))
    }

    fn step(&self, advance: &Advance, start: &[f64]) -> Vec<f64> {
        let start: Vec<Interval> = start.iter().map(|&value| Interval::point(value)).collect();
        self.after(advance, &start).into_iter().map(Interval::middle).collect()
    }

    /// Each stretch of time is sampled for the fastest part of the solution that has not yet faded.
    fn samples(&self, start: Vec<f64>, duration: f64) -> Vec<Sample> {
        let roots = self.dynamics.spectrum.parts.iter().flat_map(|part| &part.factor.roots);
        let lives = roots.map(|root| {
            let (growth, turn) = (approximate(&root.centre.re), approximate(&root.centre.im));
            (if growth < 0.0 { duration.min(FADED / -growth) } else { duration }, growth.hypot(turn))
        });
        let mut lives: Vec<(f64, f64)> = lives.chain([(duration, 0.0)]).collect();
        lives.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut samples = vec![(0.0, start)];
        for (index, &(until, _)) in lives.iter().enumerate() {
            let from = index.checked_sub(1).map_or(0.0, |before| lives[before].0);
            let speed = lives[index..].iter().map(|life| life.1).fold(0.0, f64::max);
            let stride = (TAU / speed / STRIDES_IN_A_CYCLE).min(duration / FEWEST_STRIDES);
            if until > from && self.cover(&mut samples, until, stride).is_none() {
                break;
            }
        }
        samples
    }

    /// Of more cycles than any plot can tell apart, whole ones are left out at even intervals. The rest fill the band.
    fn cover(&self, samples: &mut Vec<Sample>, until: f64, stride: f64) -> Option<()> {
        let from = samples.last()?.0;
        let cycle = stride * STRIDES_IN_A_CYCLE;
        let skipped = ((until - from) / stride / MOST_STRIDES).floor() * cycle;
        if skipped > 0.0 {
            let (small, large) = (self.advance(stride), self.advance(skipped));
            for _ in 0..((until - from) / (cycle + skipped)) as usize {
                self.push(samples, &large, skipped)?;
                (0..STRIDES_IN_A_CYCLE as usize).try_for_each(|_| self.push(samples, &small, stride))?;
            }
            let rest = until - cycle - samples.last()?.0;
            if rest > 0.0 {
                self.push(samples, &self.advance(rest), rest)?;
            }
        }
        let rest = until - samples.last()?.0;
        let count = (rest / stride - 1e-9).ceil().clamp(1.0, MOST_STRIDES);
        let advance = self.advance(rest / count);
        (0..count as usize).try_for_each(|_| self.push(samples, &advance, rest / count))?;
        samples.last_mut()?.0 = until;
        Some(())
    }

    fn push(&self, samples: &mut Vec<Sample>, advance: &Advance, time: f64) -> Option<()> {
        let (before, values) = samples.last()?;
        let sample = (before + time, self.step(advance, values));
        sample.1.iter().all(|value| value.is_finite()).then(|| samples.push(sample))
    }
}

/// The numeric variables that are defined in terms of those that flow.
struct Followers<'a> {
    model: &'a Model<'a>,
    path: &'a Path,
    leg: &'a Leg<'a>,
    definitions: Vec<(VarId, Term)>,
    /// Where one of these changes, a definition may jump or bend.
    switches: Vec<Term>,
}

impl<'a> Followers<'a> {
    fn new(model: &'a Model<'a>, path: &'a Path, leg: &'a Leg<'a>) -> Followers<'a> {
        let terms = model.terms;
        let defined = model.system.vars.iter().filter(|&&it| model.flows.is_defined(it));
        let numeric = defined.filter(|&&var| terms.info(var).sort.is_numeric());
        let mut definitions: Vec<_> = numeric.map(|&var| (var, model.flows.expand(terms.var(var)))).collect();
        definitions.retain(|&(_, value)| leg.mode.dynamics.moves(terms, value));
        let parts = terms.post_order(definitions.iter().map(|&(_, value)| value)).into_iter();
        let switches = parts.filter(|&part| matches!(terms.op(part), Op::Le | Op::Lt | Op::Floor)).collect();
        let mut followers = Followers { model, path, leg, definitions, switches };
        let mut start = path.evaluator(terms, leg.step);
        followers.definitions.retain(|&(_, value)| start.value(value).is_ok());
        followers
    }

    fn at(&self, flowing: &[f64]) -> Evaluator<'a> {
        let mut evaluator = self.path.evaluator(self.model.terms, self.leg.step);
        for (&var, &value) in self.leg.mode.dynamics.flowing.iter().zip(flowing) {
            evaluator.bind(var, 0, Value::Num(exact(value).unwrap_or_default()));
        }
        evaluator
    }

    fn case(&self, flowing: &[f64]) -> Vec<Option<Value>> {
        let mut evaluator = self.at(flowing);
        self.switches.iter().map(|&switch| evaluator.value(switch).ok()).collect()
    }

    /// A sample on either side of the first change of case between two samples.
    fn around_switch(&self, curve: &Curve, before: &Sample, after: &Sample) -> Vec<Sample> {
        let (case, mut ends) = (self.case(&before.1), [before.clone(), after.clone()]);
        if case == self.case(&after.1) {
            return Vec::new();
        }
        for _ in 0..HALVINGS {
            let half = (ends[1].0 - ends[0].0) / 2.0;
            let middle = (ends[0].0 + half, curve.step(&curve.advance(half), &ends[0].1));
            let side = usize::from(self.case(&middle.1) != case);
            ends[side] = middle;
        }
        ends.into_iter().filter(|(time, _)| before.0 < *time && *time < after.0).collect()
    }

    /// There is none where a definition has no value.
    fn completed(&self, (time, mut values): Sample) -> Option<Sample> {
        let mut evaluator = self.at(&values);
        for &(_, definition) in &self.definitions {
            values.push(approximate(evaluator.value(definition).ok()?.as_num()?));
        }
        Some((time, values))
    }
}

/// The variables that change during a leg of `path`, and their samples.
pub fn of_leg(model: &Model, path: &Path, leg: &Leg, curve: &Curve, duration: f64) -> (Vec<VarId>, Vec<Sample>) {
    let flowing = &leg.mode.dynamics.flowing;
    let samples =
        curve.samples(flowing.iter().map(|&var| approximate(&path.number(var, leg.step))).collect(), duration);
    let followers = Followers::new(model, path, leg);
    if followers.definitions.is_empty() {
        return (flowing.clone(), samples);
    }
    let mut all = samples[..1].to_vec();
    for pair in samples.windows(2) {
        // With more samples, a stride is too narrow to see.
        if samples.len() < MOST_STRIDES as usize / 16 {
            all.extend(followers.around_switch(curve, &pair[0], &pair[1]));
        }
        all.push(pair[1].clone());
    }
    let vars = flowing.iter().copied().chain(followers.definitions.iter().map(|&(var, _)| var)).collect();
    (vars, all.into_iter().filter_map(|sample| followers.completed(sample)).collect())
}
