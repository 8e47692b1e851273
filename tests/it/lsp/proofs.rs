use serde_json::{Value, json};

use super::editor::{Editor, STATUS};
use super::{on_demand, whole};
use crate::support::{COUNTER, ENDLESS, RING, Sandbox};

const AS_WRITTEN: &str = "bounded proved, never_two refuted";

pub fn lenses(editor: &mut Editor, uri: &str) -> Vec<String> {
    let lenses = editor.request("textDocument/codeLens", whole(uri));
    let words = |it: &Value| format!("{} -> {}", it["title"].as_str().unwrap(), it["command"].as_str().unwrap());
    lenses.as_array().unwrap().iter().map(|lens| words(&lens["command"])).collect()
}

/// Each note with the first word at its place.
pub fn steps(editor: &Editor, uri: &str, diagnostic: &Value) -> Vec<String> {
    let step = |note: &Value| {
        let word = editor.covered(uri, &note["location"]["range"]).split(':').next().unwrap();
        format!("{word} <- {}", note["message"].as_str().unwrap())
    };
    diagnostic["relatedInformation"].as_array().unwrap().iter().map(step).collect()
}

#[test]
fn a_model_is_proved_broken_and_mended() {
    let sandbox = Sandbox::with(&[("counter.sal", &COUNTER.replace("x /= 2", "x >= 0"))]);
    let (mut editor, uri) = sandbox.editing("counter.sal", json!({}));
    editor.expect(&uri, "bounded proved, never_two proved");

    editor.replace(&uri, "x + 1", "x + 2");
    assert_eq!(editor.first_statuses(&uri), ["queued", "queued"]);
    editor.expect(&uri, "bounded refuted, never_two proved");
    let refuted = editor.diagnostic(&uri, "refuted");
    assert_eq!((editor.covered(&uri, &refuted["range"]), &refuted["severity"]), ("bounded", &json!(1)));
    let expected =
        ["bounded <- initially: x = 0", "up <- step 1, m.up: x = 2", "up <- step 2 (it fails here), m.up: x = 4"];
    assert_eq!(steps(&editor, &uri, &refuted), expected);

    editor.replace(&uri, "x + 2", "x + 1");
    editor.expect(&uri, "bounded proved, never_two proved");
    assert_eq!(editor.diagnostics(&uri), Vec::<Value>::new());
    editor.wait("progress", |editor| editor.heard.iter().any(|it| it["params"]["value"]["kind"] == "end"));
}

#[test]
fn comments_and_layout_keep_verdicts_and_move_their_places() {
    let sandbox = Sandbox::with(&[("counter.sal", COUNTER)]);
    let (mut editor, uri) = sandbox.editing("counter.sal", json!({}));
    editor.expect(&uri, AS_WRITTEN);
    for (old, new) in [("  m:", "  % One.\n  spare: NATURAL = 1;\n  m:"), ("up: x <", "% Two 𝔸.\n up:  x  <")] {
        editor.replace(&uri, old, new);
        assert_eq!(editor.first_statuses(&uri), ["proved", "refuted"]);
    }
    let refuted = editor.diagnostic(&uri, "refuted");
    assert_eq!(steps(&editor, &uri, &refuted)[1], "up <- step 1, m.up: x = 1");

    sandbox.write("counter.sal", editor.text(&uri));
    let fresh = sandbox.report(&["--no-cache", sandbox.path("counter.sal").to_str().unwrap()]).result("never_two");
    let kept = editor.result(&uri, "never_two");
    assert_eq!((&kept["trace"], &kept["line"]), (&fresh["trace"], &fresh["line"]));
}

#[test]
fn the_cache_is_shared_with_the_command_line_and_agrees_with_fresh_results() {
    let sandbox = Sandbox::with(&[("counter.sal", COUNTER)]);
    let fresh = sandbox.report(&[sandbox.path("counter.sal").to_str().unwrap()]);
    let (mut editor, uri) = sandbox.editing("counter.sal", json!({}));
    editor.expect(&uri, AS_WRITTEN);
    for name in ["bounded", "never_two"] {
        let (cached, fresh) = (editor.result(&uri, name), fresh.result(name));
        assert_eq!((&cached["cached"], &fresh["cached"]), (&json!(true), &json!(false)));
        for field in ["status", "trace", "lemmas", "invariant", "line"] {
            assert_eq!(cached[field], fresh[field], "{field}");
        }
    }
}

