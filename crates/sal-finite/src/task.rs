//! A goal in the terms of the Boolean encoding: what a counterexample to it would be.

use sal_ir::Claim;
use sal_ir::normal_form::{Formula, Node};

use crate::encode::{Lit, Model};
use crate::formula::Formulas;
use crate::refusal::Refusal;
use crate::tableau::{Tableau, tableaux};

pub enum Task {
    /// A reachable state in which this holds.
    Reach(Lit),
    /// An initial state in which this holds.
    Initial(Lit),
    Deadlock,
    /// A path that satisfies the formula, which is what the tableaux describe.
    Ltl(Formula, Vec<Tableau>),
    /// An initial state that satisfies the formula.
    Ctl(Formula),
}

impl Task {
    /// See [`tableaux`] for `skip_prefix`.
    pub fn new(model: &mut Model, formulas: &mut Formulas, claim: &Claim, skip_prefix: bool) -> Result<Task, Refusal> {
        let terms = &model.system.terms;
        Ok(match (claim, claim.invariant(terms)) {
            (_, Some(invariant)) => Task::Reach(!model.formula(invariant)?),
            (Claim::DeadlockFree, _) => Task::Deadlock,
            (Claim::Implements(_), _) => return Err(Refusal::unsupported("this engine does not decide IMPLEMENTS")),
            (&Claim::Formula(formula), _) => match (terms.has_ltl(formula), terms.has_ctl(formula)) {
                (false, false) => Task::Initial(!model.formula(formula)?),
                (true, true) => return Err(Refusal::unsupported("the property mixes LTL and CTL operators")),
                (false, true) => Task::Ctl(formulas.negation(model, formula)?),
                (true, false) => {
                    let negation = formulas.negation(model, formula)?;
                    Task::Ltl(negation, tableaux(model, formulas, negation, skip_prefix))
                }
            },
        })
    }

    pub fn is_temporal(&self) -> bool {
        matches!(self, Task::Ltl(..) | Task::Ctl(_))
    }

    /// What a partial-order reduction must not hide, or why none preserves the property.
    pub fn observed(&self, formulas: &Formulas) -> Result<Vec<Lit>, &'static str> {
        let counts_steps = |formula| formulas.parts(formula).any(|(_, node)| matches!(node, Node::Next(..)));
        match *self {
            Task::Reach(bad) => Ok(vec![bad]),
            Task::Deadlock => Ok(Vec::new()),
            Task::Initial(_) => Err("the property is only about the initial states"),
            Task::Ltl(formula, _) | Task::Ctl(formula) if counts_steps(formula) => {
                Err("the property has a next-state operator, so the order of steps matters to it")
            }
            Task::Ctl(formula) if !formulas.is_forward(formula) => {
                Err("the property is outside forward CTL: no single path would refute it")
            }
            Task::Ltl(formula, _) | Task::Ctl(formula) => {
                Ok(formulas.atoms(formula).map(|atom| formulas.lit(atom)).collect())
            }
        }
    }
}
