//! `simulate`, `export` and `abstract`, which each make one thing of one file.

use std::io;
use std::path::Path;

use sal_sema::{Database, File};
use sal_verify::settings::Settings;
use sal_verify::{Config, Diagnostic, Request, Severity, Trace, Verifier};
use serde::Serialize;

use crate::args::{Abstract, Export, Simulate, TraceFormat};
use crate::exit::Exit;
use crate::files;
use crate::output::human::Human;
use crate::output::{complain, json, print_plain, print_styled};

/// What `work` makes of a file, or every error in the way.
fn with_file<T>(
    path: &Path,
    settings: Settings,
    work: impl FnOnce(&Database, File, &Request) -> Result<T, Box<Diagnostic>>,
) -> Result<T, Vec<Diagnostic>> {
    if settings.instances.len() > 1 {
        return Err(vec![files::error("unused-instance", path, "this command takes one instance, not a sweep")]);
    }
    let db = Database::new();
    let file = db.file(path);
    let request = Request { settings, shown_as: Some(path.to_owned()), ..Request::default() };
    let mut errors = sal_verify::front_end_diagnostics(&db, file, &request);
    errors.extend(sal_verify::settings_diagnostics(&db, file, &request));
    errors.retain(|diagnostic| diagnostic.severity == Severity::Error);
    if errors.is_empty() { work(&db, file, &request).map_err(|error| vec![*error]) } else { Err(errors) }
}

fn refuse(errors: &[Diagnostic]) -> Exit {
    errors.iter().for_each(|error| complain(&Human::default().diagnostic(error)));
    exit_for(errors)
}

fn exit_for(errors: &[Diagnostic]) -> Exit {
    match errors.first() {
        None => Exit::Success,
        Some(error) if error.code == "internal-error" => Exit::Internal,
        Some(_) => Exit::BadInput,
    }
}

fn deliver(text: &str, output: Option<&Path>, input: &Path) -> io::Result<Exit> {
    match output {
        Some(path) if path.canonicalize().is_ok_and(|path| input.canonicalize().is_ok_and(|input| input == path)) => {
            return Err(io::Error::other(format!("`--output` would overwrite the model {}", input.display())));
        }
        Some(path) => files::replace(path, text.as_bytes())?,
        None => print_plain(text)?,
    }
    Ok(Exit::Success)
}

#[derive(Serialize)]
struct Simulation<'a> {
    diagnostics: &'a [Diagnostic],
    module: &'a str,
    trace: Option<&'a Trace>,
}

pub fn simulate(args: &Simulate) -> io::Result<Exit> {
    let verifier = Verifier::new(Config::default());
    verifier.warm();
    let run =
        with_file(&args.file, Settings { timeout: args.timeout, ..args.model.settings() }, |db, file, request| {
            let plan = sal_verify::plan_simulation(db, file, &args.module, request)?;
            verifier.simulate(plan, args.steps, args.seed)
        });
    match (args.format, &run) {
        (TraceFormat::Json, _) => {
            let diagnostics = run.as_ref().err().map_or(&[][..], Vec::as_slice);
            print_plain(&json::render(
                Simulation { diagnostics, module: &args.module, trace: run.as_ref().ok() },
                None,
            ))?;
            Ok(exit_for(diagnostics))
        }
        (TraceFormat::Human, Ok(trace)) => {
            let steps = trace.states.len().saturating_sub(1);
            let stuck = (steps < args.steps).then(|| format!("\nNo step was found from step {steps}.\n"));
            print_styled(
                &(Human::default().trace(trace).trim_start_matches('\n').to_owned() + &stuck.unwrap_or_default()),
            )?;
            Ok(Exit::Success)
        }
        (TraceFormat::Human, Err(errors)) => Ok(refuse(errors)),
    }
}

pub fn export(args: &Export) -> io::Result<Exit> {
    let exported = with_file(&args.file, args.model.settings(), |db, file, request| {
        sal_verify::export(db, file, &args.assertion, args.to, request)
    });
    match exported {
        Ok(exported) => {
            deliver(&exported.text, args.output.as_deref(), &args.file)?;
            match (exported.variable_order, &args.output) {
                (Some(order), Some(path)) if path.is_file() && path.extension().is_none_or(|end| end != "ord") => {
                    deliver(&order, Some(&path.with_extension("ord")), &args.file)
                }
                _ => Ok(Exit::Success),
            }
        }
        Err(errors) => Ok(refuse(&errors)),
    }
}

pub fn abstraction_of(path: &Path, settings: Settings) -> Result<String, Vec<Diagnostic>> {
    with_file(path, settings, sal_verify::abstraction)
}

pub fn abstraction(args: &Abstract) -> io::Result<Exit> {
    match abstraction_of(&args.file, args.model.settings()) {
        Ok(text) => deliver(&text, args.output.as_deref(), &args.file),
        Err(errors) => Ok(refuse(&errors)),
    }
}
