mod inference;
mod intervals;
mod oracle;
mod passes;
mod symmetry;

use std::time::Duration;

use sal_ir::{Control, Options, Problem};
use sal_prove::{Outcome, Scheduler};

/// Engines that work answer long before this.
const PATIENCE: Duration = Duration::from_secs(120);

/// `SAL_ENGINES_SEEDS` asks for a longer run.
fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("SAL_ENGINES_SEEDS").map_or(usual, |count| count.parse().unwrap())
}

fn with(engine: &str) -> Options {
    Options { engine: engine.into(), timeout: PATIENCE, ..Options::default() }
}

fn outcomes(problem: &Problem, options: &Options) -> Vec<Outcome> {
    Scheduler::default().decide(problem, options, &Control::new(PATIENCE)).unwrap().outcomes
}
