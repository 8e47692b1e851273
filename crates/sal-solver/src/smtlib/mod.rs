//! SMT-LIB text, printed from our own terms.

pub(crate) mod names;
pub(crate) mod printer;
mod script;

pub use script::Script;