#[test]
fn verification_waits_for_a_save_or_a_demand() {
    let sandbox = Sandbox::with(&[("counter.sal", COUNTER)]);
    let (mut editor, uri) = sandbox.editing("counter.sal", json!({"verifyOn": "save"}));
    editor.expect(&uri, AS_WRITTEN);
    editor.replace(&uri, "x /= 2", "x /= 7");
    assert_eq!(editor.first_statuses(&uri), ["stale", "stale"]);
    assert!(editor.diagnostics(&uri).is_empty() && editor.result(&uri, "never_two").is_null());
    editor.notify("textDocument/didSave", whole(&uri));
    editor.expect(&uri, "bounded proved, never_two proved");

    editor.notify("workspace/didChangeConfiguration", json!({"settings": {"salcheck": on_demand()}}));
    editor.replace(&uri, "x /= 7", "x /= 1");
    editor.notify("textDocument/didSave", whole(&uri));
    editor.command("sal.verify", json!([uri, "never_two"]));
    editor.expect(&uri, "bounded stale, never_two refuted");
}

#[test]
fn one_assertion_is_cancelled_and_tried_for_longer() {
    let text = ENDLESS.replace("  easy:", "  % salcheck: engine bmc\n  twin: THEOREM grow |- G(x > -1);\n  easy:");
    let sandbox = Sandbox::with(&[("endless.sal", &text)]);
    let (mut editor, uri) = sandbox.editing("endless.sal", json!({"timeout": 600}));
    editor.expect(&uri, "endless running, twin running, easy proved");
    editor.command("sal.cancel", json!([uri, "twin"]));
    editor.expect(&uri, "endless running, twin unknown, easy proved");
    editor.command("sal.cancel", json!([uri]));
    editor.expect(&uri, "endless unknown, twin unknown, easy proved");

    editor.notify("workspace/didChangeConfiguration", json!({"settings": {"timeout": 0.1}}));
    for (command, seconds) in [("sal.verify", 0.1), ("sal.tryLonger", 0.4)] {
        let before = editor.heard.len();
        editor.command(command, json!([uri, "twin"]));
        let is_queued = |it: &Value| it["method"] == STATUS && it["params"]["assertions"][1]["status"] == "queued";
        editor.wait("a new attempt", |editor| editor.heard[before..].iter().any(is_queued));
        editor.expect(&uri, "endless unknown, twin unknown, easy proved");
        assert!(editor.result(&uri, "twin")["seconds"].as_f64().unwrap() >= seconds);
    }
    assert!(lenses(&mut editor, &uri).contains(&"Try longer -> sal.tryLonger".to_owned()));
}

#[test]
fn the_assertion_last_edited_goes_before_a_queue_of_endless_ones() {
    let endless = |n| format!("m{n}: MODULE = grow;\n% salcheck: engine bmc\na{n}: THEOREM m{n} |- G(x >= 0);\n");
    let text = ENDLESS.replace("  easy:", &format!("{}  easy:", (0..40).map(endless).collect::<String>()));
    let sandbox = Sandbox::with(&[("endless.sal", &text)]);
    let (mut editor, uri) = sandbox.editing("endless.sal", json!({"timeout": 600}));
    editor.wait("work", |editor| editor.statuses(&uri).is_some_and(|all| all.contains("running")));
    editor.replace(&uri, "G(y)", "G(NOT y)");
    editor.wait("a verdict", |editor| editor.statuses(&uri).is_some_and(|all| all.ends_with("easy refuted")));
    assert!(editor.statuses(&uri).unwrap().contains("a39 queued"));
}

#[test]
fn with_one_job_the_modules_take_turns() {
    let text = ENDLESS.replace(
        "  easy:",
        "again: MODULE = grow;\n% salcheck: engine bmc\ntwin: THEOREM again |- G(x > -1);\n  easy:",
    );
    let sandbox = Sandbox::with(&[("endless.sal", &text)]);
    let (mut editor, uri) = sandbox.editing("endless.sal", json!({"timeout": 600, "jobs": 1}));
    editor.wait("work", |editor| editor.statuses(&uri).is_some_and(|all| all.contains("running")));
    editor.replace(&uri, "G(y)", "G(NOT y)");
    editor.wait("a verdict", |editor| editor.statuses(&uri).is_some_and(|all| all.ends_with("easy refuted")));
    // With a single core there is nothing to keep to.
    let most = if sal_settings::machine_cores() > 1 { 1 } else { 3 };
    for message in editor.heard.iter().filter(|it| it["method"] == STATUS) {
        let assertions = message["params"]["assertions"].as_array().unwrap();
        assert!(assertions.iter().filter(|it| it["status"] == "running").count() <= most, "{message}");
    }
}

