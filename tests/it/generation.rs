//! `salcheck tests` and sal-atg.

use serde_json::{Value, json};

use crate::support::{Finished, Sandbox, repository};

const OVEN: &str = "oven: CONTEXT = BEGIN
  clamp(n: INTEGER): INTEGER = IF n < 0 THEN 0 ELSE n ENDIF;
  m: MODULE = BEGIN
    INPUT door: BOOLEAN
    OUTPUT heat: INTEGER, beep: BOOLEAN
    LOCAL cycles: INTEGER
    DEFINITION beep = (heat = 12)
    INITIALIZATION heat = 0; cycles = 0
    TRANSITION [
      warm: NOT door AND heat < 12 --> heat' = clamp(heat + 1)
      [] vent: door AND heat = 12 --> heat' = 0; cycles' = cycles + 1
      [] melt: heat > 12 --> heat' = 0
      [] ELSE -->
    ]
  END;
END
";

fn tests(sandbox: &Sandbox, more: &[&str]) -> Finished {
    sandbox.run(&[&["tests", "oven.sal", "--module", "m"], more].concat())
}

fn statuses(document: &Value) -> String {
    let line = |goal: &Value| format!("{} {}\n", goal["status"].as_str().unwrap(), goal["text"].as_str().unwrap());
    document["goals"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn each_branch_is_covered_or_proved_unreachable() {
    let sandbox = Sandbox::with(&[("oven.sal", OVEN)]);
    let run = tests(&sandbox, &["--cover", "branches", "--format", "json"]);
    assert_eq!(run.status, 0, "{}", run.stderr);
    insta::assert_snapshot!(statuses(&run.json()), @r"
    unreachable branch `0`
    covered branch `n`
    covered command `warm`
    covered `door` is true
    covered `door` is false
    covered `heat < 12` is true
    covered `heat < 12` is false
    covered command `vent`
    covered `door` is true
    covered `door` is false
    covered `heat = 12` is true
    covered `heat = 12` is false
    unreachable command `melt`
    unreachable `heat > 12` is true
    covered `heat > 12` is false
    covered command `ELSE`
    ");
    assert!(run.json()["goals"].as_array().unwrap().iter().all(|goal| goal["unchecked"] == json!([])));
}

#[test]
fn named_goals_are_states_or_steps() {
    let sandbox = Sandbox::with(&[("oven.sal", OVEN)]);
    let goals = ["--goal", "heat = 2 AND door", "--goal", "heat' > heat + 1", "--goal", "heat' = 3"];
    let document = tests(&sandbox, &[&goals[..], &["--format", "json"]].concat()).json();
    assert_eq!(statuses(&document), "covered heat = 2 AND door\nunreachable heat' > heat + 1\ncovered heat' = 3\n");
    let step = &document["runs"][0]["steps"][document["goals"][0]["step"].as_u64().unwrap() as usize];
    assert_eq!(json!([step["inputs"], step["values"]]), json!([{"door": "TRUE"}, {"heat": "2", "beep": "FALSE"}]));

    let wrong = tests(&sandbox, &["--goal", "haet = 2"]);
    assert!(wrong.status == 2 && wrong.stderr.contains("in `haet = 2`, at column 1"), "{}", wrong.stderr);
}

#[test]
fn tests_are_written_as_csv_or_for_replay_and_never_over_the_users_files() {
    let sandbox = Sandbox::with(&[("oven.sal", OVEN), ("out/notes.json", "mine")]);
    let csv = tests(&sandbox, &["--goal", "heat = 1 AND door", "--format", "csv", "--locals"]).stdout;
    let records = ["test,step,commands,input door,expect heat,expect beep,expect cycles", "test 1,0,,FALSE,0,FALSE,0"];
    assert_eq!(csv, records.join("\r\n") + "\r\ntest 1,1,m.warm,TRUE,1,FALSE,0\r\n");

    for _ in 0..2 {
        let run = tests(&sandbox, &["--output", "out/tests.json"]);
        assert!(run.status == 0 && run.stdout.ends_with("3 of 4 goals covered, 1 unreachable\n"), "{}", run.stdout);
    }
    assert_eq!(sandbox.run(&["replay", "out/tests.json"]).status, 0);
    sandbox.write("oven.sal", OVEN.replace("heat + 1", "heat + 2"));
    assert_eq!(sandbox.run(&["replay", "out/tests.json"]).status, 1);

    assert_eq!(tests(&sandbox, &["--output", "out/notes.json"]).status, 2);
    assert_eq!(tests(&sandbox, &["--output", "oven.sal", "--force"]).status, 2);
    assert!(sandbox.read("out/notes.json") == "mine" && sandbox.read("oven.sal").starts_with("oven: CONTEXT"));
}

#[test]
fn a_command_is_not_covered_by_another_with_its_effect_and_instances_count_on_request() {
    let text = "oven: CONTEXT = BEGIN
      Note: TYPE = DATATYPE blank, from(who: [1..2], marks: ARRAY [1..2] OF BOOLEAN) END;
      cook[i: [1..2]]: MODULE = BEGIN
        GLOBAL note: Note
        INITIALIZATION note = blank
        TRANSITION [ wait: TRUE --> [] rest: TRUE --> [] sign: i = 2 --> note' = from(i, [[j: [1..2]] j = i]) ]
      END;
      m: MODULE = ([] (i: [1..2]): cook[i]);
    END";
    let sandbox = Sandbox::with(&[("oven.sal", text)]);
    let summary = |more: &[&str]| tests(&sandbox, more).stdout.lines().last().unwrap().to_owned();
    assert_eq!(summary(&[]), "1 test, 3 steps in all: 3 of 3 goals covered");
    let each = summary(&["--each-instance", "--output", "tests.json"]);
    assert_eq!(each, "1 test, 5 steps in all: 5 of 6 goals covered, 1 unreachable");
    let replay = sandbox.run(&["replay", "tests.json"]);
    assert_eq!(replay.status, 0, "{}", replay.stdout);
}

#[test]
fn a_module_that_cannot_start_has_no_coverage() {
    let sandbox = Sandbox::with(&[("oven.sal", &OVEN.replace("cycles = 0", "cycles IN {n: INTEGER | n < n}"))]);
    let run = tests(&sandbox, &[]);
    assert!(run.status == 2 && run.stderr.contains("the module has no initial state"), "{}", run.stderr);
}

fn the_tests_of_an_example_replay(example: &str, module: &str, more: &[&str]) {
    let (sandbox, model) = (Sandbox::with(&[]), repository().join("examples").join(example));
    let args = ["tests", model.to_str().unwrap(), "--module", module, "--cover", "branches", "--timeout", "160"];
    let run = sandbox.run(&[&args[..], &["--output", "tests.json"], more].concat());
    assert_eq!(run.status, 0, "{example}: {}{}", run.stdout, run.stderr);
    let document: Value = serde_json::from_str(&sandbox.read("tests.json")).unwrap();
    assert!(!statuses(&document).contains("unknown") && document["runs"][0].is_object(), "{example}");
    let replay = sandbox.run(&[&["replay", "tests.json"], more].concat());
    assert_eq!(replay.status, 0, "{example}: {}{}", replay.stdout, replay.stderr);
}

#[test]
fn the_small_examples_are_covered_by_tests_that_replay() {
    the_tests_of_an_example_replay("fischer.sal", "system", &[]);
    the_tests_of_an_example_replay("lock_service.sal", "service", &["--instance", "3"]);
    the_tests_of_an_example_replay("lost_update.sal", "bank", &[]);
    the_tests_of_an_example_replay("mutex.sal", "system", &[]);
    the_tests_of_an_example_replay("platoon_any.sal", "system", &["--instance", "3"]);
    the_tests_of_an_example_replay("thermostat.hsal", "room", &[]);
    the_tests_of_an_example_replay("sampled_controller.hsal", "loop", &["--timed", "0.4"]);
}

#[test]
#[ignore = "slow without optimisation"]
fn the_large_examples_are_covered_by_tests_that_replay() {
    the_tests_of_an_example_replay("platoon.sal", "system", &[]);
    the_tests_of_an_example_replay("producer_consumer.sal", "market", &[]);
    the_tests_of_an_example_replay("triplex.sal", "unit", &[]);
    the_tests_of_an_example_replay("turntable.sal", "line", &[]);
    the_tests_of_an_example_replay("train_gate.hsal", "plant || controller[4]", &[]);
    the_tests_of_an_example_replay("navigation.hsal", "vehicle[0.3]", &[]);
}

fn atg(goals: &str, more: &[&str]) -> Finished {
    Sandbox::with(&[("oven.sal", OVEN), ("g.scm", goals)])
        .run(&[&["legacy", "sal-atg", "oven", "m", "g.scm"], more].concat())
}

#[test]
fn sal_atg_discharges_the_goals_of_its_file() {
    let totals = |goals: &str, more: &[&str]| atg(goals, more).stdout.lines().take(2).collect::<Vec<_>>().join(" / ");
    let steps = "; Far apart.\n(define goal-list '(\"heat = 2\" \"heat = 5\" (\"door\" \"beep\")))";
    assert_eq!(totals(steps, &[]), "1 tests generated; total length 12 / All test goals discharged.");
    let short = "1 tests generated; total length 5 / 1 undischarged test goals:((door AND beep))";
    assert_eq!(totals(steps, &["-ed", "3"]), short);
    assert!(totals(steps, &["-ed", "0"]).starts_with("2 tests generated; total length 7 / 1 undischarged"));
    assert!(totals(steps, &["--branch", "-ed", "10"]).starts_with("2 tests generated; total length 17 / All"));
    assert!(totals(steps, &["-id", "1"]).starts_with("No tests generated / 3 undischarged test goals:(heat = 2 heat"));

    let made = "(define heats (list \"heat = 0\" \"heat < 0\")) (define doors (append '(\"door\") '(\"NOT door\")))
                (define goal-list (except (goal-product heats doors) '((\"heat < 0\" \"door\"))))";
    assert!(totals(made, &[]).ends_with("1 undischarged test goals:((heat < 0 AND NOT door))"));

    let purposeful = "(define goal-list '(\"heat > 0\")) (define purpose-list '(\"heat = 3\"))";
    assert!(totals(purposeful, &[]).starts_with("1 tests generated; total length 1 /"));
    assert!(totals(purposeful, &["--testpurpose"]).starts_with("1 tests generated; total length 3 /"));
    let (plain, full) = (atg(purposeful, &[]).stdout, atg(purposeful, &["--fullpath"]).stdout);
    assert!(plain.contains("door = false") && !plain.contains("heat") && full.contains("heat = 1"), "{plain}");
}

#[test]
fn a_context_operand_may_carry_actuals() {
    let sandbox = Sandbox::with(&[("ring.sal", crate::support::RING), ("g.scm", "(define goal-list '(\"x = 4\"))")]);
    let printed = |args: &[&str]| sandbox.run(&[&["legacy"], args].concat()).stdout;
    assert!(printed(&["sal-atg", "g.scm", "ring{4}", "m"]).contains("All test goals discharged."));
    assert!(printed(&["sal-atg", "--module=ring{3}!m", "g.scm"]).starts_with("No tests generated"));
    assert_eq!(printed(&["sal-smc", "ring{4 - 1}", "small"]), "proved.\n");
}

#[test]
fn sal_atg_runs_no_scheme_and_says_where_it_stops() {
    let doubling = (0..40).map(|_| "(define a (append a a))\n").collect::<String>();
    let files = [
        "(define goal-list\n  (system \"touch here\"))",
        "(display \"hello\")",
        "(define goal-list '(\"heat > 1\"",
        "(define goal-list '(g0))",
        "(define others '())",
        "(define goal-list '(\"haet > 1\"))",
        &format!("(define a '(\"door\"))\n{doubling}"),
        &"(".repeat(100_000),
    ];
    let errors = files.map(|goals| atg(goals, &[])).map(|run| format!("{} {}", run.status, run.stderr));
    insta::assert_snapshot!(errors.concat());
}
