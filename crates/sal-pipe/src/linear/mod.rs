//! Flowpipes of large affine systems, by support functions: one vector is carried back for each bounded quantity.

mod affine;
mod dense;
mod growth;
mod sampled;
mod sparse;
mod sweep;
mod tracker;
mod trajectory;

pub use sweep::{Aim, MOST_VARIABLES, Piece, Sweep, prove};
pub use trajectory::Trajectory;
