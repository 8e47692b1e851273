//! Runs, and what can be asked of their next step. All of it is plain data about the system's own variables.

use sal_ir::{Assignment, Fired, Rational, Term, Value, VarId};
use serde::{Deserialize, Serialize};

/// With no moments, its next step is to an initial state.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub rigid: Assignment,
    pub moments: Vec<Moment>,
}

/// A state, and the step that led to it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Moment {
    pub values: Assignment,
    pub fired: Vec<Fired>,
    pub choices: Assignment,
    /// Set if the step was a flow.
    pub duration: Option<Rational>,
    /// The reals are close to those of a true run, which are irrational.
    pub is_rounded: bool,
    /// So is the duration.
    pub is_duration_rounded: bool,
    /// The step was validated from the rounded state before it, since the enclosures had grown too wide.
    pub starts_afresh: bool,
    pub(crate) landing: Option<Surface>,
}

/// That a sum of variables before (0) and after (1) a step, and of a constant, is zero.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Surface {
    pub parts: Vec<(VarId, u32, Rational)>,
    pub constant: Rational,
}

impl Run {
    /// All that the step after the first `length` moments depends on.
    pub fn tail(&self, length: usize) -> Run {
        let moments = &self.moments[..length];
        Run { rigid: self.rigid.clone(), moments: moments[anchor(moments)..].to_vec() }
    }
}

/// The last of `moments` that is taken to be exact.
pub(crate) fn anchor(moments: &[Moment]) -> usize {
    let is_anchor = |at: &usize| !moments[*at].is_rounded || moments.get(at + 1).is_some_and(|next| next.starts_afresh);
    (0..moments.len()).rev().find(is_anchor).unwrap_or(0)
}

/// What a step must do. Whatever it leaves open is chosen at random.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Demand {
    /// One command of each list fires.
    pub commands: Vec<Vec<Fired>>,
    /// Of the new state, or of constants.
    pub values: Vec<Expected>,
    /// Values to take where that is possible, the earlier first.
    pub wishes: Vec<(VarId, Value)>,
    /// Over the step, or over an initial state.
    pub condition: Term,
    /// The step is a flow of this length.
    pub duration: Option<Rational>,
    /// The duration and the values are rounded.
    pub is_approximate: bool,
    /// Conditions on a state. A flow of no given length stops where one comes true.
    pub stops: Vec<Term>,
}

impl Default for Demand {
    fn default() -> Demand {
        let (commands, values, wishes, duration, is_approximate, stops) = Default::default();
        Demand { commands, values, wishes, condition: Term::TRUE, duration, is_approximate, stops }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Expected {
    pub var: VarId,
    pub value: Value,
    /// How far off a real may be.
    pub slack: Rational,
}

impl Expected {
    pub fn exactly(var: VarId, value: Value) -> Expected {
        Expected { var, value, slack: Rational::ZERO }
    }

    pub fn admits(&self, actual: &Value) -> bool {
        match self.value.as_num().zip(actual.as_num()) {
            Some((expected, actual)) => sal_math::number::abs(&(expected - actual)) <= self.slack,
            None => *actual == self.value,
        }
    }
}

/// Why there is no step to show.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Obstacle {
    Impossible,
    Unknown(String),
}

impl Obstacle {
    pub(crate) fn unknown(why: &str) -> Obstacle {
        Obstacle::Unknown(why.to_owned())
    }
}
