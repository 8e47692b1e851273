//! Questions that take many verdicts: cut sets, bounds and coverage. Each verdict comes from a plan like any other.

mod asker;
mod bound;
mod coverage;
mod cutsets;
mod extreme;
mod offers;

pub use asker::{Asker, Grounds};
pub use bound::{Bound, Boundary, Limit, Stretch, StretchStatus};
pub use coverage::{Coverage, CoveredAssertion, Need, Part, PartStatus};
pub use cutsets::{CutSet, CutSets};
pub use extreme::{Direction, Extreme};
pub use offers::{Question, questions_at};
