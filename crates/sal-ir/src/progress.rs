//! What a search can say short of a verdict.
//!
//! These types cross the process boundary. They hold no [`crate::Term`], and name only variables, sorts and commands
//! of the problem as it was given, never ones that an engine added.

use serde::{Deserialize, Serialize};

use crate::{GoalId, Origin, Trace};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unknown {
    pub reason: Reason,
    /// A sentence for the user, or empty.
    pub detail: String,
    pub safe_to: Option<u32>,
    pub witness: Option<Witness>,
    pub efforts: Vec<Effort>,
}

/// What one engine made of a goal that stayed unknown.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Effort {
    pub engine: String,
    /// It saw no counterexample of so many steps or fewer.
    pub safe_to: Option<u32>,
    /// What ended its work.
    pub reason: Reason,
    /// A sentence for the user, or empty.
    pub detail: String,
}

impl std::fmt::Display for Effort {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}: ", self.engine)?;
        if let Some(steps) = self.safe_to {
            write!(f, "no counterexample to depth {steps}; ")?;
        }
        f.write_str(match self.reason {
            _ if !self.detail.is_empty() => &self.detail,
            Reason::Timeout | Reason::Cancelled => "still at work when the time was up",
            Reason::Depth => "reached the given depth",
            Reason::Memory => "ran out of memory",
            Reason::Incomplete => "had nothing more to try",
            reason => reason.name(),
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reason {
    Timeout,
    Depth,
    Memory,
    Cancelled,
    AbstractCounterexample,
    LocalCounterexample,
    NeedsInstance,
    Unsupported,
    /// The solver or the method gave up before the time did.
    Incomplete,
    Crash,
    /// On the witness an operation leaves its domain. It is shown as an error.
    OutsideDomain,
}

impl Reason {
    pub fn name(self) -> &'static str {
        match self {
            Reason::Timeout => "timeout",
            Reason::Depth => "depth",
            Reason::Memory => "memory",
            Reason::Cancelled => "cancelled",
            Reason::AbstractCounterexample => "abstract-counterexample",
            Reason::LocalCounterexample => "local-counterexample",
            Reason::NeedsInstance => "needs-instance",
            Reason::Unsupported => "unsupported",
            Reason::Incomplete => "incomplete",
            Reason::Crash => "crash",
            Reason::OutsideDomain => "outside-domain",
        }
    }
}

/// A path that explains an `unknown`. It is not a violation, and is never shown as one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Witness {
    pub kind: WitnessKind,
    pub trace: Trace,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum WitnessKind {
    /// Starts in a state that may be unreachable.
    Induction,
    /// A run of the abstraction of the flows.
    Abstract,
    /// A run of some components, with the others replaced by their lemmas.
    Local,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Obligation {
    pub component: String,
    /// In SAL syntax, as are `assumptions`.
    pub claim: String,
    pub assumptions: Vec<String>,
    pub proved: bool,
    pub seconds: f64,
    /// The further components that this proof covers, being the same up to renaming.
    pub also_covers: Vec<String>,
}

/// Something that the user should know and that is not a verdict.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub kind: FindingKind,
    pub goal: Option<usize>,
    pub origin: Option<Origin>,
    pub message: String,
    pub trace: Option<Trace>,
}

impl Finding {
    pub fn no_reduction(goal: GoalId, why: &str) -> Finding {
        let (kind, message) =
            (FindingKind::ReductionNotApplied, format!("partial-order reduction was not applied: {why}"));
        Finding { kind, goal: Some(goal), origin: None, message, trace: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum FindingKind {
    /// An error, as is the next, and then so is each result.
    NoInitialState,
    ContradictoryConstants,
    /// The solver could not tell whether either is the case.
    StartUndecided,
    UnreachablePremise,
    UnmetAssumption,
    Tautology,
    MissingAlways,
    TimeStops,
    BetweenSamples,
    ImplementationHalts,
    HiddenDeadlock,
    UndrivenInput,
    DeadCommand,
    LostStep,
    IndexOutOfRange,
    DivisionByZero,
    WrongConstructor,
    /// A verdict that is not an invariant's, about a module that can deadlock.
    CanDeadlock,
    /// One command, at `origin`, that cannot fire in the last state of a deadlock trace.
    BlockedGuard,
    ReductionNotApplied,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Statistics {
    pub engine: String,
    /// In decimal, since it can exceed any machine integer.
    pub reachable_states: Option<String>,
    pub bdd_nodes: Option<u64>,
    /// Seconds in each phase.
    pub phases: Vec<(String, f64)>,
}
