//! Expressions and conditions, as lists of operations.

use std::collections::BTreeMap;

use sal_math::interval::Interval;

use crate::elementary::Function;
use crate::number::Number;

/// Operands are earlier nodes. A condition is the number 1 where it holds, and 0 elsewhere.
#[derive(Clone, Debug, PartialEq)]
pub enum Node {
    Variable(usize),
    /// Multiples of nodes, and a constant.
    Sum(Vec<(Interval, usize)>, Interval),
    Product(usize, usize),
    Apply(Function, usize),
    If(usize, usize, usize),
    /// Comparisons with zero.
    AtMost(usize),
    Below(usize),
    /// It holds wherever the operand has a value.
    Defined(usize),
    All(Vec<usize>),
    Any(Vec<usize>),
}

/// As a condition, it is its first output.
#[derive(Clone, Debug, Default)]
pub struct Program {
    pub nodes: Vec<Node>,
    pub outputs: Vec<usize>,
}

/// What a condition is on all of a box.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Truth {
    Holds,
    Fails,
    Open,
    /// An operation that it needs may be outside its domain.
    Undefined,
}

/// The coefficient of each variable, and of [`ONE`].
pub type Form = BTreeMap<usize, Interval>;

/// Where a [`Form`] has its constant.
pub const ONE: usize = usize::MAX;

pub fn add_form(sum: &mut Form, factor: Interval, form: &Form) {
    for (&variable, coefficient) in form {
        sum.entry(variable).or_default().add_scaled(factor, coefficient);
    }
}

impl Truth {
    pub fn of<N: Number>(value: &Option<N>) -> Truth {
        match value.as_ref().map(N::range) {
            None => Truth::Undefined,
            Some(range) if range.low > 0.5 => Truth::Holds,
            Some(range) if range.high < 0.5 => Truth::Fails,
            Some(_) => Truth::Open,
        }
    }

    fn comparing(holds: bool, fails: bool) -> Truth {
        match (holds, fails) {
            (true, _) => Truth::Holds,
            (_, true) => Truth::Fails,
            _ => Truth::Open,
        }
    }

    fn number<N: Number>(self, like: &N) -> Option<N> {
        Some(like.constant(match self {
            Truth::Holds => Interval::ONE,
            Truth::Fails => Interval::ZERO,
            Truth::Open => Interval::new(0.0, 1.0),
            Truth::Undefined => return None,
        }))
    }
}

impl Node {
    fn operands_mut(&mut self) -> Vec<&mut usize> {
        match self {
            Node::Variable(_) => Vec::new(),
            Node::Sum(parts, _) => parts.iter_mut().map(|part| &mut part.1).collect(),
            Node::Product(a, b) => vec![a, b],
            Node::If(a, b, c) => vec![a, b, c],
            Node::Apply(_, a) | Node::AtMost(a) | Node::Below(a) | Node::Defined(a) => vec![a],
            Node::All(parts) | Node::Any(parts) => parts.iter_mut().collect(),
        }
    }

    fn value<N: Number>(&self, values: &[Option<N>], variables: &[N]) -> Option<N> {
        let (like, at) = (variables.first()?, |node: usize| values[node].as_ref());
        let junction = |parts: &[usize], deciding: Truth, neutral: Truth| {
            let occurs = |truth: &Truth| parts.iter().any(|&part| Truth::of(&values[part]) == *truth);
            [deciding, Truth::Undefined, Truth::Open].into_iter().find(occurs).unwrap_or(neutral).number(like)
        };
        match *self {
            Node::Variable(index) => variables.get(index).cloned(),
            Node::Sum(ref parts, constant) => {
                let mut sum = like.constant(constant);
                for &(factor, part) in parts {
                    sum.add_scaled(factor, at(part)?);
                }
                Some(sum)
            }
            Node::Product(a, b) if a == b => Some(at(a)?.squared()),
            Node::Product(a, b) => Some(at(a)?.times(at(b)?)),
            Node::Apply(function, a) => at(a)?.apply(function),
            Node::If(condition, then, otherwise) => match Truth::of(&values[condition]) {
                Truth::Holds => at(then).cloned(),
                Truth::Fails => at(otherwise).cloned(),
                Truth::Open => at(then)?.either(at(otherwise)?),
                Truth::Undefined => None,
            },
            Node::AtMost(a) => Truth::comparing(at(a)?.range().high <= 0.0, at(a)?.range().low > 0.0).number(like),
            Node::Below(a) => Truth::comparing(at(a)?.range().high < 0.0, at(a)?.range().low >= 0.0).number(like),
            Node::Defined(a) => at(a).and(Truth::Holds.number(like)),
            Node::All(ref parts) => junction(parts, Truth::Fails, Truth::Holds),
            Node::Any(ref parts) => junction(parts, Truth::Holds, Truth::Fails),
        }
    }
}

