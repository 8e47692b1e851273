//! Traces and messages as SAL lays them out.

use std::collections::HashSet;

use sal_verify::{Command, Diagnostic, Location, State, Trace};

const BAR: &str = "========================";
const RULE: &str = "------------------------";

#[derive(Clone, Copy, Default)]
pub struct Style {
    pub only_changes: bool,
    pub hide_locals: bool,
    pub hide_commands: bool,
    pub only_inputs: bool,
}

/// Such as `[Context: lock, line(3), column(5)]`.
pub fn place(location: &Location) -> String {
    let Location { file, line, column, .. } = location;
    format!("[Context: {}, line({line}), column({column})]", file.file_stem().unwrap_or_default().display())
}

/// One line that starts with the place.
pub fn message(diagnostic: &Diagnostic) -> String {
    let Diagnostic { location, message, code, .. } = diagnostic;
    let Location { file, line, column, .. } = location;
    let help = diagnostic.help.as_ref().map(|help| format!(" ({help})")).unwrap_or_default();
    match code.as_str() {
        "unreadable" => format!("{}: {message}", file.display()),
        "syntax" => format!("[{}, line({line}), column({column})] {message}{help}", file.display()),
        _ => format!("{}: {message}{help}", place(location)),
    }
}

fn banner(title: &str) -> String {
    format!("{BAR}\n{title}\n{BAR}\n")
}

/// SAL writes Booleans in lower case, also within a name or a constructor term.
fn equation((name, value): &(String, String)) -> String {
    let line = format!("{name} = {value}");
    let is_separator = |c: char| !c.is_alphanumeric() && !"_?".contains(c);
    let spell = |piece: &str| match piece.trim_end_matches(is_separator) {
        "TRUE" | "FALSE" => piece.to_lowercase(),
        _ => piece.to_owned(),
    };
    line.split_inclusive(is_separator).map(spell).collect()
}

fn description(command: &Command) -> String {
    let kind = if command.is_else { "else transition" } else { "transition" };
    let mut text = format!("{kind} at {}", place(&command.location));
    if let Some(label) = &command.label {
        text = format!("label {label} {text}");
    }
    if !command.indices.is_empty() {
        text = format!("with {} ({text})", command.indices);
    }
    format!("(module instance {} ({text}))", command.module)
}

impl Style {
    pub fn trace(self, trace: &Trace) -> String {
        let mut text = String::new();
        if !trace.constants.is_empty() {
            text += &banner("Global Constraints");
            text.extend(trace.constants.iter().map(|constant| equation(constant) + ";\n"));
            text += "\n";
        }
        text += &banner("Path");
        let steps: Vec<_> = trace.states.iter().map(|state| (state, &state.commands[..])).collect();
        let Some(start) = trace.loop_to else { return text + &self.steps(trace, 0, &steps) };
        let cycle = [&steps[start..], &[(&trace.states[start], &trace.loop_commands[..])]].concat();
        text + &self.steps(trace, 0, &steps[..=start]) + &banner("Begin of Cycle") + &self.steps(trace, start, &cycle)
    }

    /// Each state comes with the commands that led to it.
    fn steps(self, trace: &Trace, first: usize, steps: &[(&State, &[Command])]) -> String {
        let mut text = String::new();
        for (index, &(state, commands)) in steps.iter().enumerate() {
            if index > 0 {
                text += &format!("{RULE}\n");
            }
            let commands: Vec<&Command> = commands.iter().filter(|command| !command.is_implicit).collect();
            if index > 0 && !self.hide_commands && !commands.is_empty() {
                let parts: Vec<String> = commands.into_iter().map(description).collect();
                let parts = if let [only] = &parts[..] { only.clone() } else { format!("({})", parts.join("\n ")) };
                text += &format!("Transition Information: \n{parts}\n{RULE}\n");
            }
            let previous = (self.only_changes && index > 0 && index + 1 < steps.len()).then(|| steps[index - 1].0);
            text += &format!("Step {}:\n{}", first + index, self.variables(trace, state, previous));
        }
        text
    }

    /// System variables that have their value of `previous` are left out.
    pub fn variables(self, trace: &Trace, state: &State, previous: Option<&State>) -> String {
        let (mut inputs, mut others) = (String::new(), String::new());
        let (are_inputs, are_locals): (HashSet<_>, HashSet<_>) =
            (trace.inputs.iter().collect(), trace.locals.iter().collect());
        for (index, entry) in state.values.iter().enumerate() {
            let is_unchanged = previous.is_some_and(|previous| previous.values.get(index) == Some(entry));
            if are_inputs.contains(&entry.0) {
                inputs += &(equation(entry) + "\n");
            } else if !(is_unchanged || self.hide_locals && are_locals.contains(&entry.0)) {
                others += &(equation(entry) + "\n");
            }
        }
        let heading = if inputs.is_empty() { "" } else { "--- Input Variables (assignments) ---\n" };
        if self.only_inputs {
            return format!("{heading}{inputs}");
        }
        format!("{heading}{inputs}--- System Variables (assignments) ---\n{others}")
    }
}
