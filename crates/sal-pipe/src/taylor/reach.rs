//! Follows a box of initial states through all the moves of an automaton.

use std::collections::VecDeque;

use sal_math::interval::Interval;

use super::set::Set;
use super::step::{Accuracy, Segment, Stepper};
use crate::automaton::{Automaton, Flow, Move, Start};
use crate::number::Number;
use crate::outcome::{Failure, Slice, Stop, Tube};
use crate::program::Truth;

pub const MOST_VARIABLES: usize = 40;
pub const MOST_FINENESS: u32 = 3;
const MOST_STEPS: usize = 25_000;
/// A location that was entered more often gets boxes with some slack, so that a later one can fall inside.
const PATIENT_ENTRIES: usize = 12;
const WHOLE_STEP: Interval = Interval::new(0.0, 1.0);

/// Shows the claim for the boxes of a tree of cuts. It lists each node before its halves: the variable at whose
/// middle it is cut, or nothing for a leaf. The trees of the starts follow each other.
pub fn cover(automaton: &Automaton, fineness: u32, cuts: &[Option<u32>], stop: Stop) -> Result<Tube, Failure> {
    let (mut tube, mut cuts) = (Tube::default(), cuts.iter());
    for start in &automaton.starts {
        let mut pending = vec![start.ranges.clone()];
        while let Some(ranges) = pending.pop() {
            match cuts.next().ok_or(Failure::Unsuited)? {
                None => reach(automaton, (start, &ranges), fineness, &mut tube, stop)?,
                &Some(cut) => pending.extend(halves(&ranges, cut as usize).ok_or(Failure::Unsuited)?),
            }
        }
    }
    Ok(tube)
}

pub fn halves(ranges: &[Interval], variable: usize) -> Option<[Vec<Interval>; 2]> {
    let (range, mut halves) = (ranges.get(variable)?, [ranges.to_vec(), ranges.to_vec()]);
    let middle = Some(range.middle()).filter(|it| range.low < *it && *it < range.high)?;
    (halves[0][variable].high, halves[1][variable].low) = (middle, middle);
    Some(halves)
}

/// Shows the claim for the runs from a part of the ranges of a start.
pub fn reach(
    automaton: &Automaton,
    (start, ranges): (&Start, &[Interval]),
    fineness: u32,
    tube: &mut Tube,
    stop: Stop,
) -> Result<(), Failure> {
    if automaton.size > MOST_VARIABLES || fineness > MOST_FINENESS {
        return Err(Failure::Unsuited);
    }
    let mut flows = automaton.locations.iter().flat_map(|it| &it.moves).flat_map(|it| &it.flow);
    let is_affine = flows.all(|flow| flow.rates.affine().is_some());
    // What the inputs of an affine flow add is exact until it is boxed.
    let generators = if is_affine && !automaton.inputs.is_empty() { 1500 } else { 120 } << fineness;
    let finer = f64::from(1 << (2 * fineness));
    let accuracy = Accuracy { order: 6, error: 1e-6 / finer, bend: 2e-3 / finer, generators, inputs_vary: true };
    let mut search = Search {
        automaton,
        accuracy,
        is_affine,
        patience: if fineness.is_multiple_of(2) { PATIENT_ENTRIES << fineness } else { usize::MAX },
        steps_left: MOST_STEPS << fineness,
        entries: vec![0; automaton.locations.len()],
        boxes: vec![Vec::new(); automaton.locations.len()],
        pending: VecDeque::new(),
        tube,
        stop,
    };
    let inputs = [&automaton.inputs[..]; 2];
    let set = Set::of(ranges, search.is_affine).updated(&start.values, inputs).ok_or(Failure::Coarse)?;
    let exact = start.values.results(&automaton.at(ranges)).ok_or(Failure::Coarse)?;
    search.enter(start.location, Some(set), exact, Interval::ZERO);
    while let Some(entry) = search.pending.pop_front() {
        search.explore(entry)?;
    }
    Ok(())
}

/// States that a jump or a timed flow leads to. They lie in both the set and the box.
struct Entry {
    location: usize,
    set: Set,
    bounds: Vec<Interval>,
    time: Interval,
}

