//! The arena of hash-consed terms.

use std::sync::Arc;

use dashmap::DashMap;
use dashmap::mapref::entry::Entry;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{IBig, Rational, Sort, SortKind};

/// A term of one [`Terms`] arena. Equal terms have equal ids, and a term's id is above its operands'.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Term(pub(crate) u32);

impl Term {
    pub const FALSE: Term = Term(0);
    pub const TRUE: Term = Term(1);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct VarId(u32);

impl VarId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum VarKind {
    /// Part of the state, inputs and defined variables included.
    State,
    /// An uninterpreted constant or function: one value for the whole run.
    Rigid,
    /// Chosen anew for each step, and not part of the state. At step `k` it is the choice that leaves state `k`.
    Choice,
    /// Bound by a quantifier or a lambda. Each binder has its own.
    Bound,
    /// No term reads it. A run that gives it a value has no later elements of its uninterpreted sort.
    Last,
}

/// An index into the source map that lowering keeps beside the system.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Origin(pub u32);

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Var {
    /// The path of the leaf as a property would write it, such as `pc[1]` or `msg.sender`.
    pub name: String,
    pub sort: Sort,
    pub kind: VarKind,
    /// Inclusive bounds of an integer. They bind states, rigid values, choices and quantifiers alike.
    /// The simplifier never uses them, so a term can still ask whether a value leaves its type.
    pub low: Option<IBig>,
    pub high: Option<IBig>,
    pub origin: Option<Origin>,
}

impl Var {
    pub fn new(name: impl Into<String>, sort: Sort, kind: VarKind) -> Var {
        Var { name: name.into(), sort, kind, low: None, high: None, origin: None }
    }

    pub fn range(name: impl Into<String>, low: impl Into<IBig>, high: impl Into<IBig>, kind: VarKind) -> Var {
        Var { low: Some(low.into()), high: Some(high.into()), ..Var::new(name, Sort::INT, kind) }
    }
}

/// Weak until, strong release and the CTL releases are written with these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Temporal {
    X,
    G,
    F,
    U,
    AX,
    EX,
    AG,
    EG,
    AF,
    EF,
    AU,
    EU,
}

