//! Verdicts and findings as diagnostics.

use sal_ir::Reason;
use sal_verify::{AssertionResult, Command, Location, Severity, State, Status, Trace};
use tower_lsp::lsp_types::{self as lsp, Diagnostic};

use super::{Claim, Unit, findings};
use crate::analysis::Analysis;
use crate::diagnostics::new;

/// Longer traces are for `sal/result`.
const MAX_STEPS: usize = 100;
const MAX_VALUES: usize = 8;

pub fn all(analysis: &Analysis) -> Vec<Diagnostic> {
    let mut all = Vec::new();
    for unit in &analysis.proofs.units {
        for claim in &unit.claims {
            all.extend(claim.results().iter().filter_map(|result| of_result(analysis, unit, claim, result)));
        }
    }
    let findings = findings::shown(analysis).into_iter().map(|finding| finding.diagnostic());
    all.extend(findings.filter(|finding| !analysis.diagnostics.contains(finding)));
    all
}

fn of_result(analysis: &Analysis, unit: &Unit, claim: &Claim, result: &AssertionResult) -> Option<Diagnostic> {
    let (severity, verdict) = match result.status {
        Status::Refuted if result.contradicts_expectation() => (Severity::Error, "is refuted"),
        Status::Proved if result.contradicts_expectation() => {
            (Severity::Error, "is expected to be refuted, but it is proved")
        }
        Status::Error if result.trace.is_some() => (Severity::Error, "is not proved:"),
        Status::Conditional => (Severity::Note, "is proved only conditionally,"),
        Status::Unknown if result.reason != Some(Reason::Cancelled) => (Severity::Note, "is undecided:"),
        _ => return None,
    };
    let name =
        lsp::Location::new(analysis.document.uri.clone(), analysis.document.lines.range(claim.declared.name_range));
    let locate = |place: &Location| analysis.sources.location(&place.file, unit.relocate(claim, place)?);
    let steps = result.trace.as_ref().map(|trace| steps(trace, &name, locate)).unwrap_or_default();
    let message = format!("`{}` {verdict} {}", result.title(), result.explanation());
    Some(new(severity, result.status.name(), name.range, message.trim_end().to_owned(), steps))
}

/// A note for each command of each step, with the values that the step changed. A step with none points at `subject`.
pub fn steps(
    trace: &Trace,
    subject: &lsp::Location,
    locate: impl Fn(&Location) -> Option<lsp::Location>,
) -> Vec<(lsp::Location, String)> {
    let mut notes = Vec::new();
    let mut note = |title: String, commands: &[Command], values: String| {
        for (at, command) in commands.iter().enumerate() {
            let values = if at + 1 == commands.len() { &values } else { "" };
            let place = locate(&command.location).unwrap_or_else(|| subject.clone());
            notes.push((place, format!("{title}, {}{values}", name(command))));
        }
        if commands.is_empty() {
            notes.push((subject.clone(), title + &values));
        }
    };
    for (step, state) in trace.states.iter().enumerate().take(MAX_STEPS + 1) {
        let title = if step == 0 { "initially".to_owned() } else { format!("step {step}") };
        note(title, &state.commands, changes(step.checked_sub(1).map(|before| &trace.states[before]), state));
    }
    match (trace.states.len().saturating_sub(MAX_STEPS + 1), trace.loop_to) {
        (0, None) if trace.ends_in_deadlock => note("then the run ends in a deadlock".to_owned(), &[], String::new()),
        (0, None) => {}
        (0, Some(0)) => note("then back to the start".to_owned(), &trace.loop_commands, String::new()),
        (0, Some(step)) => note(format!("then back to step {step}"), &trace.loop_commands, String::new()),
        (more, _) => note(format!("and {more} more"), &[], String::new()),
    }
    notes
}

/// Without the line number of [`Command::title`], which an edit above would make wrong.
fn name(command: &Command) -> String {
    match command.label.is_none() && !command.is_else {
        true if command.indices.is_empty() => command.module.clone(),
        true => format!("{} ({})", command.module, command.indices),
        false => command.title(),
    }
}

fn changes(before: Option<&State>, state: &State) -> String {
    let before: rustc_hash::FxHashSet<_> = before.iter().flat_map(|state| &state.values).collect();
    let mut changed = state.values.iter().filter(|value| !before.contains(value));
    let mut shown: Vec<_> =
        changed.by_ref().take(MAX_VALUES).map(|(name, value)| format!("{name} = {value}")).collect();
    shown.extend(changed.next().map(|_| "…".to_owned()));
    if shown.is_empty() { String::new() } else { format!(": {}", shown.join(", ")) }
}
