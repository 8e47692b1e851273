//! Whether an invariant that is proved under `timed` holds between the samples too.

use sal_flow::between::Period;
use sal_flow::model::Model;
use sal_ir::{Fired, Goal, Problem, Role, Sort, System, Term, Trace, Var, VarKind};

use super::time::add_variables;
use crate::desk::Desk;

/// It does, or it fails in the last flow of the run. `None` if neither is shown.
pub(super) fn settle(desk: Desk, given: Problem, invariant: Term) -> Option<Result<(), Trace>> {
    let (system, terms) = (&given.system, &given.system.terms);
    let model = Model::new(system, &desk.options.hybrid).ok()?;
    let periods: Vec<Period> = model.modes.iter().map(|mode| Period::new(&model, mode)).collect::<Option<_>>()?;
    let decide = |system: System, holds: Term| {
        let goals = [Goal::invariant(terms, "", holds, Role::Target)].into_iter().chain(given.goals.clone()).collect();
        let verdict = desk.ask(Problem { system, goals }, desk.control.remaining() / 2).swap_remove(0)?.ok()?;
        Some(verdict.conclusion().map(drop).map_err(Trace::clone))
    };
    if let Some(Ok(())) = decide(system.clone(), terms.and(periods.iter().map(|it| it.keeps(invariant)))) {
        return Some(Ok(()));
    }
    // The flag is set by the flow itself, since a trajectory that never becomes a step breaks nothing.
    let breaks = |fired: Fired| {
        let own = model.modes.iter().zip(&periods).filter(|(mode, _)| mode.commands.contains(&fired));
        terms.and(own.map(|(_, period)| period.breaks(invariant)))
    };
    let mut watched = system.clone();
    let flags = add_variables(&mut watched.process, &mut 0, &mut |base, own| {
        let flag = terms.declare(Var::new("broken", Sort::BOOL, VarKind::State));
        for (command, it) in own.commands.iter_mut().enumerate().filter(|(_, it)| it.flow.is_some()) {
            it.updates.push((flag, breaks(Fired { base, command })));
        }
        flag
    });
    let is_unbroken = terms.and(flags.iter().map(|&flag| terms.not(terms.var(flag))));
    watched.vars.extend(flags);
    watched.init.push(is_unbroken);
    decide(watched, is_unbroken)?.err().map(Err)
}
