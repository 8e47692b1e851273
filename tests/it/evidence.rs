//! Certificates, results that are not checked, and the length of counterexamples.

use std::fs;

use serde_json::json;

use crate::support::{COUNTER, Sandbox};

/// `returns` is a temporal property, which only the BDD engine proves.
const CLOCK: &str = "clock: CONTEXT = BEGIN
  m: MODULE = BEGIN
    OUTPUT x: [0..9]
    INITIALIZATION x = 0
    TRANSITION x' = IF x < 6 THEN x + 2 ELSE 0 ENDIF
  END;
  even: THEOREM m |- G(x /= 5);
  returns: THEOREM m |- AG(EF(x = 0));
END
";

fn certificates(sandbox: &Sandbox) -> Vec<String> {
    let files = fs::read_dir(sandbox.path("proofs")).unwrap();
    files.map(|it| it.unwrap().file_name().into_string().unwrap()).collect()
}

#[test]
fn each_proof_gets_a_certificate_also_from_the_cache() {
    let sandbox = Sandbox::with(&[("counter.sal", COUNTER)]);
    for was_cached in [false, true] {
        let run = sandbox.report(&["counter.sal", "--certificate", "proofs"]);
        let (proof, refutation) = (run.result("bounded"), run.result("never_two"));
        assert_eq!(certificates(&sandbox), ["counter.bounded.smt2"]);
        assert_eq!((&proof["cached"], refutation.get("certificate")), (&was_cached.into(), None));
        assert!(sandbox.read(proof["certificate"].as_str().unwrap()).matches("(check-sat)").count() >= 2);
    }
}

#[test]
fn a_finite_search_hands_over_its_reachable_set() {
    for engine in ["bdd", "explicit"] {
        let sandbox = Sandbox::with(&[("clock.sal", CLOCK)]);
        let run = sandbox.report(&["clock.sal", "--assertion", "even", "--engine", engine, "--certificate", "proofs"]);
        assert_eq!((&*run.verdicts(), &run.result("even")["unchecked"]), ("even proved", &json!([])));
        assert_eq!(certificates(&sandbox), ["clock.even.smt2"]);
    }
}

#[test]
fn freedom_from_deadlock_is_checked_where_definitions_read_inputs() {
    let model = "relay: CONTEXT = BEGIN
      Place: TYPE = [1..12];
      m: MODULE = BEGIN
        INPUT asks: ARRAY Place OF BOOLEAN, level: [0..99]
        OUTPUT turn: Place, grants: ARRAY Place OF BOOLEAN
        DEFINITION grants = [[p: Place] asks[p] AND (p = turn OR (FORALL (q: Place): q < p => NOT asks[q]))]
        INITIALIZATION turn = 1
        TRANSITION turn' = IF turn = 12 THEN 1 ELSE turn + 1 ENDIF
      END;
    END";
    let sandbox = Sandbox::with(&[("relay.sal", model)]);
    let run = sandbox.report(&["deadlock", "relay.sal", "--module", "m", "--engine", "bdd", "--certificate", "proofs"]);
    assert_eq!(run.verdicts(), "m proved");
    assert!(!sandbox.read(run.result("m")["certificate"].as_str().unwrap()).contains("(exists"));
}

#[test]
fn a_result_without_evidence_says_so_everywhere_and_is_not_kept() {
    let sandbox = Sandbox::with(&[("clock.sal", CLOCK)]);
    let check = ["clock.sal", "--assertion", "returns", "--certificate", "proofs"];
    for format in ["human", "github", "sarif", "junit"] {
        let run = sandbox.run(&[&check[..], &["--format", format, "--report", "report.html"]].concat());
        assert!(run.status == 0 && run.stdout.contains("not checked"), "{format}: {}{}", run.stdout, run.stderr);
    }
    assert!(sandbox.read("report.html").contains("not checked"));
    assert!(sandbox.run(&["legacy", "sal-wmc", "clock", "returns"]).stderr.contains("not checked"));
    let result = sandbox.report(&check).result("returns");
    assert!(result["cached"] == false && result["unchecked"][0].as_str().unwrap().contains("`bdd`"), "{result:#}");
    assert_eq!(certificates(&sandbox), [""; 0]);
}

#[test]
fn a_counterexample_has_only_the_steps_that_matter() {
    let model = "office: CONTEXT = BEGIN
      clerk[i: [1..3]]: MODULE = BEGIN
        LOCAL forms: [0..15] INITIALIZATION forms = 0 TRANSITION [ file: forms < 15 --> forms' = forms + 1 ]
      END;
      kettle: MODULE = BEGIN
        OUTPUT heat: [0..2] INITIALIZATION heat = 0 TRANSITION [ warm: heat < 2 --> heat' = heat + 1 ]
      END;
      all: MODULE = ([] (i: [1..3]): clerk[i]) [] kettle;
      cool: THEOREM all |- G(heat < 2);
    END";
    let sandbox = Sandbox::with(&[("office.sal", model)]);
    for engine in ["auto", "bdd", "explicit", "bmc", "pdr"] {
        for reduction in ["--por", "--no-por"] {
            let run = sandbox.report(&["office.sal", "--no-cache", "--engine", engine, reduction]);
            assert_eq!(run.result("cool")["trace"]["states"].as_array().map(Vec::len), Some(3), "{engine} {reduction}");
        }
    }
}

#[cfg(unix)]
#[test]
fn a_solver_that_refuses_is_an_error() {
    let sandbox = Sandbox::with(&[("counter.sal", COUNTER), ("solver.sh", "echo '(error \"not today\")'")]);
    let run = sandbox.run(&["counter.sal", "--engine", "kind", "--solver", "sh solver.sh"]);
    let said = run.stdout + &run.stderr;
    assert!(run.status == 4 && said.contains("not today") && !said.contains("proved"), "{}: {said}", run.status);
}
