//! Paths through a system.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Rational, Value, VarId};

pub type Assignment = BTreeMap<VarId, Value>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Trace {
    pub rigid: Assignment,
    pub states: Vec<State>,
    /// For a lasso, the index of the state that follows the last.
    pub loop_to: Option<usize>,
    /// For a lasso, the commands of the step that closes it.
    pub loop_fired: Vec<Fired>,
    /// The last state has no successor, and the violation rests on that.
    pub ends_in_deadlock: bool,
    /// The run goes on for ever, and the violation rests on that.
    pub rounds: Option<Box<Rounds>>,
}

/// The steps after the state `from` can be taken again and again, though the values need never repeat.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rounds {
    pub from: usize,
    /// What holds each time that they start, as conjuncts in SAL syntax.
    pub within: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct State {
    /// The state variables, and the choice variables of the step that leaves this state.
    /// Replay computes defined variables that are left out.
    pub values: Assignment,
    /// The commands of the step that led here. Replay fills them in.
    pub fired: Vec<Fired>,
    /// Set when that step was a flow.
    pub flow: Option<FlowStep>,
    /// The variables whose values are only points within validated enclosures.
    pub rounded: Vec<VarId>,
}

impl State {
    pub fn new(values: Assignment) -> State {
        State { values, ..State::default() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Fired {
    /// An index into [`crate::Process::bases`].
    pub base: usize,
    pub command: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FlowStep {
    pub duration: Rational,
    /// The duration and the state after it are points within validated enclosures, not exact.
    pub approximate: bool,
    /// Those that flow, and then the numbers that are defined by them.
    pub vars: Vec<VarId>,
    /// For plots: the time since the flow began, and the value of each of `vars`.
    pub samples: Vec<(f64, Vec<f64>)>,
    /// The instant that breaks the invariant, if no state of the trace does.
    pub violation: Option<FlowInstant>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FlowInstant {
    /// Since the flow began.
    pub time: Rational,
    pub values: Assignment,
    pub rounded: Vec<VarId>,
}
