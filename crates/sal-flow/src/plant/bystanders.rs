//! The real variables that have no say in where the flows go, apart from what guards ask of them.

use rustc_hash::FxHashSet;
use sal_ir::{Sort, System, VarId};

use crate::mode::Flows;

/// None if an operation may lack a value, as a proof would then have to follow its operands.
pub(super) fn bystanders(system: &System, flows: &Flows) -> Vec<VarId> {
    let terms = &system.terms;
    if !system.undefined.is_empty() || system.has_elementary() {
        return Vec::new();
    }
    let rates: Vec<_> = system.commands().flat_map(|it| it.flow.iter().flat_map(|flow| &flow.rates)).collect();
    let all = || system.vars.iter().chain(&system.rigid).copied().filter(|&var| !flows.is_defined(var));
    let mut needed: FxHashSet<VarId> = all().filter(|&var| terms.info(var).sort != Sort::REAL).collect();
    needed.extend(rates.iter().map(|it| it.0));
    loop {
        let sources = system.commands().flat_map(|it| &it.updates).chain(rates.iter().copied());
        let read = terms.free_vars(sources.filter(|it| needed.contains(&it.0)).map(|it| flows.expand(it.1)));
        if read.iter().all(|var| needed.contains(var)) {
            return all().filter(|var| !needed.contains(var)).collect();
        }
        needed.extend(read);
    }
}
