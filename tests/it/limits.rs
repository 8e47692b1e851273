//! Models past the limits of docs/limits.md, under caps on processor time and memory that end a runaway.

use crate::support::{Finished, Sandbox};

/// `declarations` start on line 2, and the module and the assertion follow on a line each.
fn model(declarations: &str, variable: &str, property: &str) -> String {
    format!(
        "big: CONTEXT = BEGIN\n{declarations}\nm: MODULE = BEGIN OUTPUT {variable} END;\np: THEOREM m |- G({property});\nEND"
    )
}

fn check_capped(sandbox: &Sandbox) -> Finished {
    let caps = "ulimit -t 120; ulimit -d 4000000; exec \"$0\" big.sal --format json --jobs 1 --no-hollow-checks";
    sandbox.program("sh").args(["-c", caps, env!("CARGO_BIN_EXE_salcheck")]).output().unwrap().into()
}

/// The run must fail, with a message that has `words` and points at `line`.
fn assert_refused(text: &str, line: u32, words: &str) {
    let run = check_capped(&Sandbox::with(&[("big.sal", text)]));
    let report = run.json();
    let mut diagnostics = report["diagnostics"].as_array().unwrap().iter();
    let is_refusal = |it: &serde_json::Value| it["line"] == line && it["message"].as_str().unwrap().contains(words);
    assert!([2, 3].contains(&run.status) && diagnostics.any(is_refusal), "{}: {report:#}", run.status);
}

#[test]
fn a_huge_file_is_refused() {
    let sandbox = Sandbox::with(&[]);
    std::fs::File::create(sandbox.path("big.sal")).unwrap().set_len(8 << 30).unwrap();
    let run = check_capped(&sandbox);
    assert!(run.status == 2 && run.stdout.contains("larger than 64 MiB"), "{}", run.stdout);
}

#[test]
fn deep_nesting_and_long_chains_are_refused() {
    let nested = format!("{}x{}", "(".repeat(20_000), ")".repeat(20_000));
    assert_refused(&model("", "x: BOOLEAN", &nested), 4, "deep");
    assert_refused(&model("", "x: BOOLEAN", &["x"; 20_000].join(" AND ")), 4, "chained");
}

#[test]
fn endless_recursion_is_refused() {
    let function = "f(n: INTEGER): INTEGER = IF n <= 0 THEN 0 ELSE f(n - 1) + 1 ENDIF;";
    assert_refused(&model(function, "x: INTEGER", "f(x) >= 0"), 2, "recursion");
}

#[test]
fn huge_numbers_are_refused() {
    let function = "f(n: NATURAL, k: NATURAL): NATURAL = IF n = 0 THEN k ELSE f(n - 1, k * k) ENDIF;";
    assert_refused(&model(function, "x: INTEGER", "x < f(60, 3)"), 2, "bits");
    assert_refused(&model("", "x: INTEGER", &format!("x < {}", "9".repeat(20_000))), 4, "digits");
}

#[test]
fn a_type_that_doubles_at_each_level_is_refused() {
    let types: String = (0..60).map(|level| format!("t{}: TYPE = [t{level}, t{level}]; ", level + 1)).collect();
    assert_refused(&model(&format!("t0: TYPE = BOOLEAN; {types}"), "x: t60", "x = x"), 2, "parts");
}

#[test]
fn a_function_that_doubles_at_each_level_is_refused() {
    let function =
        "f(n: NATURAL, k: INTEGER): INTEGER = IF n = 0 THEN k ELSE f(n - 1, 2 * k) + f(n - 1, 2 * k + 1) ENDIF;";
    assert_refused(&model(function, "x: INTEGER", "x < f(60, 1)"), 2, "multiply");
}

#[test]
fn flattening_keeps_to_the_timeout_and_the_memory() {
    let pairs = "FORALL (i, j: [1..1500]): x /= i * 1500 + j";
    let sandbox = Sandbox::with(&[("big.sal", &model("", "x: INTEGER", pairs))]);
    for (limit, verdict) in [(["--timeout", "0.05"], "p unknown(timeout)"), (["--memory", "64"], "p unknown(memory)")] {
        let run = sandbox.report(&[&["big.sal"], &limit[..]].concat());
        assert_eq!(run.verdicts(), verdict);
        assert!(run.result("p")["detail"].as_str().unwrap().contains("flatten"), "{}", run.stdout);
    }
}

#[test]
fn too_many_variables_or_components_are_refused() {
    let cube = "side: TYPE = [1..1000];";
    let variable = "x: ARRAY side OF ARRAY side OF ARRAY side OF BOOLEAN";
    assert_refused(&model(cube, variable, "x[1][1][1]"), 3, "scalars");
    let crowd = "big: CONTEXT = BEGIN
      one[i: [0..1000000000]]: MODULE = BEGIN LOCAL x: BOOLEAN END;
      all: MODULE = (|| (i: [0..1000000000]): one[i]);
      p: THEOREM all |- F(x[0]);
    END";
    assert_refused(crowd, 4, "multi-composition");
}

#[test]
fn a_huge_array_is_not_written_out() {
    let variable =
        "x: ARRAY [0..1000000000] OF BOOLEAN INITIALIZATION x = [[i: [0..1000000000]] TRUE] TRANSITION x' = x";
    let run = check_capped(&Sandbox::with(&[("big.sal", &model("", variable, "x[7]"))]));
    assert_eq!(run.verdicts(), "p proved");
}

#[test]
fn models_are_checked_in_two_gigabytes_of_address_space() {
    use crate::support::{COUNTER, RING, TANK};
    let sandbox = Sandbox::with(&[("counter.sal", COUNTER), ("ring.sal", RING), ("tank.hsal", TANK)]);
    let run = |args: &str| -> Finished {
        let script = format!("ulimit -v 1950000; exec \"$0\" {args}");
        sandbox.program("sh").args(["-c", &script, env!("CARGO_BIN_EXE_salcheck")]).output().unwrap().into()
    };
    let all = run(". --instance 3 --jobs 8 --format json");
    assert_eq!((all.status, &*all.verdicts()), (1, "bounded proved, never_two refuted, small{3} proved, low proved"));
    assert_eq!(run("ring.sal --instance 3 --engine bdd --format json").verdicts(), "small{3} proved");
    assert_eq!(run("fmt .").status, 0);
}
