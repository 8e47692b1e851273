//! What happens during a flow: its instants, its invariant however it is spelt, and the flows that cannot end.

use crate::support::Sandbox;

/// A context with the module `m`, which has the reals `x` and `y`, and assertions about it called `a`, `b` and so on.
fn model(sections: &str, claims: &[&str]) -> String {
    let claims = ('a'..).zip(claims).map(|(name, claim)| format!("  {name}: THEOREM m |- {claim};\n"));
    format!(
        "model: CONTEXT = BEGIN\n  m: MODULE = BEGIN OUTPUT x, y: REAL {sections} END;\n{}END\n",
        String::from_iter(claims)
    )
}

fn verdicts(model: &str, options: &[&str]) -> String {
    let sandbox = Sandbox::with(&[("model.hsal", model)]);
    sandbox.report(&[&["model.hsal", "--no-hollow-checks"], options].concat()).verdicts()
}

fn deadlock(sections: &str, options: &[&str]) -> String {
    let sandbox = Sandbox::with(&[("model.hsal", &model(sections, &[]))]);
    sandbox.report(&[&["deadlock", "model.hsal", "--module", "m"], options].concat()).verdicts()
}

/// The verdicts of the abstraction, and what `abstract` printed beside it.
fn abstracted(model: &str) -> (String, String) {
    let sandbox = Sandbox::with(&[("model.hsal", model)]);
    let run = sandbox.run(&["abstract", "model.hsal", "--output", "model.sal"]);
    assert_eq!(run.status, 0, "{}", run.stderr);
    (sandbox.report(&["model.sal", "--no-hollow-checks"]).verdicts(), run.stderr)
}

/// `x = 4t - t^2`, which is 4 at its peak and may stop only at 0.
const THROW: &str = "INITIALIZATION x = 0; y = 4 TRANSITION [ throw: y > 0 AND x' = 0 --> xdot' = y; ydot' = -2 ]";
/// `x` runs up to 3 before it is copied.
const LAP: &str = "INITIALIZATION x = 0; y = 0 TRANSITION [ x' = x + 3 --> xdot' = 1; y' = x' ]";

#[test]
fn an_invariant_holds_at_every_instant_of_a_flow() {
    let claims = ["G(x < 3)", "G(x < 4.1)", "G(y <= 4)"];
    assert_eq!(verdicts(&model(THROW, &claims), &[]), "a refuted, b proved, c proved");
    let lap = model(LAP, &["G(x - y < 3)", "G(x - y <= 3)", "G(y <= x)"]);
    for engine in ["auto", "kind", "pdr"] {
        assert_eq!(verdicts(&lap, &["--engine", engine]), "a refuted, b proved, c proved", "{engine}");
    }
    assert_eq!(verdicts(&lap, &["--engine", "bmc", "--depth", "1", "--assertion", "a"]), "a refuted");
    assert_eq!(verdicts(&lap, &["--min-dwell", "2"]), "a refuted, b conditional, c conditional");
    assert_eq!(verdicts(&lap, &["--timed", "3"]), "a proved, b proved, c proved");
}

#[test]
fn a_counterexample_has_the_whole_flow_and_the_instant() {
    let sandbox = Sandbox::with(&[("model.hsal", &model(LAP, &["G(x - y /= 2)"]))]);
    let result = sandbox.report(&["model.hsal"]).result("a");
    let states = result["trace"]["states"].as_array().unwrap();
    assert_eq!(states.len(), 2, "{result:#}");
    assert_eq!(states[1]["values"], serde_json::json!({"x": "3", "y": "3"}));
    assert_eq!(states[1]["commands"].as_array().unwrap().len(), 1);
    assert_eq!(states[1]["flow"]["duration"], "3");
    assert_eq!(states[1]["flow"]["violation"], serde_json::json!({"time": "2", "values": {"x": "2", "y": "0"}}));
    let text = sandbox.run(&["model.hsal", "--no-cache"]).stdout;
    assert!(text.contains("it fails at time 2 of step 1, where x = 2, y = 0"), "{text}");
}

