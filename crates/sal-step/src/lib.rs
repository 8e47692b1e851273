//! Steps through a system: what is enabled, why not, and saved runs.
//!
//! A solver only proposes a step. The interpreter replays it, and `sal-flow` validates it if a flow bears on it. The
//! caller keeps the [`Run`], so going back costs nothing, and a [`Stepper`] can be dropped at any time.

mod cells;
mod follow;
mod literal;
mod query;
mod random;
mod run;
pub mod saved;
mod stepper;
mod stops;
mod survey;
mod until;
mod validation;

pub use cells::join_cells;
pub use follow::{Followed, loosen};
pub use literal::{for_people, parse_entry, parse_value, rounded};
pub use run::{Demand, Expected, Moment, Obstacle, Run};
pub use stepper::Stepper;
pub use survey::Ability;
pub use until::Found;
