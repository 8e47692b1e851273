//! Large and nonlinear flows. The bounds lie on either side of peaks that are known in closed form.

use crate::support::{Finished, Sandbox};

/// A module `m`, and assertions about it that are called `a`, `b` and so on.
fn model(declarations: &str, module: &str, claims: &[&str]) -> String {
    let claims: String =
        claims.iter().zip('a'..).map(|(it, name)| format!("{name}: THEOREM m |- G({it});\n")).collect();
    format!("model: CONTEXT = BEGIN\n{declarations}\nm: MODULE = {module};\n{claims}END\n")
}

fn check(model: &str, options: &[&str]) -> Finished {
    Sandbox::with(&[("model.hsal", model)]).report(&[&["model.hsal", "--no-hollow-checks"], options].concat())
}

fn verdicts(module: &str, claims: &[&str]) -> String {
    check(&model("", &format!("BEGIN {module} END"), claims), &["--engine", "flowpipe"]).verdicts()
}

const PUSH: &str = "INPUT u: {v: REAL | -1 <= v AND v <= 1}";

#[test]
fn an_input_may_change_at_any_instant_and_a_constant_may_not() {
    // In resonance the amplitude grows by 2 in each half turn. A constant force only reaches 2.
    let spring = "LOCAL x, v, t: REAL TRANSITION [ t <= 9.5 AND t' <= 9.5 --> xdot' = v; vdot' = u - x; tdot' = 1 ]";
    let varying = model(
        "",
        &format!("BEGIN {PUSH} INITFORMULA x = 0 AND v = 0 AND t = 0 {spring} END"),
        &["x <= 6.01", "x <= 5.99"],
    );
    let run = check(&varying, &["--engine", "flowpipe"]);
    assert_eq!(run.verdicts(), "a proved, b refuted");
    let reached: f64 = run.result("a")["margins"][0]["upper"]["reached"].as_str().unwrap().parse().unwrap();
    assert!((6.002..6.01).contains(&reached), "{reached}");
    let states = run.result("b")["trace"]["states"].as_array().unwrap().clone();
    assert!(states.len() >= 4 && states[0]["values"]["u"] != states[1]["values"]["u"], "{states:?}");
    let fixed = format!("LOCAL u: REAL INITFORMULA x = 0 AND v = 0 AND t = 0 AND -1 <= u AND u <= 1 {spring}");
    assert_eq!(verdicts(&fixed, &["x <= 2.01", "x <= 1.99"]), "a proved, b refuted");
}

#[test]
fn a_long_chain_of_lags_is_bounded_for_all_time() {
    let names: Vec<String> = (0..80).map(|at| format!("x{at}")).collect();
    let rate = |at: usize| format!("x{at}dot' = {} - x{at}", if at == 0 { "u" } else { &names[at - 1] });
    let module = format!(
        "BEGIN {PUSH} LOCAL {}: REAL INITIALIZATION {} = 0 TRANSITION [ TRUE --> {} ] END",
        names.join(", "),
        names.join(" = 0; "),
        (0..80).map(rate).collect::<Vec<_>>().join("; ")
    );
    assert_eq!(check(&model("", &module, &["x79 <= 1.01", "x79 <= 0.99"]), &[]).verdicts(), "a proved, b refuted");
}

#[test]
fn each_function_has_its_value_unless_the_model_declares_its_own() {
    let module = "BEGIN LOCAL t, a1, b1, c1, d1, e1, f1: REAL
      INITIALIZATION t = 1; a1 = 0; b1 = 0; c1 = 0; d1 = 0; e1 = 0; f1 = 0
      TRANSITION [ t <= 2 AND t' <= 2 --> tdot' = 1;
        a1dot' = sqrt(t); b1dot' = exp(t); c1dot' = ln(t); d1dot' = sin(t); e1dot' = cos(t); f1dot' = exp(t, 2) / (t * t * t) ] END";
    let integrals = [("a1", 1.2190), ("b1", 4.6708), ("c1", 0.3863), ("d1", 0.9564), ("e1", 0.0678), ("f1", 2f64.ln())];
    let near = integrals.map(|(name, it)| format!("{:.4} <= {name} AND {name} <= {:.4}", it - 0.002, it + 0.002));
    let claims = [&format!("t >= 2 => {}", near.join(" AND ")), "d1 <= 1"];
    assert_eq!(check(&model("", module, &claims), &[]).verdicts(), "a proved, b proved");
    assert_eq!(check(&model("sin(x: REAL): REAL = x;", module, &claims), &[]).verdicts(), "a refuted, b refuted");
}

