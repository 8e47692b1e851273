//! `deny`, waivers, what `salcheck.toml` adds to a run, and the report that is signed.

use serde_json::{Value, json};

use crate::support::{COUNTER, ENDLESS, Finished, RING, Sandbox};

/// Both spares are dead. Each `%N` is a place for a directive.
const PUMP: &str = "%1
pump: CONTEXT = BEGIN
  %2
  m: MODULE = BEGIN
    OUTPUT x: [0..3]
    INITIALIZATION x = 0
    TRANSITION
    %3
    [ spare: x = 3 --> x' = 0 %4
    [] run: x < 2 --> x' = 1 - x
    %5
    [] other_spare: x = 2 -->
         x' = 0
    ]
  END;
  %6
  low: THEOREM m |- G(x < 2);
END
";

fn pump(place: u8, directive: &str) -> String {
    PUMP.replace(&format!("%{place}"), &format!("% salcheck: {directive}"))
}

/// The status, and each diagnostic as its code, its line, and what the gate made of it.
fn judged(run: Finished) -> (i32, String) {
    let describe = |it: &Value| {
        let fate = if it["denied"] == true { "denied" } else { it["waived"].as_str().unwrap_or("-") };
        format!("{} {} {fate}", it["code"].as_str().unwrap(), it["line"])
    };
    (run.status, run.json()["diagnostics"].as_array().unwrap().iter().map(describe).collect::<Vec<_>>().join(", "))
}

fn gate(model: &str, args: &[&str]) -> (i32, String) {
    judged(Sandbox::with(&[("pump.sal", model)]).report(&[args, &["pump.sal", "--deny", "warnings"]].concat()))
}

#[test]
fn denied_warnings_fail_the_run_in_every_format() {
    let sandbox = Sandbox::with(&[("pump.sal", PUMP)]);
    assert_eq!(judged(sandbox.report(&["pump.sal"])), (0, "dead-command 9 -, dead-command 12 -".into()));
    sandbox.write("salcheck.toml", "deny = 'warnings'");
    assert_eq!(judged(sandbox.report(&["pump.sal"])), (1, "dead-command 9 denied, dead-command 12 denied".into()));
    assert_eq!(sandbox.report(&["pump.sal", "--deny", "nothing"]).status, 0);
    for (format, failure) in [
        ("human", "error[dead-command]"),
        ("github", "::error file=pump.sal,line=9"),
        ("junit", "<failure type=\"dead-command\""),
        ("sarif", "\"level\": \"error\""),
    ] {
        let run = sandbox.run(&["pump.sal", "--format", format]);
        assert!(run.status == 1 && run.stdout.contains(failure), "{}", run.stdout);
    }
    assert_eq!(gate(&pump(1, "tmeout 3"), &["lint"]), (1, "unknown-directive 1 denied".into()));
}

#[test]
fn a_waiver_covers_what_it_stands_above() {
    let waived = |place| gate(&pump(place, "waive dead-command: why"), &[]);
    for place in [1, 2] {
        assert_eq!(waived(place), (0, "dead-command 9 why, dead-command 12 why".into()));
    }
    for place in [3, 4] {
        assert_eq!(waived(place), (1, "dead-command 9 why, dead-command 12 denied".into()));
    }
    assert_eq!(waived(5), (1, "dead-command 9 denied, dead-command 12 why".into()));
    assert_eq!(waived(6), (1, "dead-command 9 denied, dead-command 12 denied, unused-waiver 16 denied".into()));
}

#[test]
fn a_waiver_needs_a_reason_and_hides_no_refutation_or_error() {
    for text in ["dead-command", "dead-command:", "refuted: why", "no-initial-state: why", "unused-waiver: why"] {
        assert_eq!(gate(&pump(1, &format!("waive {text}")), &["lint"]), (2, "invalid-directive 1 -".into()), "{text}");
    }
    let sandbox = Sandbox::with(&[("counter.sal", COUNTER), ("salcheck.toml", "waive = 'unknown: why'")]);
    assert_eq!(judged(sandbox.report(&["."])), (1, "unused-waiver 1 -".into()));
    sandbox.write("counter.sal", COUNTER.replace("G(x /= 2)", "G(y)"));
    assert_eq!(sandbox.report(&["."]).status, 2);
}

#[test]
fn a_known_unknown_passes_and_stays_unknown() {
    let sandbox = Sandbox::with(&[("endless.sal", ENDLESS)]);
    let args = ["endless.sal", "--assertion", "endless", "--depth", "2"];
    assert_eq!(sandbox.report(&args).status, 3);
    sandbox.write("salcheck.toml", "[files.'endless.sal'.assertions.endless]\nwaive = 'unknown: covered by test 4'");
    let run = sandbox.report(&args);
    assert_eq!((run.status, &*run.verdicts()), (0, "endless unknown(depth)"));
    assert_eq!(run.result("endless")["waived"], "covered by test 4");
    let sarif = sandbox.run(&[&args[..], &["--format", "sarif"]].concat()).json();
    assert_eq!(sarif["runs"][0]["results"][0]["suppressions"][0]["justification"], "covered by test 4");
}

