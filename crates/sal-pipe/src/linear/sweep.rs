//! Follows the quantities that a claim reads through time, for an automaton with one affine flow or sampled loop.

use std::collections::BTreeMap;

use sal_math::interval::Interval;

use super::affine::Affine;
use super::growth::Growth;
use super::sampled::period_map;
use super::tracker::{Adjoint, Tracker};
use crate::automaton::Automaton;
use crate::number::Number;
use crate::outcome::{Failure, Slice, Stop, Tube};
use crate::program::{Form, ONE, Program, Truth};

pub const MOST_VARIABLES: usize = 1200;
const MOST_STEPS: f64 = 2e6;
const FEWEST_PIECES: usize = 16;
const MOST_PIECES: usize = 1024;

/// The range of each form that the claim or the invariant reads, during some time.
#[derive(Clone, Debug)]
pub struct Piece {
    /// In periods, if the loop is sampled.
    pub time: Interval,
    pub ranges: Vec<Interval>,
}

/// A form, as a tracked part with its sign and a rest that is affine in time.
struct Observed {
    tracked: Option<(usize, Interval)>,
    start: Interval,
    rate: Interval,
}

pub struct Sweep {
    adjoint: Adjoint,
    forms: Vec<Form>,
    observed: Vec<Observed>,
    trackers: Vec<Tracker>,
    /// Over the forms.
    pub safe: Program,
    pub invariant: Program,
    period: Option<Interval>,
    /// From this time on the claim holds by its clocks alone, as `t < 5 => x < 2` does.
    moot_from: Option<f64>,
    /// The length of a step.
    pub stride: f64,
    pub now: f64,
}

/// What takes a form to its greatest value at some time. Nothing vouches for it.
pub struct Aim {
    /// How the form depends on the initial value of each state variable, and on the last value of each input.
    pub slopes: BTreeMap<usize, f64>,
    /// For each input, how it does so on its value in each of some equal cells of time.
    pub cells: BTreeMap<usize, Vec<f64>>,
}

impl Sweep {
    pub fn new(automaton: &Automaton, stop: Stop) -> Result<Sweep, Failure> {
        let (size, width) = (automaton.size, automaton.size + automaton.inputs.len());
        let (only, flow) = automaton.only_flow().filter(|_| width <= MOST_VARIABLES).ok_or(Failure::Unsuited)?;
        let initial = automaton.initial_box(&automaton.starts[0]).ok_or(Failure::Unsuited)?;
        let ranges = automaton.across(&initial, &initial);
        let mut changes = flow.rates.affine().ok_or(Failure::Unsuited)?;
        if let Some(period) = automaton.period {
            let updates = only.updates.as_ref().map(|it| it.affine().ok_or(Failure::Unsuited)).transpose()?;
            // The guard and the invariant are not followed through a period, so they must have a value everywhere.
            let anywhere = vec![Interval::ALL; 2 * width];
            let is_total = [&only.guard, &flow.invariant].iter().all(|it| it.truth(&anywhere) != Truth::Undefined);
            is_total.then_some(()).ok_or(Failure::Unsuited)?;
            changes = period_map(&changes, updates, (period, width), stop).ok_or(Failure::Unsuited)?;
        }
        // Clocks and constants: in a unit of time they gain a number. A clock that something reads must move along.
        let gain = |(variable, form): (usize, &Form)| {
            let is_own = |(&read, &factor): (&usize, &Interval)| read == variable && factor == Interval::ONE;
            let is_steady = match automaton.period {
                Some(_) => form.contains_key(&variable) && form.iter().all(|it| *it.0 == ONE || is_own(it)),
                None => form.keys().all(|&read| read == ONE),
            };
            let is_read = || changes.iter().enumerate().any(|(at, it)| at != variable && it.contains_key(&variable));
            let gain = form.get(&ONE).copied().unwrap_or_default();
            (is_steady && (gain == Interval::ZERO || !is_read())).then_some(gain)
        };
        let gains: Vec<Option<Interval>> = changes.iter().enumerate().map(gain).collect();
        let moving = changes.into_iter().enumerate().filter(|it| gains[it.0].is_none()).collect();
        let affine = Affine::new(&moving, &ranges, size);

        let mut forms = vec![Form::new()];
        let (safe, invariant) =
            (automaton.locations[0].safe.over_forms(&mut forms), flow.invariant.over_forms(&mut forms));
        let mut tracked: Vec<Form> = Vec::new();
        let observed: Vec<Observed> =
            forms.iter().map(|it| observe(it, &affine, (&ranges, &gains), &mut tracked)).collect();
        let clocks = |time: Interval| -> Vec<Interval> {
            observed.iter().map(|it| it.tracked.map_or(it.start + it.rate * time, |_| Interval::ALL)).collect()
        };
        let is_moot = |time: f64| {
            let later = clocks(Interval::new(time, f64::INFINITY));
            safe.truth(&later) == Truth::Holds && invariant.truth(&later) != Truth::Undefined
        };
        let stride = if automaton.period.is_some() { 1.0 } else { super::sparse::Sparse::new(&affine.rows).stride() };
        let times = (-40..60).map(|it| 2f64.powi(it)).filter(|&time| time <= stride * MOST_STEPS);
        let mut times = times.filter(|&time| automaton.period.is_none() || time >= 1.0);
        let end = times.clone().find(|&time| invariant.truth(&clocks(time.range())) == Truth::Fails);
        let moot_from = if end.is_some() || is_moot(0.0) { None } else { times.find(|&time| is_moot(time)) };
        let horizon = end.or(moot_from);
        let growth = match automaton.period {
            Some(_) => Growth::of_map(&affine.rows, horizon, stop),
            None => Growth::of_flow(&affine.rows, horizon, stop),
        };
        let adjoint = Adjoint::new(affine, growth.ok_or(if stop() { Failure::Stopped } else { Failure::Endless })?);
        let stride = horizon.filter(|_| automaton.period.is_none()).map_or(stride, |it| stride.min(it / 64.0));
        let trackers = tracked.iter().map(|form| adjoint.tracker(form)).collect();
        let period = automaton.period;
        Ok(Sweep { adjoint, forms, observed, trackers, safe, invariant, period, moot_from, stride, now: 0.0 })
    }

