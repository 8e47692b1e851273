//! Why the commands of a deadlock cannot fire, in a search and in a simulation.

use crate::support::Sandbox;

const STUCK: &str = "stuck: CONTEXT = BEGIN
  Even: TYPE = {n: INTEGER | n MOD 2 = 0};
  N: NATURAL = 1;
  alone: MODULE = BEGIN
    OUTPUT x: [0..2], n: NATURAL, e: Even, d: [0..1], y: INTEGER
    INITIALIZATION x = 2; n = 0; e = 0; y = 1
    DEFINITION d = y
    TRANSITION [
      never: N > 1 --> x' = 0
      [] low: x < 2 --> x' = 0
      [] over: TRUE --> x' = x + 1
      [] under: TRUE --> n' = n - 1
      [] odd: TRUE --> e' = e + 1
      [] defined: TRUE --> y' = y + 1
      [] primed: x' > x --> x' = x - 1
    ]
  END;
  willing: MODULE = BEGIN OUTPUT w: BOOLEAN INITIALIZATION w = TRUE TRANSITION [ flip: TRUE --> w' = NOT w ] END;
  full: MODULE = BEGIN OUTPUT f: [0..2] INITIALIZATION f = 0 TRANSITION [ fill: TRUE --> f' = f + 1 ] END;
  pair: MODULE = willing || full;
END
";

fn reasons(notes: &serde_json::Value) -> String {
    notes.as_array().unwrap().iter().map(|note| format!("{}\n", note["message"].as_str().unwrap())).collect()
}

#[test]
fn each_command_is_blamed_for_its_own_fault() {
    let sandbox = Sandbox::with(&[("stuck.sal", STUCK)]);
    let report = sandbox.report(&["deadlock", "stuck.sal", "--module", "alone", "--module", "pair"]).json();
    insta::assert_snapshot!(reasons(&report["results"][0]["blocked"]) + &reasons(&report["results"][1]["blocked"]), @r"
    `never` of `alone` is blocked: its guard holds in no state
    `low` of `alone` is blocked: `x < 2` is false
    `over` of `alone` is blocked: `x` would become 3, outside its range [0..2]
    `under` of `alone` is blocked: `n` would become -1, below its least value, 0
    `odd` of `alone` is blocked: the next state would break a type, which demands `e MOD 2 = 0`
    `defined` of `alone` is blocked: `d` would become 2, outside its range [0..1]
    `primed` of `alone` is blocked: `x < x'` would be false after its assignments
    `flip` of `willing` is blocked: it must move together with `full`, which is blocked
    `fill` of `full` is blocked: `f` would become 3, outside its range [0..2]
    ");
}

#[test]
fn a_simulation_says_that_it_ends_in_a_deadlock_and_why() {
    let sandbox = Sandbox::with(&[("stuck.sal", STUCK)]);
    let run = sandbox.report(&["simulate", "stuck.sal", "--module", "full"]).json();
    assert_eq!(run["trace"]["ends_in_deadlock"], true);
    assert_eq!(reasons(&run["blocked"]), "`fill` of `full` is blocked: `f` would become 3, outside its range [0..2]\n");
    let printed = sandbox.run(&["simulate", "stuck.sal", "--module", "full"]).stdout;
    assert!(printed.contains("ends in a deadlock") && printed.contains("line 19: `fill`"), "{printed}");
    let run = sandbox.report(&["simulate", "stuck.sal", "--module", "willing"]).json();
    assert!(run["trace"]["ends_in_deadlock"].is_null());
}
