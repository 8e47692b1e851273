//! SMT and SAT solving over our own terms.

mod cases;
mod context;
mod eliminate;
mod general;
mod horn;
mod linear;
mod model;
mod operands;
mod outside;
mod read;
mod sat;
mod smtlib;
mod solver;
mod translate;
mod watchdog;

pub use horn::{Horn, HornAnswer};
pub use outside::try_outside_solver;
pub use sat::Sat;
pub use smtlib::Script;
pub use solver::{Answer, Solver, decide_closed};
