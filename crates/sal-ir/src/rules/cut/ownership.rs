//! Leaves a shared variable to the modules that really change it.
//!
//! Interleaved modules often all declare one GLOBAL array, and each changes only its own element.

use std::borrow::Cow;

use crate::{Process, System, Terms, VarId};
use rustc_hash::{FxHashMap, FxHashSet};

/// A system with the same steps and commands, in which the frame of `[]` keeps what a module only kept.
pub fn narrowed(system: &System) -> Cow<'_, System> {
    let mut controllers: FxHashMap<VarId, usize> = FxHashMap::default();
    for &var in system.process.bases().into_iter().flat_map(|base| &base.controlled) {
        *controllers.entry(var).or_default() += 1;
    }
    let shared: FxHashSet<VarId> = controllers.into_iter().filter(|&(_, count)| count > 1).map(|it| it.0).collect();
    let mut narrowed = Cow::Borrowed(system);
    if !shared.is_empty() {
        release(&system.terms, &mut narrowed.to_mut().process, &shared, &FxHashSet::default());
    }
    narrowed
}

/// Returns the variables of `offered` that `process` kept in every step, and that the caller must now keep for it.
fn release(
    terms: &Terms,
    process: &mut Process,
    shared: &FxHashSet<VarId>,
    offered: &FxHashSet<VarId>,
) -> FxHashSet<VarId> {
    match process {
        Process::Base(base) => {
            let mut idle: FxHashSet<VarId> =
                base.controlled.iter().copied().filter(|it| offered.contains(it)).collect();
            for command in &mut base.commands {
                command.updates.retain(|&(var, value)| !(offered.contains(&var) && value == terms.var(var)));
                command.writes().iter().for_each(|var| _ = idle.remove(var));
            }
            base.controlled.retain(|var| !idle.contains(var));
            idle
        }
        Process::Sync(parts) => parts.iter_mut().flat_map(|part| release(terms, part, shared, offered)).collect(),
        Process::Async { branches, frame } => {
            let offered = frame.iter().copied().filter(|var| shared.contains(var)).collect();
            for branch in branches {
                let idle = release(terms, &mut branch.process, shared, &offered);
                branch.writes.retain(|var| !idle.contains(var));
            }
            FxHashSet::default()
        }
    }
}
