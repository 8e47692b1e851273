//! Z3 on the formulas of [`sal_ir::FirstOrder`].

mod instances;

use std::time::Duration;

use sal_ir::{Control, Sort, Term, Terms};
use z3::SatResult;
use z3::ast::Bool;

use crate::answer::Answer;
use crate::formulas::truth;
use crate::slices::for_one_slice;
use crate::translate::Translator;
use instances::Instances;

/// Z3's luck with quantifiers varies widely, so each attempt starts afresh, with another seed and half as long again.
const FIRST_ATTEMPT: Duration = Duration::from_millis(300);

/// After so many attempts that Z3 ended by itself with no answer, there is none.
const REFUSALS: u32 = 3;

/// How often quantifiers over the integers are instantiated at the indices that the instances so far have read.
const ROUNDS: usize = 2;
const FOR_INSTANCES: Duration = Duration::from_secs(3);

pub struct Quantified {
    translator: Translator,
    core: Vec<usize>,
}

impl Quantified {
    pub fn new(terms: &Terms) -> Quantified {
        Quantified { translator: Translator::with_functions(terms), core: Vec::new() }
    }

    /// Whether all `formulas` and `hypotheses` can hold together. It gives no model.
    pub fn check(&mut self, formulas: &[Term], hypotheses: &[Term], control: &Control) -> Answer {
        let all = [formulas, hypotheses].concat();
        let mut instances = Instances::new(&self.translator.terms, &all);
        for (round, weakened) in (0..=ROUNDS).map_while(|_| instances.as_mut()?.round(&all)).enumerate() {
            let (formulas, hypotheses) = weakened.split_at(formulas.len());
            if round > 0 && self.attempt(formulas, hypotheses, (0, FOR_INSTANCES), control) == Some(SatResult::Unsat) {
                return Answer::Unsat;
            }
        }
        let (mut slice, mut refusals) = (FIRST_ATTEMPT, 0);
        for seed in (0..).take_while(|_| !control.should_stop()) {
            match self.attempt(formulas, hypotheses, (seed, slice), control) {
                Some(SatResult::Sat) if self.translator.has_calls() => break,
                Some(SatResult::Sat) => return Answer::Sat,
                Some(SatResult::Unsat) => return Answer::Unsat,
                Some(SatResult::Unknown) if refusals + 1 == REFUSALS => break,
                Some(SatResult::Unknown) => refusals += 1,
                None => slice += slice / 2,
            }
        }
        Answer::Unknown
    }

    /// `None` if the time was too short.
    fn attempt(
        &mut self,
        formulas: &[Term],
        hypotheses: &[Term],
        (seed, time): (u32, Duration),
        control: &Control,
    ) -> Option<SatResult> {
        let (z3, mut parameters) = (z3::Solver::new(), z3::Params::new());
        parameters.set_bool("ignore_solver1", true);
        parameters.set_u32("random_seed", seed);
        // Matching can feed on its own instances for ever, where the models would have ended it.
        parameters.set_bool("ematching", seed % 2 == 0);
        z3.set_params(&parameters);
        formulas.iter().for_each(|&formula| z3.assert(self.translator.formula(formula, 0)));
        let switches: Vec<Bool> = hypotheses.iter().map(|_| truth(&self.translator.fresh(Sort::BOOL))).collect();
        for (switch, &hypothesis) in switches.iter().zip(hypotheses) {
            z3.assert(switch.implies(self.translator.formula(hypothesis, 0)));
        }
        self.translator.side_conditions.iter().for_each(|formula| z3.assert(formula));
        let result = for_one_slice(control, time.min(control.remaining()), || z3.check_assumptions(&switches));
        if result == Some(SatResult::Unsat) {
            let core = z3.get_unsat_core();
            self.core = (0..switches.len()).filter(|&at| core.contains(&switches[at])).collect();
        }
        result
    }

    /// After [`Answer::Unsat`]: the places of hypotheses that suffice for it.
    pub fn core(&self) -> &[usize] {
        &self.core
    }
}
