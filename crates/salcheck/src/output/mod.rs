//! One report, in every format.

mod advice;
pub mod answers;
mod certificates;
mod checks;
mod combine;
mod github;
mod html;
pub mod human;
pub mod json;
mod junit;
mod plot;
mod printer;
mod sarif;
pub mod table;

use std::io::{self, Write};
use std::path::Path;

use sal_verify::{AssertionResult, Diagnostic, Expectation, Report, Severity, Status, Trace};

pub use printer::Printer;

/// Writes to standard output, without styles unless it is a terminal that wants them.
/// A reader that has gone away is no error: the exit status still tells the verdict.
pub fn print_styled(text: &str) -> io::Result<()> {
    write_all(anstream::stdout().lock(), text)
}

pub fn print_plain(text: &str) -> io::Result<()> {
    write_all(io::stdout().lock(), text)
}

fn write_all(mut output: impl Write, text: &str) -> io::Result<()> {
    match output.write_all(text.as_bytes()).and_then(|()| output.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(io::Error::new(error.kind(), format!("cannot write to standard output: {error}")))
        }
        _ => Ok(()),
    }
}

/// Unlike `eprint!`, this does not panic when standard error is closed.
pub fn complain(text: &str) {
    let _ = anstream::stderr().write_all(text.as_bytes());
}

/// Keeps users' text from moving the cursor or starting a line of its own.
pub fn printable(text: &str) -> String {
    text.chars()
        .map(|c| {
            if c.is_whitespace() {
                ' '
            } else if c.is_control() {
                '\u{fffd}'
            } else {
                c
            }
        })
        .collect()
}

/// Text for XML and HTML, in an element or in an attribute with double quotes.
fn escape_markup(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '&' => escaped += "&amp;",
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '"' => escaped += "&quot;",
            '\n' | '\t' => escaped.push(c),
            _ if c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}') => escaped.push('\u{fffd}'),
            _ => escaped.push(c),
        }
    }
    escaped
}

pub fn portable_path(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// Whether the result lets the run exit with 0.
fn passes(result: &AssertionResult) -> bool {
    matches!(result.status, Status::Proved | Status::Refuted) && !result.contradicts_expectation() || result.is_waived()
}

/// Whether CI formats must speak of it.
fn is_notable(result: &AssertionResult) -> bool {
    !passes(result) || !result.unchecked.is_empty() || result.is_waived()
}

/// The rule under which CI formats file a notable result.
fn result_code(result: &AssertionResult) -> (&'static str, Severity) {
    match result.status {
        _ if result.is_waived() => ("unknown", Severity::Note),
        _ if passes(result) => ("unchecked", Severity::Note),
        Status::Refuted => ("refuted", Severity::Error),
        Status::Proved => ("unexpectedly-proved", Severity::Error),
        Status::Error => ("not-checked", Severity::Error),
        Status::Conditional => ("conditional", Severity::Warning),
        Status::Unknown | Status::Queued | Status::Running => ("unknown", Severity::Warning),
    }
}

/// A sentence about a result.
fn describe(result: &AssertionResult) -> String {
    let title = result.title();
    match (result.status, result.expected) {
        (Status::Proved, Expectation::Refuted) => format!("`{title}` is proved, but was expected to be refuted"),
        (Status::Error, _) if result.trace.is_some() => format!("`{title}` is not proved: {}", result.explanation()),
        (Status::Error, _) => format!("`{title}` was not checked: {}", result.explanation()),
        (Status::Refuted, _) if result.deadlock => {
            format!("`{title}` can deadlock {}", result.trace.as_ref().map(Trace::length_in_words).unwrap_or_default())
        }
        (Status::Refuted, _) => format!("`{title}` is refuted {}", result.explanation()),
        (status, _) => format!("`{title}` is {} ({})", status.name(), result.explanation()),
    }
}

fn describe_with_trace(result: &AssertionResult) -> String {
    let traces = result.trace.iter().chain(&result.witness);
    let traces = traces.map(|trace| format!("\n\n{}:\n{}", trace.kind.title(), table::trace_lines(trace).join("\n")));
    let refusals = human::note_lines(&result.refusals, result).into_iter().map(|line| format!("\nrefused at {line}"));
    describe(result) + &traces.chain(refusals).collect::<String>()
}

fn with_help(diagnostic: &Diagnostic) -> String {
    let remarks = diagnostic.help.iter().cloned().chain(gate_remark(diagnostic));
    diagnostic.message.clone() + &remarks.map(|remark| format!(" ({remark})")).collect::<String>()
}

/// Why a warning is shown as an error, or as a note.
fn gate_remark(diagnostic: &Diagnostic) -> Option<String> {
    let denied = diagnostic.denied.then(|| "warnings are denied: mend this one, or waive it with a reason".to_owned());
    denied.or(diagnostic.waived.as_ref().map(|reason| format!("waived: {reason}")))
}

/// Such as `3 proved, 1 refuted as expected, 2 warnings`.
fn summary(report: &Report) -> String {
    let results =
        |status, passing| report.results.iter().filter(|r| r.status == status && passes(r) == passing).count();
    let judged =
        |severity, level| report.diagnostics.iter().filter(|d| d.severity == severity && d.level() == level).count();
    let diagnostics = |severity| judged(severity, severity);
    let counts = [
        (results(Status::Proved, true), "proved", ""),
        (results(Status::Refuted, true), "refuted as expected", ""),
        (results(Status::Refuted, false), "refuted", ""),
        (results(Status::Proved, false), "proved unexpectedly", ""),
        (results(Status::Conditional, false), "conditional", ""),
        (results(Status::Unknown, false), "unknown", ""),
        (results(Status::Unknown, true), "unknown but waived", ""),
        (results(Status::Error, false), "not checked", ""),
        (diagnostics(Severity::Error), "error", "s"),
        (diagnostics(Severity::Warning), "warning", "s"),
        (judged(Severity::Warning, Severity::Error), "denied warning", "s"),
        (judged(Severity::Warning, Severity::Note), "waived warning", "s"),
        (report.internal_errors.len(), "internal error", "s"),
    ];
    let phrase = |(count, what, plural)| format!("{count} {what}{}", if count == 1 { "" } else { plural });
    let phrases: Vec<String> = counts.into_iter().filter(|(count, ..)| *count > 0).map(phrase).collect();
    if phrases.is_empty() { "no problems found".to_owned() } else { phrases.join(", ") }
}