impl Temporal {
    pub fn is_ctl(self) -> bool {
        !matches!(self, Temporal::X | Temporal::G | Temporal::F | Temporal::U)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Elementary {
    Sqrt,
    Exp,
    Ln,
    Sin,
    Cos,
}

impl Elementary {
    pub fn name(self) -> &'static str {
        match self {
            Elementary::Sqrt => "sqrt",
            Elementary::Exp => "exp",
            Elementary::Ln => "ln",
            Elementary::Sin => "sin",
            Elementary::Cos => "cos",
        }
    }

    pub fn is_partial(self) -> bool {
        matches!(self, Elementary::Sqrt | Elementary::Ln)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Op {
    Bool(bool),
    /// Of sort `INT` exactly when it is an integer.
    Num(Rational),
    /// The element with this index of the node's enumeration.
    Enum(u32),
    /// A variable at a step: 0 is the current state and 1 the next. Rigid and bound variables are always at 0.
    Var(VarId, u32),
    Not,
    And,
    Or,
    Ite,
    /// On any sort, Booleans included.
    Eq,
    Le,
    Lt,
    /// A sum of unlike terms, with the constant, if any, last.
    Add,
    /// Two factors; a constant one comes first.
    Mul,
    /// Exact division by a term that is not constant; `x / 0` is 0.
    Div,
    /// Truncates toward zero; `x DIV 0` is 0.
    IntDiv,
    /// `0 <= a MOD b < |b|`; `x MOD 0` is `x`.
    Mod,
    Floor,
    /// Only enclosures give it a value: the interpreter does not, and to a solver it is any function.
    Elementary(Elementary),
    Select,
    Store,
    /// The array that holds its one operand everywhere.
    ConstArray,
    /// Applies the constructor with this index.
    Construct(u32),
    /// Whether the operand was built by this constructor.
    Is(u32),
    /// A field (second) of a constructor (first). On another constructor it has no value: guard it with [`Op::Is`].
    Field(u32, u32),
    Forall(VarId),
    Exists(VarId),
    Lambda(VarId),
    /// A recursive [`crate::Function`], of the sort of a curried array. It binds all its operands but the last.
    Function,
    /// Applies the first operand, a function, to all its arguments.
    Call,
    Temporal(Temporal),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Node {
    pub op: Op,
    pub args: Box<[Term]>,
    pub sort: Sort,
}

const HAS_LTL: u8 = 1;
const HAS_CTL: u8 = 2;
const HAS_NEXT: u8 = 4;
const HAS_BINDER: u8 = 8;
const HAS_NONLINEAR: u8 = 16;
const HAS_ELEMENTARY: u8 = 128;

struct Arena {
    nodes: boxcar::Vec<(Node, u8)>,
    vars: boxcar::Vec<Var>,
    sorts: boxcar::Vec<SortKind>,
    node_ids: DashMap<Node, Term, FxBuildHasher>,
    sort_ids: DashMap<SortKind, Sort, FxBuildHasher>,
    helper_ids: DashMap<(Var, usize), VarId, FxBuildHasher>,
}

impl Default for Arena {
    fn default() -> Arena {
        // Fixed, so that a small arena is as cheap on a machine with many cores.
        const SHARDS: usize = 16;
        let (nodes, vars, sorts) = Default::default();
        let node_ids = DashMap::with_hasher_and_shard_amount(FxBuildHasher, SHARDS);
        let sort_ids = DashMap::with_hasher_and_shard_amount(FxBuildHasher, 2);
        let helper_ids = DashMap::with_hasher_and_shard_amount(FxBuildHasher, 2);
        Arena { nodes, vars, sorts, node_ids, sort_ids, helper_ids }
    }
}

/// A handle to an append-only arena. Clones share it, so a [`Term`] means the same on every thread.
#[derive(Clone)]
pub struct Terms(Arc<Arena>);

impl Default for Terms {
    fn default() -> Terms {
        let terms = Terms(Arc::default());
        for kind in [SortKind::Bool, SortKind::Int, SortKind::Real] {
            terms.declare_sort(kind);
        }
        for value in [false, true] {
            terms.intern(Op::Bool(value), &[], Sort::BOOL);
        }
        terms
    }
}

impl std::fmt::Debug for Terms {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Terms({})", self.count())
    }
}

impl Terms {
    pub fn new() -> Terms {
        Terms::default()
    }

    pub fn is_same_arena(&self, other: &Terms) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// How many terms exist.
    pub fn count(&self) -> usize {
        self.0.nodes.count()
    }

    pub fn declare_sort(&self, kind: SortKind) -> Sort {
        *self.0.sort_ids.entry(kind.clone()).or_insert_with(|| Sort(self.0.sorts.push(kind) as u32))
    }

    pub(crate) fn sorts(&self) -> Vec<SortKind> {
        self.0.sorts.iter().map(|(_, kind)| kind.clone()).collect()
    }

    pub(crate) fn has_sort(&self, sort: Sort) -> bool {
        sort.index() < self.0.sorts.count()
    }

    pub fn sort_kind(&self, sort: Sort) -> &SortKind {
        &self.0.sorts[sort.index()]
    }

    /// A new variable, distinct from every other whatever its name.
    pub fn declare(&self, var: Var) -> VarId {
        VarId(self.0.vars.push(var) as u32)
    }

    /// A variable that is distinct from all declared ones, and the same whenever `var` and `number` are.
    pub fn helper(&self, var: Var, number: usize) -> VarId {
        *self.0.helper_ids.entry((var.clone(), number)).or_insert_with(|| self.declare(var))
    }

    pub(crate) fn helper_numbers(&self) -> rustc_hash::FxHashMap<VarId, usize> {
        self.0.helper_ids.iter().map(|entry| (*entry.value(), entry.key().1)).collect()
    }

    pub(crate) fn has_var(&self, var: VarId) -> bool {
        var.index() < self.0.vars.count()
    }

    pub fn info(&self, var: VarId) -> &Var {
        &self.0.vars[var.index()]
    }

    /// The number of values of a variable, if it is finite and fits.
    pub fn domain_size(&self, var: VarId) -> Option<u64> {
        let var = self.info(var);
        match self.sort_kind(var.sort) {
            SortKind::Bool => Some(2),
            SortKind::Enum { elements, .. } => Some(elements.len() as u64),
            SortKind::Int => {
                let size = var.high.as_ref()? - var.low.as_ref()? + IBig::ONE;
                u64::try_from(size.max(IBig::ZERO)).ok()
            }
            _ => None,
        }
    }

    pub fn node(&self, term: Term) -> &Node {
        &self.0.nodes[term.index()].0
    }

    pub fn op(&self, term: Term) -> &Op {
        &self.node(term).op
    }

    pub fn args(&self, term: Term) -> &[Term] {
        &self.node(term).args
    }

    pub fn sort(&self, term: Term) -> Sort {
        self.node(term).sort
    }

    pub fn as_num(&self, term: Term) -> Option<&Rational> {
        if let Op::Num(value) = self.op(term) { Some(value) } else { None }
    }

    pub fn as_var(&self, term: Term) -> Option<(VarId, u32)> {
        if let Op::Var(var, step) = self.op(term) { Some((*var, *step)) } else { None }
    }

    /// Whether the term is a Boolean, numeric or enumeration literal.
    pub fn is_literal(&self, term: Term) -> bool {
        matches!(self.op(term), Op::Bool(_) | Op::Num(_) | Op::Enum(_))
    }

    pub fn is_temporal(&self, term: Term) -> bool {
        self.flags(term) & (HAS_LTL | HAS_CTL) != 0
    }

    pub fn has_ltl(&self, term: Term) -> bool {
        self.flags(term) & HAS_LTL != 0
    }

    pub fn has_ctl(&self, term: Term) -> bool {
        self.flags(term) & HAS_CTL != 0
    }

    /// Whether the term reads a variable at a step other than 0.
    pub fn has_next(&self, term: Term) -> bool {
        self.flags(term) & HAS_NEXT != 0
    }

    pub fn has_binder(&self, term: Term) -> bool {
        self.flags(term) & HAS_BINDER != 0
    }

    pub fn is_nonlinear(&self, term: Term) -> bool {
        self.flags(term) & HAS_NONLINEAR != 0
    }

    pub fn has_elementary(&self, term: Term) -> bool {
        self.flags(term) & HAS_ELEMENTARY != 0
    }

    fn flags(&self, term: Term) -> u8 {
        self.0.nodes[term.index()].1
    }

    pub(crate) fn intern(&self, op: Op, args: &[Term], sort: Sort) -> Term {
        let own = match &op {
            Op::Temporal(temporal) if temporal.is_ctl() => HAS_CTL,
            Op::Temporal(_) => HAS_LTL,
            Op::Var(_, 1..) => HAS_NEXT,
            Op::Elementary(_) => HAS_NONLINEAR | HAS_ELEMENTARY,
            Op::Forall(_) | Op::Exists(_) | Op::Lambda(_) | Op::Function | Op::Call => HAS_BINDER,
            Op::Mul if !self.is_literal(args[0]) => HAS_NONLINEAR,
            Op::Div | Op::IntDiv | Op::Mod if !self.is_literal(args[1]) => HAS_NONLINEAR,
            _ => 0,
        };
        match self.0.node_ids.entry(Node { op, args: args.into(), sort }) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(new) => {
                let flags = args.iter().fold(own, |flags, &arg| flags | self.flags(arg));
                let term = Term(self.0.nodes.push((new.key().clone(), flags)) as u32);
                *new.insert(term)
            }
        }
    }
}

/// Waits for an entry that another thread is still writing, as skipping it would renumber those after it.
fn without_gaps<T>(entries: &boxcar::Vec<T>) -> impl Iterator<Item = &T> {
    let end = entries.iter().last().map_or(0, |(last, _)| last + 1);
    (0..end).map(|at| {
        while entries.get(at).is_none() {
            std::thread::yield_now();
        }
        &entries[at]
    })
}

impl Serialize for Terms {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let nodes: Vec<&Node> = without_gaps(&self.0.nodes).map(|(node, _)| node).collect();
        let vars: Vec<&Var> = without_gaps(&self.0.vars).collect();
        let sorts: Vec<&SortKind> = without_gaps(&self.0.sorts).collect();
        (sorts, vars, nodes).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Terms {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Terms, D::Error> {
        let (sorts, vars, nodes) = <(Vec<SortKind>, Vec<Var>, Vec<Node>)>::deserialize(deserializer)?;
        let terms = Terms(Arc::default());
        for kind in sorts {
            terms.declare_sort(kind);
        }
        for var in vars {
            terms.declare(var);
        }
        for node in nodes {
            terms.intern(node.op, &node.args, node.sort);
        }
        Ok(terms)
    }
}
