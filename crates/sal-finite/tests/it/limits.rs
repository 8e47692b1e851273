//! What the engines say when they cannot go on.

use std::time::Duration;

use sal_ir::{Base, Claim, Command, Control, FindingKind, Options, Process, Reason, Sort, System, Temporal};
use sal_ir::{Terms, Var, VarKind};

use crate::{alone, problem, run};

const ENGINES: [&str; 3] = ["bdd", "explicit", "bmc"];

/// Squaring has no small diagram, and this counter has a long way to go.
fn squares() -> (System, Claim) {
    let terms = Terms::new();
    let [count, square] =
        ["count", "square"].map(|name| terms.declare(Var::range(name, 0, (1 << 28) - 1, VarKind::State)));
    let product = terms.int_div(terms.mul(terms.var(count), terms.var(count)), terms.num(1 << 28));
    let updates = vec![(count, terms.add(terms.var(count), terms.num(1))), (square, product)];
    let commands = vec![Command { updates, ..Command::default() }];
    let process = Process::Base(Base { controlled: vec![count, square], commands, ..Base::default() });
    let init = [count, square].map(|var| terms.eq(terms.var(var), terms.num(0))).into();
    let claim = Claim::Formula(terms.temporal(Temporal::G, &[terms.le(terms.var(square), terms.num(1 << 27))]));
    (System { vars: vec![count, square], init, ..System::new(terms, process) }, claim)
}

#[test]
fn the_memory_limit_ends_in_unknown() {
    let (system, claim) = squares();
    for engine in ENGINES {
        let found =
            run(engine, &system, std::slice::from_ref(&claim), &Options { memory_megabytes: 1, ..Options::default() });
        assert_eq!(found.outcomes[0].verdict.as_ref().unwrap_err().reason, Reason::Memory);
    }
}

#[test]
fn the_deadline_ends_in_unknown() {
    let (system, claim) = squares();
    let problem = problem(&system, &[claim]);
    for engine in ENGINES {
        let found =
            alone(engine).decide(&problem, &Options::default(), &Control::new(Duration::from_millis(200))).unwrap();
        assert_eq!(found.outcomes[0].verdict.as_ref().unwrap_err().reason, Reason::Timeout);
    }
}

#[test]
fn an_infinite_variable_is_named() {
    let terms = Terms::new();
    let clock = terms.declare(Var::new("clock", Sort::REAL, VarKind::State));
    let system = System { vars: vec![clock], ..System::new(terms, Process::Sync(Vec::new())) };
    assert!(!sal_finite::is_finite(&system));
    for engine in ENGINES {
        let found = run(engine, &system, &[Claim::DeadlockFree], &Options::default());
        assert!(matches!(&found.outcomes[0].verdict, Err(unknown) if unknown.detail.contains("`clock`")));
    }
}

#[test]
fn a_deadlock_comes_with_the_reason_for_each_command() {
    let terms = Terms::new();
    let level = terms.declare(Var::range("level", 0, 2, VarKind::State));
    let command = |label: &str, guard, change: i32| {
        let updates = vec![(level, terms.add(terms.var(level), terms.num(change)))];
        Command { label: Some(label.into()), guard, updates, ..Command::default() }
    };
    let commands =
        vec![command("fill", terms.bool(true), 1), command("drain", terms.eq(terms.var(level), terms.num(1)), -1)];
    let process = Process::Base(Base { name: "tank".into(), controlled: vec![level], commands, ..Base::default() });
    let system = System { vars: vec![level], ..System::new(terms.clone(), process) };
    for engine in ENGINES {
        let found = run(engine, &system, &[Claim::DeadlockFree], &Options::default());
        let blocked: Vec<&str> =
            found.findings(FindingKind::BlockedGuard).iter().map(|it| it.message.as_str()).collect();
        assert_eq!(
            blocked,
            [
                "`fill` of `tank` is blocked: `level` would become 3, outside its range [0..2]",
                "`drain` of `tank` is blocked: `level = 1` is false"
            ]
        );
    }
}
