//! Whether a finite run can go on forever.

use std::time::Duration;

use sal_ir::{Control, Sort, Term, Var, VarKind};

use crate::model::Model;
use crate::smt::{Answer, Smt};

const LIMIT: Duration = Duration::from_secs(5);

/// A step that takes no time and changes nothing, and so can be repeated.
pub fn stutters(model: &Model) -> Term {
    let terms = model.terms;
    terms.and([terms.unchanged(model.system.vars.iter().copied()), terms.eq(terms.var(model.duration), terms.num(0))])
}

/// Whether every state certainly has a successor: by a jump, by a flow that takes no time, or by a flow without an
/// invariant wherever that ends.
pub fn is_total(model: &Model, control: &Control) -> bool {
    let (terms, system) = (model.terms, model.system);
    let least = model.options.timed.clone().or_else(|| model.options.min_dwell.clone()).unwrap_or_default();
    let mut flows = Vec::new();
    for mode in &model.modes {
        let mut outcome = vec![terms.eq(terms.var(model.duration), terms.num(least.clone()))];
        for &var in &mode.dynamics.flowing {
            let anywhere = || terms.var(terms.declare(Var::new("end#", Sort::REAL, VarKind::Rigid)));
            outcome.push(terms.eq(terms.next(var), if least.is_zero() { terms.var(var) } else { anywhere() }));
        }
        let invariant = mode.invariant.demanded;
        outcome.push(if least.is_zero() { invariant } else { terms.bool(invariant == Term::TRUE) });
        flows.push(terms.implies(model.selected(mode), terms.and(outcome)));
    }
    let step = terms.and(flows.into_iter().chain([model.step, terms.shift(model.state, 1)]));
    let successor = terms.project(&model.choices(), 0, terms.project(&system.vars, 1, step));
    let mut smt = Smt::new(model, control);
    smt.assert(terms.and([model.state, terms.not(successor)]));
    smt.check(&[], &control.child(LIMIT, drop)) == Answer::Unsat
}
