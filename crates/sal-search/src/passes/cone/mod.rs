//! Cone of influence: drops the variables that the invariants do not depend on. What could block a step stays, so
//! that a run of the rest extends to the whole.

mod influence;

use rustc_hash::FxHashSet;
use sal_ir::{Base, Branch, Command, Control, Evidence, Problem, Process, Role, State, System, Term, Trace, VarId};
use sal_solver::{Answer, Solver};

use super::lift::Lift;
use super::updates::is_discrete;
use crate::model::Model;
use crate::walk::pin;
use influence::Influence;

/// Pinning a state leaves atoms behind in the solver, which slow it down.
const STEPS_BETWEEN_RESETS: usize = 40;

/// The result serves only for invariants. Other goals, and helpers that lie outside the cone, are set aside.
pub fn cone(problem: &Problem) -> Option<(Problem, Lift)> {
    let (system, terms) = (&problem.system, &problem.system.terms);
    let wanted = problem.goals.iter().filter(|goal| matches!(goal.role, Role::Target | Role::Assumed));
    let influence =
        is_discrete(system).then(|| Influence::on(system, wanted.filter_map(|it| it.claim.invariant(terms))))?;
    let outside: Vec<VarId> =
        system.vars.iter().chain(&system.rigid).copied().filter(|&it| !influence.has(it)).collect();
    if outside.is_empty() {
        return None;
    }
    let dropped: FxHashSet<VarId> = outside.iter().copied().collect();
    let is_inside = |term: Term| terms.free_vars([term]).iter().all(|var| !dropped.contains(var));
    let inside = |formula: Term| terms.conjuncts(formula).into_iter().filter(|&it| is_inside(it));

    let mut reduced = system.ignoring(&outside);
    let process = std::mem::replace(&mut reduced.process, Process::Sync(Vec::new()));
    reduced.process = pruned(process, &influence, &mut 0).unwrap_or_else(stutter);
    for command in reduced.process.bases_mut().into_iter().flat_map(|base| &mut base.commands) {
        command.constraint = terms.and(inside(command.constraint));
    }
    for vars in [&mut reduced.vars, &mut reduced.rigid, &mut reduced.inputs, &mut reduced.locals] {
        vars.retain(|var| !dropped.contains(var));
    }
    reduced.init = inside(system.init_formula()).collect();
    reduced.definitions.retain(|(var, _)| !dropped.contains(var));
    for constraints in [&mut reduced.axioms, &mut reduced.constraints] {
        constraints.iter_mut().for_each(|constraint| constraint.holds = terms.and(inside(constraint.holds)));
        constraints.retain(|constraint| constraint.holds != Term::TRUE);
    }
    reduced.undefined.retain(|it| it.leaves.iter().all(|(var, _)| !dropped.contains(var)));
    (reduced.hazards, reduced.equations) = Default::default();
    let mut goals = problem.goals.clone();
    for goal in goals.iter_mut().filter(|goal| !goal.claim.invariant(terms).is_some_and(is_inside)) {
        goal.role = Role::Idle;
    }

    let (whole, kept) = (system.clone(), Model::new(&reduced).vars);
    let mut lift = Lift::new("cone", move |evidence, control| match evidence {
        Evidence::Run(run) => extended(&whole, &kept, run, control).map(Evidence::Run),
        // States that differ here may be one there, and the other way round.
        Evidence::Invariant(ref all) if all.iter().all(|it| !it.acyclic) => Some(evidence),
        Evidence::Reachable(_) => Some(evidence),
        _ => None,
    });
    lift.dropped = dropped;
    Some((Problem { system: reduced, goals }, lift))
}

/// It stands for all the steps that change nothing in the cone.
fn stutter() -> Process {
    Process::Base(Base { commands: vec![Command::default()], ..Base::default() })
}

/// `None` if none of its steps matters. `next_base` counts the base modules.
fn pruned(process: Process, influence: &Influence, next_base: &mut usize) -> Option<Process> {
    match process {
        Process::Base(mut base) => {
            *next_base += 1;
            let (matters, before) = (influence.commands_of(*next_base - 1)?, base.commands.len());
            base.commands = base.commands.into_iter().zip(matters).filter(|it| *it.1).map(|it| it.0).collect();
            base.commands.extend((base.commands.len() < before).then(Command::default));
            base.defined.retain(|&var| influence.has(var));
            base.mentioned.retain(|&var| influence.has(var));
            Some(Process::Base(base))
        }
        Process::Sync(parts) => {
            let parts: Vec<Process> = parts.into_iter().filter_map(|part| pruned(part, influence, next_base)).collect();
            (!parts.is_empty()).then_some(Process::Sync(parts))
        }
        Process::Async { branches, frame } => {
            let (mut kept, mut idle) = (Vec::new(), Vec::new());
            for Branch { process, writes } in branches {
                match pruned(process, influence, next_base) {
                    Some(process) => kept.push(Branch { process, writes }),
                    None => idle.push(Branch { process: stutter(), writes }),
                }
            }
            idle.dedup_by(|one, other| one.writes == other.writes);
            let is_idle = kept.is_empty() && !idle.is_empty() && frame.is_empty();
            kept.append(&mut idle);
            (!is_idle).then_some(Process::Async { branches: kept, frame })
        }
    }
}

/// A run of `whole` on which the `kept` variables do as they do on `run`, but for its stuttering.
fn extended(whole: &System, kept: &[VarId], mut run: Trace, control: &Control) -> Option<Trace> {
    let (model, terms) = (Model::new(whole), &whole.terms);
    run.states.dedup_by(|one, other| kept.iter().all(|var| one.values.get(var) == other.values.get(var)));
    let wanted = |state: &State| Some(terms.and(pin(terms, kept.iter().map(|var| (var, &state.values[var])))?));
    let mut solver = Solver::quick(terms, control);
    let start = [model.state, model.init, wanted(run.states.first()?)?, terms.and(pin(terms, run.rigid.iter())?)];
    (solver.check(&start) == Answer::Sat).then_some(())?;
    let mut full = model.trace(&mut solver, 0..=0)?;
    for (steps, state) in run.states[1..].iter().enumerate() {
        if steps.is_multiple_of(STEPS_BETWEEN_RESETS) {
            solver.reset();
            solver.assert(model.transition());
        }
        let last = &mut full.states.last_mut()?.values;
        let mut query = pin(terms, model.vars.iter().map(|var| (var, &last[var])).chain(&full.rigid))?;
        query.extend(terms.conjuncts(terms.shift(wanted(state)?, 1)));
        (solver.check(&query) == Answer::Sat).then_some(())?;
        last.append(&mut solver.assignment(&model.choices, 0)?);
        full.states.push(State::new(solver.assignment(&model.vars, 1)?));
    }
    Some(full)
}
