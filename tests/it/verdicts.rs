//! Proofs that rest on a type or on no run, results that stand alone, and small instances.

use crate::support::{Finished, RING, Sandbox};

fn model(declarations: &str) -> Sandbox {
    Sandbox::with(&[("m.sal", &format!("m: CONTEXT = BEGIN\n{declarations}\nEND\n"))])
}

fn check(declarations: &str, args: &[&str]) -> Finished {
    model(declarations).report(&[&["m.sal"], args].concat())
}

const GAUGE: &str = "s: MODULE = BEGIN OUTPUT level: [0..4], ticks: NATURAL
    INITIALIZATION level = 0; ticks = 0
    TRANSITION level' = level + 2; ticks' = ticks + 1 END;
  capped: THEOREM s |- G(level <= 4);
  brief: THEOREM s |- G(ticks < 3);
  never: THEOREM s |- NOT F(level > 4);
  doubled: THEOREM s |- G(level = 2 * ticks);
  low: THEOREM s |- G(level < 4);";

#[test]
fn an_invariant_that_only_a_type_keeps_is_an_error() {
    let sandbox = model(GAUGE);
    for _ in ["solved", "cached"] {
        let run = sandbox.report(&["m.sal"]);
        assert_eq!(run.verdicts(), "capped error, brief error, never error, doubled proved, low refuted");
        assert_eq!(run.status, 2);
        let capped = run.result("capped");
        let detail = "it holds only because a type discards the step in which `level` would be 6 (line 4)";
        assert_eq!(capped["detail"], detail);
        assert_eq!(capped["trace"]["states"][3]["values"]["level"], "6");
        assert_eq!(run.codes(), ["lost-step"]);
        assert!(run.json()["diagnostics"][0]["message"].as_str().unwrap().ends_with("`level` would be 6"));
    }
}

#[test]
fn no_engine_option_or_earlier_use_as_a_lemma_hides_a_loss() {
    let finite = GAUGE.replace("NATURAL", "[0..9]");
    for engine in ["kind", "pdr", "bdd", "explicit"] {
        let args = ["--assertion", "capped", "--no-hollow-checks", "--engine", engine];
        assert_eq!(check(&finite, &args).verdicts(), "capped error", "{engine}");
    }
    let sandbox = model(GAUGE);
    assert_eq!(sandbox.report(&["m.sal", "--assertion", "doubled", "--lemma", "capped"]).verdicts(), "doubled proved");
    assert_eq!(sandbox.report(&["m.sal", "--assertion", "capped"]).verdicts(), "capped error");
    assert_eq!(sandbox.run(&["legacy", "sal-inf-bmc", "-i", "-d", "1", "m", "capped"]).stdout.trim(), "proved.");
}

#[test]
fn every_kind_of_equation_and_type_can_lose_a_state() {
    let cases = [
        ("INPUT i: [0..5] OUTPUT o: [0..3] DEFINITION o = i", "i < 5", "error"),
        ("INPUT i: [0..5] OUTPUT o: [0..3] DEFINITION o = i", "o = i", "proved"),
        ("INPUT i: [0..5] OUTPUT o: [0..3] INITIALIZATION o = i TRANSITION o' = o", "o < 4", "error"),
        ("OUTPUT n: NATURAL INITIALIZATION n = 2 TRANSITION n' = n - 1", "n >= 0", "error"),
        ("OUTPUT n: INTEGER INITIALIZATION n = 2 TRANSITION n' = n / 2", "n >= 1", "error"),
        ("OUTPUT r: {v: REAL | v < 2} INITIALIZATION r = 0 TRANSITION r' = r + 1", "r < 2", "error"),
        ("OUTPUT r: [# a: [0..1] #] INITIALIZATION r.a = 0 TRANSITION r'.a = r.a + 1", "r.a < 2", "error"),
        ("OUTPUT a: ARRAY BOOLEAN OF [0..1] TRANSITION a'[TRUE] = a[TRUE] + 1", "a[TRUE] < 2", "error"),
        ("OUTPUT a: ARRAY BOOLEAN OF [0..1] TRANSITION a'[TRUE] = a[TRUE] + 1", "a[FALSE] < 2", "proved"),
        ("OUTPUT n: [0..3] INITIALIZATION n = 0 TRANSITION n' IN {n + 1}", "n < 4", "proved"),
        ("OUTPUT n: [0..3] INITIALIZATION n = 0 TRANSITION n' = IF n = 2 THEN 0 ELSE n + 1 ENDIF", "n < 4", "proved"),
    ];
    let declare = |(at, (body, holds, _)): (usize, &(&str, &str, &str))| {
        format!("s{at}: MODULE = BEGIN {body} END; t{at}: THEOREM s{at} |- G({holds});\n")
    };
    let expected: Vec<String> = cases.iter().enumerate().map(|(at, case)| format!("t{at} {}", case.2)).collect();
    let declarations: String = cases.iter().enumerate().map(declare).collect();
    assert_eq!(check(&declarations, &["--no-hollow-checks"]).verdicts(), expected.join(", "));
}

