//! A hash-consed graph of if-then-else gates with inverted edges, which BDDs, SAT and explicit search all read.

use std::ops::Not;

use rustc_hash::{FxHashMap, FxHashSet};

/// One bit of a state, of a choice or of a tableau.
pub type Bit = usize;

/// A gate or its negation. A gate's operands come before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Lit(u32);

impl Lit {
    pub const FALSE: Lit = Lit(0);
    pub const TRUE: Lit = Lit(1);

    pub fn constant(value: bool) -> Lit {
        Lit(value.into())
    }

    pub fn gate(self) -> usize {
        (self.0 >> 1) as usize
    }

    pub fn is_negated(self) -> bool {
        self.0 & 1 == 1
    }

    pub fn negate_if(self, negate: bool) -> Lit {
        Lit(self.0 ^ u32::from(negate))
    }
}

impl Not for Lit {
    type Output = Lit;

    fn not(self) -> Lit {
        self.negate_if(true)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Gate {
    False,
    Input { bit: u32, next: bool },
    Ite(Lit, Lit, Lit),
}

#[derive(Clone)]
pub struct Circuit {
    gates: Vec<Gate>,
    reads_next: Vec<bool>,
    ids: FxHashMap<[Lit; 3], Lit>,
    /// The current value of each bit; its next value is the following gate.
    inputs: Vec<Lit>,
}

impl Circuit {
    pub fn new() -> Circuit {
        Circuit { gates: vec![Gate::False], reads_next: vec![false], ids: FxHashMap::default(), inputs: Vec::new() }
    }

    pub fn gate_count(&self) -> usize {
        self.gates.len()
    }

    pub fn bit_count(&self) -> usize {
        self.inputs.len()
    }

    pub fn gate(&self, index: usize) -> Gate {
        self.gates[index]
    }

    pub fn reads_next(&self, lit: Lit) -> bool {
        self.reads_next[lit.gate()]
    }

    pub fn new_bit(&mut self) -> Bit {
        let bit = self.inputs.len();
        let current = self.push(Gate::Input { bit: bit as u32, next: false }, false);
        self.push(Gate::Input { bit: bit as u32, next: true }, true);
        self.inputs.push(current);
        bit
    }

    pub fn current(&self, bit: Bit) -> Lit {
        self.inputs[bit]
    }

    pub fn next(&self, bit: Bit) -> Lit {
        Lit(self.inputs[bit].0 + 2)
    }

    fn push(&mut self, gate: Gate, reads_next: bool) -> Lit {
        self.gates.push(gate);
        self.reads_next.push(reads_next);
        Lit((self.gates.len() as u32 - 1) << 1)
    }

    /// A conjunction is always stored as `Ite(a, b, FALSE)`.
    pub fn ite(&mut self, condition: Lit, then: Lit, otherwise: Lit) -> Lit {
        if condition.is_negated() {
            return self.ite(!condition, otherwise, then);
        }
        let given = |branch: Lit, holds: bool| match branch.gate() == condition.gate() {
            true => Lit::constant(holds != branch.is_negated()),
            false => branch,
        };
        match (given(then, true), given(otherwise, false)) {
            _ if condition == Lit::FALSE => otherwise,
            (then, otherwise) if then == otherwise => then,
            (then, Lit::FALSE) => self.and(condition, then),
            (then, Lit::TRUE) => !self.and(condition, !then),
            (Lit::FALSE, otherwise) => self.and(!condition, otherwise),
            (Lit::TRUE, otherwise) => self.or(condition, otherwise),
            (then, otherwise) if then.is_negated() => !self.intern([condition, !then, !otherwise]),
            (then, otherwise) => self.intern([condition, then, otherwise]),
        }
    }

    pub fn and(&mut self, one: Lit, other: Lit) -> Lit {
        match (one.min(other), one.max(other)) {
            (Lit::TRUE, second) => second,
            (first, second) if first == second => first,
            (first, second) if first == Lit::FALSE || first == !second => Lit::FALSE,
            (first, second) => self.intern([first, second, Lit::FALSE]),
        }
    }

    fn intern(&mut self, operands: [Lit; 3]) -> Lit {
        if let Some(&known) = self.ids.get(&operands) {
            return known;
        }
        let reads_next = operands.iter().any(|&operand| self.reads_next(operand));
        let lit = self.push(Gate::Ite(operands[0], operands[1], operands[2]), reads_next);
        self.ids.insert(operands, lit);
        lit
    }

    pub fn or(&mut self, one: Lit, other: Lit) -> Lit {
        !self.and(!one, !other)
    }

    pub fn iff(&mut self, one: Lit, other: Lit) -> Lit {
        self.ite(one.min(other), one.max(other), !one.max(other))
    }

    pub fn all(&mut self, lits: impl IntoIterator<Item = Lit>) -> Lit {
        lits.into_iter().fold(Lit::TRUE, |all, lit| self.and(all, lit))
    }

    pub fn any(&mut self, lits: impl IntoIterator<Item = Lit>) -> Lit {
        !self.all(lits.into_iter().map(Lit::not))
    }

    /// The gates under `roots`, operands first, leaving out those that are `done` and what only they need.
    pub fn cone_until(&self, roots: impl IntoIterator<Item = Lit>, done: impl Fn(usize) -> bool) -> Vec<usize> {
        let mut seen = FxHashSet::default();
        let mut pending: Vec<usize> = roots.into_iter().map(Lit::gate).collect();
        let mut cone = Vec::new();
        while let Some(index) = pending.pop() {
            if !done(index) && seen.insert(index) {
                cone.push(index);
                if let Gate::Ite(condition, then, otherwise) = self.gates[index] {
                    pending.extend([condition.gate(), then.gate(), otherwise.gate()]);
                }
            }
        }
        cone.sort_unstable();
        cone
    }

    /// The bits that `roots` read in either state, sorted.
    pub fn support(&self, roots: impl IntoIterator<Item = Lit>) -> Vec<Bit> {
        self.bits_among(self.cone_until(roots, |_| false))
    }

    /// The bits whose next value `roots` read, sorted.
    pub fn next_support(&self, roots: impl IntoIterator<Item = Lit>) -> Vec<Bit> {
        self.bits_among(self.cone_until(roots, |gate| !self.reads_next[gate]))
    }

    fn bits_among(&self, gates: Vec<usize>) -> Vec<Bit> {
        let bit = |index: usize| if let Gate::Input { bit, .. } = self.gates[index] { Some(bit as Bit) } else { None };
        let mut bits: Vec<Bit> = gates.into_iter().filter_map(bit).collect();
        bits.dedup();
        bits
    }

    /// Replaces, all at once, the inputs for which `replace(bit, next)` gives something.
    pub fn substitute(&mut self, roots: &mut [Lit], replace: impl Fn(Bit, bool) -> Option<Lit>) {
        let cone = self.cone_until(roots.iter().copied(), |_| false);
        self.rebuild(cone, roots, replace);
    }

    /// [`Circuit::substitute`] for next values alone, which need not visit the rest.
    pub fn substitute_next(&mut self, roots: &mut [Lit], replace: impl Fn(Bit) -> Option<Lit>) {
        let cone = self.cone_until(roots.iter().copied(), |gate| !self.reads_next[gate]);
        self.rebuild(cone, roots, |bit, _| replace(bit));
    }

    fn rebuild(&mut self, cone: Vec<usize>, roots: &mut [Lit], replace: impl Fn(Bit, bool) -> Option<Lit>) {
        let mut changed: FxHashMap<usize, Lit> = FxHashMap::default();
        let image = |changed: &FxHashMap<usize, Lit>, lit: Lit| {
            changed.get(&lit.gate()).map_or(lit, |new| new.negate_if(lit.is_negated()))
        };
        for index in cone {
            let new = match self.gates[index] {
                Gate::False => None,
                Gate::Input { bit, next } => replace(bit as Bit, next),
                Gate::Ite(condition, then, otherwise) => {
                    let old = [condition, then, otherwise];
                    let new = old.map(|lit| image(&changed, lit));
                    (new != old).then(|| self.ite(new[0], new[1], new[2]))
                }
            };
            changed.extend(new.map(|new| (index, new)));
        }
        roots.iter_mut().for_each(|root| *root = image(&changed, *root));
    }

    /// Splits nested conjunctions.
    pub fn conjuncts(&self, roots: impl IntoIterator<Item = Lit>) -> Vec<Lit> {
        let mut pending: Vec<Lit> = roots.into_iter().collect();
        let mut seen = FxHashSet::default();
        let mut found = Vec::new();
        pending.reverse();
        while let Some(lit) = pending.pop() {
            match self.gates[lit.gate()] {
                _ if lit == Lit::TRUE || !seen.insert(lit) => {}
                Gate::Ite(one, other, Lit::FALSE) if !lit.is_negated() => pending.extend([other, one]),
                _ => found.push(lit),
            }
        }
        found
    }
}
