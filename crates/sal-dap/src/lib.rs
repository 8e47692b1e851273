//! The debug adapter, and the commands of its console, which a terminal shares.

mod adapter;
mod console;
mod launch;
mod orders;
mod variables;
mod wire;

pub use console::{Console, Reply, Saver};
pub use launch::{read_runs, serve};
