//! A picture of a module: its components and the variables between them, or the state machine of one variable.

mod dot;
mod structure;

use std::time::Duration;

use sal_analyses::{Knowledge, MOST_VALUES};
use sal_ir::{Options, System, VarId};
use sal_sema::{Database, File};
use serde::Serialize;

use crate::errand::{Errand, Interest};
use crate::settings::suggest;
use crate::worker::{Order, Reply};
use crate::{Command, Diagnostic, Location, Request, Severity, Verifier};
pub use structure::Structure;

/// For a state machine, unless the settings give a limit. What is not settled by then is drawn as possible.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Serialize)]
pub struct Picture {
    pub module: String,
    #[serde(flatten)]
    pub structure: Structure,
    /// Those that have a state machine.
    pub variables: Vec<String>,
    pub machine: Option<Machine>,
}

#[derive(Serialize)]
pub struct Machine {
    pub variable: String,
    pub location: Location,
    /// Otherwise the time ran out, and edges may be missing.
    pub complete: bool,
    pub states: Vec<MachineState>,
    pub edges: Vec<Edge>,
}

#[derive(Serialize)]
pub struct MachineState {
    pub value: String,
    pub initial: bool,
    pub status: Knowledge,
}

/// A command that takes the variable from one value to another in some state, reachable or not.
#[derive(Serialize)]
pub struct Edge {
    pub from: usize,
    pub to: usize,
    pub command: Option<Command>,
    /// The command, in as few words as tell it from the others.
    pub title: String,
    pub status: Knowledge,
}

/// What [`Verifier::picture`] needs of the database.
pub struct PicturePlan {
    errand: Errand,
    module: String,
    variable: Option<VarId>,
}

/// With `variable`, the picture has its state machine. Of a sweep, the first instance is taken.
pub fn plan_picture(
    db: &Database,
    file: File,
    (module, variable): (&str, Option<&str>),
    request: &Request,
) -> Result<PicturePlan, Box<Diagnostic>> {
    let mut errand = Errand::new(db, file, module, request)?;
    let Options { jobs, memory_megabytes, hybrid, .. } = errand.options.clone();
    let timeout = crate::file_settings(db, file, request).timeout.unwrap_or(DEFAULT_TIMEOUT);
    errand.options = Options { timeout, jobs, memory_megabytes, hybrid, ..Options::default() };
    let found = variable.map(|name| find(&errand.lowered.system, name)).transpose();
    let refusal = |why| Diagnostic::new(Severity::Error, "no-state-machine", errand.location.clone(), why);
    Ok(PicturePlan { variable: found.map_err(refusal)?, module: module.to_owned(), errand })
}

/// Those with few values that the module itself sets.
fn drawable(system: &System) -> Vec<VarId> {
    let own: rustc_hash::FxHashSet<VarId> = system.process.bases().iter().flat_map(|base| base.own_vars()).collect();
    let is_small = |var: VarId| system.terms.domain_size(var).is_some_and(|size| size <= MOST_VALUES);
    let scalars = system.entries(&system.vars).into_iter().filter(|entry| entry.leaves.len() == 1);
    scalars.map(|entry| entry.leaves[0]).filter(|&var| own.contains(&var) && is_small(var)).collect()
}

fn find(system: &System, wanted: &str) -> Result<VarId, String> {
    let (drawable, name) = (drawable(system), |var: &VarId| system.terms.info(*var).name.as_str());
    let is_wanted = |var: &&VarId| name(var).replace(' ', "") == wanted.replace(' ', "");
    match system.vars.iter().find(is_wanted) {
        Some(var) if drawable.contains(var) => Ok(*var),
        Some(var) if system.inputs.contains(var) => Err(format!("`{wanted}` is an input, so any step may change it")),
        Some(_) => Err(format!("`{wanted}` is not a variable of the module's own with up to {MOST_VALUES} values")),
        None => {
            let part = drawable
                .iter()
                .map(name)
                .find(|it| it.strip_prefix(wanted).is_some_and(|it| it.starts_with(['[', '.'])));
            Err(match (part, suggest(wanted, drawable.iter().map(name))) {
                (Some(part), _) => format!("`{wanted}` has several parts; choose one, such as `{part}`"),
                (None, Some(hint)) => format!("the module has no variable `{wanted}`; {hint}"),
                (None, None) => format!("the module has no variable `{wanted}`"),
            })
        }
    }
}

impl PicturePlan {
    pub fn interest(&self) -> Interest {
        self.errand.interest()
    }
}

impl Verifier {
    /// For a state machine, it blocks for about the plan's time limit at most.
    pub fn picture(&self, PicturePlan { errand, module, variable }: PicturePlan) -> Result<Picture, Box<Diagnostic>> {
        let system = &errand.lowered.system;
        Ok(Picture {
            module,
            structure: Structure::new(system, &errand.lowered.places, &errand.location),
            variables: drawable(system).into_iter().map(|var| system.terms.info(var).name.clone()).collect(),
            machine: variable.map(|var| self.machine(&errand, var)).transpose()?,
        })
    }

    fn machine(&self, errand: &Errand, var: VarId) -> Result<Machine, Box<Diagnostic>> {
        let (system, places) = (&errand.lowered.system, &errand.lowered.places);
        let order = Order::Machine { system: system.clone(), options: errand.options.clone(), var };
        let read = |reply| if let Reply::Machine(found) = reply { Some(found) } else { None };
        let found = errand.run(&self.pool, &order, ("no-state-machine", "cannot draw this state machine"), read)?;
        let (terms, bases) = (&system.terms, system.process.bases());
        let is_one_component = found.moves.iter().all(|it| it.fired.base == found.moves[0].fired.base);
        let edge = |it: &sal_analyses::Move| {
            let (base, written) = (bases[it.fired.base], &bases[it.fired.base].commands[it.fired.command]);
            let command = places.command(base, written);
            let title = match &command {
                Some(command) if is_one_component && !command.is_implicit => {
                    Command { module: String::new(), ..command.clone() }.title()
                }
                Some(command) => command.title(),
                None => base.name.clone(),
            };
            Edge { from: it.from, to: it.to, command, title, status: it.knowledge }
        };
        let state = |(&(initial, status), index)| MachineState {
            value: terms.show_value(&terms.domain_value(var, index)),
            initial,
            status,
        };
        let declared = terms.info(var).origin.and_then(|origin| places.location(origin));
        Ok(Machine {
            variable: terms.info(var).name.clone(),
            location: declared.unwrap_or_else(|| errand.location.clone()),
            complete: found.is_complete,
            states: found.values.iter().zip(0..).map(state).collect(),
            edges: found.moves.iter().map(edge).collect(),
        })
    }
}

impl Picture {
    pub fn locations_mut(&mut self) -> impl Iterator<Item = &mut Location> {
        let machine = self.machine.iter_mut().flat_map(|machine| {
            let commands = machine.edges.iter_mut().flat_map(|edge| &mut edge.command);
            commands.map(|command| &mut command.location).chain([&mut machine.location])
        });
        self.structure.locations_mut().chain(machine)
    }
}