#[test]
fn leaving_a_domain_is_an_error_with_a_trace() {
    let falling = "LOCAL x, y, t: REAL INITIALIZATION x = 1; t = 0";
    for (rest, operation) in [
        ("; y = 0 TRANSITION [ t <= 3 AND t' <= 3 --> xdot' = -1 - sqrt(x); tdot' = 1 ]", "sqrt(x)"),
        ("DEFINITION y = ln(x) TRANSITION [ t <= 3 AND t' <= 3 --> xdot' = -1; tdot' = 1 ]", "ln(x)"),
    ] {
        let result = check(&model("", &format!("BEGIN {falling} {rest} END"), &["x <= 2"]), &[]).result("a");
        assert_eq!(result["status"], "error", "{result:#}");
        assert!(result["detail"].as_str().unwrap().contains(operation) && result["trace"].is_object(), "{result:#}");
    }
}

#[test]
fn a_jump_is_taken_on_its_surface_and_its_state_counts() {
    // `x = 1 / (1 - t)` reaches 2 at time 1/2.
    let module = "LOCAL x, t: REAL, done: BOOLEAN INITIALIZATION x = 1; t = 0; done = FALSE TRANSITION
      [ NOT done AND x <= 2 AND x' <= 2 --> xdot' = x * x; tdot' = 1
      [] NOT done AND x >= 2 --> done' = TRUE; x' = 10 * t ]";
    let claims = ["done => 4.9 <= x AND x <= 5.1", "x <= 4.99", "t <= 0.51", "t <= 0.49"];
    assert_eq!(verdicts(module, &claims), "a proved, b refuted, c proved, d refuted");
}