impl Program {
    pub fn push(&mut self, node: Node) -> usize {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    /// The value of each node, unless it may have none. There is at least one variable.
    pub fn values<N: Number>(&self, variables: &[N]) -> Vec<Option<N>> {
        let mut values = Vec::with_capacity(self.nodes.len());
        for node in &self.nodes {
            values.push(node.value(&values, variables));
        }
        values
    }

    pub fn results<N: Number>(&self, variables: &[N]) -> Option<Vec<N>> {
        let values = self.values(variables);
        self.outputs.iter().map(|&output| values[output].clone()).collect()
    }

    pub fn truth<N: Number>(&self, variables: &[N]) -> Truth {
        Truth::of(&self.values(variables)[self.outputs[0]])
    }

    /// Cuts off parts of a box where the condition fails, and returns what it is on the rest.
    pub fn narrow(&self, variables: &mut [Interval]) -> Truth {
        let truth = self.truth(variables);
        if truth != Truth::Open {
            return truth;
        }
        let mut pending = vec![self.outputs[0]];
        while let Some(node) = pending.pop() {
            match self.nodes[node] {
                Node::All(ref parts) => pending.extend(parts),
                Node::AtMost(form) | Node::Below(form) if self.cut(form, variables) == Some(false) => {
                    return Truth::Fails;
                }
                _ => {}
            }
        }
        self.truth(variables)
    }

    /// Whether anything is left of the box where a sum of variables is at most zero.
    fn cut(&self, form: usize, variables: &mut [Interval]) -> Option<bool> {
        let (parts, constant) = self.sum_of_variables(form)?;
        for (place, &(factor, index)) in parts.iter().enumerate() {
            let others = parts.iter().enumerate().filter(|&(at, _)| at != place);
            let rest = others.fold(constant, |sum, (_, &(factor, index))| sum + factor * variables[index]);
            let allowed = Interval::new(f64::NEG_INFINITY, -rest.low) * factor.reciprocal();
            variables[index] = variables[index].meet(allowed);
            if variables[index].is_empty() {
                return Some(false);
            }
        }
        Some(true)
    }

    /// The multiples of variables and the constant that a node adds up, if it does nothing else.
    pub fn sum_of_variables(&self, node: usize) -> Option<(Vec<(Interval, usize)>, Interval)> {
        let variable = |node: usize| if let Node::Variable(index) = self.nodes[node] { Some(index) } else { None };
        let Node::Sum(parts, constant) = &self.nodes[node] else {
            return Some((vec![(Interval::ONE, variable(node)?)], Interval::ZERO));
        };
        Some((parts.iter().map(|&(factor, part)| Some((factor, variable(part)?))).collect::<Option<_>>()?, *constant))
    }

    /// Each node as a form, if it is affine.
    fn forms(&self) -> Vec<Option<Form>> {
        let mut forms: Vec<Option<Form>> = Vec::new();
        for node in &self.nodes {
            let number = |node: usize| {
                let form = forms[node].as_ref().filter(|form| form.keys().all(|&key| key == ONE))?;
                Some(form.get(&ONE).copied().unwrap_or_default())
            };
            let sum = |parts: &[(Interval, usize)], constant: Interval| {
                let mut sum: Form = (constant != Interval::ZERO).then_some((ONE, constant)).into_iter().collect();
                for &(factor, part) in parts {
                    add_form(&mut sum, factor, forms[part].as_ref()?);
                }
                Some(sum)
            };
            let form = match *node {
                Node::Variable(index) => Some(Form::from([(index, Interval::ONE)])),
                Node::Sum(ref parts, constant) => sum(parts, constant),
                Node::Product(a, b) => {
                    [(a, b), (b, a)].into_iter().find_map(|(a, b)| sum(&[(number(a)?, b)], Interval::ZERO))
                }
                Node::Apply(function, a) => number(a).and_then(|it| sum(&[], function.of(it)?)),
                _ => None,
            };
            forms.push(form);
        }
        forms
    }

    /// The outputs as forms, if all are affine.
    pub fn affine(&self) -> Option<Vec<Form>> {
        let forms = self.forms();
        self.outputs.iter().map(|&output| forms[output].clone()).collect()
    }

    /// The same program, whose variables are its largest affine parts. Those are added to `forms`.
    pub fn over_forms(&self, forms: &mut Vec<Form>) -> Program {
        let (own, mut result) = (self.forms(), Program::default());
        let mut places: Vec<Option<usize>> = vec![None; self.nodes.len()];
        let mut place = |node: usize, places: &mut [Option<usize>], result: &mut Program| {
            *places[node].get_or_insert_with(|| {
                forms.extend(own[node].clone());
                result.push(Node::Variable(forms.len() - 1))
            })
        };
        for (index, node) in self.nodes.iter().enumerate().filter(|&(index, _)| own[index].is_none()) {
            let mut node = node.clone();
            node.operands_mut().into_iter().for_each(|it| *it = place(*it, &mut places, &mut result));
            places[index] = Some(result.push(node));
        }
        result.outputs = self.outputs.iter().map(|&output| place(output, &mut places, &mut result)).collect();
        result
    }
}
