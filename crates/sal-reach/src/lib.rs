//! The engine for large and nonlinear flows. It only guesses: `sal-pipe` and `sal-flow` decide.

mod barriers;
mod choices;
mod engine;
mod optimiser;
mod simulation;
mod splitting;
mod steering;

pub use engine::run;
