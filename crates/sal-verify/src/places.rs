//! Where the parts of a lowered system were written.

use std::sync::Arc;

use sal_ir::{Base, Fired, Origin, System};
use sal_syntax::TextRange;

use crate::answer::NamedTrace;
use crate::{Command, Location, Source, Trace};

/// A source map that has let go of the database.
pub(crate) struct Places(pub Vec<(Arc<Source>, TextRange)>);

impl Places {
    pub fn location(&self, origin: Origin) -> Option<Location> {
        self.0.get(origin.0 as usize).map(|(source, range)| source.location(*range))
    }

    pub fn trace(&self, system: &System, named: &NamedTrace) -> Trace {
        let bases = system.process.bases();
        let parts =
            |fired: &Fired| bases.get(fired.base).and_then(|&base| Some((base, base.commands.get(fired.command)?)));
        let command = |(base, command): (&Base, &sal_ir::Command), from: usize| {
            let chosen = named.choices.get(from).into_iter().flatten().filter(|it| command.choices.contains(&it.0));
            let (mut module, mut indices) =
                (base.name.clone(), Vec::from_iter(Some(command.instance.clone()).filter(|it| !it.is_empty())));
            for (name, value) in
                chosen.map(|(var, value)| (&system.terms.info(*var).name, value)).filter(|it| it.0 != "choice")
            {
                match module.replacen(&format!("[{name}]"), &format!("[{value}]"), 1) {
                    same if same == module => indices.push(format!("{name} = {value}")),
                    named => module = named,
                }
            }
            Some(Command { module, indices: indices.join(", "), ..self.command(base, command)? })
        };
        // A module with only definitions takes part in each step of its partners, but that is no move to speak of.
        let commands = |fired: &[Fired], from: usize| {
            let moves = |(_, it): &(&Base, &sal_ir::Command)| it.origin.is_some() || !it.writes().is_empty();
            let (movers, idlers): (Vec<_>, Vec<_>) = fired.iter().filter_map(parts).partition(moves);
            if movers.is_empty() { idlers } else { movers }.into_iter().filter_map(|it| command(it, from)).collect()
        };
        let mut trace = named.trace.clone();
        for (at, (state, fired)) in trace.states.iter_mut().zip(&named.fired).enumerate() {
            state.commands = commands(fired, at.saturating_sub(1));
        }
        trace.loop_commands = commands(&named.loop_fired, named.fired.len().saturating_sub(1));
        trace
    }

    pub fn command(&self, base: &Base, command: &sal_ir::Command) -> Option<Command> {
        Some(Command {
            label: command.label.clone(),
            location: self.location(command.origin.or(base.origin)?)?,
            module: base.name.clone(),
            indices: command.instance.clone(),
            is_else: command.is_else,
            is_implicit: command.origin.is_none(),
        })
    }
}
