//! Invariants for every instance of a parametric context, by strong induction on the index.
//!
//! A generic system has one component standing for all. To prove `FORALL j: P(j)`, fix any `j`, let that component
//! be the one at `j`, and assume that `P` is an invariant at smaller indices. The indices have a least value, so
//! the induction is well founded. Several invariants are proved in one induction, and only if all of them succeed.

mod aliasing;
mod induction_step;
mod other_instances;

pub use aliasing::overlaps;
use induction_step::InductionStep;
pub use induction_step::{at_index, below, over_indices};
pub use other_instances::confined;

use crate::{IndexInduction, System, Term, Terms, Var, VarId};

/// Why a variable is copied. The same reason and the same original give the same copy.
#[derive(Clone, Copy)]
enum Copy {
    Element,
    Elsewhere,
    Neighbour(usize),
}

fn helper(terms: &Terms, like: Var, number: usize, why: Copy) -> VarId {
    let reason = match why {
        Copy::Element => 0,
        Copy::Elsewhere => 1,
        Copy::Neighbour(which) => 2 + which,
    };
    terms.helper(like, number * (2 + induction_step::NEIGHBOURS) + reason)
}

pub struct Step {
    /// It has finitely many components.
    pub system: System,
    /// What must be invariant there, for each invariant of the stage.
    pub claims: Vec<Term>,
    /// The `j` that is fixed.
    pub index: Term,
}

/// The step of an induction on the [`confined`] system, where the `given` invariants hold at every index.
pub fn step(generic: &System, given: &[Term], stage: &IndexInduction) -> Step {
    let terms = &generic.terms;
    let mut step = InductionStep::new(generic);
    if stage.with_neighbours {
        step.add_neighbours(generic);
    }
    let claims: Vec<Term> = stage.invariants.iter().map(|&holds| at_index(terms, holds, step.index)).collect();
    let (index, indices) = (step.index, step.indices(&claims));
    let hypothesis = |holds: Term, earlier: Term| {
        terms.implies(terms.lt(earlier, index), induction_step::instances(terms, holds, earlier))
    };
    let hypotheses = stage.invariants.iter().flat_map(|&holds| indices.iter().map(move |&it| hypothesis(holds, it)));
    step.assume(hypotheses.filter(|&hypothesis| hypothesis != Term::TRUE).chain(given.iter().copied()));
    let (system, claims) = step.without_arrays(&indices, &claims);
    Step { system, claims, index }
}
