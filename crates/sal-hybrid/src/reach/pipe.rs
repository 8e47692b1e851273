//! Carries a box along the edges of an automaton, in interval arithmetic.

use rustc_hash::FxHashMap;

use super::automaton::{Automaton, EdgeFlow};
use super::region::{Bounds, HalfSpace, Region};
use sal_math::exponential::Exponential;
use sal_math::interval::{Enclosure, Interval, dot, enclose};
use sal_math::matrix::Row;

/// After this many time scales a flow is recorded in the grid, and resumed from there.
const HORIZON: usize = 12;
const DEEPEST: u32 = 24;
const MOST_MOMENTS: usize = 200_000;

pub struct Image {
    pub edge: usize,
    pub gate: usize,
    pub bounds: Bounds,
}

/// The position and the velocity at one time, as affine functions of the start.
struct Moment {
    position: (Enclosure, Bounds),
    velocity: (Enclosure, Bounds),
}

struct Field {
    exponential: Exponential,
    constant: Bounds,
    /// By the bits of the time.
    moments: FxHashMap<u64, Moment>,
    /// The exponential over all times up to a length.
    spans: FxHashMap<u64, Enclosure>,
}

/// Encloses where the points of a box are at one time.
struct Front {
    time: f64,
    position: Bounds,
    velocity: Bounds,
}

impl Field {
    fn new(rows: &[Row]) -> Field {
        let constant = enclose(&rows.iter().map(|row| row[rows.len()].clone()).collect::<Row>());
        Field {
            exponential: Exponential::new(rows),
            constant,
            moments: FxHashMap::default(),
            spans: FxHashMap::default(),
        }
    }

    fn front(&mut self, start: &[Interval], time: f64) -> Front {
        if self.moments.len() > MOST_MOMENTS {
            self.moments.clear();
        }
        let moment = self.moments.entry(time.to_bits()).or_insert_with(|| {
            let advance = self.exponential.at(Interval::point(time));
            let velocity =
                (advance.exponential.times(&self.exponential.matrix), advance.exponential.apply(&self.constant));
            Moment { position: (advance.exponential, advance.integral.apply(&self.constant)), velocity }
        });
        let apply = |(matrix, offset): &(Enclosure, Bounds)| {
            offset.iter().enumerate().map(|(row, &offset)| dot(matrix.row(row), start) + offset).collect()
        };
        Front { time, position: apply(&moment.position), velocity: apply(&moment.velocity) }
    }

    /// Where the velocity of one coordinate, times `sign`, is at most zero.
    fn heading(&self, index: usize, sign: f64) -> HalfSpace {
        let row = self.exponential.matrix.row(index).iter().enumerate().filter(|(_, entry)| **entry != Interval::ZERO);
        let sign = Interval::point(sign);
        HalfSpace {
            coefficients: row.map(|(column, &entry)| (column, entry * sign)).collect(),
            constant: self.constant[index] * sign,
        }
    }

    /// A flow of positive duration starts on a face only inwards (`sign` 1), and ends on one only outwards (-1).
    fn cross(&self, invariant: &Region, bounds: &mut [Interval], sign: f64) -> bool {
        invariant.bounds.iter().enumerate().all(|(index, limits)| {
            (bounds[index].low < limits.high || self.heading(index, sign).narrow(bounds))
                && (bounds[index].high > limits.low || self.heading(index, -sign).narrow(bounds))
        })
    }
}

pub struct Pipes {
    fields: Vec<Field>,
}

impl Pipes {
    pub fn new(automaton: &Automaton) -> Pipes {
        Pipes { fields: automaton.fields.iter().map(|rows| Field::new(rows)).collect() }
    }

    /// Boxes around all that the states of a cell lead to next, or `None` if that may include a violation.
    /// `precision` is the error to aim for, in units.
    pub fn successors(
        &mut self,
        automaton: &Automaton,
        gate: usize,
        bounds: &[Interval],
        precision: f64,
    ) -> Option<Vec<Image>> {
        let (gate, mut images) = (&automaton.gates[gate], Vec::new());
        let Some(bounds) = gate.region.clip(bounds) else { return Some(images) };
        let location = &automaton.locations[gate.location];
        if gate.resumes.is_none() && location.violations.iter().any(|violation| violation.may_meet(&bounds)) {
            return None;
        }
        for &index in if gate.resumes.is_some() { gate.resumes.as_slice() } else { &location.edges } {
            let edge = &automaton.edges[index];
            let mut start = match gate.resumes {
                Some(_) => bounds.clone(),
                None if edge.start.may_meet(&bounds) => edge.start.clip(&bounds).unwrap_or_else(|| bounds.clone()),
                None => continue,
            };
            let mut before = start.clone();
            if gate.resumes.is_none() {
                images.extend(arrive(automaton, index, &before, &start));
            }
            let Some(flow) = &edge.flow else { continue };
            if gate.resumes.is_some() {
                before
                    .iter_mut()
                    .zip(&flow.flowing)
                    .filter(|(_, flows)| **flows)
                    .for_each(|(range, _)| *range = Interval::ALL);
            }
            let field = &mut self.fields[flow.field];
            if !flow.invariant.may_meet(&start) || !field.cross(&flow.invariant, &mut start, 1.0) {
                continue;
            }
            let trends = vec![None; start.len()];
            let (is_tainted, images) = (gate.is_tainted, &mut images);
            Pipe { automaton, edge: index, flow, field, before, start, precision, trends, is_tainted, images }.run()?;
        }
        Some(images)
    }
}

