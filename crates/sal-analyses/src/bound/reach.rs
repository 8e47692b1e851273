//! How far a counterexample reaches: the values of a constant for which the same run, with other numbers, is one too.

use sal_ir::{Assignment, Claim, Evaluator, Op, Sort, System, Term, Terms, Trace, Value, VarId};
use sal_search::project;

use super::Interval;

/// Projection takes the square of a run's numbers in time.
const MOST_NUMBERS: usize = 3000;

/// The values of the constant `var` for which a run like `run` refutes `claim`. They include that of `run`.
pub fn failing_values(system: &System, claim: &Claim, run: &Trace, var: VarId) -> Option<Interval> {
    let value = run.rigid.get(&var)?.as_num()?.clone();
    let alone = || Interval::point(value.clone(), system.terms.info(var).sort == Sort::INT);
    Some(projected(system, claim, run, var).unwrap_or_else(alone))
}

/// Whether the constant `var` may decide if there is an initial state.
pub fn bears_on_start(system: &System, var: VarId) -> bool {
    let terms = &system.terms;
    let ties = system.axioms.iter().map(|it| it.holds).filter(|&it| terms.free_vars([it]).len() > 1);
    let of_states = system.constraints.iter().map(|it| it.holds).chain(system.definitions.iter().map(|it| it.1));
    terms.free_vars(ties.chain(of_states).chain(system.init.iter().copied())).contains(&var)
}

/// The numbers that `number` reaches or exceeds on a run like `run`.
pub fn reached_values(system: &System, number: Term, run: &Trace) -> Option<Interval> {
    let (terms, run) = (&system.terms, completed(system, run));
    let value = |state: &sal_ir::State| Evaluator::new(terms, &run.rigid, &[&state.values]).value(number).ok();
    let greatest = run.states.iter().filter_map(|state| value(state)?.as_num().cloned()).max()?;
    let level = terms.declare(sal_ir::Var::new("level", terms.sort(number), sal_ir::VarKind::Rigid));
    let mut run = run.clone();
    run.rigid.insert(level, Value::Num(greatest));
    let reached = failing_values(system, &Claim::always(terms, terms.lt(number, terms.var(level))), &run, level)?;
    Some(Interval::new(None, reached.high(), reached.is_integer))
}

/// A worker leaves out the variables that have no effect.
fn completed(system: &System, run: &Trace) -> Trace {
    let terms = &system.terms;
    let fill = |values: &mut Assignment, vars: &[VarId]| {
        for &var in vars {
            let least = terms.info(var).low.clone().map(|low| Value::Num(low.into()));
            if let Some(value) = least.or_else(|| terms.any_value(terms.info(var).sort)) {
                values.entry(var).or_insert(value);
            }
        }
    };
    let (mut run, vars) = (run.clone(), [system.vars.clone(), system.choices()].concat());
    fill(&mut run.rigid, &system.rigid);
    run.states.iter_mut().for_each(|state| fill(&mut state.values, &vars));
    run
}

fn projected(system: &System, claim: &Claim, run: &Trace, var: VarId) -> Option<Interval> {
    let (terms, &Claim::Formula(formula)) = (&system.terms, claim) else { return None };
    let numbers = system.vars.iter().filter(|&&it| terms.info(it).sort.is_numeric()).count() * run.states.len();
    let needs_more_than_a_path = run.ends_in_deadlock || (terms.has_ctl(formula) && claim.invariant(terms).is_none());
    if needs_more_than_a_path || (system.has_flows() && terms.is_temporal(formula)) || numbers > MOST_NUMBERS {
        return None;
    }
    let run = completed(system, run);
    let states: Vec<&Assignment> = run.states.iter().map(|state| &state.values).collect();
    let mut values = Evaluator::new(terms, &run.rigid, &states);
    let (last, state, step) = (states.len() as u32 - 1, system.state_formula(), system.step_formula());
    let mut path = vec![system.init_formula()];
    path.extend((0..=last).map(|at| terms.shift(state, at)).chain((0..last).map(|at| terms.shift(step, at))));
    if let Some(back) = run.loop_to {
        let steps = [last, back as u32];
        path.push(terms.substitute(step, |var, at| Some(terms.var_at(var, steps[at as usize]))));
    }
    match claim.invariant(terms) {
        Some(holds) => path.push(terms.or((0..=last).map(|at| terms.not(terms.shift(holds, at))))),
        // A formula cannot tell two paths apart on which its conditions have the same values.
        None => {
            for condition in conditions(terms, formula)? {
                for holds in (0..=last).map(|at| terms.shift(condition, at)) {
                    path.push(if values.holds(holds).ok()? { holds } else { terms.not(holds) });
                }
            }
        }
    }
    let literals = project(terms, terms.and(path), &mut values, &|other, _| other != var)?;
    let (interval, is_exact) = Interval::of(terms, var, &literals);
    is_exact.then_some(interval)
}

/// The largest parts of `formula` that are about one state.
fn conditions(terms: &Terms, formula: Term) -> Option<Vec<Term>> {
    if !terms.is_temporal(formula) {
        return (terms.sort(formula) == Sort::BOOL && !terms.has_next(formula)).then(|| vec![formula]);
    }
    let temporal = terms.post_order_until([formula], |part| !terms.is_temporal(part));
    let has_binder = temporal.iter().any(|&part| matches!(terms.op(part), Op::Forall(_) | Op::Exists(_)));
    let operands = temporal.iter().flat_map(|&part| terms.args(part)).filter(|&&it| !terms.is_temporal(it));
    let found: Option<Vec<Vec<Term>>> = operands.map(|&it| conditions(terms, it)).collect();
    Some(found.filter(|_| !has_binder)?.concat())
}
