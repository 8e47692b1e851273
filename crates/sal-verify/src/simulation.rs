//! Random runs of a module.

use std::time::{Duration, Instant};

use sal_ir::Options;
use sal_sema::{Database, File};

use crate::answer::NamedTrace;
use crate::lowering::{self, Lowered};
use crate::outline::Outline;
use crate::sources::Sources;
use crate::worker::{Failure, Order, Reply};
use crate::{Diagnostic, Location, Request, Severity, Trace, TraceKind, Verifier};

const LAST_WORDS: Duration = Duration::from_millis(500);

/// A module that [`Verifier::simulate`] can run without the database.
pub struct SimulationPlan {
    lowered: Lowered,
    options: Options,
    location: Location,
}

/// `module` is a name, or an expression such as `node[1]`. Of a sweep, the first instance is taken.
pub fn plan_simulation(
    db: &Database,
    file: File,
    module: &str,
    request: &Request,
) -> Result<SimulationPlan, Box<Diagnostic>> {
    let sources = Sources::new(db, file, request);
    let outline = Outline::new(&sources, &request.settings);
    let (settings, location) = (&outline.file.settings, outline.module_location(module));
    match lowering::module(&sources, outline.instances(settings)[0], module, settings) {
        Ok(lowered) => Ok(SimulationPlan { lowered, options: Options { jobs: 1, ..settings.options() }, location }),
        Err(refusal) => Err(refusal.into_error(location)),
    }
}

impl Verifier {
    /// Blocks for at most the plan's time limit. The run is shorter than `steps` if no further step was found.
    pub fn simulate(&self, plan: SimulationPlan, steps: usize, seed: u64) -> Result<Trace, Box<Diagnostic>> {
        let SimulationPlan { lowered: Lowered { system, places, .. }, options, location } = plan;
        let fail = |code, cause: &str| {
            Box::new(Diagnostic::new(
                Severity::Error,
                code,
                location.clone(),
                format!("cannot simulate this module: {cause}"),
            ))
        };
        let lost = |failure| match failure {
            Failure::OutOfMemory => fail("simulation-failed", "the worker ran out of memory"),
            Failure::Crash(cause) => fail("simulation-failed", &cause),
            Failure::Panic(cause) => fail("internal-error", &cause),
        };
        let mut worker = self.pool.take(options.memory_megabytes).map_err(lost)?;
        let deadline = Instant::now() + options.timeout + LAST_WORDS;
        worker.send(&Order::Simulate { system: system.clone(), options, steps, seed });
        while Instant::now() < deadline {
            if let Some(Reply::Simulated(run)) = worker.receive(LAST_WORDS).map_err(lost)? {
                self.pool.give_back(worker);
                let run = run.map_err(|cause| fail("simulation-failed", &cause))?;
                return Ok(places.trace(&system, &NamedTrace::new(&system, run, TraceKind::Simulation)));
            }
        }
        Err(fail("simulation-failed", "the time is up"))
    }
}
