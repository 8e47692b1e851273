//! The messages on a worker's standard input and output: a length, then postcard.

use std::io::{self, Read};
use std::time::Duration;

use sal_ir::{Event, Loss, Options, Problem, Reason, Start, System};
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
        /// First say whether the module has an initial state, and go on only if it may.
        asks_start: bool,
    },
    /// Give each target, which has been proved, a [`Standing`]. This may overlap a `Solve`.
    Vet {
        problem: Problem,
        options: Options,
        limit: Duration,
        /// For a single query.
        patience: Duration,
        asks_start: bool,
    },
    /// Look for hollow proofs. This may overlap the end of a `Solve`.
    Inspect {
        problem: Problem,
        whole_module: bool,
        options: Options,
        limit: Duration,
    },
    Simulate {
        system: System,
        options: Options,
        steps: usize,
        seed: u64,
    },
    /// Give up the current orders, and say what is known.
    Stop,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Reply {
    Solving(Event),
    Inspecting(Event),
    Start(Start),
    Standing(usize, Standing),
    /// Each order but `Stop` ends with one of these four.
    Solved,
    Vetted,
    Inspected,
    Simulated(Result<sal_ir::Trace, String>),
    Heartbeat {
        peak_megabytes: Option<u64>,
    },
    /// The worker's last words, as is the next.
    OutOfMemory,
    Panicked(String),
}

/// Whether a proved invariant also holds of the states that types discard.
#[derive(Serialize, Deserialize)]
pub(crate) enum Standing {
    Firm,
    Broken(Loss),
    Undecided(Reason),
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
