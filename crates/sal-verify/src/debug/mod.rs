//! A walk through a module under a user's control, in the model's own names.
//!
//! A [`Session`] keeps the run and the open module. Its worker keeps nothing that matters, so it can be killed.

mod breakpoints;
mod commands;
mod launch;
mod remote;
mod replay;
mod session;
mod subject;
mod values;

pub use breakpoints::{Breakpoint, Trigger};
pub use launch::{Beginning, Launch};
pub use remote::Interrupter;
pub use replay::{Departure, Replayed, replay};
pub use sal_step::Ability;
pub use session::{Choice, Halt, Offer, Session, Visit};
pub use values::{Role, Shown};