/// The image of a step that ends at a gate of its own, in which the flowing variables end within `flowed`.
fn arrive(automaton: &Automaton, index: usize, before: &[Interval], flowed: &[Interval]) -> Option<Image> {
    let edge = &automaton.edges[index];
    let gate = edge.arrival?;
    let flows = |index: usize| edge.flow.as_ref().is_some_and(|flow| flow.flowing[index]);
    let after = flowed.iter().enumerate().map(|(index, &range)| if flows(index) { range } else { Interval::ALL });
    let both = edge.relation.clip(&before.iter().copied().chain(after).collect::<Bounds>())?;
    Some(Image { edge: index, gate, bounds: automaton.gates[gate].region.clip(&both[before.len()..])? })
}

/// The positive durations of one flow from one box.
struct Pipe<'a> {
    automaton: &'a Automaton,
    edge: usize,
    flow: &'a EdgeFlow,
    field: &'a mut Field,
    /// The state in which the step began.
    before: Bounds,
    start: Bounds,
    precision: f64,
    /// For each coordinate: 1 or -1 if it has risen or fallen strictly ever since the start, and otherwise 0.
    trends: Vec<Option<i8>>,
    /// It may have passed through a violation.
    is_tainted: bool,
    images: &'a mut Vec<Image>,
}

#[derive(PartialEq)]
enum Course {
    Continues,
    Ended,
}

impl Pipe<'_> {
    fn run(&mut self) -> Option<()> {
        let mut front = self.field.front(&self.start, 0.0);
        for step in 1..=HORIZON {
            let next = self.field.front(&self.start, step as f64 * self.flow.time_scale);
            if self.slice(&front, &next, 0)? == Course::Ended {
                return Some(());
            }
            front = next;
        }
        let bounds = self.flow.invariant.clip(&front.position);
        let gate = self.flow.resume[usize::from(self.is_tainted)];
        self.images.extend(bounds.map(|bounds| Image { edge: self.edge, gate, bounds }));
        Some(())
    }

    /// `None` if a violation may be reached between the two fronts.
    fn slice(&mut self, from: &Front, to: &Front, depth: u32) -> Option<Course> {
        let (length, field) = (to.time - from.time, &mut *self.field);
        let span = field.spans.entry(length.to_bits()).or_insert_with(|| field.exponential.up_to(length).exponential);
        let mut velocity = span.apply(&from.velocity);
        let acceleration = field.exponential.matrix.apply(&velocity);
        let sag = Interval::new(0.0, (Interval::point(length) * Interval::point(length / 8.0)).high);
        let (mut position, mut trends, mut fine) = (Bounds::new(), Vec::new(), true);
        for (index, &pull) in acceleration.iter().enumerate() {
            let (first, speed) = (from.velocity[index], &mut velocity[index]);
            if pull.low >= 0.0 || pull.high <= 0.0 {
                *speed = speed.meet(first.hull(to.velocity[index]));
            }
            let chord = from.position[index].hull(to.position[index]);
            position.push(if speed.low >= 0.0 || speed.high <= 0.0 { chord } else { chord - sag * pull });
            let rises = speed.low > 0.0 || (first.low >= 0.0 && pull.low > 0.0);
            let falls = speed.high < 0.0 || (first.high <= 0.0 && pull.high < 0.0);
            let trend = i8::from(rises) - i8::from(falls);
            trends.push(Some(if self.trends[index].is_none_or(|so_far| so_far == trend) { trend } else { 0 }));
            let allowed = (self.precision * self.automaton.units[index]).max(self.start[index].width()) / 2.0;
            fine &= speed.magnitude() * length <= allowed || speed.magnitude().is_infinite();
        }
        // Closed boxes cannot show that a point has left the face on which it started, but its trend can.
        let has_left = |region: &Region| {
            region.bounds.iter().zip(&self.start).zip(&trends).any(|((limits, start), trend)| match trend {
                Some(1) => start.low >= limits.high,
                Some(-1) => start.high <= limits.low,
                _ => false,
            })
        };
        let touches = |region: &Region| region.may_meet(&position) && !has_left(region);
        if !touches(&self.flow.invariant) {
            return Some(Course::Ended);
        }
        let exits: Vec<&(Region, Option<usize>)> =
            self.flow.exits.iter().filter(|(region, _)| touches(region)).collect();
        let is_tainted = self.is_tainted || self.flow.hazards.iter().any(touches);
        let violates = is_tainted && self.flow.end.iter().any(touches);
        // A run that dips out of the invariant ends there, even at a face from which nothing goes on.
        let matters =
            violates || is_tainted != self.is_tainted || !exits.is_empty() || !self.flow.invariant.surrounds(&position);
        if matters && !fine && depth < DEEPEST && length > self.precision * self.flow.time_scale / 256.0 {
            let middle = self.field.front(&self.start, from.time.midpoint(to.time));
            return match self.slice(from, &middle, depth + 1)? {
                Course::Continues => self.slice(&middle, to, depth + 1),
                Course::Ended => Some(Course::Ended),
            };
        }
        (!violates).then_some(())?;
        for (region, gate) in exits {
            let Some(mut bounds) = region.clip(&position) else { continue };
            if self.field.cross(&self.flow.invariant, &mut bounds, -1.0) {
                let gate = (*gate)?;
                self.images.extend(match self.automaton.edges[self.edge].arrival {
                    Some(_) => arrive(self.automaton, self.edge, &self.before, &bounds),
                    None => Some(Image { edge: self.edge, gate, bounds }),
                });
            }
        }
        (self.trends, self.is_tainted) = (trends, is_tainted);
        Some(if self.flow.invariant.may_meet(&to.position) { Course::Continues } else { Course::Ended })
    }
}