#[test]
fn a_start_outside_the_mode_invariant_still_counts_and_still_jumps() {
    let module =
        "LOCAL x: REAL, late: BOOLEAN INITIALIZATION x IN {v: REAL | 1 <= v AND v <= 3}; late = FALSE TRANSITION
      [ NOT late AND x <= 2 AND x' <= 2 --> xdot' = x * x [] NOT late AND x >= 2.5 --> late' = TRUE ]";
    assert_eq!(verdicts(module, &["x <= 2.1", "NOT late", "x <= 3.1"]), "a refuted, b refuted, c proved");
}

#[test]
fn a_flow_that_cannot_start_or_go_on_refutes_nothing() {
    for guard in ["x >= 2", "x <= 1.2 AND x' <= 1.2", "(x <= 1.2 OR x >= 1.3) AND (x' <= 1.2 OR x' >= 1.3)"] {
        let module = format!("LOCAL x: REAL INITIALIZATION x = 1 TRANSITION [ {guard} --> xdot' = sqrt(x) ]");
        assert_ne!(verdicts(&module, &["x <= 1.5"]), "a refuted", "{guard}");
    }
}

#[test]
fn an_energy_bounds_a_swing_for_all_time() {
    // It turns where `1 - cos(x) = 1/2`, at a third of π.
    let module = "LOCAL x, v: REAL INITIALIZATION x = 0; v = 1 TRANSITION [ TRUE --> xdot' = v; vdot' = -sin(x) ]";
    assert_eq!(verdicts(module, &["x <= 1.06", "x <= 1.04"]), "a proved, b refuted");
}

#[test]
fn a_sampled_loop_is_bounded_and_its_verdict_says_how_it_is_read() {
    // From one sample to the next, `x` becomes `x / 2 + u / 2`.
    let module = format!(
        "BEGIN {PUSH} INPUT k: REAL OUTPUT x: REAL INITIALIZATION x = 0 TRANSITION [ TRUE --> xdot' = k + u ] END
        || BEGIN INPUT x: REAL OUTPUT k: REAL INITIALIZATION k = 0 TRANSITION k' = -x' END"
    );
    let sandbox = Sandbox::with(&[("model.hsal", &model("", &module, &["x <= 1.01", "x <= 0.99"]))]);
    let arguments = ["model.hsal", "--no-hollow-checks", "--engine", "flowpipe", "--timed", "0.5"];
    assert_eq!(sandbox.report(&arguments).verdicts(), "a proved, b refuted");
    let text = sandbox.run(&[&arguments[..], &["--report", "report.html"]].concat()).stdout;
    assert!(text.contains("only at the samples of timed 0.5") && text.contains("x reaches at most 1.00"), "{text}");
    let page = sandbox.read("report.html");
    assert!(page.contains("<h3>Reachable set</h3>") && page.contains(r#"<path class="tube" d="M"#), "{page}");
}

#[test]
fn a_proof_under_timed_says_whether_it_holds_between_the_samples() {
    // `x` goes from 0 to 1/4 and back, and in the next period to -1/4.
    let module = "BEGIN INPUT push: REAL OUTPUT x, v: REAL INITIALIZATION x = 0; v = 1
        TRANSITION [ TRUE --> xdot' = v; vdot' = push ] END
        || BEGIN INPUT v: REAL OUTPUT push: REAL INITIALIZATION push = -2 TRANSITION push' = -2 * v' END";
    let sandbox = Sandbox::with(&[("model.hsal", &model("", module, &["x <= 0.6", "x <= 0.2"]))]);
    let arguments = ["model.hsal", "--timed", "1", "--hollow-timeout", "100"];
    let run = sandbox.report(&arguments);
    assert_eq!(run.verdicts(), "a proved, b proved");
    assert_eq!(["a", "b"].map(|name| run.result(name)["holds_between_samples"].as_bool()), [Some(true), Some(false)]);
    assert_eq!(run.codes(), ["between-samples"]);
    assert_eq!(run.result("b")["vacuity"], run.result("a")["vacuity"]);
}

#[test]
fn what_is_past_a_limit_is_refused() {
    let module = "BEGIN LOCAL x: REAL INITIALIZATION x = 0 TRANSITION [ TRUE --> xdot' = exp(x, 500) ] END";
    let result = check(&model("", module, &["x <= 1"]), &["--engine", "flowpipe"]).result("a");
    assert_eq!(result["reason"], "unsupported");
    assert!(result["detail"].as_str().unwrap().contains("degree above 200"), "{result:#}");
}

#[test]
fn no_other_engine_decides_what_calls_a_function() {
    let module = "BEGIN LOCAL k: [0..3] INITIALIZATION k = 0 TRANSITION k' = 3 - k END";
    let run = check(&model("", module, &["sin(k) <= 0.5", "sqrt(k - 1) <= 5 OR k <= 3"]), &["--timeout", "0.5"]);
    assert!(["a", "b"].iter().all(|it| run.result(it)["status"] == "unknown"), "{}", run.verdicts());
    assert_eq!(run.status, 3, "{}", run.stderr);
}

#[test]
fn a_claim_may_bring_its_own_horizon_and_a_guard_may_bound_an_input() {
    // Full throttle covers `t²`.
    let module = "INPUT u: REAL LOCAL x, v, t: REAL INITIALIZATION x = 0; v = 0; t = 0
      TRANSITION [ -1 <= u AND u <= 2 --> xdot' = v; vdot' = u; tdot' = 1 ]";
    assert_eq!(verdicts(module, &["t <= 3 => x <= 9.01", "t <= 3 => x <= 8.9"]), "a proved, b refuted");
    // Where no flow follows, the input may be anything.
    assert_eq!(verdicts(module, &["t <= 3 => u <= 2"]), "a unknown(unsupported)");
}

#[test]
fn a_proof_does_without_reals_that_no_flow_reads() {
    // `x = t e^-t` peaks at 0.3679, but the guard ends each flow before it passes 0.3.
    let module = "LOCAL x, y, limit, note: REAL INITIALIZATION x = 0; y = 1
      TRANSITION [ x' <= note' AND note' <= limit AND limit <= 0.3 AND y' >= 0.5 -->
        xdot' = y - x; ydot' = -y; note' IN {v: REAL | v >= 0} ]";
    let claims = ["x <= 0.37", "x <= 0.31", "note <= 1"];
    assert_eq!(verdicts(module, &claims), "a proved, b unknown(incomplete), c unknown(unsupported)");
}
