//! Random runs of a module.

use sal_ir::Options;
use sal_sema::{Database, File};

use crate::answer::NamedTrace;
use crate::errand::{Errand, Interest};
use crate::worker::{Order, Reply};
use crate::{Diagnostic, Note, Request, Trace, TraceKind, Verifier};

/// A module that [`Verifier::simulate`] can run without the database.
pub struct SimulationPlan(Errand);

pub struct Simulation {
    pub trace: Trace,
    /// If it ends in a deadlock, why each command cannot fire there.
    pub blocked: Vec<Note>,
}

/// `module` is a name, or an expression such as `node[1]`. Of a sweep, the first instance is taken.
pub fn plan_simulation(
    db: &Database,
    file: File,
    module: &str,
    request: &Request,
) -> Result<SimulationPlan, Box<Diagnostic>> {
    Errand::new(db, file, module, request).map(SimulationPlan)
}

impl SimulationPlan {
    pub fn interest(&self) -> Interest {
        self.0.interest()
    }
}

impl Verifier {
    /// Blocks for about the plan's time limit at most. The run is shorter than `steps` if no further step was found.
    pub fn simulate(&self, plan: SimulationPlan, steps: usize, seed: u64) -> Result<Simulation, Box<Diagnostic>> {
        let SimulationPlan(errand) = plan;
        let (system, places) = (&errand.lowered.system, &errand.lowered.places);
        let options = Options { jobs: 1, ..errand.options.clone() };
        let order = Order::Simulate { system: system.clone(), options, steps, seed };
        let read = |reply| if let Reply::Simulated(run) = reply { Some(run) } else { None };
        let run = errand.run(&self.pool, &order, ("simulation-failed", "cannot simulate this module"), read)?;
        let note = |blocked: sal_ir::Finding| {
            let location = blocked.origin.and_then(|origin| places.location(origin));
            Note { location: location.unwrap_or_else(|| errand.location.clone()), message: blocked.message }
        };
        let blocked = if run.ends_in_deadlock { system.blocked_commands(0, &run) } else { Vec::new() };
        let trace = places.trace(system, &NamedTrace::new(system, run, TraceKind::Simulation));
        Ok(Simulation { trace, blocked: blocked.into_iter().map(note).collect() })
    }
}
