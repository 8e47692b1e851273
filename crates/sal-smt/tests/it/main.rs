mod inference;
mod oracle;

use std::time::Duration;

use sal_ir::{Control, Options, Problem};
use sal_prove::{Outcome, Scheduler};

/// Engines that work answer long before this.
const PATIENCE: Duration = Duration::from_secs(120);

fn with(engine: &str) -> Options {
    Options { engine: engine.into(), timeout: PATIENCE, ..Options::default() }
}

fn outcomes(problem: &Problem, options: &Options) -> Vec<Outcome> {
    Scheduler::default().decide(problem, options, &Control::new(PATIENCE)).unwrap().outcomes
}
