//! The product of a system with an automaton for the runs that violate an LTL formula.

use rustc_hash::FxHashMap;
use sal_ir::{Op, Sort, System, Temporal, Term, Terms};

use crate::monitor::Monitor;

pub(crate) struct Product {
    pub system: System,
    /// A run of the product violates the formula if each of these holds infinitely often.
    pub fairness: Vec<Term>,
}

struct Builder<'a> {
    terms: &'a Terms,
    monitor: Monitor,
    fairness: Vec<Term>,
    /// For a formula and a truth value: what the current state and its promises need for it to have that value.
    demands: FxHashMap<(Term, bool), Term>,
}

/// `None` if a temporal operator stands where only a value can.
pub(crate) fn violations(system: &System, formula: Term) -> Option<Product> {
    let (fairness, demands) = Default::default();
    let mut builder = Builder { terms: &system.terms, monitor: Monitor::new(system), fairness, demands };
    let violated = builder.demand(formula, false)?;
    builder.monitor.initially(violated);
    Some(Product { system: builder.monitor.finish(), fairness: builder.fairness })
}

impl Builder<'_> {
    fn demand(&mut self, formula: Term, truth: bool) -> Option<Term> {
        let terms = self.terms;
        if !terms.is_temporal(formula) {
            return Some(terms.eq(formula, terms.bool(truth)));
        }
        if let Some(&known) = self.demands.get(&(formula, truth)) {
            return Some(known);
        }
        let args = terms.args(formula);
        let demand = match terms.op(formula) {
            Op::Not => self.demand(args[0], !truth)?,
            op @ (Op::And | Op::Or) => {
                let parts = args.iter().map(|&arg| self.demand(arg, truth)).collect::<Option<Vec<Term>>>()?;
                if (*op == Op::And) == truth { terms.and(parts) } else { terms.or(parts) }
            }
            Op::Eq if terms.sort(args[0]) == Sort::BOOL => self.cases(args[0], (args[1], truth), (args[1], !truth))?,
            Op::Ite => self.cases(args[0], (args[1], truth), (args[2], truth))?,
            Op::Temporal(Temporal::X) => {
                let demand = self.demand(args[0], truth)?;
                self.promise(|_| demand).0
            }
            Op::Temporal(operator @ (Temporal::F | Temporal::G)) => {
                let demand = self.demand(args[0], truth)?;
                if (*operator == Temporal::F) == truth {
                    self.until(Term::TRUE, demand)
                } else {
                    self.release(Term::FALSE, demand)
                }
            }
            Op::Temporal(Temporal::U) => {
                let (left, right) = (self.demand(args[0], truth)?, self.demand(args[1], truth)?);
                if truth { self.until(left, right) } else { self.release(left, right) }
            }
            _ => return None,
        };
        self.demands.insert((formula, truth), demand);
        Some(demand)
    }

    fn cases(&mut self, condition: Term, then: (Term, bool), otherwise: (Term, bool)) -> Option<Term> {
        let then = [self.demand(condition, true)?, self.demand(then.0, then.1)?];
        let otherwise = [self.demand(condition, false)?, self.demand(otherwise.0, otherwise.1)?];
        Some(self.terms.or([self.terms.and(then), self.terms.and(otherwise)]))
    }

    /// A new variable that promises something of the next state, and what it promises.
    fn promise(&mut self, demand: impl FnOnce(Term) -> Term) -> (Term, Term) {
        let (terms, var) = (self.terms, self.monitor.flag());
        let demand = demand(terms.var(var));
        self.monitor.at_each_step(terms.implies(terms.var(var), terms.shift(demand, 1)));
        (terms.var(var), demand)
    }

    fn until(&mut self, hold: Term, goal: Term) -> Term {
        let terms = self.terms;
        let (later, demand) = self.promise(|later| terms.or([goal, terms.and([hold, later])]));
        self.fairness.push(terms.implies(later, goal));
        demand
    }

    fn release(&mut self, trigger: Term, hold: Term) -> Term {
        let terms = self.terms;
        self.promise(|later| terms.and([hold, terms.or([trigger, later])])).1
    }
}
