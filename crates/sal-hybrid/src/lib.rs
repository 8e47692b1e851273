//! Verifies systems with affine flows: relational abstraction, its refinement, and confirmation of traces.
//!
//! Floating point only guesses. Whatever decides is exact, or an interval that was rounded outward.

mod arithmetic;
mod claims;
mod confirm;
mod definitions;
mod dynamics;
mod explain;
mod implicant;
mod instants;
mod invariant;
mod logic;
mod math;
mod mode;
mod model;
mod notation;
mod promise;
mod reach;
mod refine;
mod relations;
mod runs;
mod search;
mod smt;
#[cfg(test)]
mod tests;
mod throughout;

pub use explain::{FlowFacts, Relation, Replacement, Scope, explain, replacement};
pub use promise::doubts;
pub use search::run;