    fn piece(&self, time: Interval, tracked: impl Fn(usize) -> Interval) -> Piece {
        let range = |it: &Observed| {
            it.start + it.rate * time + it.tracked.map_or(Interval::ZERO, |(tracker, sign)| sign * tracked(tracker))
        };
        Piece { time, ranges: self.observed.iter().map(range).collect() }
    }

    pub fn instant(&self) -> Piece {
        self.piece(self.now.range(), |tracker| self.adjoint.range(&self.trackers[tracker]))
    }

    /// All time from now on, if the system decays. Also the largest share of a range that is mere allowance.
    pub fn ever_after(&self) -> Option<(Piece, f64)> {
        let all: Vec<_> = self.trackers.iter().map(|it| self.adjoint.ever_after(it)).collect::<Option<_>>()?;
        let share = all.iter().map(|(range, rest)| rest / range.magnitude()).fold(0.0, f64::max);
        Some((self.piece(Interval::new(self.now, f64::INFINITY), |tracker| all[tracker].0), share))
    }

    /// One step, cut finer until all its pieces pass. Returns them, and whether they did.
    pub fn advance(&mut self, passes: &dyn Fn(&Sweep, &Piece) -> bool) -> (Vec<Piece>, bool) {
        let (adjoint, stride) = (&self.adjoint, self.stride);
        if self.period.is_some() {
            self.trackers = self.trackers.iter().map(|it| adjoint.stepped(it)).collect();
            self.now += 1.0;
            return (vec![self.instant()], passes(self, &self.instant()));
        }
        let series: Vec<_> = self.trackers.iter().map(|it| adjoint.series(it, stride)).collect();
        let mut count = FEWEST_PIECES;
        loop {
            let flown = self.trackers.iter().zip(&series).map(|(it, series)| adjoint.flown(it, series, stride, count));
            let (trackers, ranges): (Vec<Tracker>, Vec<Vec<Interval>>) = flown.unzip();
            let time = |at: usize| Interval::new(at as f64, (at + 1) as f64) * (stride / count as f64).range();
            let piece = |at: usize| self.piece(self.now.range() + time(at), |tracker| ranges[tracker][at]);
            let pieces: Vec<Piece> = (0..count).map(piece).collect();
            let have_passed = pieces.iter().all(|piece| passes(self, piece));
            if have_passed || count >= MOST_PIECES {
                (self.trackers, self.now) = (trackers, self.now + stride);
                return (pieces, have_passed);
            }
            count *= 4;
        }
    }

    /// Whether no run gets past now, or the claim asks nothing of those that do.
    pub fn has_ended(&self) -> bool {
        self.is_moot() || self.invariant.truth(&self.instant().ranges) == Truth::Fails
    }

    fn is_moot(&self) -> bool {
        self.moot_from.is_some_and(|time| self.now >= time)
    }

    pub fn is_too_long(&self) -> bool {
        self.now > self.stride * MOST_STEPS
    }

    /// Whether no run is there. After the updates of a sampled loop, a state need not satisfy the invariant.
    pub fn is_vacant(&self, piece: &Piece) -> bool {
        self.period.is_none() && self.invariant.truth(&piece.ranges) == Truth::Fails
    }

    pub fn is_safe(&self, piece: &Piece) -> bool {
        self.is_vacant(piece)
            || (self.safe.truth(&piece.ranges) == Truth::Holds
                && self.invariant.truth(&piece.ranges) != Truth::Undefined)
    }

    /// The value at the start and the rate of a form that depends on time alone.
    pub fn as_clock(&self, form: usize) -> Option<(Interval, Interval)> {
        Some(&self.observed[form]).filter(|it| it.tracked.is_none()).map(|it| (it.start, it.rate))
    }

