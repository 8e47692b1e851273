//! Cuts some components out of a system.
//!
//! The cut only ever drops constraints, so every run of the system is, on the variables that remain, a run of the
//! part. The soundness of the rule rests on that and not on how the components were chosen.

use crate::{Base, Branch, Command, Constraint, ConstraintKind, Process, System, Term, VarId};
use rustc_hash::{FxHashMap, FxHashSet};

/// Terms, indexed by the state variables that they mention.
#[derive(Default)]
pub struct Index {
    vars: Vec<Vec<VarId>>,
    by_var: FxHashMap<VarId, Vec<usize>>,
}

impl Index {
    fn of(system: &System, terms: impl IntoIterator<Item = Term>) -> Index {
        let mut index = Index::default();
        terms.into_iter().for_each(|term| index.push(system.state_vars([term])));
        index
    }

    pub fn push(&mut self, vars: Vec<VarId>) {
        vars.iter().for_each(|&var| self.by_var.entry(var).or_default().push(self.vars.len()));
        self.vars.push(vars);
    }

    /// The entries that mention only variables of `scope`, in order.
    pub fn within(&self, scope: &FxHashSet<VarId>) -> Vec<usize> {
        let mut entries = self.touching(scope);
        entries.retain(|&entry| self.vars[entry].iter().all(|var| scope.contains(var)));
        entries
    }

    /// The variables of an entry.
    pub fn vars(&self, entry: usize) -> &[VarId] {
        &self.vars[entry]
    }

    pub fn touching(&self, scope: &FxHashSet<VarId>) -> Vec<usize> {
        let mut entries: Vec<usize> = scope.iter().filter_map(|var| self.by_var.get(var)).flatten().copied().collect();
        entries.sort_unstable();
        entries.dedup();
        entries
    }
}

pub struct Part {
    pub system: System,
    /// The variables that its components control or define.
    pub own: FxHashSet<VarId>,
    pub scope: FxHashSet<VarId>,
    /// What it takes from the text of its neighbours: the ways in which each input can change.
    pub input_steps: Vec<Term>,
    /// For each of its base modules, the index in the whole system, unless it is only a neighbour's outline.
    pub bases: Vec<Option<usize>>,
}

impl Part {
    pub fn assuming(mut self, facts: &[Term]) -> Part {
        let assume = |&holds: &Term| Constraint { holds, kind: ConstraintKind::Type, origin: None };
        self.system.constraints.extend(facts.iter().map(assume));
        self
    }
}

pub struct Cutter<'a> {
    pub system: &'a System,
    pub bases: Vec<&'a Base>,
    /// The base modules that control or define each variable.
    pub writers: FxHashMap<VarId, Vec<usize>>,
    /// The variables that each base module reads.
    pub reads: Vec<Vec<VarId>>,
    pub init: Index,
    constraints: Index,
    /// The place of each variable in the system's list, and of each definition in its own.
    var_order: FxHashMap<VarId, usize>,
    definition_order: FxHashMap<VarId, usize>,
}

