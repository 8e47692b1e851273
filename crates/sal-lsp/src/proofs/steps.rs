//! A trace as the notes of a diagnostic.

use sal_verify::{Command, Location, State, Trace};
use tower_lsp::lsp_types as lsp;

/// Longer traces are for `sal/result`.
const MAX_STEPS: usize = 100;
const MAX_VALUES: usize = 8;

/// A note for each command of each step, with the values that the step changed. A step with none points at `subject`.
pub fn steps(
    trace: &Trace,
    subject: &lsp::Location,
    locate: impl Fn(&Location) -> Option<lsp::Location>,
) -> Vec<(lsp::Location, String)> {
    let (trace, mut notes) = (&trace.for_people(false), Vec::new());
    let breach = trace.breach().map(|(step, _)| step);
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
        let title = if breach == Some(step) { format!("{title} (it fails here)") } else { title };
        note(title, &state.commands, changes(step.checked_sub(1).map(|before| &trace.states[before]), state));
    }
    match (trace.states.len().saturating_sub(MAX_STEPS + 1), trace.loop_to) {
        (0, None) if trace.ends_in_deadlock => note("then the run ends in a deadlock".to_owned(), &[], String::new()),
        (0, None) if let Some(sequel) = trace.sequel() => note(sequel, &[], String::new()),
        (0, None) => {}
        (0, Some(0)) => note("then back to the start".to_owned(), &trace.loop_commands, String::new()),
        (0, Some(step)) => note(format!("then back to step {step}"), &trace.loop_commands, String::new()),
        (more, _) => note(format!("and {more} more"), &[], String::new()),
    }
    notes.extend(trace.unfairness().into_iter().map(|why| (subject.clone(), why)));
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