#[test]
fn only_a_run_of_all_that_a_waiver_covers_calls_it_unused() {
    let project = "deny = 'warnings'\nwaive = ['dead-command: why', 'lost-step: stale']";
    let healthy = RING.replace("ring{N: NATURAL}", "% salcheck: instance 2\nring{N: NATURAL}");
    let healthy = healthy.replace("x <= 3", "x = N => X(x = 0)");
    let sandbox = Sandbox::with(&[("pump.sal", PUMP), ("ring.sal", &healthy), ("salcheck.toml", project)]);
    let whole = (1, "dead-command 9 why, dead-command 12 why, unused-waiver 2 denied".to_owned());
    assert_eq!(judged(sandbox.report(&["."])), whole);
    for part in [&["ring.sal"][..], &["lint", "."], &[".", "--assertion", "small"], &[".", "--no-hollow-checks"]] {
        assert_eq!(judged(sandbox.report(part)), (0, String::new()), "{part:?}");
    }
    for shard in [1, 2] {
        let run = sandbox.report(&[".", "--shard", &format!("{shard}/2")]);
        assert_eq!(run.status, 0);
        sandbox.write(&format!("{shard}.json"), run.stdout);
    }
    assert_eq!(judged(sandbox.report(&["merge", "1.json", "2.json"])), whole);
}

#[test]
fn a_sweep_gives_each_warning_once() {
    let model = PUMP.replace("pump:", "pump{N: NATURAL}:").replace("x = 3", "x = N");
    let sandbox = Sandbox::with(&[("pump.sal", &model)]);
    let report = sandbox.report(&["pump.sal", "--instance", "1..3"]).json();
    let instances: Vec<&Value> = report["diagnostics"].as_array().unwrap().iter().map(|it| &it["instances"]).collect();
    assert_eq!(instances, [&json!(["2", "3"]), &json!(["1", "2", "3"])]);
    let text = sandbox.run(&["pump.sal", "--instance", "1..3"]).stdout;
    assert!(text.matches("warning[").count() == 2 && text.contains("of instances {2}, {3}\n"), "{text}");
}

#[test]
fn the_project_file_asks_for_deadlock_checks() {
    let stops = RING.replace("x' = IF x < N THEN x + 1 ELSE 0 ENDIF", "[ x < N --> x' = x + 1 ]");
    let project = "[files.'ring.sal']\ndeadlock = 'm'\ninstance = '2'\n[files.'pump.sal']\ndeadlock = ['m']";
    let sandbox = Sandbox::with(&[("ring.sal", &stops), ("pump.sal", PUMP), ("salcheck.toml", project)]);
    let run = sandbox.report(&["."]);
    assert_eq!((run.status, &*run.verdicts()), (1, "m proved, low proved, m{2} refuted, small{2} proved"));
    assert_eq!(sandbox.report(&["ring.sal", "--assertion", "small"]).verdicts(), "small{2} proved");
    sandbox.write("salcheck.toml", "deadlock = 'absent'");
    assert_eq!(sandbox.report(&["pump.sal"]).verdicts(), "absent error, low proved");
}

#[test]
fn the_context_path_is_relative_to_the_project_file() {
    let user = "user: CONTEXT = BEGIN t: THEOREM ring{2}!m |- G(x = 2 => X(x = 0)); END";
    let sandbox = Sandbox::with(&[("p/models/user.sal", user), ("p/lib/ring.sal", RING)]);
    let codes = |project: &str| {
        sandbox.write("p/salcheck.toml", project);
        sandbox.report(&["p/models/user.sal"]).codes()
    };
    assert_eq!(codes("context-path = ['lib']"), [""; 0]);
    assert_eq!(codes("context-path = ['lbi', 'lib']"), ["unknown-setting"]);
    let absolute = codes(&format!("context-path = '{}'", sandbox.path("p/lib").display()));
    assert_eq!(absolute, ["unknown-context", "invalid-setting"]);
}

#[test]
fn the_report_says_what_was_checked_and_on_what() {
    let above = "% Not this.\n\n  % The ring <stays>\n  % salcheck: requirement SYS-10, SYS-9\n  % small.\n  small:";
    let sandbox = Sandbox::with(&[("ring.sal", &RING.replace("small:", above)), ("salcheck.toml", "timeout = 50\n")]);
    let run = sandbox.report(&["ring.sal", "--instance", "2", "--no-por", "--certificate", "proofs"]);
    let result = run.result("small");
    assert_eq!(result["requirements"], json!(["SYS-10", "SYS-9"]));
    assert_eq!(result["comment"], "The ring <stays>\nsmall.");
    assert_eq!(result["formula"], "m |- G(x <= 3)");
    assert_eq!(result["parameters"], json!([{"name": "N", "value": "2"}]));
    assert_eq!(result["settings"], json!(["timeout 50", "no-por"]));
    let sha256 = "2c01fcaa688f62893063dbd444f63d4fbfda0528520ec7bfb61c293800ae4b2a";
    assert_eq!(run.json()["inputs"][1], json!({"file": "salcheck.toml", "sha256": sha256}));

    sandbox.write("run.json", &run.stdout);
    assert_eq!(sandbox.run(&["merge", "run.json", "--report", "page.html"]).status, 0);
    let page = sandbox.read("page.html");
    let version = format!("salcheck {}, build", env!("CARGO_PKG_VERSION"));
    for part in ["The ring &lt;stays&gt;", "G(x &lt;= 3)", "N = 2", "ring.2.small.smt2", "--no-por", sha256, &version] {
        assert!(page.contains(part), "{part} is not in {page}");
    }
    assert!(page.find("<td>SYS-9<").unwrap() < page.find("<td>SYS-10<").unwrap());
}
