//! The SMT engines, the portfolio that races them against the finite ones, and the checks of their evidence.

mod bmc;
mod board;
mod certificate;
mod cube;
mod deadlock;
mod evidence;
mod induction;
mod invariants;
mod lasso;
mod liveness;
mod model;
mod monitor;
mod portfolio;
mod projection;
mod race;
mod reduction;
mod tableau;
mod unrolling;
mod walk;

pub use portfolio::run;
pub use walk::simulate;
