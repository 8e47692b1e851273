//! A system as a hybrid automaton of numbers, for flows that are too large or too curved for relations.

mod bystanders;
pub mod calculus;
mod compile;
mod course;
mod moves;
mod pipe;
mod point;
mod reading;
mod starts;
mod translation;
mod voyage;

pub use course::follow;
pub use pipe::{level, prove};
pub use reading::{Plant, Span};
pub use translation::invariant_of;
