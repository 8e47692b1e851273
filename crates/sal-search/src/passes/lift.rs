//! The way back from a pass.

use rustc_hash::FxHashSet;
use sal_ir::{Control, Evidence, Term, Terms, VarId};

type Restore = dyn Fn(Evidence, &Control) -> Option<Evidence>;

pub struct Lift {
    pub pass: &'static str,
    /// The variables that the pass has taken out of the problem.
    pub dropped: FxHashSet<VarId>,
    evidence: Box<Restore>,
}

impl Lift {
    pub fn new(pass: &'static str, evidence: impl Fn(Evidence, &Control) -> Option<Evidence> + 'static) -> Lift {
        Lift { pass, dropped: FxHashSet::default(), evidence: Box::new(evidence) }
    }

    /// Whether `formula` still means something after the pass.
    pub fn keeps(&self, terms: &Terms, formula: Term) -> bool {
        self.dropped.is_empty() || terms.free_vars([formula]).iter().all(|var| !self.dropped.contains(var))
    }
}

/// Evidence for the problem as it was before all the passes, if there is any.
pub fn lift(lifts: &[Lift], evidence: Evidence, control: &Control) -> Option<Evidence> {
    lifts.iter().rev().try_fold(evidence, |evidence, lift| (lift.evidence)(evidence, control))
}
