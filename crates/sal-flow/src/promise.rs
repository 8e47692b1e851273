//! Which claims follow for a model from a proof about its plain relations.

use sal_ir::{Claim, Control, HybridOptions, System, Term};

use crate::claims::{Parts, is_safety};
use crate::instants::unseen_modes;
use crate::model::Model;
use crate::runs::is_total;

/// For each claim, why it could hold with the flows replaced by relations and yet fail of the model. With its `bool`,
/// runs that end in a deadlock do not count.
pub fn doubts(
    system: &System,
    options: &HybridOptions,
    claims: &[(&Claim, bool)],
    control: &Control,
) -> Vec<Option<String>> {
    let model = match Model::new(system, options) {
        Ok(model) => model,
        Err(why) => return vec![Some(why); claims.len()],
    };
    let (terms, mut total) = (model.terms, None);
    let mut doubt = |&(claim, infinite_runs): &(&Claim, bool)| {
        let Parts { invariant, rest } = match *claim {
            Claim::Formula(formula) => Parts::of(terms, formula),
            Claim::Implements(_) => Parts { invariant: Term::TRUE, rest: Term::TRUE },
            Claim::DeadlockFree => return Some("a relation can have a step where its flow has none"),
        };
        if !unseen_modes(&model, invariant, control).is_empty() {
            Some("it may fail during a flow that cannot stop there, and a relation has only the two ends")
        } else if is_safety(terms, rest) {
            None
        } else if terms.has_ctl(rest) {
            Some("it may rest on runs that only the relations have")
        } else if infinite_runs || *total.get_or_insert_with(|| is_total(&model, control)) {
            None
        } else {
            Some("it may fail on a run that ends in a deadlock, where the relations go on")
        }
    };
    claims.iter().map(|claim| doubt(claim).map(str::to_owned)).collect()
}
