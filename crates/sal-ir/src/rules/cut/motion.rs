//! The side conditions of a cut through a system with flows.
//!
//! In a part, the flow of another module is a jump. That keeps every instant that the part's claims can tell apart, if
//! they read nothing that the other module moves, and if nothing that it moves is in the part while the part flows.

use rustc_hash::FxHashMap;

use super::Part;
use crate::{ConstraintKind, Process, System, Term, VarId};

pub struct Motion<'a> {
    system: &'a System,
    /// The base modules during whose flows each variable changes, if only through its definition.
    movers: FxHashMap<VarId, Vec<usize>>,
    /// The way down to each base module: at each level, whether the parts move together, and which of them it is in.
    paths: Vec<Vec<(bool, usize)>>,
}

impl<'a> Motion<'a> {
    /// `None` if some value may change during a flow that no equation determines.
    pub fn new(system: &'a System) -> Option<Motion<'a>> {
        let mut movers: FxHashMap<VarId, Vec<usize>> = FxHashMap::default();
        for (index, base) in system.process.bases().into_iter().enumerate() {
            for &(var, _) in base.commands.iter().flat_map(|command| &command.flow).flat_map(|flow| &flow.rates) {
                let known = movers.entry(var).or_default();
                known.extend((known.last() != Some(&index)).then_some(index));
            }
        }
        let mut motion = Motion { system, movers, paths: Vec::new() };
        if !motion.has_flows() {
            return Some(motion);
        }
        for &(var, value) in &system.definitions {
            let movers = motion.movers_of(value);
            motion.movers.extend((!movers.is_empty()).then_some((var, movers)));
        }
        motion.descend(&system.process, &mut Vec::new());
        let mut implicit = system.constraints.iter().filter(|it| it.kind == ConstraintKind::Definition);
        (system.undefined.is_empty() && implicit.all(|it| motion.movers_of(it.holds).is_empty())).then_some(motion)
    }

    pub fn has_flows(&self) -> bool {
        !self.movers.is_empty()
    }

    fn descend(&mut self, process: &Process, path: &mut Vec<(bool, usize)>) {
        let (is_sync, parts): (bool, Vec<&Process>) = match process {
            Process::Base(_) => return self.paths.push(path.clone()),
            Process::Sync(parts) => (true, parts.iter().collect()),
            Process::Async { branches, .. } => (false, branches.iter().map(|branch| &branch.process).collect()),
        };
        for (index, part) in parts.into_iter().enumerate() {
            path.push((is_sync, index));
            self.descend(part, path);
            path.pop();
        }
    }

    fn movers_of(&self, term: Term) -> Vec<usize> {
        if !self.has_flows() {
            return Vec::new();
        }
        let vars = self.system.state_vars([term]);
        let mut movers: Vec<usize> = vars.iter().filter_map(|var| self.movers.get(var)).flatten().copied().collect();
        movers.sort_unstable();
        movers.dedup();
        movers
    }

    fn move_together(&self, one: usize, other: usize) -> bool {
        self.paths[one].iter().zip(&self.paths[other]).find(|(a, b)| a != b).is_none_or(|(fork, _)| fork.0)
    }

    /// The base modules that must join `members` before `claims` may be proved on their `part`.
    pub fn missing(&self, members: &[usize], part: &Part, claims: &[Term]) -> Vec<usize> {
        if !self.has_flows() {
            return Vec::new();
        }
        let bases = self.system.process.bases();
        let flowing: Vec<usize> =
            members.iter().copied().filter(|&it| bases[it].commands.iter().any(|it| it.flow.is_some())).collect();
        let mut missing: Vec<usize> = claims.iter().flat_map(|&claim| self.movers_of(claim)).collect();
        for (var, movers) in part.scope.iter().filter_map(|var| Some((var, self.movers.get(var)?))) {
            missing.extend(movers.iter().filter(|&&it| flowing.iter().any(|&own| self.move_together(it, own))));
            // Without its definition it would stand still.
            if movers.iter().any(|it| members.contains(it)) && !part.own.contains(var) {
                missing.extend((0..bases.len()).filter(|&it| bases[it].defined.contains(var)));
            }
        }
        missing.retain(|base| !members.contains(base));
        missing
    }

    /// An assumption binds every instant of a flow, but under `timed` an invariant speaks only of the samples.
    pub fn may_assume(&self, members: &[usize], fact: Term, is_timed: bool) -> bool {
        !is_timed || self.movers_of(fact).iter().all(|base| !members.contains(base))
    }
}
