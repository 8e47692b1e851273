//! A hybrid automaton with a claim.
//!
//! The variables of a program are the real state variables and then the inputs. In a guard or an update they come once
//! more: the state variables at the end of the flow, and the next inputs.

use sal_math::interval::Interval;

use crate::program::Program;

#[derive(Clone, Debug, Default)]
pub struct Automaton {
    /// The number of real state variables, which is not zero.
    pub size: usize,
    /// Each may take any value in its range at any instant.
    pub inputs: Vec<Interval>,
    pub starts: Vec<Start>,
    pub locations: Vec<Location>,
    /// How long each flow lasts, if that is fixed. The claim then speaks only of the states between steps.
    pub period: Option<Interval>,
}

#[derive(Clone, Debug)]
pub struct Start {
    pub location: usize,
    /// Of the state variables.
    pub ranges: Vec<Interval>,
    /// The initial state, from a point of `ranges`.
    pub values: Program,
}

/// Without a period it has at most one flow, which neither updates nor leaves it.
#[derive(Clone, Debug)]
pub struct Location {
    /// The claim, and then the quantities whose ranges are reported.
    pub safe: Program,
    pub moves: Vec<Move>,
}

#[derive(Clone, Debug)]
pub struct Move {
    pub guard: Program,
    pub flow: Option<Flow>,
    /// The next value of every state variable. `None` leaves them as the flow does.
    pub updates: Option<Program>,
    pub target: usize,
}

#[derive(Clone, Debug)]
pub struct Flow {
    /// Of every state variable.
    pub rates: Program,
    pub invariant: Program,
}

impl Automaton {
    /// The variables of a program about one state.
    pub fn at(&self, state: &[Interval]) -> Vec<Interval> {
        [&state[..self.size], &self.inputs].concat()
    }

    /// The variables of a guard or an update.
    pub fn across(&self, start: &[Interval], end: &[Interval]) -> Vec<Interval> {
        [self.at(start), self.at(end)].concat()
    }

    /// The one move and its flow, if there is no other and it stays in the one location.
    pub fn only_flow(&self) -> Option<(&Move, &Flow)> {
        let ([location], [_]) = (&self.locations[..], &self.starts[..]) else { return None };
        let [only] = &location.moves[..] else { return None };
        Some((only, only.flow.as_ref()?))
    }

    /// A box around the initial states.
    pub fn initial_box(&self, start: &Start) -> Option<Vec<Interval>> {
        start.values.results(&self.at(&start.ranges))
    }
}
