//! A small solver for linear arithmetic, for the engines' searches. They ask thousands of easy questions, and Z3
//! takes longer to start on one than this takes to answer it. No verdict rests on it alone.

mod analysis;
mod arithmetic;
mod clauses;
mod demands;
mod encode;
mod farkas;
mod gates;
mod literal;
mod number;
mod order;
mod search;
mod simplex;
mod tableau;

use std::cell::OnceCell;

use sal_ir::{Rational, SortKind, Term, Terms, Value, VarId};

use crate::answer::Answer;
use crate::values::{evaluate, unconstrained};
use encode::{Encoded, Encoder};
pub use farkas::farkas;
use literal::Lit;
use number::{forget_overflow, has_overflowed};
use search::Ending;

pub(crate) enum Refusal {
    /// Of this query.
    TooHard,
    /// For good: a term is beyond it, or a number has overflowed.
    Unsupported,
}

pub(crate) struct LinearSolver {
    encoder: Encoder,
    pub core: Vec<Term>,
    infinitesimal: OnceCell<Rational>,
}

impl LinearSolver {
    pub fn new(terms: &Terms) -> LinearSolver {
        LinearSolver { encoder: Encoder::new(terms), core: Vec::new(), infinitesimal: OnceCell::new() }
    }

    fn literal(&mut self, formula: Term, shift: u32) -> Result<Lit, Refusal> {
        forget_overflow();
        self.encoder.gates.search.backtrack(0);
        self.encoder.formula(formula, shift).filter(|_| !has_overflowed()).ok_or(Refusal::Unsupported)
    }

    pub fn assert(&mut self, formula: Term, shift: u32) -> Result<(), Refusal> {
        let literal = self.literal(formula, shift)?;
        self.encoder.gates.assert_any([literal]);
        Ok(())
    }

    pub fn check(&mut self, assumptions: &[Term], should_stop: &dyn Fn() -> bool) -> Result<Answer, Refusal> {
        self.infinitesimal.take();
        self.literal(Term::TRUE, 0)?;
        let literals = assumptions.iter().map(|&term| self.literal(term, 0)).collect::<Result<Vec<Lit>, _>>()?;
        literals.iter().for_each(|&literal| self.encoder.gates.need(literal));
        match self.encoder.gates.search.solve(&literals, should_stop) {
            _ if has_overflowed() => Err(Refusal::Unsupported),
            Ending::Satisfied => Ok(Answer::Sat),
            Ending::Contradicted(core) => {
                let mut core: rustc_hash::FxHashSet<Lit> = core.into_iter().collect();
                self.core = literals.iter().zip(assumptions).filter(|it| core.remove(it.0)).map(|it| *it.1).collect();
                Ok(Answer::Unsat)
            }
            Ending::Interrupted => Ok(Answer::Unknown),
            Ending::TooHard => Err(Refusal::TooHard),
        }
    }

    pub fn value(&self, term: Term, shift: u32) -> Option<Value> {
        evaluate(&self.encoder.terms, term, shift, |var, step| self.variable(var, step))
    }

    fn variable(&self, var: VarId, step: u32) -> Option<Value> {
        let (terms, search) = (&self.encoder.terms, &self.encoder.gates.search);
        let (info, is_true) = (terms.info(var), |it: Lit| search.clauses.value(it).unwrap_or(!it.is_positive()));
        let number = match self.encoder.known_variable(var, step) {
            Some(&Encoded::Truth(literal)) => return Some(Value::Bool(is_true(literal))),
            Some(Encoded::Cases(cases)) => cases.iter().find(|case| is_true(case.1))?.0.to_rational(),
            Some(Encoded::Sum(sum)) => {
                let simplex = &search.arithmetic.simplex;
                match simplex.value(sum.parts[0].0) {
                    point if point.small.is_zero() => point.main.to_rational(),
                    point => {
                        point.main.to_rational()
                            + point.small.to_rational() * self.infinitesimal.get_or_init(|| simplex.infinitesimal())
                    }
                }
            }
            Some(Encoded::Options(_)) => unreachable!("a variable is not a conditional"),
            None => return unconstrained(terms, var),
        };
        match terms.sort_kind(info.sort) {
            SortKind::Enum { .. } => Some(Value::Enum(info.sort, number.numerator().try_into().ok()?)),
            _ => Some(Value::Num(number)),
        }
    }
}
