//! Terms as programs over intervals.

use rustc_hash::FxHashMap;
use sal_ir::{Elementary, Linear, Op, Sort, Term};
use sal_pipe::Interval;
use sal_pipe::elementary::Function;
use sal_pipe::program::{Node, Program};

use super::reading::Plant;

const DEEPEST: usize = 200;

pub(super) struct Compiler<'a> {
    plant: &'a Plant<'a>,
    pub program: Program,
    /// By term, and by whether it is negated.
    known: FxHashMap<(Term, bool), usize>,
    depth: usize,
}

impl Plant<'_> {
    pub(super) fn compile(&self, outputs: impl IntoIterator<Item = Term>) -> Result<Program, String> {
        let mut compiler = Compiler::new(self);
        compiler.program.outputs = outputs.into_iter().map(|it| compiler.node(it, false)).collect::<Result<_, _>>()?;
        Ok(compiler.program)
    }
}

impl<'a> Compiler<'a> {
    pub fn new(plant: &'a Plant<'a>) -> Compiler<'a> {
        Compiler { plant, program: Program::default(), known: FxHashMap::default(), depth: 0 }
    }

    pub fn node(&mut self, term: Term, is_negated: bool) -> Result<usize, String> {
        if let Some(&known) = self.known.get(&(term, is_negated)) {
            return Ok(known);
        }
        if self.depth >= DEEPEST {
            return Err(format!("an expression has a depth or degree above {DEEPEST}"));
        }
        self.depth += 1;
        let node = match self.plant.terms.sort(term) {
            Sort::BOOL => self.condition(term, is_negated)?,
            _ => self.number(term)?,
        };
        self.depth -= 1;
        let index = self.program.push(node);
        self.known.insert((term, is_negated), index);
        Ok(index)
    }

    fn sum(&mut self, form: &Linear) -> Result<Node, String> {
        let part = |(&part, factor)| Ok((Interval::of(factor), self.node(part, false)?));
        Ok(Node::Sum(form.parts.iter().map(part).collect::<Result<_, String>>()?, Interval::of(&form.constant)))
    }

    fn refusal(&self, term: Term) -> String {
        format!("flowpipes cannot compute `{}`", self.plant.terms.show(term))
    }

    fn number(&mut self, term: Term) -> Result<Node, String> {
        let (plant, terms) = (self.plant, self.plant.terms);
        Ok(match (terms.op(term), terms.args(term)) {
            (&Op::Var(var, step @ (0 | 1)), _) if let Some(column) = plant.column(var) => {
                Node::Variable(column + step as usize * plant.reals.len())
            }
            (Op::Mul, &[a, b]) if !terms.is_literal(a) => Node::Product(self.node(a, false)?, self.node(b, false)?),
            (Op::Num(_) | Op::Add | Op::Mul, _) => self.sum(&Linear::of(terms, term))?,
            (Op::Div, &[dividend, divisor]) => {
                let reciprocal = Node::Apply(Function::Reciprocal, self.node(divisor, false)?);
                Node::Product(self.node(dividend, false)?, self.program.push(reciprocal))
            }
            (Op::Elementary(function), &[operand]) => {
                let function = match function {
                    Elementary::Sqrt => Function::Sqrt,
                    Elementary::Exp => Function::Exp,
                    Elementary::Ln => Function::Ln,
                    Elementary::Sin => Function::Sin,
                    Elementary::Cos => Function::Cos,
                };
                Node::Apply(function, self.node(operand, false)?)
            }
            (Op::Ite, &[a, b, c]) => Node::If(self.node(a, false)?, self.node(b, false)?, self.node(c, false)?),
            _ => return Err(self.refusal(term)),
        })
    }

    fn condition(&mut self, term: Term, is_negated: bool) -> Result<Node, String> {
        let terms = self.plant.terms;
        let junction = |is_all: bool, parts| if is_all != is_negated { Node::All(parts) } else { Node::Any(parts) };
        let mut all = |parts: &[Term]| parts.iter().map(|&it| self.node(it, is_negated)).collect::<Result<Vec<_>, _>>();
        Ok(match (terms.op(term), terms.args(term)) {
            (&Op::Bool(value), _) => junction(value, Vec::new()),
            (Op::And, parts) => junction(true, all(parts)?),
            (Op::Or, parts) => junction(false, all(parts)?),
            (Op::Not, &[inner]) => Node::All(vec![self.node(inner, !is_negated)?]),
            (Op::Ite, &[a, b, c]) => {
                Node::If(self.node(a, false)?, self.node(b, is_negated)?, self.node(c, is_negated)?)
            }
            (Op::Eq, &[a, b]) if terms.sort(a) == Sort::BOOL => {
                Node::If(self.node(a, false)?, self.node(b, is_negated)?, self.node(b, !is_negated)?)
            }
            (Op::Eq, &[a, b]) if terms.sort(a).is_numeric() => junction(true, all(&[terms.le(a, b), terms.le(b, a)])?),
            (op @ (Op::Le | Op::Lt), &[a, b]) => {
                let (a, b) = if is_negated { (b, a) } else { (a, b) };
                let difference = self.sum(&Linear::difference(terms, a, b))?;
                let difference = self.program.push(difference);
                if (*op == Op::Le) != is_negated { Node::AtMost(difference) } else { Node::Below(difference) }
            }
            _ => return Err(self.refusal(term)),
        })
    }
}