#[test]
fn lenses_and_hints_show_the_status() {
    let text = COUNTER.replace("  never_two", "  % salcheck: expect refuted\n  % salcheck: engine bmc\n  never_two");
    let sandbox = Sandbox::with(&[("counter.sal", &text), ("salcheck.toml", "engine = \"kind\"")]);
    let (mut editor, uri) = sandbox.editing("counter.sal", json!({"richClient": true}));
    editor.expect(&uri, AS_WRITTEN);
    assert!(editor.diagnostics(&uri).is_empty());
    insta::assert_snapshot!(lenses(&mut editor, &uri).join("\n"), @r"
    ✓ proved by kind at depth 1 -> salcheck.showProof
    refuted as expected by bmc, in 2 steps -> salcheck.showTrace
    Show trace -> salcheck.showTrace
    Simulate -> salcheck.simulate
    Check for deadlock -> salcheck.checkDeadlock
    Picture -> salcheck.showPicture
    ");
    let range = json!({"start": {"line": 0, "character": 0}, "end": {"line": 10, "character": 0}});
    let hints = editor.ask_at("inlayHint", &uri, "m", json!({"range": range}));
    assert_eq!((hints.as_array().unwrap().len(), &hints[0]["label"]), (1, &json!("✓ proved")));
    assert!(editor.hover(&uri, "bounded").ends_with("✓ proved by kind at depth 1"));

    editor.replace(&uri, "x /= 2", "x /= 9");
    editor.replace(&uri, "engine bmc", "engine kind");
    assert!(editor.diagnostic(&uri, "proved")["message"].as_str().unwrap().contains("expected to be refuted"));
}

#[test]
fn a_sweep_is_proved_only_if_every_instance_is() {
    let sandbox = Sandbox::with(&[("ring.sal", &format!("% salcheck: instance 2..3\n{RING}"))]);
    let (mut editor, uri) = sandbox.editing("ring.sal", json!({}));
    editor.expect(&uri, "small proved");
    editor.replace(&uri, "2..3", "2..4");
    editor.expect(&uri, "small refuted");
    assert_eq!(editor.result(&uri, "small")["instance"], "4");
}

#[test]
fn a_quick_fix_gives_a_parametric_context_its_instance() {
    let text = format!("% A ring.\n{RING}").replace("G(x <= 3)", "G(F(x = 0))").replace('\n', "\r\n");
    let text = text.replace("x: [0..N]", "x: [0..N], seen: ARRAY [0..N] OF BOOLEAN");
    let sandbox = Sandbox::with(&[("ring.sal", &text)]);
    let (mut editor, uri) = sandbox.editing("ring.sal", json!({}));
    editor.expect(&uri, "small unknown");
    let actions = editor.actions(&uri, "small");
    editor.apply(&uri, &actions[0]["edit"]["changes"][&uri]);
    assert!(editor.text(&uri).starts_with("% A ring.\r\n% salcheck: instance 2\r\nring{"));
    editor.expect(&uri, "small proved");
}

#[test]
fn a_module_is_simulated_and_searched_for_deadlocks() {
    let sandbox = Sandbox::with(&[("counter.sal", COUNTER)]);
    let (mut editor, uri) = sandbox.editing("counter.sal", on_demand());
    let run = editor.request("sal/simulate", json!({"uri": uri, "module": "m", "steps": 4}));
    let states = run["result"]["trace"]["states"].as_array().unwrap();
    assert_eq!(json!(states.iter().map(|it| &it["values"]["x"]).collect::<Vec<_>>()), json!(["0", "1", "2", "3", "0"]));
    assert_eq!(editor.request("sal/deadlock", json!({"uri": uri, "module": "m"}))["result"]["status"], "proved");

    editor.replace(&uri, "x < 3", "x < 1");
    editor.command("sal.deadlock", json!([uri, "m"]));
    let deadlock = editor.diagnostic(&uri, "deadlock");
    assert_eq!(steps(&editor, &uri, &deadlock)[1], "up <- step 1, m.up: x = 1");
    editor.replace(&uri, "x < 1", "x < 3");
    assert!(editor.diagnostics(&uri).is_empty());
}
