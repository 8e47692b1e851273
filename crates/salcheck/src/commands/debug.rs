//! `dap`, `simulate --interactive` and `replay`, which step through a module.

use std::collections::BTreeSet;
use std::io::{self, BufRead, IsTerminal};
use std::path::{Path, PathBuf};

use sal_dap::{Console, read_runs};
use sal_verify::debug::{Beginning, Interrupter, Launch, Replayed};
use sal_verify::{Config, Diagnostic, RunFile, Verifier};
use serde::Serialize;

use super::one_file::{exit_for, refuse, with_file};
use crate::args::{Replay, Simulate, TraceFormat};
use crate::door::{Door, Kind, seal};
use crate::exit::Exit;
use crate::files;
use crate::output::{complain, json, print_plain, printable};

fn save(path: &Path, text: &str, inputs: &BTreeSet<PathBuf>, force: bool) -> io::Result<()> {
    let permit = Door::new(inputs.iter().cloned(), force).open(path)?;
    if !permit.is_file() {
        return Err(io::Error::other(format!("{} is not a plain file", path.display())));
    }
    permit.write(seal(Kind::Json, text).as_bytes())
}

pub fn dap() -> io::Result<Exit> {
    sal_dap::serve(&save).map(|()| Exit::Success)
}

fn print_lines(text: &str) -> io::Result<()> {
    print_plain(&text.lines().map(|line| printable(line) + "\n").collect::<String>())
}

pub fn interact(args: &Simulate) -> io::Result<Exit> {
    let beginning = match (&args.run, args.assertion.clone()) {
        (Some(path), assertion) => {
            let (runs, _) = read_runs(path).map_err(io::Error::other)?;
            let module = Some(args.module.clone()).filter(|module| !module.is_empty()).unwrap_or(runs.module);
            Beginning::Saved { runs: RunFile { module, ..runs }, assertion }
        }
        (None, Some(assertion)) => Beginning::Assertion(assertion),
        (None, None) => Beginning::Module(args.module.clone()),
    };
    let (verifier, interrupter) = (Verifier::new(Config::default()), Interrupter::default());
    verifier.warm();
    let launch = Launch { beginning, step: None, seed: args.seed, verifier, interrupter: interrupter.clone() };
    let outcome = with_file(&args.file, args.flags.settings(), |db, file, request| {
        let (session, notes) = launch.start(db, file, request)?;
        Ok(converse(Console::new(session, &save, PathBuf::new()), &notes, &interrupter))
    });
    outcome.map_or_else(|errors| Ok(refuse(&errors)), |(exit, _)| exit)
}

/// A script stops at its first error. A person gets a prompt, and can interrupt a search.
fn converse(mut console: Console, notes: &[String], interrupter: &Interrupter) -> io::Result<Exit> {
    let is_person = io::stdin().is_terminal();
    if is_person {
        let interrupter = interrupter.clone();
        // Without a handler Ctrl-C ends the session instead.
        let _ = ctrlc::set_handler(move || interrupter.interrupt());
        print_lines("Type `help` for the commands, Enter for a step, and `quit` to leave.")?;
    }
    print_lines(&[notes, &[console.arrival(None)]].concat().join("\n"))?;
    let mut lines = io::stdin().lock().lines();
    loop {
        print_plain(if is_person { "> " } else { "" })?;
        let Some(line) = lines.next().transpose()? else { return Ok(Exit::Success) };
        let line = match line.trim_start_matches('\u{feff}').trim() {
            "quit" | "exit" => return Ok(Exit::Success),
            "" if is_person => "step",
            line if line.is_empty() || line.starts_with('%') => continue,
            line => line,
        };
        if !is_person {
            print_lines(&format!("> {line}"))?;
        }
        interrupter.clear();
        match console.execute(line) {
            Ok(reply) => print_lines(&reply.text)?,
            Err(why) => {
                complain(&format!("error: {}\n", printable(&why)));
                if !is_person {
                    return Ok(Exit::BadInput);
                }
            }
        }
    }
}

#[derive(Default, Serialize)]
struct Replays {
    diagnostics: Vec<Diagnostic>,
    runs: Vec<Entry>,
}

#[derive(Serialize)]
struct Entry {
    file: String,
    status: &'static str,
    #[serde(flatten)]
    replayed: Replayed,
}

pub fn replay(args: &Replay) -> io::Result<Exit> {
    let (verifier, mut all) = (Verifier::new(Config::default()), Replays::default());
    verifier.warm();
    let is_model = |path: &&PathBuf| {
        path.extension().is_some_and(|it| it.eq_ignore_ascii_case("sal") || it.eq_ignore_ascii_case("hsal"))
    };
    let (models, files): (Vec<&PathBuf>, Vec<&PathBuf>) = args.paths.iter().partition(is_model);
    if models.len() > 1 || files.is_empty() {
        return Err(io::Error::other("expected files of runs, and at most one model"));
    }
    for path in files {
        match replay_file(path, models.first().copied(), args, &verifier) {
            Ok(runs) => all.runs.extend((1..).zip(runs).map(|(number, mut replayed)| {
                if replayed.name.is_empty() {
                    replayed.name = format!("run {number}");
                }
                let status =
                    replayed.departure.as_ref().map_or("replays", |it| if it.certain { "departs" } else { "unknown" });
                Entry { file: path.display().to_string(), status, replayed }
            })),
            Err(errors) => all.diagnostics.extend(errors),
        }
    }
    match args.format {
        TraceFormat::Json => print_plain(&json::render(&all, None))?,
        TraceFormat::Human => {
            refuse(&all.diagnostics);
            all.runs.iter().try_for_each(|entry| print_plain(&describe(entry)))?;
        }
    }
    let any = |status: &str| all.runs.iter().any(|entry| entry.status == status);
    let mut departures = all.runs.iter().filter_map(|entry| entry.replayed.departure.as_ref());
    Ok(match exit_for(&all.diagnostics) {
        _ if departures.any(|it| !it.certain && it.reason.starts_with("internal error")) => Exit::Internal,
        Exit::Success if any("departs") => Exit::Contradicted,
        Exit::Success if any("unknown") => Exit::Undecided,
        exit => exit,
    })
}

fn replay_file(
    path: &Path,
    model: Option<&PathBuf>,
    args: &Replay,
    verifier: &Verifier,
) -> Result<Vec<Replayed>, Vec<Diagnostic>> {
    let fail = |why: &str| vec![files::error("unreadable", path, why)];
    let (mut runs, own_model) = read_runs(path).map_err(|why| fail(&why))?;
    let model =
        model.cloned().or(own_model).ok_or_else(|| fail("these runs do not name their model; give its path too"))?;
    runs.module = args.module.clone().unwrap_or(runs.module);
    let replay = |db: &_, file, request: &_| sal_verify::debug::replay((db, file, request), &runs, verifier);
    Ok(with_file(&model, args.flags.settings(), replay)?.0)
}

fn describe(Entry { file, replayed: Replayed { name, steps, departure, notes }, .. }: &Entry) -> String {
    let mut lines = match departure {
        None => vec![format!("{file}: {name} replays ({steps} step{})", if *steps == 1 { "" } else { "s" })],
        Some(it) => vec![
            format!("{file}: {name} {}", it.describe()),
            format!("  --> {}:{}:{}", it.location.file.display(), it.location.line, it.location.column),
        ],
    };
    lines.extend(notes.iter().map(|note| format!("  note: {note}")));
    lines.iter().map(|line| printable(line) + "\n").collect()
}
