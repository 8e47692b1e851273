//! A flattened module: variables, constraints on states, and a composition tree of guarded commands.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Family, Fired, Origin, Spelling, Term, Terms, VarId};

/// A *state* gives each of `vars` a value within its bounds such that `definitions` and `constraints` hold.
/// There is a step between two states when `process` has one. Nothing stutters by itself, and a variable that no
/// moving command controls and no frame keeps is free: that is all an input is.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct System {
    pub terms: Terms,
    /// Every state variable, in the order in which a trace shows them.
    pub vars: Vec<VarId>,
    /// Those of `vars` that are declared INPUT and connected to nothing. Only reports need them.
    pub inputs: Vec<VarId>,
    /// Those of `vars` that are LOCAL. Only reports need them.
    pub locals: Vec<VarId>,
    /// Those of `vars` that only record who moved, and that no trace shows.
    pub watchers: Vec<VarId>,
    pub rigid: Vec<VarId>,
    /// Those of `rigid` that are the context's parameters, in order, where these are values that size nothing.
    pub parameters: Vec<VarId>,
    /// What the types of the rigid variables say of them, beyond their bounds.
    pub axioms: Vec<Constraint>,
    /// What the types of other constants say. It bears on nothing here, unless it cannot be met.
    pub unused_axioms: Vec<Constraint>,
    /// Those of `vars` and `rigid` that stand for the results of partial operations.
    pub undefined: Vec<Undefined>,
    /// `var = term` in every state. Each term reads no variable that is defined here at its own place or later;
    /// cyclic and `IN` definitions are `constraints`. No command controls a defined variable.
    pub definitions: Vec<(VarId, Term)>,
    pub constraints: Vec<Constraint>,
    /// Conjuncts over the current state, with no choice variables.
    pub init: Vec<Term>,
    pub process: Process,
    pub hazards: Vec<Hazard>,
    /// All equations of each variable to which one may give a value outside its type. Only [`crate::Lenient`] reads
    /// them, and only of a system as it was lowered.
    pub equations: Vec<Equation>,
    pub generic: Option<Generic>,
    pub spelling: Arc<Spelling>,
    pub family: Option<Family>,
}

/// What one partial operation yields on some operands outside its domain.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Undefined {
    /// The variables, each with a value of its sort. They are rigid if the operands are.
    pub leaves: Vec<(VarId, Term)>,
    /// The constraint or axiom that keeps them within the operation's result type, or `TRUE`.
    pub fits: Term,
}

