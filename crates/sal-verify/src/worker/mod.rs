//! Solving happens in other processes, so that it can be killed at once and a crash costs little.

mod orders;
mod os;
mod pool;
mod process;
mod protocol;
mod serve;
mod stepping;

pub(crate) use pool::Pool;
pub(crate) use process::{Failure, Worker, message_thread};
pub(crate) use protocol::{Checked, News, Order, Reply};
pub use serve::serve;
pub(crate) use stepping::{Question, Response, StepOrder};

/// The hidden subcommand under which a program must call [`serve`].
pub const SUBCOMMAND: &str = "internal-worker";
