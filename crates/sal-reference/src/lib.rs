//! For tests: a plain interpreter of SAL, and a generator of models.
//!
//! The interpreter reads the typed syntax and shares nothing with `sal-lower`, so each checks the other. A type is
//! the list of its values, a module is a test on states and pairs of states, and every value of the uninterpreted
//! constants is tried. It is meant for tiny models, and panics on what it cannot read.

mod case;
mod ctl;
mod eval;
pub mod generate;
mod graph;
mod ltl;
mod relation;
mod sections;
mod seeds;
mod value;
mod verdict;
mod wiring;
mod world;

pub use case::{Case, assertions};
pub use graph::TooLarge;
pub use relation::State;
pub use seeds::{Seeds, load};
pub use value::{Key, Truth, Value};
pub use verdict::{Reference, Verdict};
pub use world::Reading;
