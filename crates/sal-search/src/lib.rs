//! What the engines share: their board, the passes, shrinking, and the one unrolling, Houdini loop and projection.

mod board;
pub mod cube;
mod find;
mod host;
mod model;
pub mod passes;
mod projection;
mod sample;
mod shrink;
mod stepper;
mod unrolling;
mod walk;

pub use board::{Board, OpenGoal, Reply};
pub use find::Find;
pub use host::{Host, Opening, Question};
pub use model::Model;
pub use passes::Pass;
pub use projection::project;
pub use sample::Sample;
pub use shrink::{Fact, Pruner, without_idle_steps};
pub use stepper::{Stepper, inductive_subset};
pub use unrolling::Unrolling;
pub use walk::{Walker, pin, simulate};
