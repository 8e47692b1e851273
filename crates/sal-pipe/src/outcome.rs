//! What comes of an attempt to enclose all runs.

use sal_math::interval::Interval;

/// Polled as the work goes on. It returns whether to stop.
pub type Stop<'a> = &'a dyn Fn() -> bool;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    Stopped,
    /// The method is not for this kind of automaton.
    Unsuited,
    /// The runs go on for longer than they can be followed.
    Endless,
    /// The enclosure meets a state where the claim fails, or where an operation has no value.
    Coarse,
}

/// Where the reported quantities can be during some time.
#[derive(Clone, Debug, PartialEq)]
pub struct Slice {
    pub time: Interval,
    pub ranges: Vec<Interval>,
}

/// Slices that together hold every run. Neighbours are merged as they grow many.
#[derive(Clone, Debug, Default)]
pub struct Tube {
    pub slices: Vec<Slice>,
    /// Slices that fit in this time together are one.
    grain: f64,
}

const MOST_SLICES: usize = 400;

impl Slice {
    fn absorb(&mut self, other: &Slice) {
        self.time = self.time.hull(other.time);
        self.ranges.iter_mut().zip(&other.ranges).for_each(|(own, &other)| *own = own.hull(other));
    }
}

impl Tube {
    pub fn add(&mut self, slice: Slice) {
        self.append(slice);
        while self.slices.len() > MOST_SLICES {
            let mut all = std::mem::take(&mut self.slices);
            all.sort_by(|a, b| a.time.low.total_cmp(&b.time.low));
            self.grain = (1.5 * self.grain).max(all[all.len() - 1].time.low / MOST_SLICES as f64);
            all.into_iter().for_each(|slice| self.append(slice));
        }
    }

    fn append(&mut self, slice: Slice) {
        match self.slices.last_mut() {
            Some(last) if last.time.hull(slice.time).width() <= self.grain || last.time.low == slice.time.low => {
                last.absorb(&slice);
            }
            _ => self.slices.push(slice),
        }
    }

    /// All the values of one quantity.
    pub fn range(&self, quantity: usize) -> Option<Interval> {
        self.slices.iter().map(|slice| slice.ranges[quantity]).reduce(Interval::hull)
    }
}

impl Slice {
    /// From the values of the nodes of a claim with these outputs.
    pub(crate) fn of(time: Interval, outputs: &[usize], values: &[Option<Interval>]) -> Slice {
        Slice { time, ranges: outputs[1..].iter().map(|&it| values[it].unwrap_or(Interval::ALL)).collect() }
    }
}
