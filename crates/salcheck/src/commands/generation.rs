//! `salcheck tests`.

use std::io;
use std::path::{Component, Path, PathBuf};

use sal_verify::{Aims, Config, Criterion, Diagnostic, GoalStatus, TestGoal, TestSuite, Verifier};
use serde::Serialize;
use serde_json::Value;

use super::one_file::{exit_for, refuse, with_file};
use crate::args::{Cover, TestFormat, Tests};
use crate::door::{Door, Kind, seal};
use crate::exit::Exit;
use crate::output::human::{section, section_width};
use crate::output::{json, print_plain, print_styled, printable, table};

/// A file of runs for `salcheck replay`, and a report on the goals.
#[derive(Serialize)]
struct Document<'a> {
    #[serde(flatten)]
    runs: Value,
    goals: &'a [TestGoal],
    diagnostics: &'a [Diagnostic],
}

pub fn tests(args: &Tests) -> io::Result<Exit> {
    let output = args.destination.output.as_deref();
    let format = match (args.format, output) {
        (Some(TestFormat::Human), Some(_)) => return Err(io::Error::other("--output takes the format json or csv")),
        (Some(format), _) => format,
        (None, Some(path)) if path.extension().is_some_and(|it| it.eq_ignore_ascii_case("csv")) => TestFormat::Csv,
        (None, Some(_)) => TestFormat::Json,
        (None, None) => TestFormat::Human,
    };
    // It should fail now, and not after a long search.
    output.map(|path| Door::new([args.file.clone()], args.destination.force).open(path)).transpose()?;
    let criterion = match args.cover {
        Some(Cover::Branches) => Some(Criterion::Branches),
        cover => (cover.is_some() || args.goal.is_empty() || args.each_instance).then_some(Criterion::Commands),
    };
    let aims = Aims { criterion, each_instance: args.each_instance, named: args.goal.clone(), ..Aims::default() };
    let verifier = Verifier::new(Config::default());
    verifier.warm();
    let generated = with_file(&args.file, args.flags.settings(), |db, file, request| {
        verifier.generate(sal_verify::plan_generation(db, file, &args.module, &aims, request)?, &|| false)
    });
    let document = |suite: &TestSuite, diagnostics: &[Diagnostic]| {
        let model = output.and_then(|path| from_folder_of(path, &args.file)).unwrap_or_else(|| args.file.clone());
        let runs = suite.runs(Some(model.to_string_lossy().into_owned()), args.locals).to_json();
        let runs = serde_json::from_str(&runs).expect("it has just been written");
        json::render(Document { runs, goals: &suite.goals, diagnostics }, None)
    };
    let (suite, inputs) = match generated {
        Ok(generated) => generated,
        Err(errors) if format == TestFormat::Json && output.is_none() => {
            print_plain(&document(&TestSuite { module: args.module.clone(), ..TestSuite::default() }, &errors))?;
            return Ok(exit_for(&errors));
        }
        Err(errors) => return Ok(refuse(&errors)),
    };
    let text = match format {
        TestFormat::Human => None,
        TestFormat::Json => Some(document(&suite, &[])),
        TestFormat::Csv => Some(suite.csv(args.locals)),
    };
    match (text, output) {
        (Some(text), Some(path)) => {
            let text = if format == TestFormat::Json { seal(Kind::Json, &text) } else { text };
            Door::new(inputs, args.destination.force).open(path)?.write(text.as_bytes())?;
            print_styled(&goal_lines(&suite, false))?;
        }
        (Some(text), None) => print_plain(&text)?,
        (None, _) => {
            let lines = |test: &sal_verify::Test| table::lines_within(&test.trace, section_width(), true);
            let tests: String = suite.tests.iter().map(|test| section(&test.name, lines(test))).collect();
            print_styled(format!("{tests}\n{}", goal_lines(&suite, true)).trim_start_matches('\n'))?;
        }
    }
    Ok(if suite.is_complete() { Exit::Success } else { Exit::Undecided })
}

/// A line for each goal, and the totals.
fn goal_lines(suite: &TestSuite, with_covered: bool) -> String {
    let line = |goal: &TestGoal| {
        let place = format!("{}:{}", goal.location.file.display(), goal.location.line);
        let words = [&goal.text, &goal.explanation(), &format!("({place})")].map(|part| printable(part));
        let words: Vec<String> = words.into_iter().filter(|part| !part.is_empty()).collect();
        format!("{:<11} {}\n", goal.status.name(), words.join(" "))
    };
    let goals = suite.goals.iter().filter(|goal| with_covered || goal.status != GoalStatus::Covered);
    let lines: String = goals.map(line).collect();
    format!("{lines}{}{}\n", if lines.is_empty() { "" } else { "\n" }, suite.summary())
}

/// The way to `target` from the folder that holds `file`.
fn from_folder_of(file: &Path, target: &Path) -> Option<PathBuf> {
    let (folder, target) =
        (std::path::absolute(file).ok()?.parent()?.canonicalize().ok()?, target.canonicalize().ok()?);
    let shared = folder.components().zip(target.components()).take_while(|(one, other)| one == other).count();
    let up = folder.components().skip(shared).map(|_| Component::ParentDir);
    Some(if shared == 0 { target.clone() } else { up.chain(target.components().skip(shared)).collect() })
}
