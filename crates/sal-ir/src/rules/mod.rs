//! Restatements of a claim as claims about other systems. They are trusted.
//!
//! Each is a pure function: called twice on one arena, it gives the same variables and terms.

pub mod any_length;
mod automaton;
mod conformance;
pub mod cut;
mod endless;
mod looking_back;
mod product;
mod reaching;
mod structural;
mod stutter;
mod temporal;

pub use conformance::conformance;
pub use endless::{Recurrence, ranked, strays};
pub use product::{Product, product};
pub use reaching::{leads_to, out_of_reach, sought};
pub use structural::{knowing, least_failure};
pub use stutter::{bad_prefix_formula, stutter_at_deadlock};
pub use temporal::{
    TemporalPart, along_one_path, fair_rounds_at_most, has_deadline, no_bad_prefix, no_halting_violation,
    temporal_parts,
};