#[test]
fn every_spelling_of_an_invariant_sees_the_instants() {
    let claims = [
        "NOT F(x > y + 1)",
        "G(y >= 0) AND G(x <= y + 1)",
        "FORALL (i: [1..4]): G(x <= y + i)",
        "W(x <= y + 1, FALSE)",
        "AG(x <= y + 1) AND EX(y = 3)",
        "G(x <= y + 1) AND X(y = 3)",
        "G(x <= y + 3) AND X(y = 3)",
        "G(x <= y + 3) AND X(y = 4)",
        "X(G(x = y))",
    ];
    assert_eq!(
        verdicts(&model(LAP, &claims), &[]),
        "a refuted, b refuted, c refuted, d refuted, e refuted, f refuted, g proved, h refuted, i proved"
    );
}

#[test]
fn only_flows_that_become_steps_have_instants() {
    let never = "INITIALIZATION x = 0; y = 0 TRANSITION [ x' = -1 --> xdot' = 1 [] TRUE --> ]";
    assert_eq!(verdicts(&model(never, &["G(x = 0)"]), &[]), "a proved");
    // Only a slow rate can end the flow, so no instant has a fast one.
    let chosen = "INITIALIZATION x = 0; y = 0
        TRANSITION [ ([] (rate: REAL): y = 0 AND y' = 1 AND x' <= 1 --> xdot' = rate; ydot' = 1) ]";
    assert_eq!(verdicts(&model(chosen, &["G(x <= 1.1)"]), &[]), "a proved");
}

