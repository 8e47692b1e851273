//! Where a finite system can step, as a formula with no quantifier.

use rustc_hash::FxHashMap;
use sal_ir::Term;

use crate::encode::{Bit, Gate, Lit, Model};

pub fn enabledness(model: &mut Model) -> Result<Term, String> {
    let enabled: Option<Vec<Lit>> = (0..model.moves.len()).map(|index| model.enabled(index)).collect();
    let enabled = enabled.ok_or("a guard depends on too many choices to write down where the module is stuck")?;
    let enabled = model.circuit_mut().any(enabled);
    let (terms, circuit) = (&model.system.terms, model.circuit());
    let mut gates: FxHashMap<usize, Term> = FxHashMap::default();
    let written = |gates: &FxHashMap<usize, Term>, lit: Lit| match lit.is_negated() {
        true => terms.not(gates[&lit.gate()]),
        false => gates[&lit.gate()],
    };
    for index in circuit.cone_until([enabled], |_| false) {
        let term = match circuit.gate(index) {
            Gate::False => Term::FALSE,
            Gate::Input { bit, .. } => model.bit_as_term(bit as Bit),
            Gate::Ite(condition, then, otherwise) => {
                terms.ite(written(&gates, condition), written(&gates, then), written(&gates, otherwise))
            }
        };
        gates.insert(index, term);
    }
    Ok(written(&gates, enabled))
}

#[cfg(test)]
mod tests {
    use sal_ir::oracle::Oracle;
    use sal_ir::random::{Composition, Generator};
    use sal_ir::{Assignment, Evaluator};

    #[test]
    fn it_holds_just_where_there_is_a_successor() {
        for seed in 0..30 {
            let system = Generator::new(seed).halting_system(Composition::Any);
            let can_step = super::enabledness(&mut crate::export::model_of(&system).unwrap()).unwrap();
            let oracle = Oracle::new(&system);
            for (state, successors) in oracle.states.iter().zip(&oracle.successors) {
                let holds = Evaluator::new(&system.terms, &Assignment::new(), &[state]).holds(can_step);
                assert_eq!(holds, Ok(!successors.is_empty()), "seed {seed}");
            }
        }
    }
}
