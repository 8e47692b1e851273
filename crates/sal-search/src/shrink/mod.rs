//! Makes evidence smaller before it is checked. Nothing here is trusted.

mod proof;
mod run;

pub use proof::{Fact, Pruner};
pub use run::without_idle_steps;
