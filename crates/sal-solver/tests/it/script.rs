//! Printed scripts, read back by other solvers.

use std::process::Command;

use sal_ir::*;
use sal_solver::Script;

use crate::samples::Samples;

/// Z3's parser takes one query at a time, so each gets all that stands before it outside the other queries.
fn z3_answers(script: &str) -> Vec<String> {
    let (mut shared, mut answers) = (String::new(), Vec::new());
    for part in script.replace("(set-option :incremental true)", "").split("\n(pop 1)") {
        let Some((definitions, query)) = part.split_once("\n(push 1)") else { break };
        shared.extend([definitions, "\n"]);
        let solver = z3::Solver::new();
        solver.from_string(format!("{shared}{query}"));
        assert!(!solver.get_assertions().is_empty(), "Z3 cannot read {shared}{query}");
        answers.push(format!("{:?}", solver.check_assumptions(&[z3::ast::Bool::new_const("on")])).to_lowercase());
    }
    answers
}

fn cvc5_answers(script: &str) -> Vec<String> {
    let file = tempfile::Builder::new().suffix(".smt2").tempfile().unwrap();
    std::fs::write(&file, script).unwrap();
    let output = Command::new("cvc5").arg(file.path()).output().expect("cvc5 is installed");
    assert!(output.status.success(), "{output:?}\n{script}");
    String::from_utf8(output.stdout).unwrap().lines().map(String::from).collect()
}

/// No answer may contradict the interpreter, and few of the true facts may stay unconfirmed.
fn agrees_with_the_interpreter(answers: fn(&str) -> Vec<String>, seeds: u64) {
    let mut confirmed = 0;
    for seed in 0..seeds {
        let mut samples = Samples::new(seed);
        let t = samples.t.clone();
        let mut script = Script::new(&t);
        for step in [0, 2, 2] {
            let (fixed, fact) = samples.fact();
            script.query("it follows", &[(fixed, step), (t.not(t.shift(fact, step)), 0)]);
        }
        let text = script.finish();
        let found = answers(&text);
        assert!(found.len() == 3 && !found.contains(&"sat".to_owned()), "seed {seed}: {found:?}\n{text}");
        confirmed += found.iter().filter(|it| *it == "unsat").count() as u64;
    }
    assert!(confirmed * 100 >= seeds * 3 * 95, "{confirmed} of {}", seeds * 3);
}

fn knows_domains_steps_and_lambdas(answers: fn(&str) -> Vec<String>) {
    let t = Terms::new();
    let state = |var| t.var(t.declare(var));
    let [small, wide] = [3, 300].map(|high| state(Var::range("x", 0, high, VarKind::State)));
    let rigid = state(Var::new("x", Sort::INT, VarKind::Rigid));
    let thing = t.declare_sort(SortKind::Uninterpreted { name: "T|".into() });
    let [p, q] = [(); 2].map(|()| state(Var::new("p", thing, VarKind::State)));
    let mut script = Script::new(&t);
    script.comment("a\n(assert false)\r(assert false)\u{2028}(assert false)");
    script.query("few values\r\n(exit)", &[(t.lt(t.num(3), small), 1)]);
    script.query("many values", &[(t.lt(t.num(300), wide), 1)]);
    for var in [wide, rigid] {
        script.query("two steps", &[(t.eq(var, t.num(1)), 0), (t.eq(var, t.num(2)), 1)]);
    }
    script.query("two things", &[(t.ne(p, q), 0)]);

    let sort = t.array_sort(Sort::INT, Sort::INT);
    let array = state(Var::new("a", sort, VarKind::State));
    let [i, j] = [(); 2].map(|()| t.declare(Var::range("i", 0, 1, VarKind::Bound)));
    let is_shifted = t.eq(array, t.lambda(sort, i, t.add(t.var(i), t.var(j))));
    script.query("a lambda", &[(t.exists(j, is_shifted), 0), (t.lt(t.select(array, t.num(7)), t.num(7)), 0)]);
    assert_eq!(answers(&script.finish()), ["unsat", "sat", "sat", "unsat", "sat", "unsat"]);
}

#[test]
fn z3_reads_what_we_mean() {
    agrees_with_the_interpreter(z3_answers, 80);
    knows_domains_steps_and_lambdas(z3_answers);
}

#[test]
#[ignore = "needs cvc5"]
fn cvc5_reads_what_we_mean() {
    agrees_with_the_interpreter(cvc5_answers, 200);
    knows_domains_steps_and_lambdas(cvc5_answers);
}

#[test]
fn a_script_grows_with_the_graph_of_its_terms() {
    let size = |levels: usize| {
        let t = Terms::new();
        let (x, bound) = (Var::new("x", Sort::INT, VarKind::State), Var::new("b", Sort::INT, VarKind::Bound));
        let (x, bound) = (t.var(t.declare(x)), t.declare(bound));
        let deep = (0..levels).fold(t.var(bound), |below, _| t.int_div(t.mul(below, below), x));
        let mut script = Script::new(&t);
        (0..levels).for_each(|at| script.query("", &[(t.forall(bound, t.lt(deep, t.num(at))), 0)]));
        script.finish().len()
    };
    assert!(size(2000) < size(1000) * 5 / 2);
}
