//! Where the parts of a lowered system were written.

use std::sync::Arc;

use sal_ir::{Fired, Origin, System};
use sal_syntax::TextRange;

use crate::answer::NamedTrace;
use crate::{Command, Location, Source, Trace};

/// A source map that has let go of the database.
pub(crate) struct Places(pub Vec<(Arc<Source>, TextRange)>);

impl Places {
    pub fn location(&self, origin: Origin) -> Option<Location> {
        self.0.get(origin.0 as usize).map(|(source, range)| source.location(*range))
    }

    /// A step that is not written as a command, such as that of a module with only definitions, is left out.
    pub fn trace(&self, system: &System, named: &NamedTrace) -> Trace {
        let bases = system.process.bases();
        let command = |fired: &Fired| {
            let base = bases.get(fired.base)?;
            let command = base.commands.get(fired.command)?;
            Some(Command {
                label: command.label.clone(),
                location: self.location(command.origin?)?,
                module: base.name.clone(),
                indices: command.instance.clone(),
                is_else: command.is_else,
            })
        };
        let mut trace = named.trace.clone();
        for (state, fired) in trace.states.iter_mut().zip(&named.fired) {
            state.commands = fired.iter().filter_map(command).collect();
        }
        trace.loop_commands = named.loop_fired.iter().filter_map(command).collect();
        trace
    }
}
