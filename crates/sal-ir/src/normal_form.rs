//! Temporal formulas in negation normal form.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Op, Sort, Temporal, Term, Terms};

/// A formula of one [`Formulas`] table. It is greater than its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Formula(usize);

/// In LTL, which speaks of one path, the quantifier is always `Some`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Paths {
    All,
    Some,
}

/// On a finite path, `Next` needs a next state and `Until` its goal. `Release` needs its first operand, unless the
/// path ends in a deadlock.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Atom(Term),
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
}

/// A formula, and its negation.
type Both = [Formula; 2];

impl Formulas {
    /// A new table, and [`Formulas::negation`] in it.
    pub fn negating(terms: &Terms, term: Term) -> Option<(Formulas, Formula)> {
        let mut formulas = Formulas::default();
        formulas.negation(terms, term).map(|root| (formulas, root))
    }

    /// What a counterexample to `term` satisfies. `None` if a temporal operator stands where only a value can.
    pub fn negation(&mut self, terms: &Terms, term: Term) -> Option<Formula> {
        let mut known: FxHashMap<Term, Both> = FxHashMap::default();
        for part in terms.post_order_until([term], |part| !terms.is_temporal(part)) {
            let operand = |&arg: &Term| {
                (terms.sort(arg) == Sort::BOOL)
                    .then(|| known.get(&arg).copied().unwrap_or_else(|| self.atom(terms, arg)))
            };
            let args: Vec<Both> = terms.args(part).iter().map(operand).collect::<Option<_>>()?;
            known.insert(part, [self.apply(terms.op(part), &args, true)?, self.apply(terms.op(part), &args, false)?]);
        }
        Some(known.get(&term).copied().unwrap_or_else(|| self.atom(terms, term))[1])
    }

    pub fn node(&self, formula: Formula) -> &Node {
        &self.nodes[formula.0]
    }

    pub fn is_atom(&self, formula: Formula) -> bool {
        matches!(self.node(formula), Node::Atom(_))
    }

    /// `f`, if the formula is `F(f)`.
    pub fn eventually(&self, formula: Formula) -> Option<Formula> {
        let &Node::Until(Paths::Some, hold, goal) = self.node(formula) else { return None };
        (*self.node(hold) == Node::Atom(Term::TRUE)).then_some(goal)
    }

    /// `f`, if the formula is `G(f)`.
    pub fn always(&self, formula: Formula) -> Option<Formula> {
        let &Node::Release(Paths::Some, end, hold) = self.node(formula) else { return None };
        (*self.node(end) == Node::Atom(Term::FALSE)).then_some(hold)
    }

    /// Each subformula once, operands first.
    pub fn parts(&self, root: Formula) -> impl Iterator<Item = (Formula, &Node)> {
        let (mut seen, mut pending) = (FxHashSet::default(), vec![root]);
        while let Some(formula) = pending.pop() {
            match self.node(formula) {
                _ if !seen.insert(formula) => {}
                Node::Atom(_) => {}
                Node::And(operands) | Node::Or(operands) => pending.extend(operands),
                &Node::Next(_, operand) => pending.push(operand),
                &Node::Until(_, one, other) | &Node::Release(_, one, other) => pending.extend([one, other]),
            }
        }
        let mut parts: Vec<Formula> = seen.into_iter().collect();
        parts.sort_unstable();
        parts.into_iter().map(|part| (part, self.node(part)))
    }

    /// Computes a value for each subformula from those of its operands, and returns that of `root`.
    pub fn fold<T>(&self, root: Formula, mut value: impl FnMut(&Node, &FxHashMap<Formula, T>) -> T) -> T {
        let mut values = FxHashMap::default();
        for (part, node) in self.parts(root) {
            values.insert(part, value(node, &values));
        }
        values.remove(&root).expect("a formula is one of its parts")
    }

    pub fn atoms(&self, root: Formula) -> impl Iterator<Item = Term> {
        self.parts(root).filter_map(|(_, node)| if let &Node::Atom(atom) = node { Some(atom) } else { None })
    }

    /// Whether each path that satisfies an LTL formula has a finite prefix that does, as far as the operators tell.
    pub fn needs_only_a_prefix(&self, root: Formula) -> bool {
        self.parts(root).all(|(_, node)| !matches!(node, Node::Release(..)))
    }

