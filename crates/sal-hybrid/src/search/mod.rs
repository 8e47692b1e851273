//! The searches, each of which is an engine of its own.

mod abstractions;
mod bounded;
mod boxes;
mod candidates;
mod closed_loop;
mod general;
mod ledger;
mod outposts;
mod polytope;
mod simulation;
mod sketch;
mod unrolling;

pub use bounded::run as bounded;
pub use boxes::run as boxes;
pub use general::run as general;
pub use polytope::run as polytope;
pub use simulation::run as simulation;