/// Consecutive steps of a flow in which a jump may be enabled.
struct Window {
    /// At the start of the first step, and how long after that the jump is first possible.
    set: Set,
    delay: f64,
    /// Since the flow began.
    time: Interval,
    states: Vec<Interval>,
    rates: Vec<Interval>,
}

struct Search<'a> {
    automaton: &'a Automaton,
    accuracy: Accuracy,
    is_affine: bool,
    patience: usize,
    steps_left: usize,
    entries: Vec<usize>,
    /// For each location, the boxes from all of which it is explored.
    boxes: Vec<Vec<Vec<Interval>>>,
    pending: VecDeque<Entry>,
    tube: &'a mut Tube,
    stop: Stop<'a>,
}

fn hull(one: &[Interval], other: &[Interval]) -> Vec<Interval> {
    one.iter().zip(other).map(|(a, &b)| a.hull(b)).collect()
}

fn split(part: Interval) -> [Interval; 2] {
    [Interval::new(part.low, part.middle()), Interval::new(part.middle(), part.high)]
}

impl Search<'_> {
    fn spend(&mut self) -> Result<(), Failure> {
        self.steps_left = self.steps_left.checked_sub(1).ok_or(Failure::Endless)?;
        if self.steps_left.is_multiple_of(8) && (self.stop)() { Err(Failure::Stopped) } else { Ok(()) }
    }

    fn enter(&mut self, location: usize, set: Option<Set>, mut bounds: Vec<Interval>, time: Interval) {
        if let Some(set) = &set {
            bounds.iter_mut().zip(set.bounds()).for_each(|(own, other)| *own = own.meet(other));
        }
        if bounds.iter().any(|it| it.is_empty()) {
            return;
        }
        if self.boxes[location].iter().any(|known| hull(known, &bounds) == *known) {
            // These states come again and again, so the time at which they do has no bound.
            let values = self.automaton.locations[location].safe.values(&self.automaton.at(&bounds));
            let outputs = &self.automaton.locations[location].safe.outputs;
            return self.tube.add(Slice::of(Interval::new(time.low, f64::INFINITY), outputs, &values));
        }
        self.entries[location] += 1;
        let is_late = self.entries[location] > self.patience;
        if is_late {
            let slack = |it: Interval| if it.width() > 0.0 { 0.05 * it.width() + 1e-6 * it.magnitude() } else { 0.0 };
            bounds.iter_mut().for_each(|it| *it = *it + Interval::within(slack(*it)));
        }
        let set = set.filter(|_| !is_late).unwrap_or_else(|| {
            self.boxes[location].push(bounds.clone());
            Set::of(&bounds, self.is_affine)
        });
        self.pending.push_back(Entry { location, set, bounds, time });
    }

    fn explore(&mut self, entry: Entry) -> Result<(), Failure> {
        let (automaton, location) = (self.automaton, &self.automaton.locations[entry.location]);
        self.spend()?;
        let values = location.safe.values(&automaton.at(&entry.bounds));
        if Truth::of(&values[location.safe.outputs[0]]) != Truth::Holds {
            return Err(Failure::Coarse);
        }
        self.tube.add(Slice::of(entry.time, &location.safe.outputs, &values));
        // The first instant of a free flow has these states, if they all satisfy its invariant.
        let mut free_flows = location.moves.iter().flat_map(|it| &it.flow).filter(|_| automaton.period.is_none());
        let is_covered = free_flows.any(|flow| flow.invariant.truth(&automaton.at(&entry.bounds)) == Truth::Holds);
        for choice in &location.moves {
            match (&choice.flow, automaton.period) {
                (None, _) if is_covered => {}
                (None, _) => {
                    if let Some(states) = self.enabled(choice, &entry.bounds)? {
                        let set = (states == entry.bounds).then(|| entry.set.clone());
                        self.land(choice, set, [&states, &states], entry.time)?;
                    }
                }
                (Some(flow), Some(period)) => self.sample(&entry, choice, flow, period)?,
                (Some(flow), None) => self.fly(&entry, flow)?,
            }
        }
        Ok(())
    }

    /// The part of a box from which a jump may be taken.
    fn enabled(&self, jump: &Move, states: &[Interval]) -> Result<Option<Vec<Interval>>, Failure> {
        let mut variables = self.automaton.across(states, states);
        match jump.guard.narrow(&mut variables) {
            Truth::Undefined => Err(Failure::Coarse),
            truth => Ok((truth != Truth::Fails).then(|| variables[..self.automaton.size].to_vec())),
        }
    }

    /// The part of a box in which the invariant may hold.
    fn within(&self, flow: &Flow, states: &[Interval]) -> Result<Option<Vec<Interval>>, Failure> {
        let mut variables = self.automaton.at(states);
        match flow.invariant.narrow(&mut variables) {
            Truth::Undefined => Err(Failure::Coarse),
            truth => Ok((truth != Truth::Fails).then(|| variables[..self.automaton.size].to_vec())),
        }
    }

    fn land(&mut self, by: &Move, set: Option<Set>, ends: [&[Interval]; 2], time: Interval) -> Result<(), Failure> {
        let (automaton, inputs) = (self.automaton, [&self.automaton.inputs[..]; 2]);
        let (set, bounds) = match &by.updates {
            None => (set, ends[1].to_vec()),
            Some(updates) => (
                set.and_then(|set| set.updated(updates, inputs)),
                updates.results(&automaton.across(ends[0], ends[1])).ok_or(Failure::Coarse)?,
            ),
        };
        self.enter(by.target, set, bounds, time);
        Ok(())
    }

    fn sample(&mut self, entry: &Entry, choice: &Move, flow: &Flow, period: Interval) -> Result<(), Failure> {
        let (automaton, anywhere) = (self.automaton, vec![Interval::ALL; self.automaton.size]);
        if choice.guard.truth(&automaton.across(&entry.bounds, &anywhere)) == Truth::Fails {
            return Ok(());
        }
        let set = if choice.updates.is_some() { entry.set.doubled() } else { entry.set.clone() };
        let mut failure = Failure::Coarse;
        let mut stepper = Stepper { stride: period.high, ..Stepper::new(&flow.rates, self.accuracy) };
        let end = stepper.across(set, &automaton.inputs, period, &mut |segment| {
            self.spend().and(self.within(flow, &segment.whole)).map_err(|why| failure = why).is_ok()
        });
        let end = end.ok_or(failure)?;
        let bounds = &end.bounds()[..automaton.size];
        match choice.guard.truth(&automaton.across(&entry.bounds, bounds)) {
            Truth::Undefined => Err(Failure::Coarse),
            Truth::Fails => Ok(()),
            _ => self.land(choice, Some(end), [&entry.bounds, bounds], entry.time + period),
        }
    }

    /// Follows a flow until no solution can have kept to its invariant.
    fn fly(&mut self, entry: &Entry, flow: &Flow) -> Result<(), Failure> {
        let (automaton, location) = (self.automaton, &self.automaton.locations[entry.location]);
        let jumps: Vec<&Move> = location.moves.iter().filter(|it| it.flow.is_none()).collect();
        let mut windows: Vec<Option<Window>> = jumps.iter().map(|_| None).collect();
        let (mut stepper, mut set, mut now) =
            (Stepper::new(&flow.rates, self.accuracy), entry.set.clone(), Interval::ZERO);
        let (mut is_alive, mut retries) = (self.within(flow, &entry.bounds)?.is_some(), 0);
        while is_alive {
            self.spend()?;
            let (next, segment) = stepper.advance(&set, &automaton.inputs, None).ok_or(Failure::Coarse)?;
            // Steps that shrink without end mean that the set has reached a singularity, or has blown up.
            if segment.duration.high < 1e-9 * now.high {
                return Err(Failure::Coarse);
            }
            let mut slices = Vec::new();
            let time = |part: Interval| entry.time + now + part * segment.duration;
            if !self.is_safe((entry.location, flow), &segment, WHOLE_STEP, &time, &mut slices) {
                (stepper.stride, retries) = (segment.duration.high / 2.0, retries + 1);
                if retries > 4 {
                    return Err(Failure::Coarse);
                }
                continue;
            }
            retries = 0;
            slices.into_iter().for_each(|slice| self.tube.add(slice));
            for (jump, window) in jumps.iter().zip(&mut windows) {
                match (self.chance(jump, flow, &segment)?, window.as_mut()) {
                    (Some((part, states)), Some(open)) => {
                        open.time = open.time.hull(now + part * segment.duration);
                        (open.states, open.rates) = (hull(&open.states, &states), hull(&open.rates, &segment.rates));
                    }
                    (Some((part, states)), None) => {
                        let delay = (part * segment.duration).low.max(0.0);
                        let time = (now + delay.range()).hull(now + part * segment.duration);
                        *window = Some(Window { set: set.clone(), delay, time, states, rates: segment.rates.clone() });
                    }
                    (None, _) => self.close(window.take(), jump, entry.time, &mut stepper)?,
                }
            }
            is_alive = self.within(flow, &segment.to)?.is_some();
            (set, now) = (next, now + segment.duration);
        }
        jumps.iter().zip(windows).try_for_each(|(jump, window)| self.close(window, jump, entry.time, &mut stepper))
    }

    fn is_safe(
        &self,
        (location, flow): (usize, &Flow),
        segment: &Segment,
        part: Interval,
        time: &dyn Fn(Interval) -> Interval,
        slices: &mut Vec<Slice>,
    ) -> bool {
        let safe = &self.automaton.locations[location].safe;
        match self.within(flow, &segment.during(part)) {
            Ok(None) => return true,
            Ok(Some(states)) => {
                let values = safe.values(&self.automaton.at(&states));
                if Truth::of(&values[safe.outputs[0]]) == Truth::Holds {
                    slices.push(Slice::of(time(part), &safe.outputs, &values));
                    return true;
                }
            }
            Err(_) => {}
        }
        part.width() > 1.0 / 64.0
            && split(part).into_iter().all(|half| self.is_safe((location, flow), segment, half, time, slices))
    }

    /// The part of a step in which a jump may be taken, and a box around the states from which.
    fn chance(&self, jump: &Move, flow: &Flow, segment: &Segment) -> Result<Option<Chance>, Failure> {
        let states = |part: Interval| match self.within(flow, &segment.during(part))? {
            Some(states) => self.enabled(jump, &states),
            None => Ok(None),
        };
        let edge = |is_last: bool| {
            let (mut pending, mut tries) = (vec![WHOLE_STEP], 0);
            while let Some(part) = pending.pop() {
                tries += 1;
                if states(part) == Ok(None) {
                    continue;
                }
                if part.width() < 1e-8 || tries > 200 {
                    return Some(if is_last { part.high } else { part.low });
                }
                let [early, late] = split(part);
                pending.extend(if is_last { [early, late] } else { [late, early] });
            }
            None
        };
        let Some(first) = edge(false) else { return Ok(None) };
        let Some(last) = edge(true).filter(|&last| first <= last) else { return Ok(None) };
        let (part, mut all) = (Interval::new(first, last), None::<Vec<Interval>>);
        for eighth in split(part).into_iter().flat_map(split).flat_map(split) {
            if let Some(states) = states(eighth)? {
                all = Some(hull(all.as_ref().unwrap_or(&states), &states));
            }
        }
        Ok(all.map(|all| (part, all)))
    }

    /// A jump at nearly one instant keeps the shape of the set. Any other leaves a box.
    fn close(&mut self, window: Option<Window>, jump: &Move, began: Interval, by: &mut Stepper) -> Result<(), Failure> {
        let Some(Window { set, delay, time, states, rates }) = window else { return Ok(()) };
        let span = Interval::new(0.0, time.width().next_up());
        let mut stepper = Stepper { ..*by };
        let mut set = (span.high < 1e-3 * by.stride)
            .then(|| stepper.across(set, &self.automaton.inputs, delay.range(), &mut |_| self.spend().is_ok()))
            .flatten();
        set.iter_mut().for_each(|set| set.widen(&[], &rates.iter().map(|&rate| span * rate).collect::<Vec<_>>()));
        self.land(jump, set, [&states, &states], began + time)
    }
}

type Chance = (Interval, Vec<Interval>);
