//! Evaluates terms of scalars quickly, in floating point, while only some variables have values. It only guides searches.

use fastrand::Rng;
use rustc_hash::{FxHashMap, FxHashSet};
use sal_ir::{Op, Sort, Term, Terms};

pub(crate) type NodeId = usize;

/// The value of what is not known yet. Truth is 1, and an element of an enumeration its index.
const UNKNOWN: f64 = f64::NAN;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// A constant or a variable.
    Leaf,
    Not,
    And,
    Or,
    Ite,
    Iff,
    Eq,
    Le,
    Lt,
    Add,
    Mul,
    Div,
    IntDiv,
    Mod,
    Floor,
    /// A quantifier that is left.
    Opaque,
}

#[derive(Clone, Copy)]
struct Node {
    kind: Kind,
    /// Its part of the list of operands.
    from: u32,
    to: u32,
    value: f64,
    /// When `value` was computed.
    stamp: u64,
}

pub(crate) struct Machine {
    terms: Terms,
    nodes: Vec<Node>,
    operands: Vec<NodeId>,
    ids: FxHashMap<Term, NodeId>,
    /// It advances with each change of a variable.
    clock: u64,
    /// Since then variables have only gained values, so what was known still is.
    settled_since: u64,
}

fn truth(holds: bool) -> f64 {
    f64::from(u8::from(holds))
}

impl Machine {
    pub fn new(terms: &Terms) -> Machine {
        let (nodes, operands, ids) = Default::default();
        Machine { terms: terms.clone(), nodes, operands, ids, clock: 1, settled_since: 1 }
    }

    pub fn compile(&mut self, root: Term) -> NodeId {
        let terms = self.terms.clone();
        for term in terms.post_order_until([root], |term| self.ids.contains_key(&term)) {
            let (kind, value) = match terms.op(term) {
                &Op::Bool(holds) => (Kind::Leaf, truth(holds)),
                Op::Num(number) => (Kind::Leaf, number.to_f64().value()),
                &Op::Enum(index) => (Kind::Leaf, f64::from(index)),
                Op::Eq if terms.sort(terms.args(term)[0]) == Sort::BOOL => (Kind::Iff, UNKNOWN),
                op => (kind_of(op), UNKNOWN),
            };
            let from = self.operands.len() as u32;
            self.operands.extend(terms.args(term).iter().map(|arg| self.ids[arg]));
            self.ids.insert(term, self.nodes.len());
            self.nodes.push(Node { kind, from, to: self.operands.len() as u32, value, stamp: 0 });
        }
        self.ids[&root]
    }

    pub fn set(&mut self, var: NodeId, value: f64) {
        self.clock += 1;
        if !std::mem::replace(&mut self.nodes[var].value, value).is_nan() {
            self.settled_since = self.clock;
        }
    }

    pub fn forget(&mut self, var: NodeId) {
        self.set(var, UNKNOWN);
    }

    pub fn holds(&mut self, formula: NodeId) -> Option<bool> {
        let value = self.value(formula);
        (!value.is_nan()).then_some(value != 0.0)
    }

    #[inline]
    pub fn value(&mut self, id: NodeId) -> f64 {
        let Node { kind, value, stamp, .. } = self.nodes[id];
        if kind == Kind::Leaf || stamp == self.clock || (stamp >= self.settled_since && !value.is_nan()) {
            return value;
        }
        let value = self.compute(id);
        (self.nodes[id].value, self.nodes[id].stamp) = (value, self.clock);
        value
    }

    fn operand(&mut self, at: u32) -> f64 {
        self.value(self.operands[at as usize])
    }

    fn compute(&mut self, id: NodeId) -> f64 {
        let Node { kind, from, to, .. } = self.nodes[id];
        match kind {
            Kind::Leaf | Kind::Opaque => UNKNOWN,
            Kind::Not => 1.0 - self.operand(from),
            Kind::Floor => self.operand(from).floor(),
            Kind::Add => (from..to).map(|at| self.operand(at)).sum(),
            Kind::And | Kind::Or => {
                let decisive = truth(kind == Kind::Or);
                let mut result = 1.0 - decisive;
                for at in from..to {
                    match self.operand(at) {
                        value if value == decisive => return decisive,
                        value if value.is_nan() => result = UNKNOWN,
                        _ => {}
                    }
                }
                result
            }
            Kind::Ite => match self.holds(self.operands[from as usize]) {
                Some(condition) => self.operand(from + if condition { 1 } else { 2 }),
                None => UNKNOWN,
            },
            _ => match (self.operand(from), self.operand(from + 1)) {
                (left, right) if left.is_nan() || right.is_nan() => UNKNOWN,
                (left, right) => binary(kind, left, right),
            },
        }
    }

