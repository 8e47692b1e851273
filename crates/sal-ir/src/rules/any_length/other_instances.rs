//! What the other components of an interleaving of unknown size can do to an array that all of them share.
//!
//! A generic system lets them do anything. But if the component that stands for all changes only the element at its
//! own index, then so does each of the others.

use super::{Copy, helper};
use crate::{Base, Branch, Command, Process, Sort, SortKind, System, Term, Var, VarId, VarKind};

/// `generic` with the other components confined to their own elements, where `is_impossible` says so of the
/// formula that the component changes another.
pub fn confined(generic: &System, is_impossible: &mut dyn FnMut(Term) -> bool) -> System {
    let mut system = generic.clone();
    if let Some((&[index], members)) = generic.generic.as_ref().map(|it| (&it.indices[..], &it.bases)) {
        Confiner { generic, index, members, is_impossible, next_base: 0 }.visit(&mut system.process);
    }
    system
}

struct Confiner<'a> {
    generic: &'a System,
    index: VarId,
    members: &'a [usize],
    is_impossible: &'a mut dyn FnMut(Term) -> bool,
    next_base: usize,
}

impl Confiner<'_> {
    fn visit(&mut self, process: &mut Process) {
        let (branches, frame) = match process {
            Process::Base(_) => return self.next_base += 1,
            Process::Sync(parts) => return parts.iter_mut().for_each(|part| self.visit(part)),
            Process::Async { branches, frame } => (branches, frame),
        };
        let mut own = Vec::new();
        for branch in branches.iter_mut() {
            let (first, original) = (self.next_base, branch.clone());
            self.visit(&mut branch.process);
            own.extend((first..self.next_base).any(|base| self.members.contains(&base)).then_some(original));
        }
        if let Some(others) = branches.iter_mut().find(|branch| branch.process.bases().is_empty()) {
            let arrays: Vec<VarId> =
                others.writes.iter().copied().filter(|&var| self.keeps_to_itself(&own, frame, var)).collect();
            others.process = self.one_other(&arrays);
        }
    }

    fn keeps_to_itself(&mut self, branches: &[Branch], frame: &[VarId], array: VarId) -> bool {
        let terms = &self.generic.terms;
        if !matches!(terms.sort_kind(terms.info(array).sort), SortKind::Array { index: Sort::INT, .. }) {
            return false;
        }
        let moves = Process::Async { branches: branches.to_vec(), frame: frame.to_vec() };
        let step = moves.relation(terms, &|base, command| command.relation(base, terms));
        let strays = terms.and([self.generic.rigid_formula(), step, terms.not(self.changes_only(array, self.index))]);
        (self.is_impossible)(strays)
    }

    /// A step of the component at some other index.
    fn one_other(&self, arrays: &[VarId]) -> Process {
        let terms = &self.generic.terms;
        let other = helper(
            terms,
            Var { kind: VarKind::Choice, ..terms.info(self.index).clone() },
            self.next_base,
            Copy::Elsewhere,
        );
        let in_range =
            terms.substitute(self.generic.rigid_formula(), |var, _| (var == self.index).then(|| terms.var(other)));
        let guard = terms.and([in_range, terms.ne(terms.var(other), terms.var(self.index))]);
        let constraint = terms.and(arrays.iter().map(|&array| self.changes_only(array, other)));
        let commands = vec![Command { choices: vec![other], guard, constraint, ..Command::default() }];
        Process::Base(Base { commands, ..Base::default() })
    }

    fn changes_only(&self, array: VarId, index: VarId) -> Term {
        let terms = &self.generic.terms;
        let (before, after, index) = (terms.var(array), terms.next(array), terms.var(index));
        terms.eq(after, terms.store(before, index, terms.select(after, index)))
    }
}
