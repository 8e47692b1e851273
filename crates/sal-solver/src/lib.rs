//! SMT and SAT solving over our own terms.

mod cases;
mod context;
mod model;
mod sat;
mod solver;
mod translate;
mod watchdog;

pub use sat::Sat;
pub use solver::{Answer, Solver, decide_closed};
