//! Turns evidence into verdicts. No other crate can build a [`Verdict`], and no engine can name this one.
//!
//! It works on the problem as it was lowered, with the interpreter, an unrolling of its own and Z3.

mod certificate;
mod checker;
mod derivation;
mod families;
mod flows;
mod pipes;
mod queries;
mod recurrence;
mod rules;
mod runs;
mod verdict;
mod wide;

pub use checker::{Checker, Session};
pub use runs::replay;
pub use verdict::{Failure, Proof, Verdict};
