//! What the commands of a system do to each variable.

use rustc_hash::{FxHashMap, FxHashSet};
use sal_ir::{Base, Process, Sort, System, Term, Terms, VarId};

/// Whether the passes know what its steps are.
pub(super) fn is_discrete(system: &System) -> bool {
    !system.has_flows() && system.generic.is_none()
}

/// Whether `value` may stand wherever `var` does.
pub(super) fn has_sort_of(terms: &Terms, var: VarId, value: Term) -> bool {
    terms.sort(value) == terms.info(var).sort || terms.info(var).sort == Sort::REAL
}

/// The variables that each step either updates or keeps.
pub(super) fn determined(process: &Process) -> FxHashSet<VarId> {
    framed(process, &|base| base.commands.iter().flat_map(|command| command.havoc.iter().copied()).collect())
}

/// The variables that only a command can change.
pub(super) fn owned(process: &Process) -> FxHashSet<VarId> {
    framed(process, &|_| FxHashSet::default())
}

fn framed(process: &Process, exceptions: &dyn Fn(&Base) -> FxHashSet<VarId>) -> FxHashSet<VarId> {
    match process {
        Process::Base(base) => {
            let exceptions = exceptions(base);
            base.controlled.iter().copied().filter(|var| !exceptions.contains(var)).collect()
        }
        Process::Sync(parts) => parts.iter().flat_map(|part| framed(part, exceptions)).collect(),
        Process::Async { branches, frame } => {
            let mut all: FxHashSet<VarId> = frame.iter().copied().collect();
            for branch in branches {
                let own = framed(&branch.process, exceptions);
                branch.writes.iter().filter(|var| !own.contains(var)).for_each(|var| _ = all.remove(var));
            }
            all
        }
    }
}

/// The next value of each variable to which every step gives the same, without a choice.
pub(super) fn next_state_functions(terms: &Terms, process: &Process) -> FxHashMap<VarId, Term> {
    match process {
        Process::Base(Base { commands, .. }) => {
            let Some((first, others)) = commands.split_first() else { return FxHashMap::default() };
            let mut functions: FxHashMap<VarId, Term> = first.updates.iter().copied().collect();
            for command in others {
                let agreed = command.updates.iter().filter(|(var, value)| functions.get(var) == Some(value));
                functions = agreed.copied().collect();
            }
            if !first.choices.is_empty() {
                functions.retain(|_, value| !terms.free_vars([*value]).iter().any(|var| first.choices.contains(var)));
            }
            functions
        }
        Process::Sync(parts) => parts.iter().flat_map(|part| next_state_functions(terms, part)).collect(),
        Process::Async { .. } => FxHashMap::default(),
    }
}
