//! `IMPLEMENTS` as an invariant.
//!
//! Every variable of the specification is one of the implementation, so the only possible simulation is the
//! identity on them. A monitor records whether the last step, or the initial state, was the specification's too.

use crate::{Claim, Monitor, Specification, System};

pub fn conformance(system: &System, specification: &Specification) -> (System, Claim) {
    let (terms, mut monitor) = (&system.terms, Monitor::new(system));
    let conforms = monitor.flag();
    monitor.initially(terms.eq(terms.var(conforms), specification.init));
    monitor.at_each_step(terms.eq(terms.next(conforms), specification.step));
    (monitor.finish(), Claim::always(terms, terms.and([terms.var(conforms), specification.state])))
}
