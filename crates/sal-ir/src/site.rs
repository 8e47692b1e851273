//! Situations that a test may aim at.

use serde::{Deserialize, Serialize};

use crate::{Fired, Term};

/// It arises where `condition` holds on the `occasion`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Site {
    pub occasion: Occasion,
    /// A choice that is not the occasion's own stands for any value.
    pub condition: Term,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Occasion {
    Start,
    /// Any state, or any step if the condition reads next values.
    Any,
    /// A step in which the base module with this number moves.
    Move(usize),
    Firing(Fired),
}
