//! Flowpipes: enclosures of all the solutions of differential equations, with every rounding error bounded.
//!
//! The checker trusts all of it. It knows no terms and no solver, only an [`automaton::Automaton`] of numbers.

pub mod automaton;
pub mod barrier;
pub mod elementary;
pub mod linear;
pub mod number;
pub mod outcome;
pub mod program;
mod rounding;
pub mod taylor;
#[cfg(test)]
mod tests;

pub use sal_math::interval::Interval;
