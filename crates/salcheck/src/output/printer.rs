//! Prints a report in the chosen format: for people as it grows, for programs at its end.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use sal_verify::{Diagnostic, Report, Status};

use super::combine::combine;
use super::human::Human;
use super::{complain, github, html, json, junit, print_plain, print_styled, printable, sarif, summary};
use crate::args::{Format, Output};
use crate::door::{Door, Kind, seal};
use sal_verify::Shard;

/// A run that ends within this time is printed in the order of its files. After it, results come as they are found.
const ORDERLY_ON_TERMINAL: Duration = Duration::from_millis(300);
const ORDERLY_ELSEWHERE: Duration = Duration::from_secs(3);

pub struct Printer<'a> {
    options: &'a Output,
    /// The files that the run has read.
    pub inputs: BTreeSet<PathBuf>,
    human: Human,
    started: Instant,
    printed_diagnostics: HashSet<Identity>,
    /// By part and index. An internal error can change a result that was final.
    printed_results: HashMap<(usize, usize), (Status, usize)>,
    progress: Option<ProgressBar>,
    /// Nothing has been printed, or an empty line last.
    after_gap: bool,
}

/// A warning that one model waives may be denied in another.
type Identity = (sal_verify::Location, String, Option<String>, bool);

fn identity(diagnostic: &Diagnostic) -> Identity {
    let (location, what, place) = diagnostic.identity();
    (location.clone(), what.to_owned(), place.map(str::to_owned), diagnostic.denied)
}

impl<'a> Printer<'a> {
    /// It fails at once, and not after a long run, if the page would replace a file that it may not.
    pub fn new(options: &'a Output, inputs: &[PathBuf]) -> io::Result<Printer<'a>> {
        if let Some(path) = &options.report {
            Door::new(inputs.to_vec(), options.force).open(path)?;
        }
        Ok(Printer {
            options,
            inputs: inputs.iter().cloned().collect(),
            human: Human { quiet: options.quiet, verbose: options.verbose, show_invariant: options.show_invariant },
            started: Instant::now(),
            printed_diagnostics: HashSet::new(),
            printed_results: HashMap::new(),
            progress: None,
            after_gap: true,
        })
    }

    /// Shows the state of a run that is not over. Parts are only ever added to.
    pub fn refresh(&mut self, parts: &[Report]) -> io::Result<()> {
        let elapsed = self.started.elapsed();
        if elapsed >= ORDERLY_ON_TERMINAL && !self.options.quiet && io::stderr().is_terminal() {
            self.show_progress(parts);
        }
        let orderly = if io::stdout().is_terminal() { ORDERLY_ON_TERMINAL } else { ORDERLY_ELSEWHERE };
        if elapsed >= orderly { self.print_news(parts) } else { Ok(()) }
    }

    fn show_progress(&mut self, parts: &[Report]) {
        let results = || parts.iter().flat_map(|part| &part.results);
        let running = results().filter(|result| result.status == Status::Running).take(8).map(|result| {
            result.title() + &result.safe_to.map(|depth| format!(" (depth {depth})")).unwrap_or_default()
        });
        let bar = self.progress.get_or_insert_with(|| {
            let style = ProgressStyle::with_template("{spinner} {elapsed} {pos}/{len} {wide_msg}");
            ProgressBar::new(0).with_style(style.expect("the template is valid"))
        });
        bar.set_length(results().count() as u64);
        bar.set_position(results().filter(|result| result.status.is_final()).count() as u64);
        bar.set_message(printable(&running.collect::<Vec<_>>().join(", ")));
        bar.tick();
    }

    fn print_news(&mut self, parts: &[Report]) -> io::Result<()> {
        if self.options.format != Format::Human {
            return Ok(());
        }
        let mut text = String::new();
        for (number, part) in parts.iter().enumerate() {
            // A finding of a sweep waits for the end, when all its instances are known.
            text += &self.news_among(part.diagnostics.iter().filter(|diagnostic| diagnostic.instances.is_empty()));
            for (index, result) in part.results.iter().enumerate().filter(|(_, result)| result.status.is_final()) {
                let state = (result.status, result.blocked.len());
                if self.printed_results.insert((number, index), state) != Some(state) {
                    text += &self.human.result(result);
                }
            }
        }
        self.print(&text)
    }

    fn news_among<'d>(&mut self, diagnostics: impl Iterator<Item = &'d Diagnostic>) -> String {
        let new = diagnostics.filter(|diagnostic| self.printed_diagnostics.insert(identity(diagnostic)));
        new.map(|diagnostic| self.human.diagnostic(diagnostic)).collect()
    }

    /// Never prints two empty lines in a row.
    fn print(&mut self, text: &str) -> io::Result<()> {
        let text = if self.after_gap { text.trim_start_matches('\n') } else { text };
        if text.is_empty() {
            return Ok(());
        }
        self.after_gap = text.ends_with("\n\n");
        match &self.progress {
            Some(bar) => bar.suspend(|| print_styled(text)),
            None => print_styled(text),
        }
    }

    /// Prints the rest, and returns the parts as one report.
    pub fn finish(
        mut self,
        parts: Vec<Report>,
        shard: Option<Shard>,
        certificates: Option<&Path>,
    ) -> io::Result<Report> {
        self.progress.take().inspect(|bar| bar.finish_and_clear());
        self.print_news(&parts)?;
        let mut report = combine(parts, shard.is_none());
        // A merged report tells which files its results came from.
        self.inputs.extend(report.results.iter().flat_map(|result| &result.files).cloned());
        let door = Door::new(std::mem::take(&mut self.inputs), self.options.force);
        let certified =
            certificates.map_or(Ok(()), |folder| super::certificates::write(folder, &mut report.results, &door));
        match self.options.format {
            Format::Human => {
                let late = self.news_among(report.diagnostics.iter());
                self.print(&if late.is_empty() { late } else { format!("\n{late}") })?;
                self.print(&self.human.ending(&report, &summary(&report)))?;
            }
            Format::Json => print_plain(&json::render(&report, shard))?,
            Format::Sarif => print_plain(&sarif::render(&report))?,
            Format::Junit => print_plain(&junit::render(&report))?,
            Format::Github => print_plain(&github::render(&report))?,
        }
        for message in &report.internal_errors {
            complain(&format!("internal error: {}\n", printable(message)));
        }
        if let Some(path) = &self.options.report {
            door.open(path)?.write(seal(Kind::Html, &html::render(&report)).as_bytes())?;
        }
        certified.map(|()| report)
    }
}

impl Drop for Printer<'_> {
    fn drop(&mut self) {
        self.progress.take().inspect(|bar| bar.finish_and_clear());
    }
}
