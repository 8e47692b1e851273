//! Temporal formulas in normal form, with the circuit of each atom.

use rustc_hash::FxHashMap;
use sal_ir::Term;
use sal_ir::normal_form::{self, Formula};

use crate::encode::{Lit, Model};
use crate::refusal::Refusal;

#[derive(Default)]
pub struct Formulas {
    normal: normal_form::Formulas,
    lits: FxHashMap<Term, Lit>,
}

impl Formulas {
    /// What a counterexample to `term` satisfies.
    pub fn negation(&mut self, model: &mut Model, term: Term) -> Result<Formula, Refusal> {
        let negation = self.normal.negation(&model.system.terms, term);
        let negation = negation
            .ok_or_else(|| Refusal::unsupported("a temporal operator stands under a quantifier or in arithmetic"))?;
        for atom in self.normal.atoms(negation) {
            self.lits.insert(atom, model.formula(atom)?);
        }
        Ok(negation)
    }

    pub fn lit(&self, atom: Term) -> Lit {
        self.lits[&atom]
    }
}

impl std::ops::Deref for Formulas {
    type Target = normal_form::Formulas;

    fn deref(&self) -> &normal_form::Formulas {
        &self.normal
    }
}
