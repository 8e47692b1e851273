//! Z3, which takes any of our terms.

use std::time::Instant;

use rustc_hash::FxHashMap;
use sal_ir::{Control, Op, Sort, Term, Terms, Value};
use z3::SatResult;
use z3::ast::Bool;

use crate::answer::Answer;
use crate::formulas::truth;
use crate::model::Model;
use crate::slices::in_slices;
use crate::translate::Translator;

/// In one check, of recursive functions. A question that needs induction would go on for ever.
const MOST_UNFOLDINGS: usize = 100;

pub(crate) struct GeneralSolver {
    translator: Translator,
    z3: z3::Solver,
    model: Option<Model>,
    sides_asserted: usize,
    /// For each formula that has been assumed, a literal that implies it. Z3 would make a new one at each check.
    proxies: FxHashMap<Term, Bool>,
    /// The assumptions of the last check.
    assumed: FxHashMap<Bool, Term>,
}

impl GeneralSolver {
    /// Z3's older simplex is several times faster on linear formulas, and weaker on all others.
    pub fn new(terms: &Terms, expects_linear: bool) -> GeneralSolver {
        let (z3, mut parameters) = (z3::Solver::new(), z3::Params::new());
        // Otherwise a check without assumptions goes to tactics, which learn nothing for the next.
        parameters.set_bool("ignore_solver1", true);
        if expects_linear {
            parameters.set_u32("arith.solver", 2);
        }
        z3.set_params(&parameters);
        let (model, sides_asserted, proxies, assumed) = Default::default();
        GeneralSolver { translator: Translator::new(terms), z3, model, sides_asserted, proxies, assumed }
    }

    pub fn reset(&mut self) {
        self.z3.reset();
        self.sides_asserted = 0;
        self.proxies.clear();
    }

    pub fn assert_at(&mut self, formula: Term, step: u32) {
        self.z3.assert(self.translator.formula(formula, step));
    }

    /// `None` if it was stopped.
    pub fn check(&mut self, assumptions: &[Term], control: &Control, deadline: Instant) -> Option<Answer> {
        self.model = None;
        let literals: Vec<Bool> = assumptions.iter().map(|&term| self.proxy(term)).collect();
        self.assumed = literals.iter().cloned().zip(assumptions.iter().copied()).collect();
        // A model counts if no call that is still folded matters, and a refutation if it does not assume that.
        for _ in 0..MOST_UNFOLDINGS {
            let idle = self.translator.calls.folded.iter().map(|(_, _, is_idle)| is_idle);
            let all: Vec<Bool> = literals.iter().chain(idle).cloned().collect();
            match self.ask(&all, control, deadline)? {
                Answer::Sat if self.translator.calls.is_inexact => break,
                Answer::Unsat if all.len() > literals.len() => {
                    let core = self.z3.get_unsat_core();
                    let is_needed = all[literals.len()..].iter().any(|is_idle| core.contains(is_idle));
                    if !is_needed || self.ask(&literals, control, deadline)? == Answer::Unsat {
                        return Some(Answer::Unsat);
                    }
                    self.translator.unfold(|is_idle| core.contains(is_idle));
                }
                answer => return Some(answer),
            }
        }
        Some(Answer::Unknown)
    }

    fn ask(&mut self, literals: &[Bool], control: &Control, deadline: Instant) -> Option<Answer> {
        let sides = &self.translator.side_conditions;
        sides[std::mem::replace(&mut self.sides_asserted, sides.len())..].iter().for_each(|it| self.z3.assert(it));
        Some(match in_slices(control, deadline, || self.z3.check_assumptions(literals))? {
            SatResult::Sat if self.translator.is_loose => Answer::Unknown,
            SatResult::Sat => Answer::Sat,
            SatResult::Unsat => Answer::Unsat,
            SatResult::Unknown => Answer::Unknown,
        })
    }

    fn proxy(&mut self, formula: Term) -> Bool {
        if let Some(known) = self.proxies.get(&formula) {
            return known.clone();
        }
        let terms = &self.translator.terms;
        let atom = if *terms.op(formula) == Op::Not { terms.not(formula) } else { formula };
        let is_literal = terms.as_var(atom).is_some();
        let mut literal = self.translator.formula(formula, 0);
        if !is_literal {
            let meaning = std::mem::replace(&mut literal, truth(&self.translator.fresh(Sort::BOOL)));
            self.z3.assert(literal.implies(meaning));
        }
        self.proxies.insert(formula, literal.clone());
        literal
    }

    pub fn core(&self) -> Vec<Term> {
        let found: Option<Vec<Term>> =
            self.z3.get_unsat_core().iter().map(|it| self.assumed.get(it).copied()).collect();
        found.unwrap_or_else(|| self.assumed.values().copied().collect())
    }

    pub fn value_at(&mut self, term: Term, step: u32) -> Option<Value> {
        if self.model.is_none() {
            self.model = self.z3.get_model().map(Model::new);
        }
        self.model.as_mut()?.value(&mut self.translator, term, step)
    }
}
