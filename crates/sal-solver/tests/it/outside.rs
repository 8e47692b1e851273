//! Solvers in other processes.

use std::cell::RefCell;
use std::rc::Rc;

use sal_ir::*;
use sal_solver::{Answer, Solver, try_outside_solver};

use crate::samples::Samples;
use crate::{control, variable};

/// A solver that is this shell script.
#[cfg(unix)]
fn mock(script: &str) -> (tempfile::NamedTempFile, String) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, script).unwrap();
    let command = format!("sh {}", file.path().display());
    (file, command)
}

#[cfg(unix)]
#[test]
fn a_solver_that_refuses_fails_in_its_own_words() {
    for (script, words) in [
        ("echo '(error \"no ( such'; echo 'logic\")'; exec cat >/dev/null", "it answered (error \"no ( such logic\")"),
        ("echo unsupported", "it answered unsupported"),
        ("echo '(sat'", "it answered (sat"),
        ("echo 'bad flag' >&2", "it ended without an answer: bad flag"),
    ] {
        let (t, (_file, command)) = (Terms::new(), mock(script));
        let (heard, expected) = (Rc::new(RefCell::new(Vec::new())), format!("the solver `{command}` failed: {words}"));
        let hearer = heard.clone();
        let mut solver =
            Solver::outside(&command, &t, &control()).on_failure(move |why| hearer.borrow_mut().push(why.to_owned()));
        assert_eq!([solver.check(&[Term::FALSE]), solver.check(&[])], [Answer::Unknown; 2]);
        assert_eq!(solver.failure(), Some(&*expected));
        assert_eq!(*heard.borrow(), [&*expected]);
        assert_eq!(try_outside_solver(&command, &control()), Err(expected));
    }
}

#[cfg(unix)]
#[test]
fn a_silent_solver_only_runs_out_of_time() {
    let (t, (_file, command)) = (Terms::new(), mock("exec sleep 600"));
    let mut solver = Solver::outside(&command, &t, &control());
    (0..5000).for_each(|_| solver.assert(variable(&t, Sort::BOOL)));
    assert_eq!(solver.check_within(&[], std::time::Duration::from_millis(20)), Answer::Unknown);
    assert_eq!(solver.failure(), None);
}

#[cfg(unix)]
#[test]
fn numbers_are_read_in_each_spelling() {
    for (text, number) in [("2", "2"), ("(- (/ 1.0 4.0))", "-1/4"), ("(/ (- 3) 2)", "-3/2"), ("0.25", "1/4")] {
        let (_file, command) = mock(&format!("echo sat; echo '((true true)\n (|v@0| {text}))'; exec cat >/dev/null"));
        let t = Terms::new();
        let (x, mut solver) = (variable(&t, Sort::REAL), Solver::outside(&command, &t, &control()));
        assert_eq!(solver.check(&[t.lt(x, t.num(9))]), Answer::Sat);
        assert_eq!(solver.value(x), Some(Value::Num(number.parse().unwrap())));
    }
}

#[test]
#[ignore = "needs cvc5"]
fn cvc5_gives_models_and_cores_in_both_logics() {
    let mut models = 0;
    for seed in 0..60 {
        let mut samples = Samples::new(seed);
        let t = samples.t.clone();
        let (fixed, fact) = samples.fact();
        let (other, mut solver) = (variable(&t, Sort::BOOL), Solver::outside("cvc5", &t, &control()));
        solver.assert(other);
        assert_eq!(solver.check(&[t.not(other)]), Answer::Unsat);
        assert_eq!(solver.core(), [t.not(other)]);
        assert_ne!(solver.check(&[fixed, t.not(fact)]), Answer::Sat, "seed {seed}");
        if solver.check(&[fixed]) == Answer::Sat {
            assert_eq!(solver.holds(t.and([fixed, fact])), Some(true), "seed {seed}");
            models += 1;
        }
        assert_eq!(solver.failure(), None, "seed {seed}");
    }
    assert!(models >= 30, "{models}");
}