const STILLBORN: &str = "s: MODULE = BEGIN OUTPUT x: [0..3] INITIALIZATION x IN {v: INTEGER | v > 5} END;
  other: MODULE = BEGIN OUTPUT x: [0..3] END;
  safe: THEOREM s |- G(x = 2);
  live: THEOREM s |- F(x = 2);
  branching: THEOREM s |- EF(x = 2);
  first: THEOREM s |- x = 2;
  refines: THEOREM s IMPLEMENTS other;";

#[test]
fn initialisations_in_a_circle_give_no_value_to_lose() {
    let declarations = "s: MODULE = BEGIN OUTPUT a, b, c: [0..3] INITIALIZATION a = b; b = a; c = a + 1 END;
      typed: THEOREM s |- G(a >= 0);
      capped: THEOREM s |- G(c <= 3);";
    assert_eq!(check(declarations, &[]).verdicts(), "typed proved, capped error");
}

#[test]
fn every_claim_about_a_module_with_no_initial_state_is_an_error() {
    let sandbox = model(STILLBORN);
    for args in [&[][..], &[], &["--no-hollow-checks"], &["--engine", "bdd"], &["--engine", "bmc", "--depth", "2"]] {
        let run = sandbox.report(&[&["m.sal"], args].concat());
        assert_eq!(run.verdicts(), "safe error, live error, branching error, first error, refines error");
        assert_eq!((run.status, run.codes()), (2, vec!["no-initial-state".to_owned()]));
    }
    assert_eq!(check(STILLBORN, &["--assertion", "live", "--assume", "safe"]).verdicts(), "live error");
    assert_eq!(sandbox.report(&["deadlock", "m.sal", "--module", "s"]).verdicts(), "s error");
    assert_eq!(sandbox.run(&["legacy", "sal-smc", "m", "safe"]).stdout.trim(), "proved.");
}

#[test]
fn a_counterexample_may_be_irrational_and_leaves_its_neighbours_alone() {
    let run = check(
        "side: {r: REAL | r > 0 AND r * r = 3};
         s: MODULE = BEGIN OUTPUT on: BOOLEAN INITIALIZATION on = FALSE TRANSITION on' = NOT on END;
         short: THEOREM s |- G(side < 1);
         dark: THEOREM s |- G(NOT on);
         returns: THEOREM s |- AG(EF(on));",
        &[],
    );
    assert_eq!(run.verdicts(), "short refuted, dark refuted, returns proved");
    assert_eq!(run.result("short")["trace"]["constants"]["side"], "sqrt(3)");
    assert!(run.result("dark")["trace"]["constants"].is_null());
}

#[test]
fn an_assertion_with_no_instance_is_refuted_by_the_smallest_that_fails() {
    let verdicts = |model: &str, args: &[&str]| Sandbox::with(&[("ring.sal", model)]).report(args).verdicts();
    assert_eq!(verdicts(RING, &["ring.sal"]), "small{4} refuted");
    assert_eq!(verdicts(&RING.replace("G(x <= 3)", "F(G(x < 2))"), &["ring.sal"]), "small{2} refuted");
    assert_eq!(verdicts(&RING.replace("x <= 3", "N /= 99"), &["ring.sal"]), "small{99} refuted");
    let overflows = RING.replace("x < N", "x <= N").replace("<= 3", "<= N");
    assert_eq!(verdicts(&overflows, &["ring.sal"]), "small{1} error");
    assert_eq!(verdicts(&overflows, &["deadlock", "ring.sal", "--module", "m"]), "m{0} refuted");
}

#[test]
fn a_proof_for_every_length_needs_a_run_and_no_help_from_a_type() {
    let row = "row{N: nznat}: CONTEXT = BEGIN
      cell[i: [1..N]]: MODULE = BEGIN OUTPUT v: [0..2] INITIALIZATION v = 0 TRANSITION v' = min(v + 1, 2) END;
      s: MODULE = WITH OUTPUT x: ARRAY [1..N] OF [0..2] (|| (i: [1..N]): RENAME v TO x[i] IN cell[i]);
      t: THEOREM s |- G(FORALL (i: [1..N]): x[i] <= 2);
    END";
    let verdicts = |model: &str| Sandbox::with(&[("row.sal", model)]).report(&["row.sal"]).verdicts();
    assert_eq!(verdicts(row), "t proved");
    assert_eq!(verdicts(&row.replace("min(v + 1, 2)", "v + 1")), "t{1} error");
    assert_eq!(verdicts(&row.replace("v = 0", "v IN {k: INTEGER | k > i + 5}")), "t error");
}