impl<'a> Cutter<'a> {
    pub fn new(system: &'a System) -> Cutter<'a> {
        let bases = system.process.bases();
        let definitions: FxHashMap<VarId, Term> = system.definitions.iter().copied().collect();
        let mut writers: FxHashMap<VarId, Vec<usize>> = FxHashMap::default();
        let mut reads = Vec::new();
        for (index, base) in bases.iter().enumerate() {
            for var in base.own_vars() {
                let known = writers.entry(var).or_default();
                known.extend((known.last() != Some(&index)).then_some(index));
            }
            let defining = base.defined.iter().filter_map(|var| definitions.get(var).copied());
            let mentioned = base.mentioned.iter().map(|&var| system.terms.var(var));
            let commands = base.commands.iter().flat_map(|command| command.terms());
            reads.push(system.terms.free_vars(commands.chain(defining).chain(mentioned)));
        }
        Cutter {
            system,
            bases,
            writers,
            reads,
            init: Index::of(system, system.init.iter().copied()),
            constraints: Index::of(system, system.constraints.iter().map(|constraint| constraint.holds)),
            var_order: system.vars.iter().copied().zip(0..).collect(),
            definition_order: system.definitions.iter().map(|&(var, _)| var).zip(0..).collect(),
        }
    }

    fn has(&self, var: VarId) -> bool {
        self.var_order.contains_key(&var)
    }

    /// The part made of the `members`, which `also` has some variables that they do not use.
    pub fn cut(&self, members: &[usize], also: &[VarId]) -> Part {
        let whole = self.system;
        let mut kept: FxHashMap<usize, Base> = members.iter().map(|&base| (base, self.bases[base].clone())).collect();
        let own: FxHashSet<VarId> = kept.values().flat_map(Base::own_vars).collect();

        let mut scope = own.clone();
        scope.extend(members.iter().flat_map(|&base| &self.reads[base]).chain(also).filter(|&&var| self.has(var)));
        let inputs: FxHashSet<VarId> = scope.difference(&own).copied().collect();
        let mut neighbours: Vec<usize> =
            inputs.iter().filter_map(|var| self.writers.get(var)).flatten().copied().collect();
        neighbours.sort_unstable();
        neighbours.dedup();
        let mut input_steps = Vec::new();
        for &neighbour in &neighbours {
            let outline = outline(whole, self.bases[neighbour], &inputs);
            scope.extend(whole.state_vars(outline.commands.iter().flat_map(Command::terms)));
            input_steps.push(whole.terms.or(outline.commands.iter().map(|it| it.relation(&outline, &whole.terms))));
            kept.insert(neighbour, outline);
        }
        input_steps.retain(|&step| step != Term::TRUE);

        let mut bases: Vec<usize> = kept.keys().copied().collect();
        bases.sort_unstable();
        let bases = bases.into_iter().map(|base| neighbours.binary_search(&base).is_err().then_some(base)).collect();
        let mut vars: Vec<VarId> = scope.iter().copied().collect();
        vars.sort_by_key(|var| self.var_order[var]);
        let mut defined: Vec<usize> = own.iter().filter_map(|var| self.definition_order.get(var).copied()).collect();
        defined.sort_unstable();
        let process = project(&whole.process, &mut 0, &mut kept, &scope).unwrap_or(Process::Sync(Vec::new()));
        let constraint = |entry: usize| -> Constraint { whole.constraints[entry].clone() };
        let system = System {
            vars,
            rigid: whole.rigid.clone(),
            axioms: whole.axioms.clone(),
            definitions: defined.into_iter().map(|entry| whole.definitions[entry]).collect(),
            constraints: self.constraints.within(&scope).into_iter().map(constraint).collect(),
            init: self.init.within(&scope).into_iter().map(|entry| whole.init[entry]).collect(),
            ..System::new(whole.terms.clone(), process)
        };
        Part { system, own, scope, input_steps, bases }
    }
}

/// A module reduced to what it can do to `wires`, whatever the rest of its state is.
fn outline(system: &System, base: &Base, wires: &FxHashSet<VarId>) -> Base {
    let mut commands: Vec<Command> = Vec::new();
    for command in &base.commands {
        let is_plain = |value: Term| command.choices.iter().all(|&choice| !system.terms.mentions(value, choice));
        let updates: Vec<(VarId, Term)> =
            command.updates.iter().copied().filter(|&(var, value)| wires.contains(&var) && is_plain(value)).collect();
        let mut havoc = command.writes();
        havoc.retain(|var| wires.contains(var) && updates.iter().all(|(updated, _)| updated != var));
        let says_of_wires = |condition: &Term| {
            let vars = system.state_vars([*condition]);
            is_plain(*condition) && !vars.is_empty() && vars.iter().all(|var| wires.contains(var))
        };
        let conditions = system.terms.conjuncts(system.terms.and([command.guard, command.constraint]));
        let constraint = system.terms.and(conditions.into_iter().filter(says_of_wires));
        if !commands.iter().any(|it| (&it.updates, &it.havoc, it.constraint) == (&updates, &havoc, constraint)) {
            commands.push(Command { updates, havoc, constraint, ..Command::default() });
        }
    }
    let controlled = base.controlled.iter().copied().filter(|var| wires.contains(var)).collect();
    Base { controlled, commands, ..Base::default() }
}

/// The tree with only the `kept` bases, or `None` if it has none of them.
fn project(
    process: &Process,
    next_base: &mut usize,
    kept: &mut FxHashMap<usize, Base>,
    scope: &FxHashSet<VarId>,
) -> Option<Process> {
    let in_scope = |vars: &[VarId]| -> Vec<VarId> { vars.iter().copied().filter(|var| scope.contains(var)).collect() };
    match process {
        Process::Base(_) => {
            *next_base += 1;
            kept.remove(&(*next_base - 1)).map(Process::Base)
        }
        Process::Sync(parts) => {
            let parts: Vec<Process> = parts.iter().filter_map(|part| project(part, next_base, kept, scope)).collect();
            (!parts.is_empty()).then_some(Process::Sync(parts))
        }
        Process::Async { branches, frame } => {
            let mut remaining = Vec::new();
            // One branch stands for all that are left out, and may change whatever any of them may.
            let mut others: Option<Vec<VarId>> = None;
            for branch in branches {
                match project(&branch.process, next_base, kept, scope) {
                    Some(process) => remaining.push(Branch { process, writes: in_scope(&branch.writes) }),
                    None => others.get_or_insert_default().extend(in_scope(&branch.writes)),
                }
            }
            if remaining.is_empty() {
                return None;
            }
            remaining.extend(others.map(|writes| Branch { process: Process::Sync(Vec::new()), writes }));
            Some(Process::Async { branches: remaining, frame: in_scope(frame) })
        }
    }
}
