//! Bounded model checking with a SAT solver, for invariants, deadlock and LTL, and shallow induction.

mod cnf;
pub mod induction;
mod unrolling;

use sal_ir::{Control, Event, Options, Problem, Reason};
use unrolling::{Step, Unrolling, Wanted};

use crate::encode::{Lit, Model};
use crate::formula::Formulas;
use crate::reduction::{Component, components};
use crate::report::{Refusal, Reporter};
use crate::task::Task;

struct Plan {
    goal: usize,
    /// Any of these refutes the goal.
    wanted: Vec<Wanted>,
    components: Vec<Component>,
    initial_only: bool,
    /// The runs that end in a deadlock count, but cannot be searched for.
    misses_halting_runs: bool,
}

pub fn run(problem: &Problem, options: &Options, control: &Control) {
    search(problem, options, control, |_| true);
}

/// Leaves open the goals to which no reduction applies.
pub fn run_reduced_only(problem: &Problem, options: &Options, control: &Control) {
    search(problem, options, control, |plan| !plan.components.is_empty());
}

fn prepare<'a>(reporter: Reporter<'a>, options: &Options) -> Option<(Model<'a>, Vec<Step>, Vec<Plan>)> {
    let model = Model::new(&reporter.problem.system, 0, reporter.control);
    let mut model = model.inspect_err(|refusal| reporter.give_up_all(refusal)).ok()?;
    let count = model.moves.len();
    let step = |index: usize| {
        let (conditions, updates) = model.resolved(index);
        Step { conditions, updates, enabled: model.enabled(index) }
    };
    let steps: Vec<Step> = (0..count).map(step).collect();
    let mut plans = Vec::new();
    for goal in reporter.open_targets() {
        match plan(&mut model, &steps, goal, reporter, options) {
            Ok(plan) => plans.push(plan),
            Err(refusal) => reporter.give_up(goal, &refusal, None),
        }
    }
    Some((model, steps, plans))
}

fn search(problem: &Problem, options: &Options, control: &Control, is_wanted: fn(&Plan) -> bool) {
    let reporter = Reporter { engine: "bmc", problem, control };
    let Some((model, steps, plans)) = prepare(reporter, options) else { return };
    let mut searches: Vec<(&Plan, Vec<Unrolling>)> = plans
        .iter()
        .filter(|plan| is_wanted(plan))
        .map(|plan| {
            let unrolling = |wanted| Unrolling::new(&model, &steps, &plan.components, wanted, &model.init, control);
            (plan, plan.wanted.iter().map(unrolling).collect())
        })
        .collect();
    let mut depth = 0;
    while !searches.is_empty() {
        searches.retain_mut(|(plan, unrollings)| {
            if !control.is_settled(plan.goal) {
                deepen(&model, plan, unrollings, depth, reporter, options);
            }
            !control.is_settled(plan.goal)
        });
        depth += 1;
    }
}

fn plan(
    model: &mut Model,
    steps: &[Step],
    goal: usize,
    reporter: Reporter,
    options: &Options,
) -> Result<Plan, Refusal> {
    let mut formulas = Formulas::default();
    let task = Task::new(model, &mut formulas, &reporter.problem.goals[goal].claim, false)?;
    let mut reduction = Vec::new();
    if options.por == Some(true) && !matches!(task, Task::Ctl(_)) {
        match task.observed(&formulas).and_then(|observed| components(model, &observed)) {
            Ok(found) => reduction = found,
            Err(why) => reporter.explain_no_reduction(goal, why),
        }
    }
    let initial_only = matches!(task, Task::Initial(_));
    let enabled: Option<Vec<Lit>> = steps.iter().map(|step| step.enabled).collect();
    let stuck = enabled.map(|enabled| !model.circuit_mut().any(enabled));
    let misses_halting_runs = stuck.is_none()
        && !options.infinite_runs
        && matches!(task, Task::Ltl(negation, _) if !formulas.needs_only_a_prefix(negation));
    let wanted = match task {
        Task::Reach(bad) | Task::Initial(bad) => vec![Wanted::State(bad)],
        Task::Ltl(negation, tableaux) => {
            let halts = stuck.filter(|_| !options.infinite_runs && !formulas.needs_only_a_prefix(negation));
            tableaux.into_iter().map(|tableau| Wanted::Run(tableau, halts.unwrap_or(Lit::FALSE))).collect()
        }
        Task::Ctl(_) => return Err(Refusal::unsupported("bounded model checking does not decide CTL")),
        Task::Deadlock => {
            vec![Wanted::State(stuck.ok_or_else(|| Refusal::unsupported("a guard depends on too many choices"))?)]
        }
    };
    Ok(Plan { goal, wanted, components: reduction, initial_only, misses_halting_runs })
}

fn deepen(model: &Model, plan: &Plan, unrollings: &mut [Unrolling], depth: u32, reporter: Reporter, options: &Options) {
    let (goal, control, is_reduced) = (plan.goal, reporter.control, !plan.components.is_empty());
    let reporter = Reporter { engine: if is_reduced { "bmc+por" } else { "bmc" }, ..reporter };
    // A round covers a step, but a reduced lasso may need more rounds to close than the original has steps.
    let is_exact = (!is_reduced || matches!(plan.wanted[..], [Wanted::State(_)])) && !plan.misses_halting_runs;
    let give_up =
        |reason, safe_to: Option<u32>| reporter.give_up(goal, &Refusal::new(reason, ""), safe_to.filter(|_| is_exact));
    for unrolling in unrollings {
        if depth > 0 {
            unrolling.extend();
        }
        match unrolling.search() {
            Ok(Some(path)) => return reporter.refute(goal, model.trace(&path)),
            Ok(None) if unrolling.is_larger_than(options.memory_megabytes) => {
                return give_up(Reason::Memory, depth.checked_sub(1));
            }
            Ok(None) if !control.should_stop() => {}
            _ => return give_up(control.stop_reason().unwrap_or(Reason::Incomplete), depth.checked_sub(1)),
        }
    }
    if plan.initial_only || plan.wanted.is_empty() {
        reporter.prove(goal);
    } else if options.depth == Some(depth) {
        give_up(Reason::Depth, Some(depth));
    } else if is_exact {
        control.emit(Event::Progress { goal, engine: reporter.engine.into(), safe_to: depth });
    }
}
