//! Whether a finite run can go on.

use std::time::Duration;

use rustc_hash::FxHashMap;
use sal_ir::{Control, Sort, System, Term, Var, VarId, VarKind};

use crate::model::Model;
use crate::smt::{Answer, Smt};

const LIMIT: Duration = Duration::from_secs(5);

/// Steps that certainly exist: jumps, flows that take no time, and flows without an invariant wherever they end.
/// The variables that it returns stand for those ends, so the step must exist for all their values.
fn certain_step(model: &Model) -> (Term, Vec<VarId>) {
    let terms = model.terms;
    let least = model.options.timed.clone().or_else(|| model.options.min_dwell.clone()).unwrap_or_default();
    let (mut flows, mut ends) = (Vec::new(), Vec::new());
    for mode in &model.modes {
        let mut outcome = vec![terms.eq(terms.var(model.duration), terms.num(least.clone()))];
        if least.is_zero() {
            outcome.extend([terms.unchanged(mode.dynamics.flowing.iter().copied()), mode.invariant.demanded]);
        } else {
            for &var in &mode.dynamics.flowing {
                let end = terms.helper(Var::new(format!("end#{}", ends.len()), Sort::REAL, VarKind::State), 0);
                outcome.push(terms.eq(terms.next(var), terms.var(end)));
                ends.push(end);
            }
            // A choice that suits the end would also move it.
            let is_chosen = mode.dynamics.held.iter().any(|&var| terms.info(var).kind == VarKind::Choice);
            outcome.push(terms.bool(mode.invariant.demanded == Term::TRUE && !is_chosen));
        }
        flows.push(terms.implies(model.selected(mode), terms.and(outcome)));
    }
    (terms.and(flows.into_iter().chain([model.step, terms.shift(model.state, 1)])), ends)
}

/// Unsatisfiable if every state certainly has a successor.
pub fn lacks_a_certain_step(model: &Model) -> Term {
    let terms = model.terms;
    let successor = terms.project(&model.choices(), 0, terms.project(&model.system.vars, 1, certain_step(model).0));
    terms.and([model.state, terms.not(successor)])
}

pub fn is_total(model: &Model, control: &Control) -> bool {
    let mut smt = Smt::new(model, control);
    smt.assert(lacks_a_certain_step(model));
    smt.check(&[], &control.child(LIMIT)) == Answer::Unsat
}

/// Lets an abstraction of the model deadlock wherever the model might: on a new input, a step needs a certain one too.
pub fn allow_halting(model: &Model, abstraction: &mut System) {
    let (terms, (step, ends)) = (model.terms, certain_step(model));
    let is_open = |&(var, at): &(VarId, u32)| at == 1 || terms.info(var).kind == VarKind::Choice;
    let open: Vec<(VarId, u32)> = terms.timed_vars([step]).into_iter().filter(is_open).collect();
    let copy = |&(var, _): &(VarId, u32)| {
        terms.declare(Var {
            name: format!("certain#{}", var.index()),
            kind: VarKind::Choice,
            ..terms.info(var).clone()
        })
    };
    let copies: Vec<VarId> = open.iter().map(copy).collect();
    let copy_of: FxHashMap<_, _> = open.iter().zip(&copies).collect();
    let step = terms.substitute(step, |var, at| copy_of.get(&(var, at)).map(|&&copy| terms.var(copy)));
    let doubts = terms.helper(Var::new("doubts#", Sort::BOOL, VarKind::State), 0);
    abstraction.vars.extend(ends.into_iter().chain([doubts]));
    for command in abstraction.process.bases_mut().into_iter().flat_map(|base| &mut base.commands) {
        command.guard = terms.and([command.guard, terms.implies(terms.var(doubts), step)]);
        command.choices.extend(&copies);
    }
}
