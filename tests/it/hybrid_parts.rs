//! Compositional proofs of systems with flows.

use crate::support::Sandbox;

/// Each tank keeps its level between 1 and 5, whatever the others do.
const TANKS: &str = "tanks: CONTEXT = BEGIN
  tank[k: [1..12]]: MODULE = BEGIN
    LOCAL level: REAL, filling: BOOLEAN
    INITIALIZATION level = 2; filling = TRUE
    TRANSITION
    [ filling AND level <= 5 AND level' <= 5 --> leveldot' = 8 - level
    [] NOT filling AND level >= 1 AND level' >= 1 --> leveldot' = -level
    [] TRUE --> filling' = NOT filling
    ]
  END;
  together: THEOREM (|| (k: [1..12]): tank[k]) |- G(FORALL (k: [1..12]): 1 <= level[k] AND level[k] <= 5);
  in_turn: THEOREM ([] (k: [1..12]): tank[k]) |- G(FORALL (k: [1..12]): 1 <= level[k] AND level[k] <= 5);
END";

/// The ball is at 0 between steps, and rises to 5 during the one flow. With `wave` held, `area` would stay 0.
const BALL: &str = "ball: CONTEXT = BEGIN
  ball: MODULE = BEGIN
    OUTPUT wave, speed: REAL
    INITIALIZATION wave = 0; speed = 10
    TRANSITION [ speed = 10 AND wave' = 0 AND speed' < 0 --> wavedot' = speed; speeddot' = -10 ]
  END;
  gauge: MODULE = BEGIN INPUT wave: REAL OUTPUT shown: REAL DEFINITION shown = 2 * wave END;
  meter: MODULE = BEGIN
    INPUT wave: REAL OUTPUT area: REAL
    INITIALIZATION area = 0
    TRANSITION [ TRUE --> areadot' = wave ]
  END;
  shown_low: THEOREM ball [] gauge |- G(shown <= 1);
  shown_bounded: THEOREM ball [] gauge |- G(shown <= 1 OR wave > 0);
  area_together: THEOREM ball || meter |- G(area <= 1);
  area_in_turn: THEOREM ball [] meter |- G(area <= 1);
END";

/// At the samples `x` is 0, and between them it is not. That must not stop `t`.
const SAMPLED: &str = "sampled: CONTEXT = BEGIN
  arm: MODULE = BEGIN
    OUTPUT x, v, t: REAL
    INITIALIZATION x = 0; v = 1; t = 0
    TRANSITION [ v = 1 --> xdot' = v; vdot' = -2; tdot' = 1 ]
  END;
  other: MODULE = BEGIN OUTPUT on: BOOLEAN END;
  level: LEMMA arm || other |- G(x <= 0);
  early: THEOREM arm || other |- G(t <= 0);
END";

#[test]
fn like_components_with_flows_share_one_proof() {
    let sandbox = Sandbox::with(&[("tanks.hsal", TANKS)]);
    let run = sandbox.report(&["tanks.hsal", "--no-hollow-checks", "--engine", "compositional"]);
    assert_eq!(run.verdicts(), "together proved, in_turn proved");
    let result = run.result("together");
    assert_eq!(result["engine"], "compositional");
    assert_eq!(result["obligations"][0]["also_covers"].as_array().unwrap().len(), 11, "{result}");
}

#[test]
fn a_part_never_hides_the_instants_of_a_flow_that_it_reads() {
    let sandbox = Sandbox::with(&[("ball.hsal", BALL), ("sampled.hsal", SAMPLED)]);
    let is_proved = |arguments: &[&str], name: &str| {
        let options = ["--no-hollow-checks", "--engine", "compositional", "--timeout", "5", "--assertion", name];
        let run = sandbox.report(&[arguments, &options].concat());
        assert_ne!(run.status, 4, "{}", run.stderr);
        run.result(name)["status"] == "proved"
    };
    let names = ["shown_low", "shown_bounded", "area_together", "area_in_turn"];
    assert_eq!(names.map(|name| is_proved(&["ball.hsal"], name)), [false, true, false, true]);
    assert_eq!(["level", "early"].map(|name| is_proved(&["sampled.hsal", "--timed", "1"], name)), [true, false]);
}
