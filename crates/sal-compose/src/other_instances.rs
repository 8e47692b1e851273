//! What the other components of an interleaving of unknown size can do to an array that all of them share.
//!
//! A generic system lets them do anything. But if the component that stands for all changes only the element at its
//! own index, then so does each of the others.

use sal_ir::{Base, Branch, Command, Control, Process, Sort, SortKind, System, Term, Var, VarId, VarKind};
use sal_solver::{Answer, Solver};

/// `generic` with the other components confined to their own elements, where that can be shown.
pub(crate) fn confined(generic: &System, control: &Control) -> System {
    let mut system = generic.clone();
    if let Some((&[index], members)) = generic.generic.as_ref().map(|it| (&it.indices[..], &it.bases)) {
        Confiner { generic, index, members, control, next_base: 0 }.visit(&mut system.process);
    }
    system
}

struct Confiner<'a> {
    generic: &'a System,
    index: VarId,
    members: &'a [usize],
    control: &'a Control,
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
            let arrays = others.writes.iter().copied().filter(|&var| self.keeps_to_itself(&own, frame, var));
            others.process = self.one_other(&arrays.collect::<Vec<_>>());
        }
    }

    fn keeps_to_itself(&self, branches: &[Branch], frame: &[VarId], array: VarId) -> bool {
        let terms = &self.generic.terms;
        if !matches!(terms.sort_kind(terms.info(array).sort), SortKind::Array { index: Sort::INT, .. }) {
            return false;
        }
        let moves = Process::Async { branches: branches.to_vec(), frame: frame.to_vec() };
        let mut solver = Solver::new(terms, self.control);
        solver.assert(self.generic.rigid_formula());
        solver.assert(moves.relation(terms, &|base, command| command.relation(base, terms)));
        solver.assert(terms.not(self.changes_only(array, self.index)));
        solver.check_within(&[], std::time::Duration::from_secs(2)) == Answer::Unsat
    }

    /// A step of the component at some other index.
    fn one_other(&self, arrays: &[VarId]) -> Process {
        let terms = &self.generic.terms;
        let other = terms.declare(Var { kind: VarKind::Choice, ..terms.info(self.index).clone() });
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
