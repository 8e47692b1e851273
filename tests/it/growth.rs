//! Models that are large in one dimension, and the ways in which they are settled.

use crate::support::{Sandbox, repository};

fn each(count: usize, pattern: &str, separator: &str) -> String {
    let one = |at: usize| pattern.replace('@', &at.to_string()).replace('~', &(at - 1).to_string());
    (1..=count).map(one).collect::<Vec<_>>().join(separator)
}

fn verdicts(module: &str, [holds, fails]: [&str; 2], engine: &str) -> String {
    let assertions = format!("a: THEOREM m |- G({holds}); b: THEOREM m |- G({fails});");
    let sandbox =
        Sandbox::with(&[("big.sal", &format!("big: CONTEXT = BEGIN m: MODULE = {module}; {assertions} END"))]);
    sandbox.report(&["big.sal", "--no-hollow-checks", "--engine", engine]).verdicts()
}

#[test]
fn bounds_of_large_models_need_no_solver() {
    let array = "BEGIN INPUT at: [1..200] OUTPUT a: ARRAY [1..200] OF INTEGER INITIALIZATION a = [[k: [1..200]] 0]
        TRANSITION a' = a WITH [at] := a[at] + 1 END";
    let counter = |sections: &str, value: &str| {
        format!("BEGIN INPUT i: INTEGER OUTPUT x: INTEGER {sections} INITIALIZATION x = 0 TRANSITION x' = {value} END")
    };
    let table = counter("", &format!("IF {} ELSE 0 ENDIF", each(300, "x = ~ THEN x + 1", " ELSIF ")));
    let chain =
        format!("LOCAL d0, {}: INTEGER DEFINITION d0 = x; {}", each(400, "d@", ", "), each(400, "d@ = d~ + 1", "; "));
    for (module, claims) in [
        (array, ["a[7] >= 0", "a[7] <= 0"]),
        (&table, ["x <= 300", "x <= 1"]),
        (&counter(&chain, "d400"), ["d400 >= 400 AND x >= 0", "x <= 0"]),
    ] {
        assert_eq!(verdicts(module, claims, "auto"), "a proved, b refuted", "{claims:?}");
        assert_eq!(verdicts(module, claims, "intervals"), "a proved, b unknown(incomplete)", "{claims:?}");
    }
}

#[test]
fn many_interleaved_components_keep_what_they_do_not_write() {
    let cells = "([] (k: [1..70]): BEGIN GLOBAL total: INTEGER LOCAL x: INTEGER INITIALIZATION x = 0; total = 0
        TRANSITION x' = x + 1; total' = total + 1 END)";
    let claims = [&format!("total = {}", each(70, "x[@]", " + "))[..], "x[3] = 0 OR x[69] = 0"];
    assert_eq!(verdicts(cells, claims, "auto"), "a proved, b refuted");
}

#[test]
fn shallow_claims_about_nested_records_are_settled() {
    let sandbox = Sandbox::with(&[]);
    let model = repository().join("benchmarks/firewalls.sal");
    let run = sandbox.report(&[model.to_str().unwrap(), "--instance", "3", "--no-hollow-checks"]);
    assert_eq!(run.verdicts(), "no_telnet_arrives{3} proved, hops_are_counted{3} proved, no_mail_arrives{3} refuted");
}
