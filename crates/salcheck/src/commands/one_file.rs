//! `simulate`, `export` and `abstract`, which each make one thing of one file.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use sal_sema::{Database, File};
use sal_verify::settings::Settings;
use sal_verify::{Config, Diagnostic, ExportFormat, Keep, Request, Severity, Trace, Verifier};
use serde::Serialize;

use crate::args::{Abstract, Destination, Export, Simulate, TraceFormat};
use crate::door::{Door, Kind, seal};
use crate::exit::Exit;
use crate::files;
use crate::output::human::Human;
use crate::output::{complain, json, print_plain, print_styled};

/// What `work` makes of a file and the files that it read, or every error in the way.
pub(super) fn with_file<T>(
    path: &Path,
    settings: Settings,
    work: impl FnOnce(&Database, File, &Request) -> Result<T, Box<Diagnostic>>,
) -> Result<(T, BTreeSet<PathBuf>), Vec<Diagnostic>> {
    if settings.instances.len() > 1 {
        return Err(vec![files::error("unused-instance", path, "this command takes one instance, not a sweep")]);
    }
    let db = Database::new();
    let file = db.file(path);
    let request = Request { settings, shown_as: Some(path.to_owned()), ..Request::default() };
    let mut errors = sal_verify::front_end_diagnostics(&db, file, &request);
    errors.extend(sal_verify::settings_diagnostics(&db, file, &request));
    // Of the warnings, only this one puts in doubt which model the output is of.
    let shadowed = errors.iter().filter(|diagnostic| diagnostic.code == "shadowed-context");
    shadowed.for_each(|warning| complain(&Human::default().diagnostic(warning)));
    errors.retain(|diagnostic| diagnostic.severity == Severity::Error);
    if !errors.is_empty() {
        return Err(errors);
    }
    let made = work(&db, file, &request).map_err(|error| vec![*error])?;
    Ok((made, sal_verify::files_read(&db, file, &request)))
}

pub(super) fn refuse(errors: &[Diagnostic]) -> Exit {
    errors.iter().for_each(|error| complain(&Human::default().diagnostic(error)));
    exit_for(errors)
}

pub(super) fn exit_for(errors: &[Diagnostic]) -> Exit {
    match errors.first() {
        None => Exit::Success,
        Some(error) if error.code == "internal-error" => Exit::Internal,
        Some(_) => Exit::BadInput,
    }
}

/// The variable `order` of an SMV model goes into a file beside it.
pub(super) fn deliver(
    text: &str,
    order: Option<&str>,
    to: &Destination,
    inputs: BTreeSet<PathBuf>,
) -> io::Result<Exit> {
    let Some(path) = &to.output else { return print_plain(text).map(|()| Exit::Success) };
    let door = Door::new(inputs, to.force);
    let mut outputs = vec![(door.open(path)?, text)];
    if let Some(order) = order.filter(|_| outputs[0].0.is_file() && path.extension().is_none_or(|end| end != "ord")) {
        outputs.push((door.open_order(&path.with_extension("ord"), order, path)?, order));
    }
    outputs.into_iter().try_for_each(|(permit, text)| permit.write(text.as_bytes()))?;
    Ok(Exit::Success)
}

#[derive(Serialize)]
struct Simulation<'a> {
    diagnostics: &'a [Diagnostic],
    module: &'a str,
    trace: Option<&'a Trace>,
    blocked: &'a [sal_verify::Note],
}

pub fn simulate(args: &Simulate) -> io::Result<Exit> {
    let verifier = Verifier::new(Config::default());
    verifier.warm();
    let run = with_file(&args.file, args.flags.settings(), |db, file, request| {
        let plan = sal_verify::plan_simulation(db, file, &args.module, request)?;
        verifier.simulate(plan, args.steps, args.seed)
    });
    let blocked = run.as_ref().map(|(run, _)| run.blocked.clone()).unwrap_or_default();
    let run = run.map(|(run, _)| run.trace);
    match (args.format, &run) {
        (TraceFormat::Json, _) => {
            let diagnostics = run.as_ref().err().map_or(&[][..], Vec::as_slice);
            print_plain(&json::render(
                Simulation { diagnostics, module: &args.module, trace: run.as_ref().ok(), blocked: &blocked },
                None,
            ))?;
            Ok(exit_for(diagnostics))
        }
        (TraceFormat::Human, Ok(trace)) => {
            let steps = trace.states.len().saturating_sub(1);
            let stuck = (steps < args.steps).then(|| match trace.ends_in_deadlock {
                true => {
                    blocked.iter().map(|note| format!("  line {}: {}\n", note.location.line, note.message)).collect()
                }
                false => format!("\nNo step was found from step {steps}.\n"),
            });
            print_styled(
                &(Human::default().trace(trace).trim_start_matches('\n').to_owned() + &stuck.unwrap_or_default()),
            )?;
            Ok(Exit::Success)
        }
        (TraceFormat::Human, Err(errors)) => Ok(refuse(errors)),
    }
}

pub fn export(args: &Export) -> io::Result<Exit> {
    let exported = with_file(&args.file, args.flags.settings(), |db, file, request| {
        sal_verify::export(db, file, &args.assertion, args.to, request)
    });
    let kind = match args.to {
        ExportFormat::Smv => Kind::Smv,
        ExportFormat::Promela => Kind::Promela,
        ExportFormat::Chc => Kind::SmtLib,
    };
    match exported {
        Ok((exported, inputs)) => {
            deliver(&seal(kind, &exported.text), exported.variable_order.as_deref(), &args.destination, inputs)
        }
        Err(errors) => Ok(refuse(&errors)),
    }
}

/// With the files that it read.
pub fn abstraction_of(
    path: &Path,
    settings: Settings,
    keep: Keep,
) -> Result<(String, BTreeSet<PathBuf>), Vec<Diagnostic>> {
    let (made, inputs) =
        with_file(path, settings, |db, file, request| sal_verify::abstraction(db, file, request, keep))?;
    made.warnings.iter().for_each(|warning| complain(&Human::default().diagnostic(warning)));
    Ok((seal(Kind::Sal, &made.text), inputs))
}

pub fn abstraction(args: &Abstract) -> io::Result<Exit> {
    match abstraction_of(&args.file, args.flags.settings(), Keep::Sound) {
        Ok((text, inputs)) => deliver(&text, None, &args.destination, inputs),
        Err(errors) => Ok(refuse(&errors)),
    }
}
