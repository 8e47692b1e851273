//! SMT-LIB text: printed from our own terms, and read from solvers.

pub(crate) mod expression;
pub(crate) mod names;
pub(crate) mod printer;
mod script;

pub use script::Script;