    /// Whether a finite path that could go on may satisfy an LTL formula, as far as the operators tell.
    pub fn may_hold_of_a_prefix(&self, root: Formula) -> bool {
        self.fold(root, |node, may: &FxHashMap<Formula, bool>| match node {
            Node::Atom(atom) => *atom != Term::FALSE,
            Node::And(operands) => operands.iter().all(|operand| may[operand]),
            Node::Or(operands) => operands.iter().any(|operand| may[operand]),
            Node::Next(_, goal) | Node::Until(_, _, goal) => may[goal],
            Node::Release(_, end, hold) => may[end] && may[hold],
        })
    }

    /// The fewest steps that a finite path needs to satisfy an LTL formula, as far as the operators tell.
    pub fn fewest_steps(&self, root: Formula) -> usize {
        self.fold(root, |node, steps: &FxHashMap<Formula, usize>| match node {
            Node::Atom(_) => 0,
            Node::And(operands) => operands.iter().map(|operand| steps[operand]).max().unwrap_or(0),
            Node::Or(operands) => operands.iter().map(|operand| steps[operand]).min().unwrap_or(0),
            Node::Next(_, operand) => steps[operand] + 1,
            Node::Until(_, _, last) | Node::Release(_, _, last) => steps[last],
        })
    }

    /// Whether a CTL formula asks for a single path, so that it can be decided by searching forward alone.
    pub fn is_forward(&self, root: Formula) -> bool {
        self.parts(root).all(|(_, node)| match *node {
            Node::Atom(_) | Node::Or(_) => true,
            Node::And(ref operands) => operands.iter().filter(|&&operand| !self.is_atom(operand)).count() <= 1,
            Node::Next(paths, _) => paths == Paths::Some,
            Node::Until(paths, hold, _) => paths == Paths::Some && self.is_atom(hold),
            Node::Release(paths, end, hold) => paths == Paths::Some && self.is_atom(end) && self.is_atom(hold),
        })
    }

    /// The predicates, if the formula says just that a state with one of them is reached.
    pub fn targets(&self, root: Formula) -> Option<Vec<Term>> {
        let (mut seen, mut pending, mut targets) = (FxHashSet::default(), vec![(root, false)], Vec::new());
        while let Some((formula, is_ahead)) = pending.pop() {
            match self.node(formula) {
                _ if !seen.insert((formula, is_ahead)) => {}
                &Node::Atom(atom) if is_ahead => targets.push(atom),
                Node::Or(cases) => pending.extend(cases.iter().map(|&case| (case, is_ahead))),
                _ => pending.push((self.eventually(formula)?, true)),
            }
        }
        Some(targets)
    }

    fn add(&mut self, node: Node) -> Formula {
        *self.ids.entry(node).or_insert_with_key(|node| {
            self.nodes.push(node.clone());
            Formula(self.nodes.len() - 1)
        })
    }

    fn atom(&mut self, terms: &Terms, term: Term) -> Both {
        [term, terms.not(term)].map(|atom| self.add(Node::Atom(atom)))
    }

    /// The formula that says that `op` of `args` has the value `wanted`.
    fn apply(&mut self, op: &Op, args: &[Both], wanted: bool) -> Option<Formula> {
        let (same, opposite) = (usize::from(!wanted), usize::from(wanted));
        let operands: Vec<Formula> = args.iter().map(|arg| arg[same]).collect();
        Some(match *op {
            Op::Not => args[0][opposite],
            Op::And | Op::Or => self.connect((*op == Op::And) == wanted, operands),
            Op::Eq => self.cases(args[0], operands[1], args[1][opposite]),
            Op::Ite => self.cases(args[0], operands[1], operands[2]),
            Op::Temporal(operator) => self.temporal(operator, &operands, wanted),
            _ => return None,
        })
    }

    fn cases(&mut self, [holds, fails]: Both, then: Formula, otherwise: Formula) -> Formula {
        let cases = vec![self.connect(true, vec![holds, then]), self.connect(true, vec![fails, otherwise])];
        self.connect(false, cases)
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
        let mut constant = |value| self.add(Node::Atom(if value { Term::TRUE } else { Term::FALSE }));
        let (is_until, first, second) = match operator {
            X | AX | EX => return self.add(Node::Next(paths, operands[0])),
            U | AU | EU => (wanted, operands[0], operands[1]),
            F | AF | EF => (wanted, constant(wanted), operands[0]),
            G | AG | EG => (!wanted, constant(!wanted), operands[0]),
        };
        self.add(if is_until { Node::Until(paths, first, second) } else { Node::Release(paths, first, second) })
    }
}
