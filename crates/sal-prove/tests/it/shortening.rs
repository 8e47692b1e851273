//! A counterexample loses the steps that do not matter.

use sal_ir::{Base, Command, Goal, Problem, Process, Role, System, Terms, Var, VarKind};
use sal_prove::{ENGINES, Row};
use sal_search::Board;

use crate::{decide, run_of};

/// Two counters take turns as they like. The goal is that the second stays below 2.
fn counters() -> Problem {
    let t = Terms::new();
    let vars = ["idle", "watched"].map(|name| t.declare(Var::range(name, 0, 99, VarKind::State)));
    let counter = |var| {
        let command = Command { updates: vec![(var, t.add(t.var(var), t.num(1)))], ..Command::default() };
        Process::Base(Base { controlled: vec![var], commands: vec![command], ..Base::default() })
    };
    let init = vars.map(|var| t.eq(t.var(var), t.num(0))).into();
    let system =
        System { vars: vars.into(), init, ..System::new(t.clone(), Process::interleave(vars.map(counter).into())) };
    Problem { system, goals: vec![Goal::invariant(&t, "goal", t.lt(t.var(vars[1]), t.num(2)), Role::Target)] }
}

fn wander(board: &Board) {
    board.refute(0, Some(run_of(board.problem, &[[0, 0], [1, 0], [2, 0], [2, 1], [3, 1], [4, 1], [4, 2], [5, 2]])));
}

#[test]
fn by_a_search_or_by_replay_alone() {
    let askable =
        ENGINES.iter().filter(|row| row.chosen_by.contains(&"bmc")).map(|&row| Row { chosen_by: &["bmc"], ..row });
    for others in [askable.collect(), Vec::new()] {
        let outcome = decide(&[vec![Row::new("wanderer", wander)], others].concat(), &counters()).unwrap();
        assert_eq!((outcome.engine.as_str(), outcome.counterexample().unwrap().states.len()), ("wanderer", 3));
    }
}
