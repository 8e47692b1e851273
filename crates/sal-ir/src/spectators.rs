//! Variables that only watch, such as a clock that counts up and that nothing reads.
//!
//! Whatever values they have, the others can take the same steps. So a run on which the others repeat goes on forever.

use rustc_hash::FxHashSet;

use crate::{Process, Sort, System, Term, VarId};

impl System {
    /// The unbounded numbers that neither `formula` nor any other variable or condition depends on, sorted.
    pub fn spectators(&self, formula: Term) -> Vec<VarId> {
        let terms = &self.terms;
        let mut conditions: Vec<Term> = self.constraints.iter().map(|constraint| constraint.holds).collect();
        conditions.extend(self.definitions.iter().flat_map(|&(var, value)| [terms.var(var), value]).chain([formula]));
        let mut updates = Vec::new();
        for command in self.commands() {
            conditions.extend(if command.flow.is_some() {
                command.terms().collect()
            } else {
                vec![command.guard, command.constraint]
            });
            for &(var, value) in &command.updates {
                // Such an equation may have no solution.
                let is_partial = terms.sort(value) == Sort::REAL && terms.info(var).sort == Sort::INT;
                let ahead = terms.timed_vars([value]).into_iter().filter(|&(_, step)| step > 0).map(|it| it.0);
                conditions.extend(ahead.chain(is_partial.then_some(var)).map(|var| terms.var(var)));
                updates.push((var, value));
            }
        }
        let is_unbounded = |var: &VarId| {
            let info = terms.info(*var);
            info.sort.is_numeric() && info.low.is_none() && info.high.is_none()
        };
        let mut active: FxHashSet<VarId> = terms.free_vars(conditions).into_iter().collect();
        active.extend(self.vars.iter().copied().filter(|var| !is_unbounded(var)));
        self.process.add_contested(&mut active);
        loop {
            let read = terms.free_vars(updates.extract_if(.., |(var, _)| active.contains(var)).map(|it| it.1));
            if read.is_empty() {
                let mut spectators: Vec<VarId> =
                    self.vars.iter().copied().filter(|var| !active.contains(var)).collect();
                spectators.sort_unstable();
                return spectators;
            }
            active.extend(read);
        }
    }

    /// The system in which no step constrains the next value of `vars`.
    pub fn ignoring(&self, vars: &[VarId]) -> System {
        let (mut system, vars) = (self.clone(), FxHashSet::from_iter(vars));
        system.process.release(&|var| !vars.contains(var));
        system
    }
}

impl Process {
    /// Adds the variables whose next value two parts may constrain in one step.
    fn add_contested(&self, contested: &mut FxHashSet<VarId>) {
        match self {
            Process::Base(_) => {}
            Process::Sync(parts) => {
                let mut seen = FxHashSet::default();
                contested.extend(parts.iter().flat_map(Process::constrained).filter(|&var| !seen.insert(var)));
                parts.iter().for_each(|part| part.add_contested(contested));
            }
            Process::Async { branches, frame } => {
                for branch in branches {
                    let own = branch.process.constrained();
                    contested.extend(branch.kept(frame).into_iter().filter(|var| own.contains(var)));
                    branch.process.add_contested(contested);
                }
            }
        }
    }

    fn constrained(&self) -> FxHashSet<VarId> {
        match self {
            Process::Base(base) => {
                base.commands.iter().flat_map(|it| it.writes()).chain(base.controlled.iter().copied()).collect()
            }
            Process::Sync(parts) => parts.iter().flat_map(Process::constrained).collect(),
            Process::Async { branches, frame } => {
                branches.iter().flat_map(|it| it.process.constrained()).chain(frame.iter().copied()).collect()
            }
        }
    }

    fn release(&mut self, stays: &dyn Fn(&VarId) -> bool) {
        match self {
            Process::Base(base) => {
                base.controlled.retain(stays);
                for command in &mut base.commands {
                    command.updates.retain(|(var, _)| stays(var));
                    command.havoc.retain(stays);
                }
            }
            Process::Sync(parts) => parts.iter_mut().for_each(|part| part.release(stays)),
            Process::Async { branches, frame } => {
                frame.retain(stays);
                for branch in branches {
                    branch.writes.retain(stays);
                    branch.process.release(stays);
                }
            }
        }
    }
}