/// Marks a system that stands for every instance of a parametric context, whose parameters are rigid variables.
/// It has more runs than they do, so it can prove but never refute.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Generic {
    /// For each multi-composition of unknown size, the rigid index of the one component that stands for all.
    /// The index's bounds and the axioms that mention it say just that it lies in the composition's range.
    pub indices: Vec<VarId>,
    /// Each array element that a module writes, after the variable that stands for it and that a constraint ties to it.
    /// The system has all the runs of the instances only if no two of them can be the same.
    pub elements: Vec<(VarId, Term)>,
    /// The base modules of those components, as indices into [`Process::bases`].
    pub bases: Vec<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Constraint {
    pub holds: Term,
    pub kind: ConstraintKind,
    pub origin: Option<Origin>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ConstraintKind {
    /// A subtype predicate.
    Type,
    Definition,
    /// Pins what the scalar encoding leaves meaningless, such as the payload of another constructor.
    Encoding,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Process {
    Base(Base),
    /// Every part moves. With no parts it always has a step, which constrains nothing.
    Sync(Vec<Process>),
    /// One branch moves, and each variable of `frame` that is not among its `writes` keeps its value.
    Async {
        branches: Vec<Branch>,
        frame: Vec<VarId>,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Branch {
    pub process: Process,
    /// What the enclosing frame leaves to this branch; normally all that its base modules control.
    pub writes: Vec<VarId>,
}

/// One instance of a base module. It moves by any one of its commands, so with none it has no step;
/// a module without a TRANSITION section has one command that does nothing.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Base {
    /// As a user would call the instance, such as `process[2]`.
    pub name: String,
    pub origin: Option<Origin>,
    /// A command keeps each of these that it does not update, havoc or give a derivative.
    pub controlled: Vec<VarId>,
    /// The variables that its DEFINITION sections define.
    pub defined: Vec<VarId>,
    /// The variables that those sections mention. Only the choice of how to split a system needs them.
    pub mentioned: Vec<VarId>,
    pub commands: Vec<Command>,
}

/// A guarded command, with the module's plain TRANSITION definitions merged in.
/// Its terms may read the next value of any variable, and its `choices` at step 0.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Command {
    pub label: Option<String>,
    /// The values of the multi-command's indices, as `i = 2`, or empty.
    pub instance: String,
    /// `None` for a step that is not written as a command.
    pub origin: Option<Origin>,
    pub is_else: bool,
    /// Existentially quantified over the whole command. The commands of one component of a family share its index.
    pub choices: Vec<VarId>,
    /// For ELSE, the negation of the other guards. It includes a HybridSAL INVARIANT, in both states.
    pub guard: Term,
    /// `var' = term`, at most once for each variable. They are simultaneous equations, and may be cyclic.
    pub updates: Vec<(VarId, Term)>,
    /// Controlled variables whose next value only `constraint` limits.
    pub havoc: Vec<VarId>,
    /// What the `IN` assignments demand.
    pub constraint: Term,
    pub flow: Option<Flow>,
}

impl Default for Command {
    fn default() -> Command {
        Command {
            label: None,
            instance: String::new(),
            origin: None,
            is_else: false,
            choices: Vec::new(),
            guard: Term::TRUE,
            updates: Vec::new(),
            havoc: Vec::new(),
            constraint: Term::TRUE,
            flow: None,
        }
    }
}

/// The differential equations of a HybridSAL command. The relations and the interpreter of this crate leave the
/// flowing variables free, so only the hybrid layer may give a verdict on a system that has one.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Flow {
    /// Each flowing variable and its derivative, over the current state.
    pub rates: Vec<(VarId, Term)>,
    /// The module's INVARIANT over the current state, or `TRUE`.
    pub invariant: Term,
}

/// A partial operation that is outside its domain when `condition` holds.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Hazard {
    pub kind: HazardKind,
    pub origin: Option<Origin>,
    /// Over a state, or a step if it reads next values; it includes the guards on the way to the operation.
    pub condition: Term,
    /// The operation is evaluated only in initial states.
    pub initial: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum HazardKind {
    IndexOutOfRange,
    DivisionByZero,
    WrongConstructor,
}

/// One leaf of an `=` assignment or definition. The formulas of a system do not tell it from an `IN` or a guard.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Equation {
    pub var: VarId,
    /// `None` if it sets a part of an infinite array; `when` then says that this part is outside its type.
    pub value: Option<Term>,
    pub section: Section,
    /// Outside a step, the states in which it applies.
    pub when: Term,
    /// The conjunct of its command's constraint, or of the initial condition, that enforces a recursive datatype.
    pub demand: Term,
    pub origin: Option<Origin>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Section {
    Initialization,
    Definition,
    Transition(Fired),
}

impl System {
    /// A system with no variables and no constraints.
    pub fn new(terms: Terms, process: Process) -> System {
        System {
            terms,
            vars: Vec::new(),
            inputs: Vec::new(),
            locals: Vec::new(),
            watchers: Vec::new(),
            rigid: Vec::new(),
            parameters: Vec::new(),
            axioms: Vec::new(),
            unused_axioms: Vec::new(),
            undefined: Vec::new(),
            definitions: Vec::new(),
            constraints: Vec::new(),
            init: Vec::new(),
            process,
            hazards: Vec::new(),
            equations: Vec::new(),
            generic: None,
            spelling: Arc::default(),
            family: None,
        }
    }

    pub fn commands(&self) -> impl Iterator<Item = &Command> {
        self.process.bases().into_iter().flat_map(|base| &base.commands)
    }

    /// Whether it stands for all the instances of a context whose parameters size its types.
    pub fn needs_instance(&self) -> bool {
        self.generic.is_some() || self.family.as_ref().is_some_and(|family| !family.parameters.is_empty())
    }

    pub fn has_flows(&self) -> bool {
        self.commands().any(|command| command.flow.is_some())
    }

    /// Whether it calls `sqrt`, `exp`, `ln`, `sin` or `cos`.
    pub fn has_elementary(&self) -> bool {
        let constraints = self.axioms.iter().chain(&self.constraints).map(|it| it.holds);
        let states = constraints.chain(self.definitions.iter().map(|it| it.1)).chain(self.init.iter().copied());
        states.chain(self.commands().flat_map(Command::terms)).any(|term| self.terms.has_elementary(term))
    }

    /// The state variables in `roots`, sorted.
    pub fn state_vars(&self, roots: impl IntoIterator<Item = Term>) -> Vec<VarId> {
        let mut vars = self.terms.free_vars(roots);
        vars.retain(|&var| self.terms.info(var).kind == crate::VarKind::State);
        vars
    }

    /// The choice variables of all commands.
    pub fn choices(&self) -> Vec<VarId> {
        sorted(self.commands().flat_map(|command| command.choices.iter().copied()))
    }
}

impl Process {
    /// The base modules from left to right; [`crate::Fired::base`] indexes this list.
    pub fn bases(&self) -> Vec<&Base> {
        let mut bases = Vec::new();
        let mut pending = vec![self];
        while let Some(process) = pending.pop() {
            match process {
                Process::Base(base) => bases.push(base),
                Process::Sync(parts) => pending.extend(parts.iter().rev()),
                Process::Async { branches, .. } => pending.extend(branches.iter().rev().map(|branch| &branch.process)),
            }
        }
        bases
    }

    /// In the order of [`Process::bases`].
    pub fn bases_mut(&mut self) -> Vec<&mut Base> {
        match self {
            Process::Base(base) => vec![base],
            Process::Sync(parts) => parts.iter_mut().flat_map(Process::bases_mut).collect(),
            Process::Async { branches, .. } => branches.iter_mut().flat_map(|b| b.process.bases_mut()).collect(),
        }
    }

    /// All that its base modules control, sorted.
    pub fn controlled(&self) -> Vec<VarId> {
        sorted(self.bases().into_iter().flat_map(|base| base.controlled.iter().copied()))
    }

    /// The usual asynchronous composition: what the moving part does not control stands still.
    pub fn interleave(parts: Vec<Process>) -> Process {
        let branches: Vec<Branch> =
            parts.into_iter().map(|process| Branch { writes: process.controlled(), process }).collect();
        let frame = sorted(branches.iter().flat_map(|branch| branch.writes.iter().copied()));
        Process::Async { branches, frame }
    }
}

impl Base {
    /// The variables that it controls or defines.
    pub fn own_vars(&self) -> impl Iterator<Item = VarId> {
        self.controlled.iter().chain(&self.defined).copied()
    }
}

impl Branch {
    /// The variables of the enclosing `frame` that stand still when this branch moves.
    pub fn kept(&self, frame: &[VarId]) -> Vec<VarId> {
        without(frame, &sorted(self.writes.iter().copied()))
    }
}

impl Command {
    /// The variables that it may change, sorted.
    pub fn writes(&self) -> Vec<VarId> {
        let rates = self.flow.iter().flat_map(|flow| &flow.rates);
        sorted(self.updates.iter().chain(rates).map(|&(var, _)| var).chain(self.havoc.iter().copied()))
    }

    /// The variables that it reads in either state, sorted. Definitions are not looked through.
    pub fn reads(&self, terms: &Terms) -> Vec<VarId> {
        terms.free_vars(self.terms())
    }

    /// Every term that it holds.
    pub fn terms(&self) -> impl Iterator<Item = Term> {
        let flow = self.flow.iter().flat_map(|flow| flow.rates.iter().map(|&(_, rate)| rate).chain([flow.invariant]));
        [self.guard, self.constraint].into_iter().chain(self.updates.iter().map(|&(_, value)| value)).chain(flow)
    }

    /// The variables of its `base` that it keeps.
    pub fn kept(&self, base: &Base) -> Vec<VarId> {
        without(&base.controlled, &self.writes())
    }
}

fn sorted(vars: impl Iterator<Item = VarId>) -> Vec<VarId> {
    let mut vars: Vec<VarId> = vars.collect();
    vars.sort_unstable();
    vars.dedup();
    vars
}

fn without(vars: &[VarId], sorted: &[VarId]) -> Vec<VarId> {
    vars.iter().copied().filter(|var| sorted.binary_search(var).is_err()).collect()
}
