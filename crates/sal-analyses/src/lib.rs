//! Questions about a model that are answered by posing goals to the scheduler. Nothing here knows an engine.

mod bound;
mod cover;
mod cutsets;
mod desk;
mod hollow;
mod machine;
mod runs;
mod stuck;
mod undefined;
mod vetting;

pub use bound::{Division, End, Interval, Truth, bears_on_start, divide, failing_values, reached_values};
pub use cover::{Fate, Strategy, Suite, cover};
pub use cutsets::{Breakage, Candidates, CutSets, Switches, cut_sets};
pub use desk::Desk;
pub use hollow::{Brief, Effort, Inspected, Question, inspect};
pub use machine::{Knowledge, MOST_VALUES, Machine, Move, state_machine};
pub use stuck::{Advice, Candidate, Reach, advise};
pub use undefined::{simplified, simplify};
pub use vetting::{Standing, look_at_lost_states, start, start_by_all_means};
