//! When the client hears what the runs have found.
//!
//! Each report lists all the assertions of a document. If reports came at a fixed rate, their sum would grow with the
//! square of that number, so the pause between them grows with it.

use std::time::{Duration, Instant};

use super::Proofs;

const LEAST_PAUSE: Duration = Duration::from_millis(40);
const PAUSE_FOR_EACH: Duration = Duration::from_millis(2);

/// The last report.
#[derive(Default)]
pub struct Pace(Option<(Instant, Awaited)>);

/// Whether work was left on the assertion last edited, on its module, and on any.
type Awaited = [bool; 3];

impl Proofs {
    fn awaited(&self) -> Awaited {
        let open = || self.claims().filter(|(_, claim)| claim.is_open());
        let focus = open().any(|(_, claim)| self.focus.as_ref() == Some(&claim.declared.name));
        [focus, open().any(|(unit, _)| unit.is_urgent), open().next().is_some()]
    }

    pub fn note_report(&mut self) {
        self.pace = Pace(Some((Instant::now(), self.awaited())));
    }

    /// What the user waits for is not held back.
    pub fn next_report_in(&self) -> Duration {
        let Pace(Some((reported_at, awaited))) = self.pace else { return Duration::ZERO };
        let count = self.units.iter().map(|unit| unit.claims.len() as u32).sum();
        let pause = if awaited == self.awaited() { LEAST_PAUSE.max(PAUSE_FOR_EACH * count) } else { Duration::ZERO };
        pause.saturating_sub(reported_at.elapsed())
    }
}
