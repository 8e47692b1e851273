//! Boolean connectives as clauses. A gate gets the clauses of a direction only once something needs that direction.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::demands::Demand;
use super::literal::Lit;
use super::number::{Fraction, Point};
use super::search::Search;
use super::tableau::{Column, Row};

#[derive(Clone, PartialEq, Eq, Hash)]
enum Gate {
    And(Rc<[Lit]>),
    Ite([Lit; 3]),
}

pub(super) struct Gates {
    pub search: Search,
    /// By variable.
    gates: Vec<Option<Gate>>,
    literals: FxHashMap<Gate, Lit>,
    /// For each column that stands for a conditional, that one of its conditions holds.
    conditionals: FxHashMap<Column, Demand>,
    scratch: Vec<Lit>,
}

impl Gates {
    pub fn new() -> Gates {
        let (gates, literals, conditionals, scratch) = Default::default();
        Gates { search: Search::new(), gates, literals, conditionals, scratch }
    }

    fn gate(&mut self, gate: Gate) -> Lit {
        *self.literals.entry(gate).or_insert_with_key(|gate| {
            let literal = self.search.new_literal();
            self.gates.resize(literal.var(), None);
            self.gates.push(Some(gate.clone()));
            literal
        })
    }

    fn meaning(&self, literal: Lit) -> Option<Gate> {
        self.gates.get(literal.var()).cloned().flatten()
    }

    pub fn and(&mut self, inputs: impl IntoIterator<Item = Lit>) -> Lit {
        let mut inputs: Vec<Lit> = inputs.into_iter().filter(|&input| input != Lit::TRUE).collect();
        inputs.sort_unstable();
        inputs.dedup();
        match inputs[..] {
            [] => Lit::TRUE,
            [only] | [only @ Lit::FALSE, ..] => only,
            _ if inputs.windows(2).any(|pair| pair[0] == !pair[1]) => Lit::FALSE,
            _ => self.gate(Gate::And(inputs.into())),
        }
    }

    pub fn or(&mut self, inputs: impl IntoIterator<Item = Lit>) -> Lit {
        !self.and(inputs.into_iter().map(|input| !input))
    }

    pub fn ite(&mut self, condition: Lit, then: Lit, otherwise: Lit) -> Lit {
        match (condition, then, otherwise) {
            (Lit::TRUE, ..) => then,
            _ if then == otherwise => then,
            _ if !condition.is_positive() => self.ite(!condition, otherwise, then),
            (_, Lit::TRUE, _) => self.or([condition, otherwise]),
            (_, Lit::FALSE, _) => self.and([!condition, otherwise]),
            (_, _, Lit::TRUE) => self.or([!condition, then]),
            (_, _, Lit::FALSE) => self.and([condition, then]),
            _ => self.gate(Gate::Ite([condition, then, otherwise])),
        }
    }

    /// `sum <= limit`, or `sum < limit`.
    pub fn at_most(&mut self, sum: &Row, limit: Fraction, is_strict: bool) -> Lit {
        let limit = Point { main: limit, small: if is_strict { -Fraction::ONE } else { Fraction::ZERO } };
        if sum.is_empty() {
            return Lit::constant(Point::ZERO <= limit);
        }
        let unused = self.search.unused_literal();
        let literal = self.search.arithmetic.at_most(sum, limit, unused);
        if literal.var() == unused.var() {
            self.search.new_literal();
            for &demand in sum.iter().filter_map(|(column, _)| self.conditionals.get(column)) {
                [literal, !literal].into_iter().for_each(|trigger| self.search.demands.add(trigger, demand));
            }
        }
        literal
    }

    /// Makes the truth of `literal` imply what it stands for.
    pub fn need(&mut self, literal: Lit) {
        self.define(vec![literal]);
    }

    fn define(&mut self, mut pending: Vec<Lit>) {
        while let Some(literal) = pending.pop() {
            if self.search.need(literal) {
                self.expand(literal, !literal, &mut pending);
            }
        }
    }

    /// Adds the clauses for "`unless`, or what the gate `literal` stands for". Their other literals go to `pending`.
    fn expand(&mut self, literal: Lit, unless: Lit, pending: &mut Vec<Lit>) {
        let signed = |input: Lit| if literal.is_positive() { input } else { !input };
        match self.meaning(literal) {
            Some(Gate::And(inputs)) if literal.is_positive() => {
                inputs.iter().for_each(|&input| self.clause(unless, [input], pending));
            }
            Some(Gate::And(inputs)) => self.clause(unless, inputs.iter().map(|&input| !input), pending),
            Some(Gate::Ite([condition, then, otherwise])) => {
                self.clause(unless, [!condition, signed(then)], pending);
                self.clause(unless, [condition, signed(otherwise)], pending);
            }
            None => {}
        }
    }

    fn clause(&mut self, unless: Lit, literals: impl IntoIterator<Item = Lit>, pending: &mut Vec<Lit>) {
        self.scratch.clear();
        self.scratch.extend(literals);
        pending.extend(&self.scratch);
        if self.scratch.len() > 1 {
            let demand = self.search.demands.any_of(&self.scratch);
            self.search.demands.add(!unless, demand);
        }
        self.scratch.push(unless);
        self.search.add_clause(&mut self.scratch);
    }

    /// Makes each atom over `column` ask for one of `conditions`, of which one always holds.
    pub fn make_conditional(&mut self, column: Column, conditions: &[Lit]) {
        self.conditionals.insert(column, self.search.demands.any_of(conditions));
        self.assert_unasked(conditions.to_vec());
    }

    /// A clause that need not have a true literal in a model, because others see to it.
    pub fn assert_unasked(&mut self, literals: Vec<Lit>) {
        self.search.add_clause(&mut literals.clone());
        self.define(literals);
    }

    pub fn assert_any(&mut self, literals: impl IntoIterator<Item = Lit>) {
        let mut pending = Vec::new();
        self.clause(Lit::FALSE, literals, &mut pending);
        self.define(pending);
    }
}
