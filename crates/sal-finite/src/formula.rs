//! Temporal formulas in negation normal form, over circuits.

use rustc_hash::{FxHashMap, FxHashSet};
use sal_ir::{Op, Temporal, Term};

use crate::encode::{Lit, Model};
use crate::report::Refusal;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Formula(usize);

/// In LTL, which speaks of one path, the quantifier is always `Some`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Paths {
    All,
    Some,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Atom(Lit),
    And(Vec<Formula>),
    Or(Vec<Formula>),
    Next(Paths, Formula),
    Until(Paths, Formula, Formula),
    Release(Paths, Formula, Formula),
}

#[derive(Default)]
pub struct Formulas {
    nodes: Vec<Node>,
    ids: FxHashMap<Node, Formula>,
    translated: FxHashMap<(Term, bool), Formula>,
}

impl Formulas {
    pub fn node(&self, formula: Formula) -> &Node {
        &self.nodes[formula.0]
    }

    pub fn add(&mut self, node: Node) -> Formula {
        *self.ids.entry(node).or_insert_with_key(|node| {
            self.nodes.push(node.clone());
            Formula(self.nodes.len() - 1)
        })
    }

    pub fn is_atom(&self, formula: Formula) -> bool {
        matches!(self.node(formula), Node::Atom(_))
    }

    /// `f`, if the formula is `F(f)`.
    pub fn eventually(&self, formula: Formula) -> Option<Formula> {
        let &Node::Until(_, hold, goal) = self.node(formula) else { return None };
        (*self.node(hold) == Node::Atom(Lit::TRUE)).then_some(goal)
    }

    /// `f`, if the formula is `G(f)`.
    pub fn always(&self, formula: Formula) -> Option<Formula> {
        let &Node::Release(_, end, hold) = self.node(formula) else { return None };
        (*self.node(end) == Node::Atom(Lit::FALSE)).then_some(hold)
    }

    /// Each subformula once.
    pub fn parts(&self, root: Formula) -> Vec<&Node> {
        let (mut seen, mut pending, mut parts) = (FxHashSet::default(), vec![root], Vec::new());
        while let Some(formula) = pending.pop() {
            if seen.insert(formula) {
                parts.push(self.node(formula));
                match self.node(formula) {
                    Node::Atom(_) => {}
                    Node::And(operands) | Node::Or(operands) => pending.extend(operands),
                    &Node::Next(_, operand) => pending.push(operand),
                    &Node::Until(_, one, other) | &Node::Release(_, one, other) => pending.extend([one, other]),
                }
            }
        }
        parts
    }

    pub fn atoms(&self, root: Formula) -> Vec<Lit> {
        self.parts(root)
            .into_iter()
            .filter_map(|node| if let &Node::Atom(lit) = node { Some(lit) } else { None })
            .collect()
    }

    /// Whether a CTL formula asks for a single path, so that it can be decided by searching forward alone.
    pub fn is_forward(&self, root: Formula) -> bool {
        self.parts(root).into_iter().all(|node| match *node {
            Node::Atom(_) | Node::Or(_) => true,
            Node::And(ref operands) => operands.iter().filter(|&&operand| !self.is_atom(operand)).count() <= 1,
            Node::Next(paths, _) => paths == Paths::Some,
            Node::Until(paths, hold, _) => paths == Paths::Some && self.is_atom(hold),
            Node::Release(paths, end, hold) => paths == Paths::Some && self.is_atom(end) && self.is_atom(hold),
        })
    }

    /// The formula that says that `term` has the value `wanted`.
    pub fn translate(&mut self, model: &mut Model, term: Term, wanted: bool) -> Result<Formula, Refusal> {
        if let Some(&known) = self.translated.get(&(term, wanted)) {
            return Ok(known);
        }
        let terms = &model.system.terms;
        let args = terms.args(term);
        let formula = match *terms.op(term) {
            _ if !terms.is_temporal(term) => self.add(Node::Atom(model.formula(term)?.negate_if(!wanted))),
            Op::Not => self.translate(model, args[0], !wanted)?,
            ref op @ (Op::And | Op::Or) => {
                let operands = args.iter().map(|&arg| self.translate(model, arg, wanted)).collect::<Result<_, _>>()?;
                self.connect((*op == Op::And) == wanted, operands)
            }
            Op::Eq => self.cases(model, args[0], (args[1], wanted), (args[1], !wanted))?,
            Op::Ite => self.cases(model, args[0], (args[1], wanted), (args[2], wanted))?,
            Op::Temporal(operator) => {
                let operands = args.iter().map(|&arg| self.translate(model, arg, wanted));
                let operands = operands.collect::<Result<Vec<_>, _>>()?;
                self.temporal(operator, &operands, wanted)
            }
            _ => return Err(Refusal::unsupported("a temporal operator stands under a quantifier or in arithmetic")),
        };
        self.translated.insert((term, wanted), formula);
        Ok(formula)
    }

    fn cases(
        &mut self,
        model: &mut Model,
        condition: Term,
        then: (Term, bool),
        otherwise: (Term, bool),
    ) -> Result<Formula, Refusal> {
        let mut case = |holds: bool, (term, wanted): (Term, bool)| {
            let both = vec![self.translate(model, condition, holds)?, self.translate(model, term, wanted)?];
            Ok::<_, Refusal>(self.connect(true, both))
        };
        let cases = vec![case(true, then)?, case(false, otherwise)?];
        Ok(self.connect(false, cases))
    }

    fn connect(&mut self, conjunction: bool, operands: Vec<Formula>) -> Formula {
        let mut flat = Vec::new();
        for operand in operands {
            match (self.node(operand), conjunction) {
                (Node::And(inner), true) | (Node::Or(inner), false) => flat.extend(inner),
                _ => flat.push(operand),
            }
        }
        flat.sort_unstable();
        flat.dedup();
        match flat[..] {
            [only] => only,
            _ => self.add(if conjunction { Node::And(flat) } else { Node::Or(flat) }),
        }
    }

    /// The operands are already negated if the operator is.
    fn temporal(&mut self, operator: Temporal, operands: &[Formula], wanted: bool) -> Formula {
        use Temporal::{AF, AG, AU, AX, EF, EG, EU, EX, F, G, U, X};
        let universal = operator.is_ctl() && matches!(operator, AX | AG | AF | AU) == wanted;
        let paths = if universal { Paths::All } else { Paths::Some };
        let (is_until, first, second) = match operator {
            X | AX | EX => return self.add(Node::Next(paths, operands[0])),
            U | AU | EU => (wanted, operands[0], operands[1]),
            F | AF | EF => (wanted, self.add(Node::Atom(Lit::constant(wanted))), operands[0]),
            G | AG | EG => (!wanted, self.add(Node::Atom(Lit::constant(!wanted))), operands[0]),
        };
        self.add(if is_until { Node::Until(paths, first, second) } else { Node::Release(paths, first, second) })
    }
}
