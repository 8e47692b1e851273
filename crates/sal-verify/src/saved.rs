//! Traces become saved runs.

use crate::{Command, SavedCommand, SavedRun, SavedStep, State, Trace};

/// The name under which a saved run has the last element of an uninterpreted type, and so its size.
pub(crate) fn last_of(type_name: &str) -> String {
    format!("last({type_name})")
}

impl Trace {
    /// With every variable. For a test of the interface alone, take [`Trace::locals`] out of the steps' values.
    pub fn saved(&self, name: &str) -> SavedRun {
        let step = |state: &State| {
            let (inputs, values) = state.values.iter().cloned().partition(|(name, _)| self.inputs.contains(name));
            SavedStep {
                commands: state.commands.iter().map(Command::saved).collect(),
                duration: state.flow.as_ref().map(|flow| flow.duration.clone()),
                approximate: state.flow.as_ref().is_some_and(|flow| flow.approximate),
                inputs,
                values,
            }
        };
        let sizes = self.universes.iter().map(|it| (last_of(&it.name), format!("{}!{}", it.name, it.size)));
        SavedRun {
            name: name.to_owned(),
            covers: Vec::new(),
            constants: sizes.chain(self.constants.clone()).collect(),
            steps: self.states.iter().map(step).collect(),
            loop_to: self.loop_to,
        }
    }
}

impl Command {
    pub fn saved(&self) -> SavedCommand {
        let guard = match &self.label {
            Some(_) => None,
            None if self.is_else => Some("ELSE".to_owned()),
            None if self.is_implicit => None,
            None => self.guard_text(),
        };
        SavedCommand { module: self.module.clone(), label: self.label.clone(), guard, indices: self.indices.clone() }
    }

    /// Without comments, and with one space wherever it has any.
    fn guard_text(&self) -> Option<String> {
        let written = self.location.text.0.as_ref()?.get(std::ops::Range::<usize>::from(self.location.range))?;
        let mut guard = String::new();
        for (kind, range) in sal_syntax::tokenize(written) {
            match &written[range] {
                "-->" => return Some(guard.trim().to_owned()),
                _ if kind.is_trivia() => guard += if guard.ends_with(' ') { "" } else { " " },
                word => guard += word,
            }
        }
        None
    }
}
