//! Sets that no solution leaves: a box, or the part of one where a function is at most zero.

use sal_math::interval::Interval;

use crate::automaton::{Automaton, Flow};
use crate::number::Jet;
use crate::outcome::{Failure, Stop};
use crate::program::{Program, Truth};

pub const MOST_VARIABLES: usize = 8;
const MOST_BOXES: usize = 200_000;
/// How often the range of a state variable is halved, and that of an input.
const DEEPEST: [usize; 2] = [14, 3];

pub struct Level {
    /// Of the state variables alone.
    pub function: Program,
    /// It is known to grow along no solution, wherever it has a value.
    pub never_grows: bool,
}

pub struct Barrier<'a> {
    automaton: &'a Automaton,
    flow: &'a Flow,
    level: Option<&'a Level>,
    stop: Stop<'a>,
}

impl<'a> Barrier<'a> {
    /// For an automaton that does nothing but follow one flow.
    pub fn new(automaton: &'a Automaton, level: Option<&'a Level>, stop: Stop<'a>) -> Option<Barrier<'a>> {
        let (only, flow) = automaton.only_flow()?;
        let is_small = automaton.size + automaton.inputs.len() <= MOST_VARIABLES;
        (is_small && only.updates.is_none()).then_some(Barrier { automaton, flow, level, stop })
    }

    /// That the set holds the initial states, that no solution leaves it, and that the claim holds in it.
    pub fn prove(&self, region: &[Interval]) -> Result<(), Failure> {
        let is_box = region.len() == self.automaton.size && region.iter().all(|it| it.low <= it.high);
        let faces = || (0..region.len()).flat_map(|index| [(index, false), (index, true)]);
        let holds = is_box
            && self.holds_the_start(region)
            && self.is_safe(region)
            && faces().all(|(index, is_upper)| self.is_closed_at(region, index, is_upper))
            && self.is_closed_at_level(region);
        if holds { Ok(()) } else { Err(if (self.stop)() { Failure::Stopped } else { Failure::Coarse }) }
    }

    fn holds_the_start(&self, region: &[Interval]) -> bool {
        let (automaton, start) = (self.automaton, &self.automaton.starts[0]);
        self.everywhere(&start.ranges, &|point| {
            start.values.results(point).is_some_and(|state| {
                let at = automaton.at(&state);
                state.iter().zip(region).all(|(value, range)| range.hull(*value) == *range)
                    && self.level.is_none_or(|_| self.height(&at).is_some_and(|it| it.high <= 0.0))
                    && automaton.locations[0].safe.truth(&at) == Truth::Holds
            })
        })
    }

    /// The flow must also be smooth in the set, so that what it does at the boundary decides.
    pub fn is_safe(&self, region: &[Interval]) -> bool {
        self.everywhere(region, &|at| {
            self.is_out_of_reach(at)
                || (self.automaton.locations[0].safe.truth(at) == Truth::Holds
                    && self.flow.invariant.truth(at) != Truth::Undefined
                    && self.level.is_none_or(|level| level.function.results(&Jet::variables(at)).is_some())
                    && self.flow.rates.results(&Jet::variables(at)).is_some())
        })
    }

    /// Whether no solution crosses one face of the box.
    pub fn is_closed_at(&self, region: &[Interval], index: usize, is_upper: bool) -> bool {
        let (mut face, rates) = (region.to_vec(), &self.flow.rates);
        face[index] = Interval::point(if is_upper { region[index].high } else { region[index].low });
        let is_inward = |rate: Interval| if is_upper { rate.high < 0.0 } else { rate.low > 0.0 };
        let stands_still = rates.sum_of_variables(rates.outputs[index]) == Some((Vec::new(), Interval::ZERO));
        stands_still
            || self.everywhere(&face, &|at| {
                self.is_out_of_reach(at) || rates.values(at)[rates.outputs[index]].is_some_and(is_inward)
            })
    }

    fn is_closed_at_level(&self, region: &[Interval]) -> bool {
        let Some(level) = self.level.filter(|level| !level.never_grows) else { return true };
        let change = |at: &[Interval]| {
            let (height, rates) = (level.function.results(&Jet::variables(at))?, self.flow.rates.results(at)?);
            Some(rates.iter().enumerate().fold(Interval::ZERO, |sum, (i, &rate)| sum + height[0].slope(i) * rate))
        };
        self.everywhere(region, &|at| {
            self.height(at).is_some_and(|it| it.high < 0.0)
                || self.is_out_of_reach(at)
                || change(at).is_some_and(|it| it.high < 0.0)
        })
    }

    fn height(&self, at: &[Interval]) -> Option<Interval> {
        Some(self.level?.function.results(at)?[0])
    }

    /// The invariant is read for all inputs, since the one that ends a flow is not the one that was held.
    fn is_out_of_reach(&self, at: &[Interval]) -> bool {
        self.height(at).is_some_and(|it| it.low > 0.0)
            || self.flow.invariant.truth(&self.automaton.at(at)) == Truth::Fails
    }

    /// Whether the states of a box, with all inputs, can be cut into boxes that pass the test.
    fn everywhere(&self, states: &[Interval], test: &dyn Fn(&[Interval]) -> bool) -> bool {
        let whole = self.automaton.at(states);
        let wide: Vec<usize> = (0..whole.len()).filter(|&index| whole[index].width() > 0.0).collect();
        let is_due = |round: usize, index: usize| round < DEEPEST[usize::from(index >= self.automaton.size)];
        let cuts: Vec<usize> =
            (0..DEEPEST[0]).flat_map(|round| wide.iter().copied().filter(move |&index| is_due(round, index))).collect();
        let mut pending = vec![(whole, 0)];
        for count in 1..MOST_BOXES {
            let Some((mut part, depth)) = pending.pop() else { return true };
            if test(&part) {
                continue;
            }
            if depth >= cuts.len()
                || !test(&part.iter().map(|it| Interval::point(it.middle())).collect::<Vec<_>>())
                || (count % 256 == 0 && (self.stop)())
            {
                return false;
            }
            let (index, mut other) = (cuts[depth], part.clone());
            let middle = part[index].middle();
            if !(part[index].low <= middle && middle <= part[index].high && middle.is_finite()) {
                return false;
            }
            (part[index].high, other[index].low) = (middle, middle);
            pending.extend([(part, depth + 1), (other, depth + 1)]);
        }
        false
    }
}
