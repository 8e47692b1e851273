//! Traces that show the cause of a failure.

use serde_json::{Value, json};

use crate::support::Sandbox;

fn context(body: &str) -> Sandbox {
    Sandbox::with(&[("m.sal", &format!("m: CONTEXT = BEGIN\n{body}\nEND\n"))])
}

fn column(trace: &Value, pick: impl Fn(&Value) -> Value) -> Value {
    trace["states"].as_array().unwrap().iter().map(pick).collect()
}

#[test]
fn a_value_of_a_datatype_is_one_literal() {
    let sandbox = context(
        "Reply: TYPE = DATATYPE none, some(body: [# size: [0..3], ok: BOOLEAN #], marks: ARRAY [1..2] OF BOOLEAN) END;
         Frame: TYPE = DATATYPE gap, full(reply: Reply, hop: [0..3]) END;
         Log: TYPE = DATATYPE start, entry(latest: Reply, before: Log) END;
         link: MODULE = BEGIN
           OUTPUT slots: ARRAY [1..2] OF Frame, log: Log, store: ARRAY INTEGER OF Reply
           INITIALIZATION slots = [[i: [1..2]] gap]; log = start; store = [[i: INTEGER] none]
           TRANSITION
             slots'[2] = full(some((# size := 3, ok := TRUE #), [[i: [1..2]] i = 2]), 1);
             log' = entry(none, log);
             store'[7] = some((# size := 1, ok := FALSE #), [[i: [1..2]] TRUE])
         END;
         quiet: THEOREM link |- G(gap?(slots[2]));",
    );
    let trace = &sandbox.report(&["m.sal"]).result("quiet")["trace"];
    let expected = json!({
        "slots[1]": "gap",
        "slots[2]": "full(some((# ok := TRUE, size := 3 #), [[i: [1..2]] FALSE] WITH [2] := TRUE), 1)",
        "log": "entry(none, start)",
        "store": "[[i: INTEGER] none] WITH [7] := some((# ok := FALSE, size := 1 #), [[i: [1..2]] TRUE])",
    });
    assert_eq!(trace["states"][1]["values"], expected);
    sandbox.run(&["tests", "m.sal", "--module", "link", "--output", "run.json"]);
    assert_eq!(sandbox.run(&["replay", "run.json"]).status, 0);
    for (right, wrong) in [("size := 3", "size := 2"), ("entry(none, start)", "start"), ("WITH [7]", "WITH [8]")] {
        sandbox.write("wrong.json", sandbox.read("run.json").replace(right, wrong));
        assert_eq!(sandbox.run(&["replay", "wrong.json"]).status, 1, "{wrong}");
    }
    let tools = [&["m.sal"][..], &["m.sal", "--format", "sarif"], &["legacy", "sal-inf-bmc", "m", "quiet"]];
    for printed in tools.map(|args| sandbox.run(args).stdout) {
        assert!(printed.contains("log = entry(none, start)") && !printed.contains("tag("), "{printed}");
    }
}

#[test]
fn instances_of_one_module_are_told_apart() {
    let sandbox = context(
        "pump: MODULE = BEGIN
           OUTPUT runs: BOOLEAN LOCAL primed: BOOLEAN
           INITIALIZATION runs = FALSE; primed = FALSE
           TRANSITION primed' = TRUE; runs' = primed
         END;
         fore: MODULE = RENAME runs TO a IN pump;
         aft: MODULE = RENAME runs TO b IN pump;
         named: THEOREM fore [] aft |- G(NOT (a AND primed.2));
         anonymous: THEOREM (RENAME runs TO a IN pump) || (RENAME runs TO b IN pump) |- G(NOT a);",
    );
    let report = sandbox.report(&["m.sal"]);
    let trace = &report.result("named")["trace"];
    let movers = column(trace, |state| state["commands"][0]["module"].clone());
    let mut movers: Vec<&str> = movers.as_array().unwrap().iter().filter_map(Value::as_str).collect();
    movers.sort_unstable();
    assert_eq!(movers, ["aft", "fore", "fore"]);
    assert_eq!(trace["labels"], json!({"primed.1": "fore.primed", "primed.2": "aft.primed"}));
    assert_eq!(trace["states"][3]["values"]["primed.2"], "TRUE");
    let printed = sandbox.run(&["m.sal"]).stdout;
    assert!(printed.contains("fore.primed") && printed.contains("pump#1 || pump#2"), "{printed}");
}

