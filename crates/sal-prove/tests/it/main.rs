mod apart;
mod endless;
mod liars;
mod shortening;
mod stored;
mod toy;
mod turns;

use std::time::Duration;

use sal_ir::{Base, Command, Control, Goal, Options, Problem, Process, Role, Sort, State, System, Term, Terms, Trace};
use sal_ir::{Value, Var, VarKind};
use sal_prove::{Outcome, Row, Scheduler};

/// Engines that work answer long before this.
const PATIENCE: Duration = Duration::from_secs(120);

/// `x` counts up from 0, and `y` adds it up. The one goal is `G(holds(x, y))`.
fn sums(holds: fn(&Terms, Term, Term) -> Term) -> Problem {
    let t = Terms::new();
    let vars = ["x", "y"].map(|name| t.declare(Var::new(name, Sort::INT, VarKind::State)));
    let [x, y] = vars.map(|var| t.var(var));
    let command =
        Command { updates: vec![(vars[0], t.add(x, t.num(1))), (vars[1], t.add(y, x))], ..Command::default() };
    let base = Base { controlled: vars.into(), commands: vec![command], ..Base::default() };
    let init = vec![t.eq(x, t.num(0)), t.eq(y, t.num(0))];
    let system = System { vars: vars.into(), init, ..System::new(t.clone(), Process::Base(base)) };
    Problem { system, goals: vec![Goal::invariant(&t, "goal", holds(&t, x, y), Role::Target)] }
}

fn true_sums() -> Problem {
    sums(|t, _, y| t.ge(y, t.num(0)))
}

fn false_sums() -> Problem {
    sums(|t, _, y| t.lt(y, t.num(1)))
}

fn run_of(problem: &Problem, states: &[[i64; 2]]) -> Trace {
    let state =
        |values: &[i64; 2]| State::new(problem.system.vars.iter().copied().zip(values.map(Value::int)).collect());
    Trace { states: states.iter().map(state).collect(), ..Trace::default() }
}

/// The outcome of the first target when these are all the engines.
fn decide(table: &[Row], problem: &Problem) -> Result<Outcome, String> {
    let options = Options { timeout: PATIENCE, ..Options::default() };
    Scheduler::new(table.to_vec())
        .decide(problem, &options, &Control::new(PATIENCE))
        .map(|mut all| all.outcomes.remove(0))
}
