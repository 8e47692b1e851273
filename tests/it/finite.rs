//! Finite models from the command line: deadlock, CTL, reduction and statistics.

use serde_json::Value;

use crate::support::{COUNTER, Finished, Sandbox, repository};

/// Two processes take two locks in opposite orders.
const LOCKS: &str = "locks: CONTEXT = BEGIN
  Stage: TYPE = {idle, ready, one, both};
  left: MODULE = BEGIN
    GLOBAL a, b: BOOLEAN
    LOCAL l: Stage
    INITIALIZATION l = idle; a = FALSE; b = FALSE
    TRANSITION
    [ think: l = idle --> l' = ready
    [] take_first: l = ready AND NOT a --> l' = one; a' = TRUE
    [] take_second: l = one AND NOT b --> l' = both; b' = TRUE
    [] drop: l = both --> l' = idle; a' = FALSE; b' = FALSE
    ]
  END;
  right: MODULE = RENAME a TO b, b TO a, l TO r IN left;
  pair: MODULE = left [] right;
  someone_works: THEOREM pair |- G(F(a AND b));
  next_step: THEOREM pair |- G(l = both => X(l /= one));
  can_finish: THEOREM pair |- AG(EF(l = both));
  must_finish: THEOREM pair |- AG(l = ready => AF(l = both));
END
";

fn locks(args: &[&str]) -> Finished {
    Sandbox::with(&[("locks.sal", LOCKS)]).report(&[args, &["locks.sal", "--no-hollow-checks"]].concat())
}

fn example(name: &str, args: &[&str]) -> Finished {
    let path = repository().join("examples").join(name);
    Sandbox::with(&[]).report(&[&[path.to_str().unwrap(), "--no-hollow-checks", "--timeout", "600"], args].concat())
}

fn states(result: &Value) -> usize {
    result["trace"]["states"].as_array().unwrap().len()
}

#[test]
fn a_deadlock_shows_the_shortest_way_there_and_each_blocked_guard() {
    let run =
        Sandbox::with(&[("locks.sal", LOCKS)]).run(&["deadlock", "locks.sal", "--module", "pair", "--engine", "bdd"]);
    assert_eq!(run.status, 1);
    for expected in ["`pair` can deadlock in 4 steps", "line 10: `take_second`", "`NOT a` is false", "`NOT b` is false"]
    {
        assert!(run.stdout.contains(expected), "{expected}: {}", run.stdout);
    }
}

#[test]
fn ctl_is_refuted_by_a_path_or_a_lasso() {
    let run = locks(&["--assertion", "can_finish", "--assertion", "must_finish"]);
    assert_eq!(run.verdicts(), "can_finish refuted, must_finish refuted");
    assert_eq!(states(&run.result("can_finish")), 5);
    assert!(run.result("can_finish")["trace"]["loop_to"].is_null());
    assert!(run.result("must_finish")["trace"]["loop_to"].is_number(), "{}", run.stdout);
    assert_eq!(run.codes(), [""; 0]);
}

#[test]
fn a_proof_that_leaves_out_a_deadlock_warns_of_it() {
    let run = locks(&["--assertion", "someone_works", "--infinite-runs"]);
    assert_eq!(run.verdicts(), "someone_works proved");
    assert_eq!(run.codes(), ["can-deadlock"]);
}

#[test]
fn reduction_is_applied_or_explained() {
    let run = locks(&["--por", "--engine", "bdd"]);
    assert_eq!(run.result("someone_works")["engine"], "bdd+por");
    assert_eq!(run.result("next_step")["engine"], "bdd");
    assert!(run.stdout.contains("next-state operator") && run.stdout.contains("outside forward CTL"), "{}", run.stdout);

    let run = Sandbox::with(&[("counter.sal", COUNTER)]).report(&["counter.sal", "--por", "--assertion", "bounded"]);
    assert_eq!(run.verdicts(), "bounded proved");
    assert!(run.stdout.contains("was not applied: the model is not finite"), "{}", run.stdout);
}

#[test]
fn bdds_and_explicit_search_count_the_same_states() {
    for engine in ["bdd", "explicit"] {
        let run = locks(&["deadlock", "--module", "left", "--engine", engine, "--stats"]);
        assert_eq!(run.json()["statistics"][0]["engines"][0]["reachable_states"], "4", "{}", run.stdout);
    }
}

#[test]
fn the_turntable_has_the_same_verdicts_with_and_without_reduction() {
    for flag in ["--por", "--no-por"] {
        assert_eq!(
            example("turntable.sal", &["--instance", "1", "--engine", "bdd", flag]).verdicts(),
            "tested_piece_leaves{1} proved, bad_piece_raises_alarm{1} proved, every_piece_raises_alarm{1} refuted"
        );
    }
}

#[test]
fn reduced_bounded_search_fills_the_buffers() {
    let run = example("producer_consumer.sal", &["--assertion", "buffers_never_all_full", "--engine", "bmc", "--por"]);
    let result = run.result("buffers_never_all_full");
    assert_eq!(result["engine"], "bmc+por");
    assert!(states(&result) > 2 * 48);
}
