//! Proofs that hold for the wrong reason.

use crate::support::Sandbox;

/// The status, and each diagnostic as its code, its line and the length of its trace.
fn inspect(declarations: &str, args: &[&str]) -> (i32, Vec<String>) {
    let model = format!("m: CONTEXT = BEGIN\n{declarations}\nEND\n");
    let run = Sandbox::with(&[("m.sal", &model)]).report(&[&["m.sal"], args].concat());
    let describe = |it: &serde_json::Value| {
        let states = it["trace"]["states"].as_array().map_or(0, Vec::len);
        format!("{} {} {states}", it["code"].as_str().unwrap(), it["line"])
    };
    let mut found: Vec<String> = run.json()["diagnostics"].as_array().unwrap().iter().map(describe).collect();
    found.sort();
    (run.status, found)
}

#[test]
fn no_initial_state_fails_the_run() {
    let model = "s: MODULE = BEGIN OUTPUT x: [0..3] INITIALIZATION x IN {v: INTEGER | v > 5} END;
                 t: THEOREM s |- G(x = 2);";
    assert_eq!(inspect(model, &[]), (2, vec!["no-initial-state 3 0".to_owned()]));
    assert_eq!(inspect(model, &["--assertion", "t"]).0, 2);
    assert_eq!(inspect(model, &["--no-hollow-checks"]).0, 2);
}

#[test]
fn contradictory_constants_fail_the_run() {
    let model = "low: {v: REAL | v > 2};
                 high: {v: REAL | v > low AND v < 1};
                 s: MODULE = BEGIN OUTPUT x: REAL INITIALIZATION x = high END;
                 t: THEOREM s |- G(x = 7);";
    assert_eq!(inspect(model, &[]), (2, vec!["contradictory-constants 3 0".to_owned()]));
}

const EVEN: &str = "s: MODULE = BEGIN OUTPUT x: INTEGER INITIALIZATION x = 0
    TRANSITION [ up: x < 4 --> x' = x + 2
              [] never: x < 0 --> x' = 0
              [] back: x = 4 --> x' = 0
              [] ELSE --> ] END;
    hollow: THEOREM s |- G(x > 10 => x = 99);
    sound: THEOREM s |- G(x > 3 => x < 6);";

#[test]
fn an_unreachable_premise_and_a_dead_command_are_warnings() {
    assert_eq!(inspect(EVEN, &[]), (0, vec!["dead-command 4 0".to_owned(), "unreachable-premise 7 0".to_owned()]));
    let named = inspect(EVEN, &["--assertion", "sound", "--hollow-timeout", "60"]);
    assert_eq!(named, (0, vec!["dead-command 4 0".to_owned()]));
}

#[test]
fn reachable_faults_come_with_a_trace_and_guarded_ones_are_silent() {
    let model = "s: MODULE = BEGIN OUTPUT i: [0..3], a: ARRAY [0..2] OF BOOLEAN, b, c: BOOLEAN, r: REAL
        INITIALIZATION i = 0
        TRANSITION [ TRUE --> i' = i + 1
          [] i > 0 --> b' = a[i]
          [] i < 3 --> c' = a[i]; i' = i + 1
          [] i < 3 --> r' = 1 / (2 - i) ] END;
        t: THEOREM s |- G(i <= 3);";
    assert_eq!(inspect(model, &[]).1, ["division-by-zero 7 3", "index-out-of-range 5 4", "lost-step 4 5"]);
}

#[test]
fn a_liveness_proof_about_an_infinite_module_that_can_stop_is_flagged() {
    let model = "s: MODULE = BEGIN OUTPUT x: INTEGER INITIALIZATION x = 0 TRANSITION [ x < 2 --> x' = x + 1 ] END;
                 t: THEOREM s |- F(x = 9);";
    assert_eq!(inspect(model, &["--infinite-runs"]), (0, vec!["can-deadlock 3 3".to_owned()]));
}
