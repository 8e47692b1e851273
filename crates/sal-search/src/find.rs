//! What an engine can tell the scheduler.

use sal_ir::{Evidence, Exhaustion, Finding, GoalId, Induction, Obligation, Reason, Statistics, Witness};

#[derive(Clone, Debug)]
pub enum Find {
    /// A run that is longer than [`Find::SafeTo`] demands is shortened before it is shown.
    Evidence {
        goal: GoalId,
        evidence: Evidence,
    },
    /// Formulas that are inductive together, given the facts so far. They become facts, and those that are the
    /// invariants of goals prove them. Its `uses` are not read.
    Inductive(Induction),
    /// The whole state space was searched. Only a trusted engine may say so.
    Exhausted {
        goal: GoalId,
        search: Exhaustion,
    },
    /// No counterexample has so many steps or fewer.
    SafeTo {
        goal: GoalId,
        steps: u32,
    },
    /// Induction needs the helpers searched to so many states.
    WantsStates(u32),
    /// Why the goal will be `unknown`, unless it is settled after all. It replaces the engine's earlier doubt.
    Doubt {
        goal: GoalId,
        reason: Reason,
        detail: String,
    },
    /// No engine need go on with the goal, which stays `unknown` for this reason.
    Hopeless {
        goal: GoalId,
        reason: Reason,
        detail: String,
    },
    /// A path to show with an `unknown`. It replaces the engine's earlier one.
    Witness {
        goal: GoalId,
        witness: Option<Witness>,
    },
    /// The parts of a compositional attempt, to be offered before its evidence.
    Obligations {
        goal: GoalId,
        obligations: Vec<Obligation>,
    },
    /// One about a goal is shown only if this engine has the last word on that goal.
    Finding(Finding),
    Statistics(Statistics),
    /// The engine has met what cannot be.
    InternalError {
        goal: Option<GoalId>,
        message: String,
    },
}
