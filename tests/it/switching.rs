//! Hybrid models in which it matters how a run goes from one flow to the next.

use crate::support::{Finished, Sandbox};

fn check(module: &str, claims: &[&str], options: &[&str]) -> Finished {
    let claims: String =
        claims.iter().zip('a'..).map(|(it, name)| format!("{name}: THEOREM m |- G({it});\n")).collect();
    let model = format!("model: CONTEXT = BEGIN\nm: MODULE = {module};\n{claims}END\n");
    Sandbox::with(&[("model.hsal", &model)]).report(&[&["model.hsal", "--no-hollow-checks"], options].concat())
}

#[test]
fn one_polytope_bounds_any_switching() {
    // A ring of tanks, in which only the last one leaks. Whichever pumps run, `d` settles at 2.
    let flow = |[p, q, r]: [u32; 3]| {
        format!(
            "min(min(a, b), min(c, d)) >= 0 AND min(min(a', b'), min(c', d')) >= 0 -->
             adot' = 1 + d / 2 - {p} * a; bdot' = {p} * a - {q} * b; cdot' = {q} * b - {r} * c; ddot' = {r} * c - d"
        )
    };
    let module = format!(
        "BEGIN LOCAL a, b, c, d: REAL INITIALIZATION a = 0; b = 0; c = 0; d = 0 TRANSITION [ {} ] END",
        [[1, 1, 1], [9, 1, 30], [1, 20, 2], [40, 7, 1]].map(flow).join(" [] ")
    );
    let run = check(&module, &["a + b + c + d <= 20", "d <= 1.9"], &[]);
    assert_eq!(run.verdicts(), "a proved, b refuted");
    assert_eq!(run.result("a")["engine"], "polytope");
}

#[test]
fn a_flow_that_only_goes_on_adds_nothing_though_a_partner_may_act_with_it() {
    // `y = 0.1 t + sin t` turns negative at 3.5, so `t` never gets to 4. From 5.7 on it would be positive again.
    let module = |slope: &str| {
        format!(
            "BEGIN OUTPUT y, v, t: REAL INITIALIZATION y = 0; v = 1 + {slope}; t = 0
               TRANSITION [ y >= 0 AND y' >= 0 --> ydot' = v; vdot' = {slope} * t - y; tdot' = 1 ] END
             || BEGIN INPUT t: REAL OUTPUT late: BOOLEAN INITIALIZATION late = FALSE
               TRANSITION [ t >= 7 --> late' = TRUE [] ELSE --> ] END"
        )
    };
    assert_eq!(check(&module("0.1"), &["NOT late"], &["--engine", "kind"]).verdicts(), "a proved");
    assert_eq!(check(&module("0.3"), &["NOT late"], &["--engine", "kind"]).verdicts(), "a refuted");
}

#[test]
fn a_condition_on_a_helper_at_the_end_is_no_mode_invariant() {
    // The first condition is too long to compare with the second, but cannot mean the same: it does not read `half`.
    let module = "BEGIN LOCAL x, half, size: REAL INITIALIZATION x = 2
      TRANSITION [ loglb(x) <= size AND size <= logub(x) AND x' = 2 * half' -->
        xdot' = -x; half' IN {v: REAL | TRUE} ] END";
    assert_eq!(check(module, &["x > 0.01"], &[]).verdicts(), "a refuted");
}

#[test]
fn a_run_of_several_long_stiff_flows_is_validated() {
    // The spring settles at `push` within each stage.
    let module = "BEGIN LOCAL x, v, t, push: REAL, stage: [0..6]
      INITIALIZATION x = 0; v = 0; t = 0; push = 1; stage = 0
      TRANSITION [ t = 0 AND t' = 100 --> xdot' = v; vdot' = 10000 * (push - x) - 10 * v; tdot' = 1
        [] t = 100 AND stage < 6 --> t' = 0; stage' = stage + 1; push' = x + 1 ] END";
    assert_eq!(check(module, &["stage = 6 => push < 6.9"], &["--timeout", "600"]).verdicts(), "a refuted");
}
