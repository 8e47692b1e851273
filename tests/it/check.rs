//! Verdicts, exit statuses and the report for people.

use serde_json::json;

use crate::support::{COUNTER, ENDLESS, RING, Sandbox};

/// `goal` is inductive only together with `lemma`. `wrong` is false, and would imply `absurd`.
pub const CHAIN: &str = "chain: CONTEXT = BEGIN
  m: MODULE = BEGIN
    OUTPUT x, y: INTEGER
    INITIALIZATION x = 0; y = 0
    TRANSITION x' = x + 1; y' = y + x
  END;
  goal: THEOREM m |- G(y >= 0);
  lemma_x: LEMMA m |- G(x >= 0);
  wrong: LEMMA m |- G(x < 20);
  absurd: THEOREM m |- G(x < 30);
END
";

/// Replaces each time, such as `0.02 s`.
fn without_times(text: &str) -> String {
    let line = |line: &str| match line.strip_suffix(" s)").and_then(|start| start.rsplit_once(' ')) {
        Some((start, _)) => format!("{start} TIME)\n"),
        None => format!("{line}\n"),
    };
    text.lines().map(line).collect()
}

#[test]
fn json_has_verdicts_and_the_trace_with_its_commands() {
    let run = Sandbox::with(&[("counter.sal", COUNTER)]).report(&["counter.sal"]);
    assert_eq!((run.status, &*run.verdicts()), (1, "bounded proved, never_two refuted"));
    let result = run.result("never_two");
    assert_eq!(
        (&run.json()["schema"], &result["file"], &result["line"]),
        (&json!(1), &json!("counter.sal"), &json!(11))
    );
    let states = result["trace"]["states"].as_array().unwrap();
    assert_eq!(states.iter().map(|state| &state["values"]["x"]).collect::<Vec<_>>(), ["0", "1", "2"]);
    assert_eq!(states[0]["commands"], json!([]));
    assert_eq!((&states[1]["commands"][0]["label"], &states[1]["commands"][0]["line"]), (&json!("up"), &json!(6)));
}

#[test]
fn a_counterexample_is_a_table_under_an_excerpt() {
    let sandbox = Sandbox::with(&[("counter.sal", COUNTER)]);
    let run = sandbox.run(&["check", "counter.sal", "--engine", "bmc", "--assertion", "never_two"]);
    insta::assert_snapshot!(without_times(&run.stdout));
}

#[test]
fn a_failed_induction_is_not_shown_as_a_violation() {
    let sandbox = Sandbox::with(&[("chain.sal", CHAIN)]);
    let args = ["chain.sal", "--engine", "kind", "--depth", "1", "--no-lemmas", "--assertion", "absurd"];
    let human = sandbox.run(&args);
    assert_eq!(human.status, 3);
    assert!(human.stdout.contains("Counterexample to induction (not a violation"), "{}", human.stdout);
    let result = sandbox.report(&args).result("absurd");
    assert_eq!((&result["trace"], &result["witness"]["kind"]), (&json!(null), &json!("induction")));
}

#[test]
fn unselected_assertions_serve_as_lemmas_only_once_proved() {
    let sandbox = Sandbox::with(&[("chain.sal", CHAIN)]);
    let kind = |more: &[&str]| sandbox.report(&[&["chain.sal", "--engine", "kind", "--depth", "1"], more].concat());
    let helped = kind(&["--assertion", "goal"]);
    assert_eq!((helped.status, &helped.result("goal")["lemmas"]), (0, &json!(["lemma_x"])));
    assert_eq!(kind(&["--assertion", "goal", "--no-lemmas"]).verdicts(), "goal unknown(depth)");
    assert_eq!(kind(&["--assertion", "goal", "--no-lemmas", "--lemma", "lemma_x"]).verdicts(), "goal proved");
    assert_eq!(kind(&["--assertion", "absurd", "--lemma", "wrong"]).verdicts(), "absurd unknown(depth)");
}

#[test]
fn an_assumption_makes_a_proof_conditional_and_does_not_prove_itself() {
    let sandbox = Sandbox::with(&[("chain.sal", CHAIN)]);
    let run = sandbox.report(&["chain.sal", "--engine", "kind", "--depth", "1", "--assume", "wrong"]);
    assert_eq!(
        (&run.result("absurd")["status"], &run.result("absurd")["assumed"]),
        (&json!("conditional"), &json!(["wrong"]))
    );
    assert_eq!((run.status, &run.result("wrong")["status"]), (3, &json!("unknown")));
}

#[test]
fn an_error_costs_only_the_assertions_that_it_touches() {
    let sandbox = Sandbox::with(&[("counter.sal", &COUNTER.replace("x /= 2", "z /= 2"))]);
    let run = sandbox.report(&["counter.sal"]);
    assert_eq!((run.status, &*run.verdicts()), (2, "bounded proved, never_two error"));
    assert_eq!(run.json()["diagnostics"][0]["line"], 11);
    let lint = sandbox.report(&["lint", "counter.sal"]);
    assert_eq!((lint.status, lint.codes(), &*lint.verdicts()), (2, run.codes(), ""));
}

#[test]
fn a_selection_of_nothing_is_an_error() {
    let sandbox = Sandbox::with(&[("counter.sal", COUNTER), ("empty/notes.txt", "")]);
    for (args, code) in [
        (&["empty"][..], "no-models"),
        (&["lint", "empty"], "no-models"),
        (&["counter.sal", "--assertion", "bounded", "--assertion", "bonded"], "no-such-assertion"),
        (&["counter.sal", "--assertion", "bounded", "--assume", "nothing"], "no-such-assertion"),
        (&["counter.sal", "--assertion", "bounded", "--instance", "3"], "unused-instance"),
    ] {
        let run = sandbox.report(args);
        assert_eq!((run.status, run.codes()), (2, vec![code.to_owned()]), "{args:?}");
    }
    assert_eq!(sandbox.report(&["missing.sal"]).status, 2);
    assert_eq!(sandbox.run(&["counter.sal", "--timeout", "nan"]).status, 2);
}

