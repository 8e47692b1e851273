//! One function for each subcommand.

mod debug;
mod fmt;
mod generation;
mod manual;
mod merge;
mod one_file;
mod picture;
mod questions;
mod verify;

pub use debug::{dap, interact, replay};
pub use fmt::fmt;
pub use generation::tests;
pub use manual::{completions, man};
pub use merge::merge;
pub use one_file::{abstraction, abstraction_of, export, simulate};
pub use picture::picture;
pub use questions::{bound, coverage, cutsets};
pub use verify::{check, deadlock, lint};
