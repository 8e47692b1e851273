//! Turns an LTL formula into searches for paths and fair cycles in the product of the system with a symbolic tableau.

use rustc_hash::FxHashMap;
use sal_ir::normal_form::{Formula, Node};

use crate::encode::{Bit, Lit, Model};
use crate::formula::Formulas;

/// Describes some of the paths that satisfy a formula. Each tableau bit promises that a subformula holds in
/// the next state. The common shapes (`G`, `GF` and `FG` at the top, and one leading `F`) need no bits.
#[derive(Clone, PartialEq)]
pub struct Tableau {
    /// The rest describes a suffix of the path, which may begin in any reachable state.
    pub anywhere: bool,
    pub start: Lit,
    pub always: Lit,
    /// Holds throughout the cycle.
    pub finally: Lit,
    /// Each holds somewhere in the cycle.
    pub fairness: Vec<Lit>,
    /// A finite path may end where this holds, whether or not it could go on.
    pub may_end: Lit,
    /// A path may end in a deadlock where this holds.
    pub may_halt: Lit,
    pub bits: Vec<Bit>,
    /// Conjuncts over the old tableau bits (current), the new ones (next) and the *new* system state (current).
    pub step: Vec<Lit>,
}

/// A path satisfies `formula` exactly when one of these describes it. Only with `skip_prefix` is any `anywhere`.
pub fn tableaux(model: &mut Model, formulas: &Formulas, formula: Formula, skip_prefix: bool) -> Vec<Tableau> {
    let mut found = Vec::new();
    let mut pending = vec![(vec![formula], false)];
    while let Some((conjuncts, anywhere)) = pending.pop() {
        let conjuncts = flatten_conjunctions(formulas, conjuncts);
        let (mut of_suffixes, others): (Vec<Formula>, Vec<Formula>) =
            conjuncts.iter().partition(|&&conjunct| ignores_prefixes(formulas, conjunct));
        match others[..] {
            [only] if let Node::Or(cases) = formulas.node(only) => {
                pending.extend(cases.iter().rev().map(|&case| ([&of_suffixes[..], &[case]].concat(), anywhere)));
            }
            [only] if skip_prefix && let Some(goal) = formulas.eventually(only) => {
                of_suffixes.push(goal);
                pending.push((of_suffixes, true));
            }
            _ => {
                let anywhere = anywhere || (skip_prefix && others.is_empty());
                let tableau = Builder::new(model, formulas, anywhere).build(&conjuncts);
                if !found.contains(&tableau) {
                    found.push(tableau);
                }
            }
        }
    }
    found
}

fn flatten_conjunctions(formulas: &Formulas, conjuncts: Vec<Formula>) -> Vec<Formula> {
    let operands =
        |conjunct| if let Node::And(inner) = formulas.node(conjunct) { inner.clone() } else { vec![conjunct] };
    conjuncts.into_iter().flat_map(operands).collect()
}

/// Whether the formula is `GF`, `FG` or a combination of them.
fn ignores_prefixes(formulas: &Formulas, formula: Formula) -> bool {
    let recurs = |inner: Formula| {
        flatten_conjunctions(formulas, vec![inner]).into_iter().all(|part| formulas.eventually(part).is_some())
    };
    formulas.always(formula).is_some_and(recurs)
        || formulas.eventually(formula).is_some_and(|inner| formulas.always(inner).is_some())
}

struct Builder<'a, 'm> {
    model: &'a mut Model<'m>,
    formulas: &'a Formulas,
    tableau: Tableau,
    holds: FxHashMap<Formula, Lit>,
    /// What each bit promises, and whether a path that ends in a deadlock keeps that promise.
    promised: Vec<(Formula, bool)>,
}

impl<'a, 'm> Builder<'a, 'm> {
    fn new(model: &'a mut Model<'m>, formulas: &'a Formulas, anywhere: bool) -> Builder<'a, 'm> {
        let (fairness, bits, step) = Default::default();
        let [start, always, finally, may_end, may_halt] = [Lit::TRUE; 5];
        let tableau = Tableau { anywhere, start, always, finally, fairness, may_end, may_halt, bits, step };
        Builder { model, formulas, tableau, holds: FxHashMap::default(), promised: Vec::new() }
    }