    pub fn aim(&self, form: usize, time: f64, stop: Stop) -> Option<Aim> {
        let (adjoint, drivers) = (&self.adjoint, &self.adjoint.affine.drivers);
        let count = ((2.0 * time / self.stride).max(256.0) as usize).next_power_of_two();
        let (mut tracker, width) = (adjoint.tracker(&self.forms[form]), time / count as f64);
        let mut cells = vec![vec![0.0; count]; drivers.len()];
        for cell in (0..count).rev() {
            (!stop()).then_some(())?;
            let next = adjoint.flown(&tracker, &adjoint.series(&tracker, width), width, 1).0;
            for (driver, cells) in cells.iter_mut().enumerate() {
                cells[cell] = next.effects[driver].middle() - tracker.effects[driver].middle();
            }
            tracker = next;
        }
        let mut slopes: BTreeMap<usize, f64> = self.forms[form].iter().map(|(&at, it)| (at, it.middle())).collect();
        slopes.extend(adjoint.affine.moving.iter().zip(tracker.direction).map(|(&(at, unit), it)| (at, it / unit)));
        let fixed = drivers.iter().zip(tracker.effects).filter(|it| !it.0.varies);
        slopes.extend(fixed.map(|(driver, effect)| (driver.variable, effect.middle())));
        let cells =
            drivers.iter().zip(cells).filter(|it| it.0.varies).map(|(it, cells)| (it.variable, cells)).collect();
        Some(Aim { slopes, cells })
    }
}

fn observe(
    form: &Form,
    affine: &Affine,
    (ranges, gains): (&[Interval], &[Option<Interval>]),
    tracked: &mut Vec<Form>,
) -> Observed {
    let moves = form.keys().any(|&variable| affine.is_moving(variable));
    let is_tracked = |variable: usize| {
        moves
            && variable != ONE
            && (affine.is_moving(variable) || affine.drivers.iter().any(|it| it.variable == variable))
    };
    let (own, rest): (Form, Form) = form.iter().map(|(&at, &it)| (at, it)).partition(|it| is_tracked(it.0));
    let (mut start, mut rate) = (Interval::ZERO, Interval::ZERO);
    for (variable, factor) in rest {
        start.add_scaled(factor, ranges.get(variable).unwrap_or(&Interval::ONE));
        rate.add_scaled(factor, &gains.get(variable).copied().flatten().unwrap_or_default());
    }
    let opposite: Form = own.iter().map(|(&at, &it)| (at, -it)).collect();
    let tracked = moves.then(|| match tracked.iter().position(|it| *it == own || *it == opposite) {
        Some(known) => (known, if tracked[known] == own { Interval::ONE } else { -Interval::ONE }),
        None => {
            tracked.push(own);
            (tracked.len() - 1, Interval::ONE)
        }
    });
    Observed { tracked, start, rate }
}

/// Shows the claim until the invariant ends all runs or its own clock runs out, or for all time if the system decays.
pub fn prove(automaton: &Automaton, stop: Stop) -> Result<Tube, Failure> {
    let (mut sweep, mut tube) = (Sweep::new(automaton, stop)?, Tube::default());
    let (safe, initial) = (&automaton.locations[0].safe, automaton.initial_box(&automaton.starts[0]));
    let values = safe.values(&automaton.at(&initial.ok_or(Failure::Unsuited)?));
    if Truth::of(&values[safe.outputs[0]]) != Truth::Holds {
        return Err(Failure::Coarse);
    }
    tube.add(Slice::of(Interval::ZERO, &safe.outputs, &values));
    let slice = |sweep: &Sweep, piece: &Piece| {
        let time = piece.time * sweep.period.unwrap_or(Interval::ONE);
        Slice::of(time, &sweep.safe.outputs, &sweep.safe.values(&piece.ranges))
    };
    // Once the rest of time is safe, it goes on for a while to make the reported ranges tight.
    let mut safe_since = f64::INFINITY;
    while !sweep.has_ended() {
        if let Some((rest, allowance)) = sweep.ever_after().filter(|it| sweep.is_safe(&it.0)) {
            safe_since = safe_since.min(sweep.now);
            if allowance < 1e-3 || sweep.now >= 1.5 * safe_since + 64.0 * sweep.stride || sweep.is_too_long() {
                tube.add(slice(&sweep, &rest));
                break;
            }
        }
        match sweep.advance(&Sweep::is_safe) {
            _ if stop() => return Err(Failure::Stopped),
            (_, false) => return Err(Failure::Coarse),
            _ if sweep.is_too_long() && safe_since.is_infinite() => return Err(Failure::Endless),
            (pieces, true) => {
                pieces.iter().filter(|it| !sweep.is_vacant(it)).for_each(|it| tube.add(slice(&sweep, it)))
            }
        }
        if sweep.now > 2.0 * sweep.stride * MOST_STEPS {
            return Err(Failure::Endless);
        }
    }
    if sweep.is_moot() {
        tube.add(slice(&sweep, &sweep.piece(Interval::new(sweep.now, f64::INFINITY), |_| Interval::ALL)));
    }
    Ok(tube)
}
