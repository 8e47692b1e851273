//! What is true of a system's flows: their modes, the relations that stand for them, and enclosures of their runs.
//!
//! The checker trusts all of it. Whatever decides is exact, or an interval that was rounded outward.

pub mod abstraction;
mod arithmetic;
pub mod between;
pub mod claims;
pub mod confirm;
mod definitions;
pub mod dynamics;
mod explain;
pub mod implicant;
pub mod instants;
mod invariant;
pub mod logic;
pub mod mode;
pub mod model;
mod notation;
pub mod plant;
mod promise;
pub mod recipes;
pub mod relations;
pub mod rule;
pub mod runs;
pub mod smt;
#[cfg(test)]
mod tests;
mod throughout;
pub mod trap;

pub use explain::{FlowFacts, Relation, Replacement, Scope, explain, replacement};
pub use promise::doubts;