    fn build(mut self, conjuncts: &[Formula]) -> Tableau {
        let formulas = self.formulas;
        for &conjunct in conjuncts {
            if let Some(inner) = formulas.always(conjunct) {
                for part in flatten_conjunctions(formulas, vec![inner]) {
                    match formulas.eventually(part).map(|goal| self.holds(goal)) {
                        Some(recurring) => self.tableau.fairness.push(recurring),
                        None => self.tableau.always = self.conjoin(self.tableau.always, part),
                    }
                }
            } else if let Some(lasting) = formulas.eventually(conjunct).and_then(|inner| formulas.always(inner)) {
                self.tableau.finally = self.conjoin(self.tableau.finally, lasting);
            } else {
                self.tableau.start = self.conjoin(self.tableau.start, conjunct);
            }
        }
        let mut kept = Vec::new();
        while let Some(&(promised, _)) = self.promised.get(kept.len()) {
            kept.push(self.holds(promised));
        }
        let circuit = self.model.circuit_mut();
        let new: FxHashMap<Bit, Lit> = self.tableau.bits.iter().map(|&bit| (bit, circuit.next(bit))).collect();
        circuit.substitute(&mut kept, |bit, _| new.get(&bit).copied());
        let promises = self.tableau.bits.iter().zip(kept);
        self.tableau.step = promises.map(|(&bit, kept)| circuit.or(!circuit.current(bit), kept)).collect();
        let (mut of_any_end, mut of_deadlock) = (Vec::new(), self.tableau.fairness.clone());
        for (&bit, &(_, is_weak)) in self.tableau.bits.iter().zip(&self.promised) {
            of_any_end.push(!circuit.current(bit));
            of_deadlock.extend((!is_weak).then(|| !circuit.current(bit)));
        }
        of_any_end.push(Lit::constant(conjuncts.iter().all(|&conjunct| formulas.may_hold_of_a_prefix(conjunct))));
        of_deadlock.push(self.tableau.finally);
        (self.tableau.may_end, self.tableau.may_halt) = (circuit.all(of_any_end), circuit.all(of_deadlock));
        self.tableau
    }

    fn conjoin(&mut self, lit: Lit, formula: Formula) -> Lit {
        let holds = self.holds(formula);
        self.model.circuit_mut().and(lit, holds)
    }

    fn promise(&mut self, formula: Formula, is_weak: bool) -> Lit {
        let index = self.promised.iter().position(|&known| known == (formula, is_weak)).unwrap_or_else(|| {
            self.tableau.bits.push(self.model.tableau_bit(self.promised.len()));
            self.promised.push((formula, is_weak));
            self.promised.len() - 1
        });
        self.model.circuit().current(self.tableau.bits[index])
    }

    /// True only where the formula holds, on a fair path; and wherever it does, if the promises are exact.
    fn holds(&mut self, formula: Formula) -> Lit {
        if let Some(&known) = self.holds.get(&formula) {
            return known;
        }
        let formulas = self.formulas;
        let lit = match *formulas.node(formula) {
            Node::Atom(atom) => formulas.lit(atom),
            ref node @ (Node::And(ref operands) | Node::Or(ref operands)) => {
                let lits: Vec<Lit> = operands.iter().map(|&operand| self.holds(operand)).collect();
                let circuit = self.model.circuit_mut();
                if matches!(node, Node::And(_)) { circuit.all(lits) } else { circuit.any(lits) }
            }
            Node::Next(_, operand) => self.promise(operand, false),
            Node::Until(_, hold, goal) => {
                let (hold, goal, later) = (self.holds(hold), self.holds(goal), self.promise(formula, false));
                let circuit = self.model.circuit_mut();
                self.tableau.fairness.push(circuit.or(goal, !later));
                let waiting = circuit.and(hold, later);
                circuit.or(goal, waiting)
            }
            Node::Release(_, end, hold) => {
                let (end, hold, later) = (self.holds(end), self.holds(hold), self.promise(formula, true));
                let circuit = self.model.circuit_mut();
                let covered = circuit.or(end, later);
                circuit.and(hold, covered)
            }
        };
        self.holds.insert(formula, lit);
        lit
    }
}