#[test]
fn a_trace_names_every_mover_within_the_width_of_the_terminal() {
    let sandbox = context(
        "Wheel: TYPE = [1..9];
         brake[w: Wheel]: MODULE = BEGIN
           OUTPUT heat: [0..2]
           INITIALIZATION heat = 0
           TRANSITION [ squeeze_the_disc: w /= 5 --> heat' = 1 [] let_it_go_for_now: w = 5 --> ]
         END;
         cold: THEOREM (WITH OUTPUT heats: ARRAY Wheel OF [0..2] (|| (w: Wheel): RENAME heat TO heats[w] IN brake[w]))
           |- G(heats[1] = 0);",
    );
    let table = |columns: usize| {
        let output = sandbox.command(&["m.sal"]).env("COLUMNS", columns.to_string()).output().unwrap();
        let printed = String::from_utf8(output.stdout).unwrap();
        let table = printed.split("Counterexample:\n").nth(1).unwrap().split("\n\n").next().unwrap().to_owned();
        assert!(table.lines().all(|line| line.chars().count() <= columns), "{table}");
        table
    };
    (34..130).step_by(19).for_each(|columns| drop(table(columns)));
    insta::assert_snapshot!(table(90), @r"
    step  command                          changes
    0     (start)                          heats[1] = 0, heats[2] = 0, heats[3] = 0,
                                           heats[4] = 0, heats[5] = 0, heats[6] = 0,
                                           heats[7] = 0, heats[8] = 0, heats[9] = 0
    1 !   brake[1..4].squeeze_the_disc ||  heats[1] = 1, heats[2] = 1, heats[3] = 1,
          brake[5].let_it_go_for_now ||    heats[4] = 1, heats[6] = 1, heats[7] = 1,
          brake[6..9].squeeze_the_disc     heats[8] = 1, heats[9] = 1
    ! the assertion fails at step 1
    ");
}

#[test]
fn the_step_at_which_a_formula_breaks_is_marked() {
    let sandbox = context(
        "clock: MODULE = BEGIN OUTPUT t: [0..4] INITIALIZATION t = 0 TRANSITION t' = IF t < 4 THEN t + 1 ELSE 2 ENDIF END;
         state: THEOREM clock |- G(t < 3);
         start: THEOREM clock |- t = 1;
         later: THEOREM clock |- G(t = 1 => X(X(t = 2)));
         never: THEOREM clock |- G(F(t = 3)) => G(t = 3 => F(t = 0));
         no_step: THEOREM clock |- F(G(t = 2));",
    );
    let report = sandbox.report(&["m.sal"]);
    let marks = ["state", "start", "later", "never", "no_step"].map(|name| {
        let trace = &report.result(name)["trace"];
        json!([trace["fails_at"], trace["fails_from"]])
    });
    assert_eq!(json!(marks), json!([[3, null], [0, null], [3, 1], [null, 3], [null, null]]));
    let printed = sandbox.run(&["m.sal", "--assertion", "later"]).stdout;
    assert!(printed.contains("3 !   clock") && printed.contains("by what it demands at step 1"), "{printed}");
}

#[test]
fn a_specification_says_which_line_refuses() {
    let sandbox = context(
        "spec: MODULE = BEGIN
           OUTPUT n: [0..9], half: BOOLEAN, mode: BOOLEAN
           DEFINITION half = (n >= 5)
           INITIALIZATION n = 0
           TRANSITION [
             grow: n < 2 -->
               n' = n + 1
             [] wrap: n = 9 --> n' = 0 ]
         END;
         imp[first, by, limit: INTEGER, flips: BOOLEAN]: MODULE = BEGIN
           OUTPUT n: [0..9], half: BOOLEAN, mode: BOOLEAN
           DEFINITION half = (n >= limit)
           INITIALIZATION n = first; mode = FALSE
           TRANSITION [ n < 5 --> n' = n + by; mode' = flips ]
         END;
         start: THEOREM imp[1, 1, 5, FALSE] IMPLEMENTS spec;
         value: THEOREM imp[0, 2, 5, FALSE] IMPLEMENTS spec;
         guards: THEOREM imp[0, 1, 5, FALSE] IMPLEMENTS spec;
         defined: THEOREM imp[0, 1, 1, FALSE] IMPLEMENTS spec;
         kept: THEOREM imp[0, 1, 5, TRUE] IMPLEMENTS spec;",
    );
    let (report, mut lines) = (sandbox.report(&["m.sal"]), String::new());
    for name in ["start", "value", "guards", "defined", "kept"] {
        for note in report.result(name)["refusals"].as_array().unwrap() {
            lines += &format!("{name}, line {}: {}\n", note["line"], note["message"].as_str().unwrap());
        }
    }
    insta::assert_snapshot!(lines, @r"
    start, line 5: initially `n` must be 0, not 1
    value, line 8: in a step of `grow`, `n'` must be 1, not 2
    guards, line 7: `grow` is disabled: `n < 2` is false
    guards, line 9: `wrap` is disabled: `n = 9` is false
    defined, line 4: by this definition `half` must be FALSE, not TRUE
    kept, line 7: in a step of `grow`, `mode` must stay FALSE, and not become TRUE
    ");
    assert!(sandbox.run(&["m.sal", "--assertion", "value"]).stdout.contains("refuses this:\n    line 8: in a step"));
}

#[test]
fn a_theorem_that_is_refuted_under_its_own_options_is_no_lemma() {
    let text = "m{Cap: NATURAL}: CONTEXT = BEGIN
      belt: MODULE = BEGIN
        OUTPUT load, shown: INTEGER
        INITIALIZATION load = 0; shown = 0
        TRANSITION load' = IF load < Cap THEN load + 1 ELSE load ENDIF; shown' = load
      END;
      % salcheck: instance 3
      light: THEOREM belt |- G(load <= 2);
      % salcheck: instance 2
      calm: THEOREM belt |- G(shown <= 2);
    END";
    let sandbox = Sandbox::with(&[("m.sal", text)]);
    let args = ["m.sal", "--engine", "kind", "--depth", "1", "--assertion", "calm"];
    let calm = sandbox.report(&args).result("calm");
    assert_eq!(json!([calm["lemmas"], calm["proved_again"]]), json!([[], {"light": "instance 2"}]));
    assert!(sandbox.run(&args).stdout.contains("having proved light again under instance 2"));
    assert_eq!(sandbox.report(&["m.sal"]).verdicts(), "light{3} refuted, calm{2} proved");
}
