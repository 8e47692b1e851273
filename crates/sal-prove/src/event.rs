//! What goes into the scheduler beside the problem, and what comes out.

use sal_check::{Proof, Verdict};
use sal_ir::{Evidence, Finding, GoalId, Obligation, Statistics, Trace, Unknown};

/// Evidence from an earlier run. It is checked like any other, but its rejection is only a miss.
#[derive(Clone, Debug)]
pub struct Stored {
    pub goal: GoalId,
    pub engine: String,
    pub evidence: Evidence,
}

#[derive(Clone, Debug)]
pub enum Event {
    /// No counterexample to `goal` has `safe_to` steps or fewer.
    Progress {
        goal: GoalId,
        engine: String,
        safe_to: u32,
    },
    /// A helper may get one too.
    Decided {
        goal: GoalId,
        engine: String,
        verdict: Verdict,
        obligations: Vec<Obligation>,
        was_stored: bool,
        /// For whoever has restated the problem on the strength of another verdict: what that one left unchecked.
        also_unchecked: Vec<String>,
    },
    Unknown {
        goal: GoalId,
        engine: String,
        unknown: Unknown,
        obligations: Vec<Obligation>,
    },
    Finding(Finding),
    Statistics(Statistics),
    /// Evidence was rejected, or a goal was both proved and refuted. It voids the goal's verdict.
    InternalError {
        goal: Option<GoalId>,
        message: String,
    },
}

#[derive(Clone, Debug, Default)]
pub struct Results {
    /// One for each target, in their order.
    pub outcomes: Vec<Outcome>,
    pub findings: Vec<Finding>,
    pub statistics: Vec<Statistics>,
}

#[derive(Clone, Debug)]
pub struct Outcome {
    pub goal: GoalId,
    pub engine: String,
    pub verdict: Result<Verdict, Unknown>,
    pub obligations: Vec<Obligation>,
}

impl Outcome {
    pub fn proof(&self) -> Option<&Proof> {
        self.verdict.as_ref().ok()?.conclusion().ok()
    }

    pub fn counterexample(&self) -> Option<&Trace> {
        self.verdict.as_ref().ok()?.conclusion().err()
    }
}
