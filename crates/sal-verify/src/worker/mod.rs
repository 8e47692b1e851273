//! Solving happens in other processes, so that it can be killed at once and a crash costs little.

mod os;
mod pool;
mod process;
mod protocol;
mod rules;
mod serve;

pub(crate) use pool::Pool;
pub(crate) use process::{Failure, Worker, message_thread};
pub(crate) use protocol::{Order, Reply, Standing};
pub use serve::serve;

/// The hidden subcommand under which a program must call [`serve`].
pub const SUBCOMMAND: &str = "internal-worker";