#[test]
fn a_partner_hides_no_instant() {
    let model = "pair: CONTEXT = BEGIN
      plant: MODULE = BEGIN OUTPUT x: REAL INITIALIZATION x = 0 TRANSITION [ TRUE --> xdot' = 1 ] END;
      gate: MODULE = BEGIN INPUT x: REAL TRANSITION [ x' >= 2 --> ] END;
      alarm: MODULE = BEGIN INPUT x: REAL OUTPUT on: BOOLEAN INITIALIZATION on = FALSE TRANSITION on' = (x' > 1) END;
      skips: THEOREM plant || gate |- G(x /= 1);
      warns: THEOREM plant || alarm |- G(x > 1 => on);
      calm: THEOREM plant || alarm |- G(on => x > 1);
    END";
    assert_eq!(verdicts(model, &[]), "skips refuted, warns refuted, calm proved");
}

#[test]
fn a_mode_invariant_is_found_by_its_meaning() {
    let gap = "(x <= 1 OR x >= 2)";
    let spellings = [
        (format!("LOCAL ok: BOOLEAN DEFINITION ok IN {{b: BOOLEAN | b = {gap}}}"), "ok AND ok'"),
        (format!("LOCAL ok: BOOLEAN DEFINITION ok IN {{b: BOOLEAN | b => {gap}}}"), "ok AND ok'"),
        (format!("LOCAL n: [0..1] DEFINITION n IN {{k: [0..1] | k = 0 <=> {gap}}}"), "n = 0 AND (x' <= 1 OR x' >= 2)"),
        ("LOCAL d: REAL DEFINITION d IN {r: REAL | r <= 1 - x OR r <= x - 2}".into(), "d >= 0 AND d' >= 0"),
        (String::new(), "min(max(1 - x, x - 2), max(1 - x', x' - 2)) >= 0"),
        (String::new(), "max(1 - x, x - 2) >= 0 AND (x' > 1 => x' > 3 OR x' >= 2)"),
        (
            String::new(),
            "IF x < x' THEN (x <= 1 OR x >= 2) AND (x' <= 1 OR x' >= 2) ELSE NOT (1 < x AND x < 2) AND NOT (1 < x' AND x' < 2) ENDIF",
        ),
    ];
    for (sections, guard) in spellings {
        let sections = format!("{sections} INITIALIZATION x = 0; y = 0 TRANSITION [ {guard} --> xdot' = 1 ]");
        assert_eq!(verdicts(&model(&sections, &["G(x <= 1)", "G(x < 1)"]), &[]), "a proved, b refuted", "{sections}");
    }
    // Only a type stops this flow, and so hides the violation.
    let typed = format!("LOCAL n: [0..0] DEFINITION n = IF {gap} THEN 0 ELSE 1 ENDIF");
    let typed = format!("{typed} INITIALIZATION x = 0; y = 0 TRANSITION [ TRUE --> xdot' = 1 ]");
    assert_eq!(verdicts(&model(&typed, &["G(x <= 1)", "G(x < 1)"]), &[]), "a error, b refuted");
    let arc = "LOCAL t: REAL INITIALIZATION x = 1; y = 0; t = 0
        TRANSITION [ min(y, y') >= 0 --> xdot' = -y; ydot' = x; tdot' = 1 ]";
    assert_eq!(verdicts(&model(arc, &["G(t < 3.2)"]), &[]), "a proved");
}

#[test]
fn a_definition_that_any_instant_can_meet_stops_no_flow() {
    let sections = "LOCAL seen: REAL DEFINITION seen IN {r: REAL | x - 1 <= r AND r <= x + 1}
        INITIALIZATION x = 0; y = 0 TRANSITION [ x = 0 AND x' = 9 --> xdot' = 1 ]";
    assert_eq!(verdicts(&model(sections, &["G(seen /= 5)", "G(seen <= 10)"]), &[]), "a refuted, b proved");
}

/// The flow would have to cross a gap.
const BLOCKED: &str = "INVARIANT x <= 1 OR x >= 2 INITIALIZATION x = 0; y = 0 TRANSITION [ x' >= x + 2 --> xdot' = 1 ]";
/// On the unit circle `y` never gets to 1.01, but the relations have more room.
const SHORT: &str =
    "INITIALIZATION x = 1; y = 0 TRANSITION [ x = 1 AND y' >= 1.01 --> xdot' = -y; ydot' = x [] y >= 1 --> ]";

#[test]
fn deadlock_freedom_is_proved_of_the_flows_only() {
    assert_eq!(deadlock(BLOCKED, &[]), "m refuted");
    assert_eq!(deadlock(&BLOCKED.replace("x >= 2", "x >= 1"), &[]), "m proved");
    assert_eq!(deadlock("INITIALIZATION x = 1 TRANSITION [ x > 0 AND x' > 0 --> xdot' = -x ]", &[]), "m proved");
    assert_ne!(deadlock(SHORT, &[]), "m proved");
    // Only the assumption leaves it without a step.
    let brief = "INITIALIZATION x = 0 TRANSITION [ x <= 1 AND x' <= 1 --> xdot' = 1 ]";
    assert_eq!(deadlock(brief, &["--min-dwell", "2"]), "m unknown(unsupported)");
}

#[test]
fn a_run_that_cannot_go_on_still_breaks_a_formula() {
    assert_eq!(
        verdicts(&model(BLOCKED, &["G(x > 0 AND X(x > 0))", "G(x = 0 => X(x > 5))"]), &[]),
        "a refuted, b proved"
    );
    assert_ne!(verdicts(&model(SHORT, &["F(y >= 1)"]), &[]), "a proved");
    let once = "INITIALIZATION x = 1; y = 0 TRANSITION [ y = 0 --> xdot' = -x; y' = 1 ]";
    assert_eq!(verdicts(&model(once, &["F(y = 1)", "G(y = 0 => X(y = 0))"]), &[]), "a proved, b refuted");
}

#[test]
fn the_abstraction_leaves_out_what_it_cannot_promise() {
    let text = model(THROW, &["G(x < 3)", "G(y <= 4)", "F(y < 0)", "EF(y < -5)", "X(x = 0)"]);
    let (verdicts, warnings) = abstracted(&text.replace("  a: ", "  % salcheck: assume e\n  a: "));
    assert_eq!(verdicts, "b proved, e proved");
    assert_eq!(warnings.matches("is left out").count(), 3, "{warnings}");

    let sandbox = Sandbox::with(&[("model.hsal", &text)]);
    assert_eq!(sandbox.run(&["legacy", "hsal2hasal", "model.hsal"]).status, 0);
    assert_eq!(sandbox.read("model.sal").matches("THEOREM").count(), 5);
}

#[test]
fn the_abstraction_captures_no_name() {
    let index = "model: CONTEXT = BEGIN
      top: REAL = 7;
      m: MODULE = BEGIN
        OUTPUT x: REAL INVARIANT x <= top INITIALIZATION x = 0
        TRANSITION [ ([] (top: [1..3]): top > 1 --> xdot' = top) ]
      END;
      low: THEOREM m |- G(x <= 3);
      bounded: THEOREM m |- G(x <= 7);
    END";
    assert_eq!(abstracted(index).0, "low refuted, bounded proved");
    let hidden = "LOCAL rate: REAL DEFINITION rate = y INITIALIZATION x = 0; y = -1
        TRANSITION [ ([] (y: [1..1]): TRUE --> xdot' = rate) ]";
    assert_eq!(abstracted(&model(hidden, &["G(x >= 0)"])).0, "a refuted");
}