    /// Adds to `causes` the nodes that suffice to give `id` its value.
    pub fn explain(&mut self, id: NodeId, causes: &mut FxHashSet<NodeId>) {
        let Node { kind, from, to, .. } = self.nodes[id];
        if !causes.insert(id) {
            return;
        }
        let decisive = match (kind, self.holds(id)) {
            (Kind::And, Some(false)) => (from..to).find(|&at| self.operand(at) == 0.0),
            (Kind::Or, Some(true)) => (from..to).find(|&at| self.operand(at) == 1.0),
            _ => None,
        };
        let untaken = (kind == Kind::Ite).then(|| from + if self.operand(from) == 1.0 { 2 } else { 1 });
        for at in (from..to).filter(|&at| decisive.is_none_or(|it| it == at) && untaken != Some(at)) {
            self.explain(self.operands[at as usize], causes);
        }
    }

    /// Gives variables the values that `formula` needs to be `wanted`, and with `guesses` also some that may help.
    /// Returns whether any variable gained a value.
    pub fn demand(&mut self, formula: NodeId, wanted: bool, guesses: Option<&mut Rng>) -> bool {
        let before = self.clock;
        self.force(formula, wanted, guesses);
        self.clock != before
    }

    fn force(&mut self, id: NodeId, wanted: bool, mut guesses: Option<&mut Rng>) {
        if self.holds(id).is_some() {
            return;
        }
        let Node { kind, from, to, .. } = self.nodes[id];
        let operand = |machine: &Machine, at: u32| machine.operands[(from + at) as usize];
        match kind {
            Kind::Leaf => self.set(id, truth(wanted)),
            Kind::Not => self.force(operand(self, 0), !wanted, guesses),
            Kind::And | Kind::Or if (kind == Kind::And) == wanted => {
                (0..to - from).for_each(|at| self.force(operand(self, at), wanted, guesses.as_deref_mut()));
            }
            Kind::And | Kind::Or => {
                let open: Vec<u32> = (0..to - from).filter(|&at| self.operand(from + at).is_nan()).collect();
                let guess = guesses.as_mut().map(|rng| rng.usize(..open.len()));
                if let Some(pick) = guess.or((open.len() == 1).then_some(0)) {
                    self.force(operand(self, open[pick]), wanted, guesses);
                }
            }
            Kind::Ite => {
                if let Some(rng) = guesses.as_deref_mut() {
                    self.force(operand(self, 0), rng.bool(), Some(rng));
                }
                if let Some(condition) = self.holds(operand(self, 0)) {
                    self.force(operand(self, if condition { 1 } else { 2 }), wanted, guesses);
                }
            }
            Kind::Iff | Kind::Eq => {
                let (left, right) = (operand(self, 0), operand(self, 1));
                match if self.value(left).is_nan() { (left, self.value(right)) } else { (right, self.value(left)) } {
                    (_, known) if known.is_nan() => {}
                    (open, known) if kind == Kind::Iff => self.force(open, (known != 0.0) == wanted, guesses),
                    (open, known) if wanted => self.equate(open, known),
                    _ => {}
                }
            }
            _ => {}
        }
    }

    fn equate(&mut self, id: NodeId, value: f64) {
        let Node { kind, from, .. } = self.nodes[id];
        match kind {
            Kind::Leaf => self.set(id, value),
            Kind::Ite if let Some(condition) = self.holds(self.operands[from as usize]) => {
                self.equate(self.operands[from as usize + if condition { 1 } else { 2 }], value);
            }
            _ => {}
        }
    }
}

fn kind_of(op: &Op) -> Kind {
    match op {
        Op::Var(..) => Kind::Leaf,
        Op::Not => Kind::Not,
        Op::And => Kind::And,
        Op::Or => Kind::Or,
        Op::Ite => Kind::Ite,
        Op::Eq => Kind::Eq,
        Op::Le => Kind::Le,
        Op::Lt => Kind::Lt,
        Op::Add => Kind::Add,
        Op::Mul => Kind::Mul,
        Op::Div => Kind::Div,
        Op::IntDiv => Kind::IntDiv,
        Op::Mod => Kind::Mod,
        Op::Floor => Kind::Floor,
        _ => Kind::Opaque,
    }
}

fn binary(kind: Kind, left: f64, right: f64) -> f64 {
    match kind {
        Kind::Le => truth(left <= right),
        Kind::Lt => truth(left < right),
        Kind::Mul => left * right,
        Kind::Mod if right == 0.0 => left,
        Kind::Div | Kind::IntDiv if right == 0.0 => 0.0,
        Kind::Div => left / right,
        Kind::IntDiv => (left / right).trunc(),
        Kind::Mod => left.rem_euclid(right),
        _ => truth(left == right),
    }
}
