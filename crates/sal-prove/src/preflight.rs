//! What the options ask for and the engines cannot give.

use sal_ir::{Control, Finding, GoalId, Options, Problem, Role};
use sal_solver::try_outside_solver;

use crate::event::Event;

/// Returns whether there is any use in starting the engines.
pub(crate) fn run(problem: &Problem, options: &Options, control: &Control, hear: &mut dyn FnMut(Event)) -> bool {
    let targets: Vec<GoalId> =
        (0..problem.goals.len()).filter(|&goal| problem.goals[goal].role == Role::Target).collect();
    if let Some(command) = &options.solver
        && let Err(why) = try_outside_solver(command, control)
    {
        targets.iter().for_each(|&goal| hear(Event::InternalError { goal: Some(goal), message: why.clone() }));
        return false;
    }
    if let Some(why) = why_not_reduced(problem, options) {
        targets.iter().for_each(|&goal| hear(Event::Finding(Finding::no_reduction(goal, why))));
    }
    true
}

/// For the cases that never reach the finite engines, which give their own reasons.
fn why_not_reduced(problem: &Problem, options: &Options) -> Option<&'static str> {
    match options.engine.as_str() {
        _ if options.por != Some(true) => None,
        _ if !sal_finite::is_finite(&problem.system) => Some("the model is not finite"),
        "bmc" if options.solver.is_some() => Some("it is not used with an outside solver"),
        "auto" | "bdd" | "bmc" | "explicit" => None,
        _ => Some("only the `bdd` and `bmc` engines use it"),
    }
}
