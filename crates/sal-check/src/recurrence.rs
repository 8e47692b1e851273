//! A counterexample that never repeats a state.

use rustc_hash::FxHashSet;
use sal_ir::rules::{self, Recurrence};
use sal_ir::{Claim, Control, Evaluator, Rounds, System, Term, Trace, Value};

use crate::derivation::{Derivation, Derived, are_about_a_state};
use crate::runs;
use crate::verdict::Failure;

/// The one problem that the round can be taken for ever within the set.
pub(crate) fn derive(system: &System, formula: Term, recurrence: &Recurrence) -> Option<Derivation> {
    let Recurrence { set, round, fair_at, .. } = recurrence;
    // An undefined value would be chosen anew in each round, and no trace could show that.
    (system.undefined.is_empty() && !system.terms.has_ctl(formula)).then_some(())?;
    let (terms, product) = (&system.terms, rules::product(system, formula)?);
    let own: FxHashSet<_> = product.system.vars.iter().chain(&system.rigid).copied().chain(system.choices()).collect();
    let is_step = |&only: &Term| terms.is_formula(only, |var, step| step <= 1 && own.contains(&var));
    (are_about_a_state(&product.system, [*set]) && round.iter().all(is_step)).then_some(())?;
    let strays = rules::strays(&product, *set, round, fair_at)?;
    Some(Derivation { side_conditions: vec![Derived::impossible(terms, strays)], ..Derivation::default() })
}

/// The run, if it is one of the product that enters the set and then takes the round.
pub(crate) fn first_round(
    system: &System,
    claim: &Claim,
    Recurrence { run, promises, set, round, .. }: &Recurrence,
    control: &Control,
) -> Result<Trace, Failure> {
    let (terms, strays) = (&system.terms, || Failure::rejected("the run does not end with a round from the set"));
    let &Claim::Formula(formula) = claim else { return Err(strays()) };
    let product = rules::product(system, formula).ok_or_else(strays)?.system;
    let from = run.states.len().checked_sub(round.len() + 1).ok_or_else(strays)?;
    let mut watched = Trace { rigid: run.rigid.clone(), states: run.states.clone(), ..Trace::default() };
    for (state, promises) in watched.states.iter_mut().zip(promises) {
        let added = product.vars[system.vars.len()..].iter().copied();
        state.values.extend(added.zip(promises.iter().copied().map(Value::Bool)));
    }
    let watched = runs::run(&product, watched, control)?;
    for (at, &formula) in [(from, set)].into_iter().chain((from..).zip(round)) {
        let step = [&watched.states[at].values, &watched.states[at + 1].values];
        if Evaluator::new(terms, &watched.rigid, &step).holds(formula) != Ok(true) {
            return Err(strays());
        }
    }
    let mut within = terms.conjuncts(*set);
    within.retain(|&it| are_about_a_state(system, [it]) && !system.watchers.iter().any(|&var| terms.mentions(it, var)));
    let rounds = Rounds { from, within: within.into_iter().map(|it| terms.show(it)).collect() };
    Ok(Trace { rounds: Some(Box::new(rounds)), ..runs::run(system, watched, control)? })
}
