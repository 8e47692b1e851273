//! Verifies systems with affine flows: relational abstraction, its refinement, and confirmation of traces.
//!
//! Floating point only guesses. Whatever decides is exact, or an interval that was rounded outward.

mod confirm;
mod dynamics;
mod explain;
mod implicant;
mod invariant;
mod logic;
mod math;
mod mode;
mod model;
mod notation;
mod reach;
mod refine;
mod relations;
mod search;
mod smt;
#[cfg(test)]
mod tests;

pub use explain::{FlowFacts, Relation, Replacement, Scope, explain, replacement};
pub use search::run;
