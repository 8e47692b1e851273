//! Decides LTL formulas of infinite-state systems, by invariants of the system together with a monitor.

use sal_ir::normal_form::Formulas;
use sal_ir::{Claim, Control, Options, Outcome, Problem, Proof, System, Term, Trace, Verdict, rules};

use crate::deadlock::enabledness;
use crate::evidence::{judge, report};
use crate::model::Model;
use crate::reduction::decide_invariant;

struct Prover<'a> {
    problem: &'a Problem,
    goal: usize,
    options: &'a Options,
    control: &'a Control,
    /// What the parts that are proved so far rest on.
    proof: Proof,
    engine: String,
}

/// Concludes `goal` if it is proved, or if a finite run refutes it. Infinite counterexamples are left to lassos.
pub(crate) fn prove(problem: &Problem, goal: usize, formula: Term, options: &Options, control: &Control) {
    let mut prover = Prover { problem, goal, options, control, proof: Proof::default(), engine: String::new() };
    if prover.prove(formula).is_some() {
        control.conclude(goal, Outcome::new(prover.engine, Verdict::Proved(prover.proof)));
    }
}

impl Prover<'_> {
    fn prove(&mut self, formula: Term) -> Option<()> {
        let (system, control) = (&self.problem.system, self.control);
        let (formulas, negation) = Formulas::negating(&system.terms, formula)?;
        let is_safety = formulas.needs_only_a_prefix(negation);
        if is_safety || formulas.may_hold_of_a_prefix(negation) {
            self.rule_out(rules::no_bad_prefix(system, formula)?, false)?;
        }
        if is_safety {
            return Some(());
        }
        if !self.options.infinite_runs {
            let can_step = enabledness(&Model::new(system), control.remaining() / 3, control);
            self.rule_out(rules::no_halting_violation(system, formula, can_step)?, true)?;
        }
        let mut bound = 0;
        while self.decide(rules::fair_rounds_at_most(system, formula, bound)?)?.is_err() {
            bound = bound * 2 + 1;
        }
        Some(())
    }

    /// Proves an invariant whose counterexamples are the goal's too.
    fn rule_out(&mut self, derived: (System, Claim), ends_in_deadlock: bool) -> Option<()> {
        let Err(trace) = self.decide(derived)? else { return Some(()) };
        let (claim, trace) = (&self.problem.goals[self.goal].claim, Trace { ends_in_deadlock, ..trace });
        report(self.control, self.goal, &self.engine, judge(&self.problem.system, claim, Some(trace), self.control));
        None
    }

    /// `None` if the invariant stays undecided.
    fn decide(&mut self, derived: (System, Claim)) -> Option<Result<(), Trace>> {
        if self.control.is_settled(self.goal) {
            return None;
        }
        let outcome = decide_invariant(self.problem, self.goal, derived, self.options, self.control)?;
        self.engine = outcome.engine;
        match outcome.verdict {
            // Its auxiliary invariant speaks of the monitor's variables, which mean nothing to the user.
            Verdict::Proved(Proof { depth, lemmas, assumed, .. }) => {
                self.proof.depth = self.proof.depth.max(depth);
                unite(&mut self.proof.lemmas, lemmas);
                unite(&mut self.proof.assumed, assumed);
                Some(Ok(()))
            }
            Verdict::Refuted(trace) => Some(Err(trace)),
            Verdict::Unknown(_) => None,
        }
    }
}

fn unite<T: Ord>(all: &mut Vec<T>, more: Vec<T>) {
    all.extend(more);
    all.sort_unstable();
    all.dedup();
}
