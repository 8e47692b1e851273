//! Renames the variables of a part by their order, so that parts which are the same up to renaming become the same
//! terms, and have one proof.

use crate::{Op, Process, System, Term, Terms, Var, VarId};
use rustc_hash::FxHashMap;

pub struct Canonical {
    pub system: System,
    pub claims: Vec<Term>,
    /// The variable of the part for each of the copy.
    pub originals: FxHashMap<VarId, VarId>,
}

impl Canonical {
    /// The variables of the copy are in the same order as those of `part`.
    pub fn new(part: &System, claims: &[Term]) -> Canonical {
        let mut copier = Copier::new(&part.terms);
        let mut system = part.clone();
        copier.vars(&mut system.vars);
        copier.vars(&mut system.rigid);
        system.definitions.iter_mut().for_each(|(var, _)| *var = copier.var(*var));
        system.axioms.iter_mut().chain(&mut system.constraints).for_each(|constraint| constraint.origin = None);
        copier.process(&mut system.process);
        system.map_terms(|term| copier.term(term));
        let claims: Vec<Term> = claims.iter().map(|&claim| copier.term(claim)).collect();
        Canonical {
            system,
            claims,
            originals: copier.vars.into_iter().map(|(original, copy)| (copy, original)).collect(),
        }
    }
}

struct Copier<'a> {
    arena: &'a Terms,
    vars: FxHashMap<VarId, VarId>,
    terms: FxHashMap<Term, Term>,
}

impl<'a> Copier<'a> {
    fn new(arena: &'a Terms) -> Copier<'a> {
        Copier { arena, vars: FxHashMap::default(), terms: FxHashMap::default() }
    }

    fn var(&mut self, var: VarId) -> VarId {
        let (arena, position) = (self.arena, self.vars.len());
        let copy =
            || arena.helper(Var { name: format!("k{position}"), origin: None, ..arena.info(var).clone() }, position);
        *self.vars.entry(var).or_insert_with(copy)
    }

    fn vars(&mut self, vars: &mut [VarId]) {
        vars.iter_mut().for_each(|var| *var = self.var(*var));
    }

    fn term(&mut self, root: Term) -> Term {
        for term in self.arena.post_order_until([root], |term| self.terms.contains_key(&term)) {
            let node = self.arena.node(term);
            let op = match node.op {
                Op::Var(var, step) => Op::Var(self.var(var), step),
                Op::Forall(var) => Op::Forall(self.var(var)),
                Op::Exists(var) => Op::Exists(self.var(var)),
                Op::Lambda(var) => Op::Lambda(self.var(var)),
                ref other => other.clone(),
            };
            let args: Vec<Term> = node.args.iter().map(|arg| self.terms[arg]).collect();
            self.terms.insert(term, self.arena.build(op, &args, node.sort));
        }
        self.terms[&root]
    }

    fn process(&mut self, process: &mut Process) {
        match process {
            Process::Base(base) => {
                (base.name, base.origin, base.mentioned) = Default::default();
                self.vars(&mut base.controlled);
                self.vars(&mut base.defined);
                for command in &mut base.commands {
                    (command.label, command.instance, command.origin) = Default::default();
                    self.vars(&mut command.choices);
                    self.vars(&mut command.havoc);
                    let rates = command.flow.iter_mut().flat_map(|flow| &mut flow.rates);
                    command.updates.iter_mut().chain(rates).for_each(|(var, _)| *var = self.var(*var));
                }
            }
            Process::Sync(parts) => parts.iter_mut().for_each(|part| self.process(part)),
            Process::Async { branches, frame } => {
                self.vars(frame);
                for branch in branches {
                    self.vars(&mut branch.writes);
                    self.process(&mut branch.process);
                }
            }
        }
    }
}
