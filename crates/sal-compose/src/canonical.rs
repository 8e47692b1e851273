//! Copies a part into an arena of its own with the names removed, so that parts which are the same up to renaming
//! get the same fingerprint.

use rustc_hash::FxHashMap;
use sal_ir::{Claim, Op, Process, System, Term, Terms, Var, VarId};

pub(crate) struct Canonical {
    pub system: System,
    pub claims: Vec<Term>,
    pub key: Key,
}

pub(crate) type Key = Vec<[u8; 32]>;

impl Canonical {
    /// The variables of the copy are in the same order as those of `part`.
    pub fn new(part: &System, claims: &[Term]) -> Canonical {
        let mut copier = Copier::new(&part.terms);
        let mut system = System { terms: copier.to.clone(), ..part.clone() };
        copier.vars(&mut system.vars);
        copier.vars(&mut system.rigid);
        system.definitions.iter_mut().for_each(|(var, _)| *var = copier.var(*var));
        system.axioms.iter_mut().chain(&mut system.constraints).for_each(|constraint| constraint.origin = None);
        copier.process(&mut system.process);
        system.map_terms(|term| copier.term(term));
        let claims: Vec<Term> = claims.iter().map(|&claim| copier.term(claim)).collect();
        let of_claims = claims.iter().map(|&claim| Claim::Formula(claim).fingerprint(&system.terms));
        let key = of_claims.chain([system.fingerprint()]).collect();
        Canonical { system, claims, key }
    }
}

struct Copier<'a> {
    from: &'a Terms,
    to: Terms,
    vars: FxHashMap<VarId, VarId>,
    terms: FxHashMap<Term, Term>,
}

impl<'a> Copier<'a> {
    fn new(from: &'a Terms) -> Copier<'a> {
        Copier { from, to: from.with_sorts_only(), vars: FxHashMap::default(), terms: FxHashMap::default() }
    }

    fn var(&mut self, var: VarId) -> VarId {
        let name = placeholder(self.vars.len());
        *self
            .vars
            .entry(var)
            .or_insert_with(|| self.to.declare(Var { name, origin: None, ..self.from.info(var).clone() }))
    }

    fn vars(&mut self, vars: &mut [VarId]) {
        vars.iter_mut().for_each(|var| *var = self.var(*var));
    }

    fn term(&mut self, root: Term) -> Term {
        for term in self.from.post_order_until([root], |term| self.terms.contains_key(&term)) {
            let node = self.from.node(term);
            let op = match node.op {
                Op::Var(var, step) => Op::Var(self.var(var), step),
                Op::Forall(var) => Op::Forall(self.var(var)),
                Op::Exists(var) => Op::Exists(self.var(var)),
                Op::Lambda(var) => Op::Lambda(self.var(var)),
                ref other => other.clone(),
            };
            let args: Vec<Term> = node.args.iter().map(|arg| self.terms[arg]).collect();
            self.terms.insert(term, self.to.build(op, &args, node.sort));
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
                    command.updates.iter_mut().for_each(|(var, _)| *var = self.var(*var));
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

/// The name of the variable at `position`. No SAL name contains the brackets.
fn placeholder(position: usize) -> String {
    format!("⟨{position}⟩")
}

/// Puts the names of `part` back into a formula that was printed from its canonical copy.
pub(crate) fn restore_names(text: &str, part: &System) -> String {
    let vars = part.vars.iter().chain(&part.rigid).enumerate();
    let text =
        vars.fold(text.into(), |text: String, (at, &var)| text.replace(&placeholder(at), &part.terms.info(var).name));
    text.replace('⟨', "k").replace('⟩', "")
}
