mod inference;
mod oracle;

use std::time::Duration;

use sal_ir::{Control, Engine, Event, Options, Problem, Verdict};

/// Engines that work answer long before this.
const PATIENCE: Duration = Duration::from_secs(120);

fn with(engine: Engine) -> Options {
    Options { engine, timeout: PATIENCE, ..Options::default() }
}

/// The verdict on each goal, all of which are targets.
fn verdicts(problem: &Problem, options: &Options) -> Vec<Verdict> {
    let mut verdicts = vec![None; problem.goals.len()];
    for event in Control::new(PATIENCE, drop).collect(PATIENCE, |control| sal_engines::run(problem, options, control)) {
        match event {
            Event::Verdict { goal, outcome } => assert_eq!(verdicts[goal].replace(outcome.verdict), None),
            Event::InternalError { message, .. } => panic!("{message}"),
            _ => {}
        }
    }
    verdicts.into_iter().map(Option::unwrap).collect()
}
