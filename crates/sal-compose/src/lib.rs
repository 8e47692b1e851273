//! Proofs that take one component at a time, proofs for every size of a chain, and refinement between modules.

mod any_length;
mod bounds;
mod extend;
mod implements;
mod lemmas;
mod local;
mod prover;
mod wiring;

pub use any_length::run as any_length;
pub use implements::run as implements;
pub use lemmas::run as component_lemmas;
pub use prover::{WORTH_SPLITTING, run_if_local, run_if_spread};
