//! The messages on a worker's standard input and output: a length, then postcard.

use std::io::{self, Read};
use std::time::Duration;

use sal_analyses::{Brief, Inspected, Standing};
use sal_ir::{Finding, GoalId, Obligation, Options, Problem, Role, Start, Statistics, System, Trace, Unknown};
use sal_prove::{Proof, Verdict};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// How often a busy worker shows that it is alive.
pub(super) const HEARTBEAT: Duration = Duration::from_millis(500);

#[derive(Serialize, Deserialize)]
pub(crate) enum Order {
    Solve {
        problem: Problem,
        options: Options,
        limit: Duration,
        /// Evidence from earlier runs, each with its goal and its engine.
        stored: Vec<(GoalId, String, Vec<u8>)>,
        /// First say whether the module has an initial state, and go on only if it may.
        asks_start: bool,
    },
    /// Give each target, which has been proved, a [`Standing`]. This may overlap a `Solve`.
    Vet {
        problem: Problem,
        /// An earlier [`Reply::Idle`] that holds of this problem too.
        idle: Option<Vec<bool>>,
        options: Options,
        limit: Duration,
        /// For a single query.
        patience: Duration,
        asks_start: bool,
    },
    /// Look for hollow proofs. This may overlap the end of a `Solve`.
    Inspect {
        problem: Problem,
        idle: Option<Vec<bool>>,
        brief: Brief,
        options: Options,
        limit: Duration,
    },
    /// Help with `path`, a counterexample to the induction for `goal`.
    Advise {
        problem: Problem,
        goal: GoalId,
        path: Trace,
        options: Options,
        limit: Duration,
    },
    /// Generate tests. The goals are the conditions of the sites of each aim in turn, and then the purpose.
    Cover {
        problem: Problem,
        occasions: Vec<Vec<sal_ir::Occasion>>,
        strategy: sal_analyses::Strategy,
        options: Options,
    },
    /// Find the state machine of a variable.
    Machine {
        system: System,
        options: Options,
        var: sal_ir::VarId,
    },
    Simulate {
        system: System,
        options: Options,
        steps: usize,
        seed: u64,
    },
    /// A debugger's question. A worker that has had one takes no other kind of order.
    Step(Box<super::stepping::StepOrder>),
    /// Give up the current orders, and say what is known.
    Stop,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Reply {
    Solving(News),
    Inspecting(News),
    /// Replaces the one before.
    Advising(Box<sal_analyses::Advice>),
    Checking(Inspected),
    /// For each undefined value of a `Solve`, whether it has no effect.
    Idle(Vec<bool>),
    /// No run of a `Solve` meets any of the others.
    Total,
    Start(Start),
    Standing(usize, Standing),
    /// Each order but `Stop` ends with one of these.
    Solved,
    Vetted,
    Inspected,
    Advised,
    Covered(Result<sal_analyses::Suite, String>),
    Machine(Result<sal_analyses::Machine, String>),
    Simulated(Result<Trace, String>),
    /// Ends a `Step`.
    Stepped(Result<super::stepping::Response, sal_step::Obstacle>),
    Heartbeat {
        peak_megabytes: Option<u64>,
    },
    /// The worker's last words, as is the next.
    OutOfMemory,
    Panicked(String),
}

#[derive(Serialize, Deserialize)]
pub(crate) enum News {
    Progress { goal: GoalId, engine: String, safe_to: u32 },
    Checked { goal: GoalId, engine: String, checked: Box<Checked>, obligations: Vec<Obligation>, was_stored: bool },
    Unknown { goal: GoalId, engine: String, unknown: Unknown, obligations: Vec<Obligation> },
    Finding(Finding),
    Statistics(Statistics),
    InternalError { goal: Option<GoalId>, message: String },
}

/// The one message for a goal that is decided. It is made from the checker's verdict.
#[derive(Serialize, Deserialize)]
pub(crate) struct Checked {
    pub conclusion: Result<Proof, Trace>,
    pub unchecked: Vec<String>,
    /// For the cache and for later orders, unless something is unchecked.
    pub evidence: Option<Vec<u8>>,
    pub certificate: Option<String>,
}

impl Checked {
    pub(super) fn new(
        verdict: &Verdict,
        also_unchecked: Vec<String>,
        (problem, goal): (&Problem, GoalId),
        wants_certificate: bool,
    ) -> Checked {
        let (unchecked, goal) = ([verdict.unchecked(), &also_unchecked].concat(), &problem.goals[goal]);
        let is_certified = wants_certificate && unchecked.is_empty() && goal.role == Role::Target;
        Checked {
            conclusion: verdict.conclusion().cloned().map_err(Trace::clone),
            evidence: unchecked.is_empty().then(|| verdict.evidence().to_bytes(problem)),
            certificate: is_certified.then(|| verdict.certificate(&problem.system.terms, &goal.name)).flatten(),
            unchecked,
        }
    }
}

pub(super) fn encode(message: &impl Serialize) -> Vec<u8> {
    let mut frame = postcard::to_extend(message, vec![0; 8]).expect("messages are plain data");
    let length = frame.len() as u64 - 8;
    frame[..8].copy_from_slice(&length.to_le_bytes());
    frame
}

pub(super) fn read<T: DeserializeOwned>(input: &mut impl Read) -> io::Result<T> {
    let mut length = [0; 8];
    input.read_exact(&mut length)?;
    let mut body = Vec::new();
    input.take(u64::from_le_bytes(length)).read_to_end(&mut body)?;
    postcard::from_bytes(&body).map_err(io::Error::other)
}
