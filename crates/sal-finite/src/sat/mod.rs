//! Bounded model checking with a SAT solver, for invariants, deadlock and LTL, and shallow induction.

mod cnf;
pub mod induction;
mod unrolling;
mod values;

use sal_ir::{Evidence, Reason};
use sal_search::{Board, Find};
use unrolling::{Step, Unrolling, Wanted};

use crate::encode::{Lit, Model};
use crate::formula::Formulas;
use crate::limits;
use crate::reduction::{Component, components};
use crate::refusal::{Refusal, explain_no_reduction};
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

/// Looks for counterexamples, with partial-order reduction when the options demand it.
pub fn run(board: &Board) {
    search(board, board.options.por == Some(true), |_| true);
}

/// Leaves alone the goals to which no reduction applies.
pub fn run_reduced_only(board: &Board) {
    search(board, true, |plan| !plan.components.is_empty());
}

fn prepare<'a>(board: &Board<'a>, reduces: bool) -> Option<(Model<'a>, Vec<Step>, Vec<Plan>)> {
    let model = Model::for_unrolling(&board.problem.system, board.control);
    let mut model = model.inspect_err(|refusal| refusal.give_for_all(board)).ok()?;
    let count = model.moves.len();
    let step = |index: usize| {
        let (conditions, updates) = model.resolved(index);
        Step { conditions, updates, enabled: model.enabled(index) }
    };
    let steps: Vec<Step> = (0..count).map(step).collect();
    let mut plans = Vec::new();
    for goal in board.open_targets() {
        match plan(&mut model, &steps, goal, board, reduces) {
            Ok(plan) => plans.push(plan),
            Err(refusal) => refusal.give(board, goal),
        }
    }
    Some((model, steps, plans))
}

fn search(board: &Board, reduces: bool, is_wanted: fn(&Plan) -> bool) {
    let Some((model, steps, plans)) = prepare(board, reduces) else { return };
    let control = board.control;
    let mut searches: Vec<(&Plan, Vec<Unrolling>)> = plans
        .iter()
        .filter(|plan| is_wanted(plan))
        .map(|plan| {
            let unrolling = |wanted| Unrolling::new(&model, &steps, &plan.components, wanted, &model.init, control);
            (plan, plan.wanted.iter().map(unrolling).collect())
        })
        .collect();
    let mut depth = 0;
    while !searches.is_empty() && !board.should_stop() {
        searches.retain_mut(|(plan, unrollings)| {
            if board.is_open(plan.goal) {
                deepen(&model, plan, unrollings, depth, board);
            }
            board.is_open(plan.goal)
        });
        depth += 1;
    }
}

fn plan(model: &mut Model, steps: &[Step], goal: usize, board: &Board, reduces: bool) -> Result<Plan, Refusal> {
    let (options, mut formulas) = (board.options, Formulas::default());
    let task = Task::new(model, &mut formulas, &board.problem.goals[goal].claim, false)?;
    let mut reduction = Vec::new();
    if reduces {
        match task.observed(&formulas).and_then(|observed| components(model, &observed)) {
            Ok(found) => reduction = found,
            Err(why) if options.por == Some(true) => explain_no_reduction(board, goal, why),
            Err(_) => {}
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

fn deepen(model: &Model, plan: &Plan, unrollings: &mut [Unrolling], depth: u32, board: &Board) {
    let (goal, is_reduced) = (plan.goal, !plan.components.is_empty());
    let engine = if is_reduced { "bmc+por" } else { "bmc" };
    for unrolling in unrollings {
        if depth > 0 {
            unrolling.extend();
        }
        match unrolling.search() {
            Ok(Some(path)) => {
                return board.offer_as(engine, Find::Evidence { goal, evidence: Evidence::Run(model.trace(&path)) });
            }
            Ok(None) if unrolling.is_larger_than(limits::megabytes(board.options, 1)) => {
                return board.give_up(goal, Reason::Memory, "");
            }
            Ok(None) => {}
            Err(()) => return board.give_up(goal, board.control.stop_reason().unwrap_or(Reason::Incomplete), ""),
        }
    }
    // A round covers a step, but a reduced lasso may need more rounds to close than the original has steps.
    if (!is_reduced || matches!(plan.wanted[..], [Wanted::State(_)])) && !plan.misses_halting_runs {
        board.offer_as(engine, Find::SafeTo { goal, steps: depth });
    }
    if plan.initial_only {
        board.offer(Find::Evidence { goal, evidence: Evidence::Invariant(Vec::new()) });
    } else if board.options.depth == Some(depth) {
        board.give_up(goal, Reason::Depth, "");
    } else if plan.wanted.is_empty() {
        board.give_up(goal, Reason::Incomplete, "");
    }
}
