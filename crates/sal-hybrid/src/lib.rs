//! The engines for systems with affine flows. Floating point only guesses here: `sal-flow` decides.

mod confirm;
mod fence;
mod reach;
mod refine;
mod search;
mod tune;

pub use search::{bounded, boxes, general, polytope, simulation};
