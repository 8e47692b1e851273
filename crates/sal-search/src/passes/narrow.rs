//! Gives unbounded integers a range, so that a system with few reachable states can be searched one state at a time.
//! Each invariant then also demands that no command would leave the range. Where that holds, the system has the same
//! steps as before.

use rustc_hash::FxHashMap;
use sal_ir::{
    Claim, Evaluator, Evidence, IBig, Op, Problem, Process, Sort, System, Term, Terms, Trace, Var, VarId, VarKind,
};

use super::lift::Lift;
use super::updates::{determined, is_discrete};
use crate::model::Model;

/// The number of values in a range.
const WIDTH: i32 = 1 << 16;

/// `None` unless the result is finite. It serves only for invariants.
pub fn narrow(problem: &Problem) -> Option<(Problem, Lift)> {
    let (system, terms) = (&problem.system, problem.system.terms.clone());
    let model = is_discrete(system).then(|| Model::new(system))?;
    let all = model.vars.iter().chain(&system.rigid).chain(&model.choices);
    let wide: Vec<VarId> = all.copied().filter(|&var| terms.domain_size(var).is_none()).collect();
    let determined = determined(&system.process);
    if wide.is_empty() || wide.iter().any(|var| terms.info(*var).sort != Sort::INT || !determined.contains(var)) {
        return None;
    }
    let narrowed: FxHashMap<VarId, VarId> =
        wide.iter().map(|&var| (var, terms.declare(bounded(terms.info(var))))).collect();
    starts_within(system, &narrowed).then_some(())?;
    let margin = margin(&model, &narrowed)?;

    let mut reduced = Problem { system: renamed(system, &narrowed), goals: problem.goals.clone() };
    for goal in &mut reduced.goals {
        if let Some(holds) = goal.claim.invariant(&terms) {
            goal.claim = Claim::always(&terms, rename(&terms, terms.and([holds, margin]), &narrowed));
        }
    }
    let in_range = terms.and(wide.iter().map(|var| terms.within_bounds(narrowed[var], terms.var(*var))));
    let originals: FxHashMap<VarId, VarId> = narrowed.iter().map(|(&old, &new)| (new, old)).collect();
    let mut lift = Lift::new("narrow", move |evidence, _| match evidence {
        Evidence::Run(run) => widened(&terms, run, &originals, margin).map(Evidence::Run),
        Evidence::Reachable(set) => Some(Evidence::Reachable(terms.and([rename(&terms, set, &originals), in_range]))),
        _ => None,
    });
    lift.dropped = wide.into_iter().collect();
    Some((reduced, lift))
}

fn bounded(var: &Var) -> Var {
    let last = IBig::from(WIDTH - 1);
    let low = var.low.clone().or_else(|| Some(var.high.as_ref()? - &last)).unwrap_or(IBig::from(-WIDTH / 2));
    let high = var.high.iter().cloned().chain([&low + last]).min();
    Var { low: Some(low), high, ..var.clone() }
}

/// Whether each of the variables starts at a number in its new range.
fn starts_within(system: &System, narrowed: &FxHashMap<VarId, VarId>) -> bool {
    let (terms, mut left) = (&system.terms, narrowed.clone());
    for conjunct in terms.conjuncts(system.init_formula()) {
        if let (Op::Eq, &[side, value]) = (terms.op(conjunct), terms.args(conjunct))
            && let Some((var, _)) = terms.as_var(side)
            && left.get(&var).is_some_and(|&new| terms.within_bounds(new, value) == Term::TRUE)
        {
            left.remove(&var);
        }
    }
    left.is_empty()
}

/// That no command gives a variable a value of its type outside its new range. `None` if the state does not tell.
fn margin(model: &Model, narrowed: &FxHashMap<VarId, VarId>) -> Option<Term> {
    let (terms, mut demands) = (model.terms, Vec::new());
    let is_static = |term: &Term| {
        !terms.has_next(*term) && terms.free_vars([*term]).iter().all(|&var| terms.info(var).kind != VarKind::Choice)
    };
    for command in model.system.commands() {
        let guard = terms.and(terms.conjuncts(command.guard).into_iter().filter(is_static));
        for &(var, value) in &command.updates {
            if let Some(&new) = narrowed.get(&var) {
                let value = Some(value).filter(is_static)?;
                demands.push(
                    terms.implies(terms.and([guard, terms.within_bounds(var, value)]), terms.within_bounds(new, value)),
                );
            }
        }
    }
    Some(model.inline(terms.and(demands)))
}

fn rename(terms: &Terms, term: Term, names: &FxHashMap<VarId, VarId>) -> Term {
    terms.substitute(term, |var, step| Some(terms.var_at(*names.get(&var)?, step)))
}

fn renamed(system: &System, names: &FxHashMap<VarId, VarId>) -> System {
    let (terms, mut system, mut memo) = (&system.terms, system.clone(), FxHashMap::default());
    (system.hazards, system.equations) = Default::default();
    system.map_terms(|term| {
        terms.substitute_with(term, &mut memo, |var, step| Some(terms.var_at(*names.get(&var)?, step)))
    });
    let mut places: Vec<&mut VarId> = system.vars.iter_mut().chain(&mut system.locals).collect();
    let mut pending = vec![&mut system.process];
    while let Some(process) = pending.pop() {
        match process {
            Process::Base(base) => {
                places.extend(base.controlled.iter_mut().chain(&mut base.mentioned));
                for command in &mut base.commands {
                    places.extend(command.updates.iter_mut().map(|(var, _)| var).chain(&mut command.havoc));
                }
            }
            Process::Sync(parts) => pending.extend(parts),
            Process::Async { branches, frame } => {
                places.extend(frame);
                for branch in branches {
                    places.extend(&mut branch.writes);
                    pending.push(&mut branch.process);
                }
            }
        }
    }
    places.into_iter().for_each(|var| *var = *names.get(var).unwrap_or(var));
    system
}

/// `None` if the run may only have come to the end of a range.
fn widened(terms: &Terms, mut run: Trace, originals: &FxHashMap<VarId, VarId>, margin: Term) -> Option<Trace> {
    for state in &mut run.states {
        let values = std::mem::take(&mut state.values).into_iter();
        state.values = values.map(|(var, value)| (*originals.get(&var).unwrap_or(&var), value)).collect();
    }
    Evaluator::new(terms, &run.rigid, &[&run.states.last()?.values]).holds(margin).ok()?.then_some(run)
}
