//! Flowpipes of any smooth flow, with jumps. A set is a polynomial in the initial values plus a zonotope.

mod model;
mod reach;
mod series;
mod set;
mod step;

pub use reach::{MOST_FINENESS, MOST_VARIABLES, cover, halves, reach};
pub use series::series;
pub use set::Set;
pub use step::{Accuracy, Segment, Stepper, enclosure};
