//! SMT and SAT solving over our own terms.

mod answer;
mod denial;
mod eliminate;
mod formulas;
mod general;
mod horn;
mod linear;
mod model;
mod operands;
mod outside;
mod quantified;
mod read;
mod sat;
mod slices;
mod smtlib;
mod solver;
mod translate;
mod values;
mod version;

pub use answer::Answer;
pub use horn::{Horn, HornAnswer};
pub use linear::farkas;
pub use outside::try_outside_solver;
pub use quantified::Quantified;
pub use sat::Sat;
pub use smtlib::Script;
pub use solver::{Solver, decide_closed};
pub use version::{refuse_unknown_z3, z3_version};
