//! The linear equations that all states seen so far satisfy.

use sal_ir::{Evaluator, Linear, Rational, Term, Terms};

use sal_search::cube::{Comparison, Relation, add_multiple};

/// Equations with larger coefficients are accidents of too few states, and slow the solver down.
const LARGEST_COEFFICIENT: u32 = 64;

pub(super) struct Hull {
    /// Each is zero in every state. They start out contradictory.
    equations: Vec<Linear>,
}

impl Hull {
    pub fn new(quantities: impl Iterator<Item = Term>) -> Hull {
        let zero = |quantity| Linear { parts: [(quantity, Rational::ONE)].into(), constant: Rational::ZERO };
        let never = Linear { constant: Rational::ONE, ..Linear::default() };
        Hull { equations: [never].into_iter().chain(quantities.map(zero)).collect() }
    }

    /// Says whether an equation was lost.
    pub fn include(&mut self, state: &mut Evaluator) -> bool {
        let mut residue = |equation: &Linear| {
            let mut parts = equation.parts.iter();
            parts.try_fold(equation.constant.clone(), |sum, (&part, factor)| {
                Some(sum + state.value(part).ok()?.as_num()? * factor)
            })
        };
        let Some(residues) = self.equations.iter().map(&mut residue).collect::<Option<Vec<Rational>>>() else {
            return !std::mem::take(&mut self.equations).is_empty();
        };
        let broken = (0..residues.len()).filter(|&at| !residues[at].is_zero());
        let Some(lost) = broken.min_by_key(|&at| self.equations[at].parts.len()) else { return false };
        let pivot = self.equations[lost].clone();
        for (equation, residue) in self.equations.iter_mut().zip(&residues).filter(|(_, it)| !it.is_zero()) {
            add_multiple(equation, &pivot, &-(residue / &residues[lost]));
        }
        self.equations.remove(lost);
        true
    }

    pub fn formulas(&self, terms: &Terms) -> Vec<Term> {
        let largest = Rational::from(LARGEST_COEFFICIENT);
        let normal = |sum: &Linear| Comparison { sum: sum.clone(), relation: Relation::Equal }.normal(terms);
        let is_plain = |it: &Comparison| it.sum.parts.values().all(|factor| *factor <= largest && -factor <= largest);
        let several = self.equations.iter().filter(|sum| !sum.parts.is_empty());
        several.map(normal).filter(is_plain).map(|equation| equation.to_term(terms)).collect()
    }
}
