//! The states of a graph in which a CTL property holds. A path goes on for ever or ends in a deadlock.

use sal_sema::Builtin;
use sal_sema::hir::{BinaryOp, Expr, ExprId, UnaryOp};

use crate::eval::Eval;
use crate::graph::Graph;
use crate::ltl::{is_temporal, temporal_operator};
use crate::value::Truth;

pub fn is_branching(at: &Eval, expr: ExprId) -> bool {
    let mut found = temporal_operator(at, expr).is_some_and(|operator| operator.is_ctl());
    at.body[expr].for_each_operand(|operand| found |= is_branching(at, operand));
    found
}

pub fn holds(at: &Eval, property: ExprId, graph: &Graph) -> Truth {
    Truth::all(truths(at, property, graph).into_iter().take(graph.initial))
}

fn negated(truths: Vec<Truth>) -> Vec<Truth> {
    truths.into_iter().map(|truth| !truth).collect()
}

fn truths(at: &Eval, expr: ExprId, graph: &Graph) -> Vec<Truth> {
    let of = |operand| truths(at, operand, graph);
    let both = |left: Vec<Truth>, right: Vec<Truth>| left.into_iter().zip(right).map(|(a, b)| a.min(b)).collect();
    match &at.body[expr] {
        _ if !is_temporal(at, expr) => graph.states.iter().map(|state| at.in_state(state).holds(expr)).collect(),
        Expr::Unary { op: UnaryOp::Not, operand } => negated(of(*operand)),
        Expr::Binary { op: BinaryOp::And, lhs, rhs } => both(of(*lhs), of(*rhs)),
        Expr::Binary { op: BinaryOp::Or, lhs, rhs } => negated(both(negated(of(*lhs)), negated(of(*rhs)))),
        Expr::Binary { op: BinaryOp::Implies, lhs, rhs } => negated(both(of(*lhs), negated(of(*rhs)))),
        Expr::Call { callee, args } => {
            let (first, last) = (of(args[0]), of(args[args.len() - 1]));
            let always = vec![Truth::Yes; last.len()];
            let next = |join: fn(Vec<Truth>) -> Truth| {
                graph.successors.iter().map(|targets| join(targets.iter().map(|&to| last[to]).collect())).collect()
            };
            match temporal_operator(at, *callee).expect("a temporal operator") {
                Builtin::AX => next(Truth::all),
                Builtin::EX => next(Truth::any),
                Builtin::AF => until(graph, true, always, last),
                Builtin::EF => until(graph, false, always, last),
                Builtin::AU => until(graph, true, first, last),
                Builtin::EU => until(graph, false, first, last),
                Builtin::AG => negated(until(graph, false, always, negated(last))),
                Builtin::EG => negated(until(graph, true, always, negated(last))),
                Builtin::AR => negated(until(graph, false, negated(first), negated(last))),
                Builtin::ER => negated(until(graph, true, negated(first), negated(last))),
                other => panic!("cannot read {other:?}"),
            }
        }
        other => panic!("cannot read a temporal operator under {other:?}"),
    }
}

/// Where `hold` lasts until `goal`, on all paths or on some.
fn until(graph: &Graph, on_all: bool, hold: Vec<Truth>, mut goal: Vec<Truth>) -> Vec<Truth> {
    loop {
        let before = goal.clone();
        for (state, targets) in graph.successors.iter().enumerate() {
            let later = targets.iter().map(|&to| before[to]);
            let later = if on_all { later.min() } else { later.max() }.unwrap_or(Truth::No);
            goal[state] = goal[state].max(hold[state].min(later));
        }
        if goal == before {
            return goal;
        }
    }
}
