//! The engines that work through an SMT solver, on systems of any size that have no flows.

mod algebra;
mod bmc;
mod cones;
mod deadlock;
mod features;
mod induction;
mod invgen;
mod lasso;
mod liveness;
mod pdr;
mod ranking;
mod reachability;
mod recurrence;
mod simulation;
mod spacer;
mod structural;
mod symmetric;

pub use algebra::run as algebra;
pub use bmc::{initially, run as bmc};
pub use cones::run as cones;
pub use deadlock::run as deadlock;
pub use induction::run as induction;
pub use invgen::counts::run as counts;
pub use invgen::run as invgen;
pub use lasso::run as lassos;
pub use liveness::run as liveness;
pub use pdr::deep::run as pdkind;
pub use pdr::predicates::run as predicates;
pub use pdr::run as pdr;
pub use ranking::run as ranking;
pub use reachability::run as reachability;
pub use recurrence::run as recurrence;
pub use simulation::run as simulation;
pub use spacer::{export_chc, run as spacer};
pub use structural::run as structural;
pub use symmetric::run as symmetric;