#[test]
fn slips_on_the_command_line_are_named() {
    let sandbox = Sandbox::with(&[("ring.sal", RING)]);
    for (line, words) in [
        ("chek ring.sal", "did you mean `check`?"),
        ("--quiet lint ring.sal", "before the options"),
        ("simulate ring.sal --module m --instance 1..2", "not a sweep"),
    ] {
        let run = sandbox.run(&line.split(' ').collect::<Vec<_>>());
        assert!(run.status == 2 && run.stderr.contains(words), "{line}: {}", run.stderr);
    }
}

#[test]
fn a_hard_module_times_out_and_holds_up_no_other() {
    let run = Sandbox::with(&[("endless.sal", ENDLESS)]).report(&["endless.sal", "--timeout", "3", "--jobs", "1"]);
    assert_eq!((run.status, &*run.verdicts()), (3, "endless unknown(timeout), easy proved"));
}

#[test]
fn deadlock_reports_the_module_and_the_stuck_state() {
    let stuck = COUNTER.replace("x = 3 -->", "x = 4 -->");
    let sandbox = Sandbox::with(&[("counter.sal", COUNTER), ("stuck/counter.sal", &stuck)]);
    assert_eq!(sandbox.report(&["deadlock", "counter.sal", "--module", "m"]).verdicts(), "m proved");
    let run = sandbox.report(&["deadlock", "stuck/counter.sal", "--module", "m"]);
    assert_eq!((run.status, &run.result("m")["trace"]["states"][3]["values"]["x"]), (1, &json!("3")));
    assert!(
        sandbox.run(&["deadlock", "stuck/counter.sal", "--module", "m"]).stdout.contains("`m` can deadlock in 3 steps")
    );
    assert_eq!(sandbox.report(&["deadlock", "counter.sal", "--module", "nothing"]).status, 2);
}

#[test]
fn simulate_prints_a_run_of_the_length_asked_for() {
    let run = Sandbox::with(&[("ring.sal", RING)]).report(&[
        "simulate",
        "ring.sal",
        "--module",
        "m",
        "--instance",
        "2",
        "--steps",
        "4",
    ]);
    let report = run.json();
    let values: Vec<_> =
        report["trace"]["states"].as_array().unwrap().iter().map(|state| &state["values"]["x"]).collect();
    assert_eq!(values, ["0", "1", "2", "0", "1"]);
}

#[test]
fn export_writes_each_format() {
    let sandbox = Sandbox::with(&[("ring.sal", RING)]);
    for (format, sign) in [("smv", "MODULE main"), ("promela", "ltl property"), ("chc", "HORN")] {
        let run = sandbox.run(&["export", "ring.sal", "--instance", "2", "--assertion", "small", "--to", format]);
        assert!(run.status == 0 && run.stdout.contains(sign), "{format}: {}{}", run.stdout, run.stderr);
    }
    assert_eq!(sandbox.run(&["export", "ring.sal", "--assertion", "large", "--to", "chc"]).status, 2);
}

#[test]
fn quiet_shows_only_failures_and_verbose_expected_traces() {
    let expected = COUNTER.replace("  never_two", "  % salcheck: expect refuted\n  never_two");
    let sandbox = Sandbox::with(&[("counter.sal", COUNTER), ("ok/counter.sal", &expected)]);
    assert_eq!(sandbox.run(&["ok", "--quiet"]).stdout, "");
    assert_eq!(sandbox.run(&["counter.sal", "--quiet"]).stdout.lines().count(), 1);
    assert!(!sandbox.run(&["ok"]).stdout.contains("Counterexample"));
    assert!(sandbox.run(&["ok", "--verbose"]).stdout.contains("Counterexample"));
}

#[test]
fn no_color_beats_everything() {
    let sandbox = Sandbox::with(&[("counter.sal", COUNTER)]);
    let is_coloured = |variables: &[(&str, &str)]| {
        sandbox.command(&["counter.sal"]).envs(variables.iter().copied()).output().unwrap().stdout.contains(&0x1b)
    };
    assert!(!is_coloured(&[]));
    assert!(is_coloured(&[("CLICOLOR_FORCE", "1")]));
    assert!(!is_coloured(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]));
}

#[test]
fn statistics_count_the_reachable_states() {
    let run =
        Sandbox::with(&[("ring.sal", RING)]).report(&["ring.sal", "--instance", "2", "--engine", "bdd", "--stats"]);
    assert_eq!(run.json()["statistics"][0]["engines"][0]["reachable_states"], "3");
}

#[test]
fn completions_and_the_manual_know_the_options() {
    let sandbox = Sandbox::with(&[]);
    assert!(sandbox.run(&["completions", "bash"]).stdout.contains("--show-invariant"));
    assert!(sandbox.run(&["man"]).stdout.contains(".TH salcheck 1"));
    let page = std::fs::read_to_string(crate::support::repository().join("docs/command-line.md")).unwrap();
    let help = sandbox.run(&["check", "--help"]).stdout;
    for option in help.split_whitespace().filter(|word| word.starts_with("--") && *word != "--help") {
        assert!(page.contains(option), "{option} is not documented");
    }
}
