//! The Taylor series in time of the solution of a differential equation.

use sal_math::interval::Interval;

use crate::elementary::{Function, inverse};
use crate::number::Number;
use crate::program::{Node, Program, Truth};

/// For each state variable, its coefficients from order 0 to `order`. The variables past the rates stand still.
/// `None` unless the rates are smooth at `variables`.
pub fn series<N: Number>(rates: &Program, variables: &[N], order: usize) -> Option<Vec<Vec<N>>> {
    let (values, zero) = (rates.values(variables), variables[0].constant(Interval::ZERO));
    let branch = |node: &Node| match *node {
        Node::If(condition, then, _) if Truth::of(&values[condition]) == Truth::Holds => Some(then),
        Node::If(condition, _, otherwise) if Truth::of(&values[condition]) == Truth::Fails => Some(otherwise),
        _ => None,
    };
    let branches: Vec<Option<usize>> = rates.nodes.iter().map(branch).collect();
    let companion = |(index, node): (usize, &Node)| match *node {
        Node::Apply(Function::Sin, a) => values[a].as_ref()?.apply(Function::Cos),
        Node::Apply(Function::Cos, a) => Some(values[a].as_ref()?.apply(Function::Sin)?.scaled(-Interval::ONE)),
        Node::Apply(Function::Ln, a) => values[a].as_ref()?.apply(Function::Reciprocal),
        Node::Apply(Function::Sqrt, _) => values[index].as_ref()?.apply(Function::Reciprocal),
        _ => None,
    };
    let begin = |first: Option<N>| {
        let mut all = Vec::with_capacity(if first.is_some() { order + 1 } else { 0 });
        all.extend(first);
        all
    };
    // For a wave, the series of its derivative. For a root or a logarithm, what its recurrence divides by.
    let mut companions: Vec<Vec<N>> = rates.nodes.iter().enumerate().map(companion).map(begin).collect();
    // A node's series ends where it has no further coefficient.
    let mut nodes: Vec<Vec<N>> = values.into_iter().map(begin).collect();
    let mut states: Vec<Vec<N>> = variables[..rates.outputs.len()].iter().map(|it| begin(Some(it.clone()))).collect();
    for k in 1..=order {
        let share = inverse(k);
        for (state, &output) in states.iter_mut().zip(&rates.outputs) {
            state.push(nodes[output].get(k - 1)?.scaled(share));
        }
        if k == order {
            break;
        }
        let (plain, rising) = (|_: usize| Interval::ONE, |j: usize| Interval::point(j as f64) * share);
        // The sum of `weight(j) a[j] b[k - j]`.
        let convolve = |a: &[N], b: &[N], [first, last]: [usize; 2], weight: &dyn Fn(usize) -> Interval| {
            let mut sum = zero.clone();
            for j in first..=last {
                sum.add_scaled(weight(j), &a.get(j)?.times(b.get(k - j)?));
            }
            Some(sum)
        };
        for (index, node) in rates.nodes.iter().enumerate() {
            let (own, companion) = (&nodes[index][..], &mut companions[index]);
            let mut coefficient = || match *node {
                _ if own.len() < k => None,
                Node::Variable(variable) => Some(states.get(variable).map_or(&zero, |state| &state[k]).clone()),
                Node::Sum(ref parts, _) => {
                    let mut sum = zero.clone();
                    for &(factor, part) in parts {
                        sum.add_scaled(factor, nodes[part].get(k)?);
                    }
                    Some(sum)
                }
                Node::Product(a, b) => convolve(&nodes[a], &nodes[b], [0, k], &plain),
                Node::If(..) => nodes[branches[index]?].get(k).cloned(),
                Node::Apply(Function::Exp, a) => convolve(&nodes[a], own, [1, k], &rising),
                Node::Apply(Function::Reciprocal, a) => {
                    Some(convolve(&nodes[a], own, [1, k], &|_| -Interval::ONE)?.times(&own[0]))
                }
                Node::Apply(Function::Ln, a) => {
                    let mut sum = convolve(own, &nodes[a], [1, k - 1], &|j| -rising(j))?;
                    sum.add_scaled(Interval::ONE, nodes[a].get(k)?);
                    Some(sum.times(companion.first()?))
                }
                Node::Apply(Function::Sqrt, a) => {
                    let mut sum = convolve(own, own, [1, k - 1], &|_| Interval::point(-0.5))?;
                    sum.add_scaled(Interval::point(0.5), nodes[a].get(k)?);
                    Some(sum.times(companion.first()?))
                }
                Node::Apply(Function::Sin | Function::Cos, a) => {
                    companion.push(convolve(&nodes[a], own, [1, k], &|j| -rising(j))?);
                    convolve(&nodes[a], companion, [1, k], &rising)
                }
                _ => None,
            };
            let next = coefficient();
            nodes[index].extend(next);
        }
    }
    Some(states)
}
