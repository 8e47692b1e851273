//! The compositional rule: a conjunct of an invariant is proved on a part of the system, assuming only conjuncts whose
//! own proofs are complete. So no assumption can rest on itself, within a step or across steps.

mod canonical;
mod motion;
mod ownership;
mod part;

pub use canonical::Canonical;
pub use motion::Motion;
pub use ownership::narrowed;
pub use part::{Cutter, Index, Part};

use crate::{Term, Terms};

/// The conjuncts of an invariant, also under a premise: `p => q AND r` gives `p => q` and `p => r`.
pub fn split(terms: &Terms, invariant: Term) -> Vec<Term> {
    let distribute = |conjunct: Term| {
        let (wide, narrow): (Vec<Term>, Vec<Term>) =
            terms.disjuncts(conjunct).into_iter().partition(|&disjunct| terms.conjuncts(disjunct).len() > 1);
        let [wide] = wide[..] else { return vec![conjunct] };
        terms.conjuncts(wide).into_iter().map(|case| terms.or(narrow.iter().copied().chain([case]))).collect()
    };
    terms.conjuncts(invariant).into_iter().flat_map(distribute).collect()
}
