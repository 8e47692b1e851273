//! Symbolic model checking with binary decision diagrams.

mod census;
mod ctl;
mod cycles;
mod engine;
mod feedback;
mod graph;
mod kernel;
mod machine;
mod manager;
mod relation;
mod saturation;
mod search;
mod sifting;
mod space;
mod tuning;

pub use census::{Deadlocks, count_deadlocks};
pub use engine::{run, run_tuned};
pub use tuning::Tuning;

/// Why an operation was abandoned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The run was stopped, or the goal settled elsewhere.
    Interrupted,
    Memory,
    /// The work allowed for this attempt is used up.
    Budget,
    /// A path that a fixpoint promised was not found, which is a fault of the engine.
    NoWitness,
}
