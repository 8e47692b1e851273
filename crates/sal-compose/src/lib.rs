//! Proofs that take one component at a time, proofs for every size of a chain, and refinement between modules.

mod aliasing;
mod any_length;
mod bounds;
mod canonical;
mod dispatch;
mod extend;
mod implements;
mod induction_step;
mod inductive;
mod local;
mod other_instances;
mod ownership;
mod part;
mod prover;
mod race;
mod wiring;

pub use dispatch::run;
