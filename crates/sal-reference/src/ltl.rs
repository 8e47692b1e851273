//! Whether some run of a graph breaks an LTL property.
//!
//! A run goes on for ever or ends in a deadlock. In a finite graph each bad prefix starts such a run, so it needs no
//! rule of its own.

use sal_sema::hir::{BinaryOp, Expr, ExprId, UnaryOp};
use sal_sema::{Builtin, Res};

use crate::eval::Eval;
use crate::graph::Graph;
use crate::value::Truth;

/// A formula with `NOT` pushed into its atoms. Each temporal operator has a bit of its own.
#[derive(Clone)]
enum Formula {
    /// Its truth in each state of the graph.
    Atom(Vec<Truth>),
    All(Vec<Formula>),
    Any(Vec<Formula>),
    /// It needs a next state.
    Next(usize, Box<Formula>),
    /// `hold` until `goal`, or for ever if it is weak.
    Until {
        bit: usize,
        hold: Box<Formula>,
        goal: Box<Formula>,
        is_weak: bool,
    },
}

pub fn temporal_operator(at: &Eval, expr: ExprId) -> Option<Builtin> {
    let Expr::Name(path) = &at.body[expr] else { return None };
    let Res::Builtin(builtin) = at.checked.res(path.name) else { return None };
    Some(builtin).filter(|builtin| builtin.is_ltl() || builtin.is_ctl())
}

pub fn is_temporal(at: &Eval, expr: ExprId) -> bool {
    let mut found = temporal_operator(at, expr).is_some();
    at.body[expr].for_each_operand(|operand| found |= is_temporal(at, operand));
    found
}

/// `p`, if the property is `G(p)` or `AG(p)` and `p` is about one state.
pub fn invariant(at: &Eval, property: ExprId) -> Option<ExprId> {
    let Expr::Call { callee, args } = &at.body[property] else { return None };
    let is_always = matches!(temporal_operator(at, *callee), Some(Builtin::Always | Builtin::AG));
    Some(args[0]).filter(|&operand| is_always && !is_temporal(at, operand))
}

struct Reader<'g> {
    graph: &'g Graph,
    bits: usize,
}

impl Reader<'_> {
    /// The formula that says that `expr` is `wanted`.
    fn read(&mut self, at: &Eval, expr: ExprId, wanted: bool) -> Formula {
        if !is_temporal(at, expr) {
            let truths = self.graph.states.iter().map(|state| at.in_state(state).holds(expr));
            return Formula::Atom(truths.map(|truth| if wanted { truth } else { !truth }).collect());
        }
        let join = |is_all: bool, parts| if is_all == wanted { Formula::All(parts) } else { Formula::Any(parts) };
        match &at.body[expr] {
            Expr::Unary { op: UnaryOp::Not, operand } => self.read(at, *operand, !wanted),
            Expr::Binary { op: op @ (BinaryOp::And | BinaryOp::Or | BinaryOp::Implies), lhs, rhs } => {
                let left = self.read(at, *lhs, wanted != (*op == BinaryOp::Implies));
                join(*op == BinaryOp::And, vec![left, self.read(at, *rhs, wanted)])
            }
            Expr::Quantified { is_forall, binders, body } => {
                join(*is_forall, at.each(binders).iter().map(|copy| self.read(copy, *body, wanted)).collect())
            }
            Expr::Call { callee, args } => {
                self.temporal(at, temporal_operator(at, *callee).expect("a temporal operator"), args, wanted)
            }
            other => panic!("cannot read a temporal operator under {other:?}"),
        }
    }

    fn temporal(&mut self, at: &Eval, operator: Builtin, args: &[ExprId], wanted: bool) -> Formula {
        let bit = self.bits;
        self.bits += 1;
        let mut args: Vec<Formula> = args.iter().map(|&arg| self.read(at, arg, wanted)).collect();
        let last = args.pop().expect("an operand");
        let until = |hold, goal, is_weak| Formula::Until { bit, hold: Box::new(hold), goal: Box::new(goal), is_weak };
        let (always, never) = (Formula::All(Vec::new()), Formula::Any(Vec::new()));
        match (operator, wanted) {
            (Builtin::Next, _) => Formula::Next(bit, Box::new(last)),
            (Builtin::Always, true) | (Builtin::Eventually, false) => until(last, never, true),
            (Builtin::Always, false) | (Builtin::Eventually, true) => until(always, last, false),
            (Builtin::Until, true) | (Builtin::Release, false) => until(args.remove(0), last, false),
            (Builtin::WeakUntil, true) | (Builtin::StrongRelease, false) => until(args.remove(0), last, true),
            (Builtin::Release, true) | (Builtin::Until, false) => {
                until(last.clone(), Formula::All(vec![args.remove(0), last]), true)
            }
            (Builtin::StrongRelease, true) | (Builtin::WeakUntil, false) => {
                until(last.clone(), Formula::All(vec![args.remove(0), last]), false)
            }
            _ => panic!("cannot read {operator:?}"),
        }
    }
}

