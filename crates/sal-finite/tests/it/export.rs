//! Exported models. CI has Spin and NuSMV check them.

use std::path::Path;
use std::process::Command;

use sal_ir::random::{Composition, Generator};
use sal_ir::{Claim, Options, Process, System, Temporal, Terms, Var, VarKind};

use crate::oracle::seeds;
use crate::{problem, run, with_reduction};

fn output(directory: &Path, program: impl AsRef<std::ffi::OsStr>, arguments: &[&str]) -> String {
    let output = Command::new(program).args(arguments).current_dir(directory).output().expect("the program starts");
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{text}");
    text
}

/// Whether Spin finds no error, and how many states it stores.
fn spin(model: &str, arguments: &[&str]) -> (bool, usize) {
    let directory = tempfile::tempdir().unwrap();
    let directory = directory.path();
    std::fs::write(directory.join("model.pml"), model).unwrap();
    output(directory, "spin", &["-a", "-o2", "model.pml"]);
    output(directory, "cc", &["-w", "-DNOREDUCE", "-o", "pan", "pan.c"]);
    let report = output(directory, directory.join("pan"), &[arguments, &["-n", "-w16"]].concat());
    let stored =
        report.lines().find(|line| line.contains("states, stored")).and_then(|line| line.split_whitespace().next());
    (report.contains("errors: 0"), stored.expect(&report).parse().unwrap())
}

#[test]
#[ignore = "needs spin and cc"]
fn spin_agrees_in_verdicts_and_state_counts() {
    for seed in seeds(6) {
        let mut generator = Generator::new(seed);
        let (system, infinite_runs) = (generator.halting_system(Composition::Any), seed % 2 == 1);
        let invariant = system.terms.temporal(Temporal::G, &[generator.predicate(&system)]);
        let claims = [Claim::DeadlockFree, Claim::Formula(invariant), Claim::Formula(generator.ltl(&system, false))];
        let ours = run("bdd", &system, &claims, &Options { infinite_runs, ..with_reduction(false) });
        for (claim, outcome) in claims.iter().zip(&ours.outcomes) {
            let model =
                sal_finite::export_promela(&problem(&system, std::slice::from_ref(claim)), infinite_runs).unwrap();
            let is_deadlock = matches!(claim, Claim::DeadlockFree);
            let (holds, stored) = spin(&model, if is_deadlock { &["-c0"] } else { &["-a"] });
            assert_eq!(holds, outcome.proof().is_some(), "seed {seed}:\n{model}");
            assert!(
                !is_deadlock || Some(stored - 1) == ours.reachable_states(),
                "seed {seed}: {stored} states\n{model}"
            );
        }
    }
}

#[test]
#[ignore = "needs NuSMV, from scripts/install-nusmv"]
fn nusmv_agrees_in_verdicts() {
    let (directory, mut verdicts) = (tempfile::tempdir().unwrap(), [0, 0]);
    for seed in seeds(40) {
        let mut generator = Generator::new(seed);
        let (system, infinite_runs) = (generator.halting_system(Composition::Any), seed % 2 == 1);
        let invariant = system.terms.temporal(Temporal::G, &[generator.predicate(&system)]);
        let claims =
            [invariant, generator.ltl(&system, true), generator.ctl(&system, true), generator.ctl(&system, true)];
        let claims = claims.map(Claim::Formula);
        let ours = run("bdd", &system, &claims, &Options { infinite_runs, ..with_reduction(false) });
        for (claim, outcome) in claims.iter().zip(&ours.outcomes) {
            let smv = sal_finite::export_smv(&problem(&system, std::slice::from_ref(claim)), infinite_runs).unwrap();
            std::fs::write(directory.path().join("model.smv"), &smv.model).unwrap();
            let report = output(directory.path(), "NuSMV", &["-dcx", "model.smv"]);
            let holds = outcome.proof().is_some();
            assert!(
                report.contains(if holds { " is true" } else { " is false" }),
                "seed {seed}:\n{}\n{report}",
                smv.model
            );
            verdicts[usize::from(holds)] += 1;
        }
    }
    assert!(verdicts.iter().all(|&count| count > 0), "{verdicts:?}");
}

#[test]
fn a_product_that_may_pass_32_bits_is_refused() {
    for (most, fits) in [(46_340, true), (46_341, false)] {
        let terms = Terms::new();
        let x = terms.declare(Var::range("x", 0, most, VarKind::State));
        let system = System { vars: vec![x], ..System::new(terms.clone(), Process::Sync(Vec::new())) };
        let claim = Claim::always(&terms, terms.ne(terms.mul(terms.var(x), terms.var(x)), terms.num(2)));
        let problem = problem(&system, &[claim]);
        let refusals =
            [sal_finite::export_smv(&problem, false).err(), sal_finite::export_promela(&problem, false).err()];
        assert_eq!(refusals.map(|it| it.is_some_and(|why| why.contains("32 bits"))), [!fits; 2]);
    }
}

#[test]
fn smv_holds_the_model_its_order_and_the_property() {
    let mut generator = Generator::new(3);
    let system = generator.system(Composition::Asynchronous);
    let smv =
        sal_finite::export_smv(&problem(&system, &[Claim::Formula(generator.ctl(&system, true))]), false).unwrap();
    insta::assert_snapshot!(format!("{}-- order\n{}", smv.model, smv.order));
}

#[test]
fn promela_refuses_what_spin_cannot_state() {
    let mut generator = Generator::new(3);
    let system = generator.system(Composition::Asynchronous);
    for operator in [Temporal::EF, Temporal::X] {
        let claim = Claim::Formula(system.terms.temporal(operator, &[system.init[0]]));
        assert!(sal_finite::export_promela(&problem(&system, &[claim]), false).unwrap_err().contains("SMV"));
    }
}
