//! The product of a system with a tableau for the runs that violate an LTL formula.

use rustc_hash::FxHashMap;

use crate::normal_form::{Formula, Formulas, Node};
use crate::{Monitor, System, Term};

/// Each new variable promises something of the next state. The product may be stuck where the system is not.
pub struct Product {
    pub system: System,
    /// An infinite run violates the formula if each of these holds infinitely often.
    pub fairness: Vec<Term>,
    /// No promise is open, so the run so far is a bad prefix.
    pub is_broken: Term,
    /// Staying in this state keeps the open promises, so the run violates the formula if the system is stuck here.
    pub is_broken_by_halting: Term,
}

pub fn product(system: &System, formula: Term) -> Option<Product> {
    let terms = &system.terms;
    let (formulas, negation) = Formulas::negating(terms, formula)?;
    let mut monitor = Monitor::new(system);
    let (mut fairness, mut promises, mut need_a_step) = (Vec::new(), Vec::new(), Vec::new());
    // For each subformula, what the current state and its promises need for it to hold.
    let violated = formulas.fold(negation, |node, demands: &FxHashMap<Formula, Term>| {
        let mut promise = || terms.var(monitor.flag());
        let (later, promised) = match node {
            Node::Atom(atom) => return *atom,
            Node::And(operands) => return terms.and(operands.iter().map(|operand| demands[operand])),
            Node::Or(operands) => return terms.or(operands.iter().map(|operand| demands[operand])),
            Node::Next(_, operand) => (promise(), demands[operand]),
            Node::Until(_, hold, goal) => {
                let later = promise();
                fairness.push(terms.implies(later, demands[goal]));
                (later, terms.or([demands[goal], terms.and([demands[hold], later])]))
            }
            Node::Release(_, end, hold) => {
                let later = promise();
                (later, terms.and([demands[hold], terms.or([demands[end], later])]))
            }
        };
        monitor.at_each_step(terms.implies(later, terms.shift(promised, 1)));
        promises.push(later);
        need_a_step.extend((!matches!(node, Node::Release(..))).then_some(later));
        if matches!(node, Node::Next(..)) { later } else { promised }
    });
    monitor.initially(violated);
    let is_broken = if formulas.may_hold_of_a_prefix(negation) { terms.not(terms.or(promises)) } else { Term::FALSE };
    let is_broken_by_halting = terms.not(terms.or(need_a_step));
    Some(Product { system: monitor.finish(), fairness, is_broken, is_broken_by_halting })
}
