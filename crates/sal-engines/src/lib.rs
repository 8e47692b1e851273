//! The SMT engines, the portfolio that races them against the finite ones, and the checks of their evidence.

mod bmc;
mod board;
mod certificate;
mod cube;
mod deadlock;
mod evidence;
mod features;
mod hollow;
mod induction;
mod invariants;
mod invgen;
mod lasso;
mod liveness;
mod model;
mod pdr;
mod portfolio;
mod projection;
mod race;
mod reduction;
mod sample;
mod simulation;
mod spacer;
mod stepper;
#[cfg(test)]
mod tests;
mod undefined;
mod unrolling;
mod walk;

pub use hollow::inspect;
pub use portfolio::run;
pub use spacer::export_chc;
pub use undefined::{run_with_undefined, simplified};
pub use walk::simulate;
