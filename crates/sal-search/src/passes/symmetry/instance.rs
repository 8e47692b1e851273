//! Cuts a system down to the first components of a family. Quantifiers have been expanded by then, so a conjunction,
//! disjunction or sum that has operands for all the others is taken for one, and loses those operands.

use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use sal_ir::{Branch, Claim, Command, Constraint, ConstraintKind, Op, Problem, Process, Role, Term, Terms, VarId};

use super::family::Family;

/// The components whose absence takes a term away.
type Absent = Rc<BTreeSet<usize>>;

struct Restriction<'a> {
    terms: &'a Terms,
    family: &'a Family,
    size: usize,
    done: FxHashMap<Term, Result<Term, Absent>>,
}

pub(super) fn restricted(problem: &Problem, family: &Family, size: usize) -> Problem {
    let (whole, terms) = (&problem.system, &problem.system.terms);
    let mut cut = Restriction { terms, family, size, done: FxHashMap::default() };
    let gone: Vec<VarId> =
        whole.vars.iter().chain(&whole.rigid).copied().filter(|&it| cut.term(terms.var(it)).is_err()).collect();
    let mut system = whole.clone();
    system.process = cut.process(&whole.process).unwrap_or(Process::Sync(Vec::new()));
    let mut system = system.ignoring(&gone);
    let gone: FxHashSet<VarId> = gone.into_iter().collect();
    for vars in [&mut system.vars, &mut system.rigid, &mut system.inputs, &mut system.locals] {
        vars.retain(|var| !gone.contains(var));
    }
    system.init = vec![cut.conjunction(whole.init_formula())];
    let definitions = whole.definitions.iter().filter(|(var, _)| !gone.contains(var));
    system.definitions = definitions.filter_map(|&(var, value)| Some((var, cut.term(value).ok()?))).collect();
    system.axioms.iter_mut().chain(&mut system.constraints).for_each(|it| it.holds = cut.conjunction(it.holds));
    let pointers = system.vars.iter().chain(&system.rigid).filter(|var| family.pointers.contains(var));
    let holds = terms.and(pointers.map(|&var| cut.is_present(var)));
    system.constraints.push(Constraint { holds, kind: ConstraintKind::Type, origin: None });
    (system.undefined, system.hazards, system.equations) = Default::default();

    let mut goals = problem.goals.clone();
    for goal in &mut goals {
        match goal.claim.invariant(terms) {
            Some(holds) => goal.claim = Claim::always(terms, cut.conjunction(holds)),
            None => goal.role = Role::Idle,
        }
    }
    Problem { system, goals }
}

impl Restriction<'_> {
    fn is_present(&self, pointer: VarId) -> Term {
        let absent = self.family.literals.iter().skip(self.size);
        self.terms.and(absent.map(|&index| self.terms.ne(self.terms.var(pointer), index)))
    }

    fn conjunction(&mut self, formula: Term) -> Term {
        self.terms.and(self.terms.conjuncts(formula).into_iter().filter_map(|conjunct| self.term(conjunct).ok()))
    }

    fn term(&mut self, root: Term) -> Result<Term, Absent> {
        for term in self.terms.post_order_until([root], |term| self.done.contains_key(&term)) {
            let restricted = self.node(term);
            self.done.insert(term, restricted);
        }
        self.done[&root].clone()
    }

    fn absent(&self, path: &str) -> BTreeSet<usize> {
        self.family.owners(path).into_iter().filter(|&owner| owner >= self.size).collect()
    }

    /// The absent component that `value` is the index of, if `pointer` is one.
    fn absent_index(&self, pointer: Term, value: Term) -> Option<usize> {
        self.terms.as_var(pointer).filter(|(var, _)| self.family.pointers.contains(var))?;
        self.family.literals.iter().position(|&it| it == value).filter(|&at| at >= self.size)
    }

    fn are_all(&self, absent: &BTreeSet<usize>) -> bool {
        absent.len() == self.family.size() - self.size
    }

    fn node(&self, term: Term) -> Result<Term, Absent> {
        let (terms, args) = (self.terms, self.terms.args(term));
        let operands: Vec<&Result<Term, Absent>> = args.iter().map(|arg| &self.done[arg]).collect();
        let kept: Vec<Term> = operands.iter().filter_map(|it| it.as_ref().ok().copied()).collect();
        let mut absent: BTreeSet<usize> =
            operands.iter().filter_map(|it| it.as_ref().err()).flat_map(|it| it.iter().copied()).collect();
        match (terms.op(term), &operands[..]) {
            (&Op::Var(var, _), _) => absent = self.absent(&terms.info(var).name),
            (Op::Eq, _) => absent.extend(self.absent_index(args[0], args[1])),
            (Op::Ite, [Err(_), _, Ok(other)] | [_, Ok(other), Err(_)]) => return Ok(*other),
            (op @ (Op::And | Op::Or | Op::Add), _) if self.are_all(&absent) && !kept.is_empty() => {
                return Ok(terms.build(op.clone(), &kept, terms.sort(term)));
            }
            _ => {}
        }
        if absent.is_empty() { Ok(terms.rebuild(term, &kept)) } else { Err(Rc::new(absent)) }
    }

    fn process(&mut self, process: &Process) -> Option<Process> {
        match process {
            Process::Base(base) => {
                self.absent(&base.name).is_empty().then_some(())?;
                let mut base = base.clone();
                base.commands = base.commands.iter().filter_map(|command| self.command(command)).collect();
                base.defined.retain(|&var| self.absent(&self.terms.info(var).name).is_empty());
                base.mentioned.retain(|&var| self.absent(&self.terms.info(var).name).is_empty());
                Some(Process::Base(base))
            }
            Process::Sync(parts) => {
                let parts: Vec<Process> = parts.iter().filter_map(|part| self.process(part)).collect();
                (!parts.is_empty()).then_some(Process::Sync(parts))
            }
            Process::Async { branches, frame } => {
                let branch =
                    |it: &Branch| Some(Branch { process: self.process(&it.process)?, writes: it.writes.clone() });
                let branches: Vec<Branch> = branches.iter().filter_map(branch).collect();
                (!branches.is_empty()).then(|| Process::Async { branches, frame: frame.clone() })
            }
        }
    }

    fn command(&mut self, command: &Command) -> Option<Command> {
        let (terms, mut updates, mut absent) = (self.terms, Vec::new(), BTreeSet::new());
        for &(var, value) in &command.updates {
            match self.term(terms.var(var)) {
                Ok(target) if self.absent_index(target, value).is_some() => return None,
                Ok(_) => updates.push((var, self.term(value).ok()?)),
                Err(owners) => absent.extend(owners.iter()),
            }
        }
        (absent.is_empty() || self.are_all(&absent)).then_some(())?;
        let (guard, constraint) = (self.term(command.guard).ok()?, self.term(command.constraint).ok()?);
        Some(Command { guard, updates, constraint, ..command.clone() })
    }
}