/// What is known at a state together with a set of promises about the next state.
#[derive(Clone, Copy, Default)]
struct Node {
    /// The promises of the state before that this one keeps.
    keeps: usize,
    /// The strong untils whose goal holds here.
    goals: usize,
    starts_violation: bool,
}

impl Formula {
    /// An atom that is not known counts as true. `strong` gains the operators that cannot wait for ever.
    fn holds(&self, state: usize, promises: usize, node: &mut Node, strong: &mut usize) -> bool {
        let mut count = |parts: &[Formula]| parts.iter().filter(|it| it.holds(state, promises, node, strong)).count();
        match self {
            Formula::Atom(truths) => truths[state] != Truth::No,
            Formula::All(parts) => count(parts) == parts.len(),
            Formula::Any(parts) => count(parts) > 0,
            Formula::Next(bit, operand) => {
                node.keeps |= usize::from(operand.holds(state, promises, node, strong)) << bit;
                node.goals |= 1 << bit;
                *strong |= 1 << bit;
                promises >> bit & 1 == 1
            }
            Formula::Until { bit, hold, goal, is_weak } => {
                let hold = hold.holds(state, promises, node, strong);
                let goal = goal.holds(state, promises, node, strong);
                let holds = goal || (hold && promises >> bit & 1 == 1);
                node.keeps |= usize::from(holds) << bit;
                node.goals |= usize::from(goal) << bit;
                *strong |= usize::from(!is_weak) << bit;
                holds
            }
        }
    }

    fn is_known(&self) -> bool {
        match self {
            Formula::Atom(truths) => !truths.contains(&Truth::Maybe),
            Formula::All(parts) | Formula::Any(parts) => parts.iter().all(Formula::is_known),
            Formula::Next(_, operand) => operand.is_known(),
            Formula::Until { hold, goal, .. } => hold.is_known() && goal.is_known(),
        }
    }
}

/// Whether the property holds of every run of the graph.
pub fn holds(at: &Eval, property: ExprId, graph: &Graph) -> Truth {
    let mut reader = Reader { graph, bits: 0 };
    let negation = reader.read(at, property, false);
    let (width, mut strong) = (reader.bits, 0);
    let mut nodes = vec![Node::default(); graph.states.len() << width];
    let promises = |number: usize| number % (1 << width);
    for (number, node) in nodes.iter_mut().enumerate() {
        node.starts_violation = negation.holds(number >> width, promises(number), node, &mut strong);
    }
    let mut sources = vec![Vec::new(); nodes.len()];
    for from in 0..nodes.len() {
        let successors = &graph.successors[from >> width];
        // A run that ends stays where it is, which keeps every weak promise and no strong one.
        if successors.is_empty() && promises(from) & strong == 0 {
            sources[from].push(from);
        }
        for to in successors.iter().flat_map(|state| state << width..(state + 1) << width) {
            if promises(from) & !nodes[to].keeps == 0 {
                sources[to].push(from);
            }
        }
    }
    let is_settled = |number: usize, bit: usize| (promises(number) & strong & !nodes[number].goals) >> bit & 1 == 0;
    let fair = fair_nodes(&sources, width.max(1), &is_settled);
    if (0..graph.initial << width).all(|number| !fair[number] || !nodes[number].starts_violation) {
        Truth::Yes
    } else if negation.is_known() {
        Truth::No
    } else {
        Truth::Maybe
    }
}

/// The nodes with an endless path that meets each of `count` conditions again and again.
fn fair_nodes(sources: &[Vec<usize>], count: usize, meets: &dyn Fn(usize, usize) -> bool) -> Vec<bool> {
    let mut fair = vec![true; sources.len()];
    loop {
        let before = fair.clone();
        for condition in 0..count {
            let mut pending: Vec<usize> =
                (0..fair.len()).filter(|&node| fair[node] && meets(node, condition)).collect();
            let mut reaches = vec![false; fair.len()];
            while let Some(node) = pending.pop() {
                for &source in &sources[node] {
                    if fair[source] && !reaches[source] {
                        reaches[source] = true;
                        pending.push(source);
                    }
                }
            }
            fair = reaches;
        }
        if fair == before {
            return fair;
        }
    }
}
