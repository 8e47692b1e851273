//! What the server gives the views of an editor.

use serde_json::{Value, json};

use super::editor::{STATUS, position};
use super::on_demand;
use super::proofs::lenses;
use crate::pictures::PLANT;
use crate::support::{COUNTER, RING, Sandbox, TANK};

#[test]
fn each_instance_can_be_opened() {
    let sandbox = Sandbox::with(&[("ring.sal", &format!("% salcheck: instance 3..5\n{RING}"))]);
    let (mut editor, uri) = sandbox.editing("ring.sal", json!({}));
    editor.expect(&uri, "small refuted");
    let expected = json!([
        {"instance": "3", "status": "proved", "hasTrace": false},
        {"instance": "4", "status": "refuted", "hasTrace": true},
        {"instance": "5", "status": "refuted", "hasTrace": true},
    ]);
    let is_open = |it: &Value| it["status"] == "queued" || it["status"] == "running";
    let mut instances = || editor.request("sal/instances", json!({"uri": uri, "name": "small"}));
    let settled = std::iter::repeat_with(&mut instances).find(|all| !all.as_array().unwrap().iter().any(is_open));
    assert_eq!(settled, Some(expected));
    let fifth = editor.request("sal/result", json!({"uri": uri, "name": "small", "instance": "5"}));
    assert_eq!(fifth["result"]["instance"], "5");

    assert_eq!(editor.request("sal/instances", json!({"uri": uri}))[1]["instance"], "4");
    let about = json!({"uri": uri, "module": "m", "instance": "5", "steps": 5});
    let run = editor.request("sal/simulate", about.clone())["result"].take();
    assert_eq!((&run["instance"], &run["trace"]["states"][5]["values"]["x"]), (&json!("5"), &json!("5")));
    assert_eq!(editor.request("sal/deadlock", about)["result"]["instance"], "5");
    let plots = editor.request("sal/plots", json!({"trace": run["trace"]}));
    assert_eq!(plots["variables"][0]["places"], json!([0.0, 0.2, 0.4, 0.6, 0.8, 1.0]));
}

#[test]
fn a_lens_offers_only_what_can_work() {
    let broken = COUNTER.replace("x + 1", "y + 1");
    let composed = TANK.replace("  low:", "  outer: MODULE = m;\n  low:");
    let sandbox = Sandbox::with(&[("ring.sal", RING), ("counter.sal", &broken), ("tank.hsal", &composed)]);
    let offered = |name: &str| {
        let (mut editor, uri) = sandbox.editing(name, json!({"verifyOn": "demand", "richClient": true}));
        let lenses = lenses(&mut editor, &uri);
        ["Simulate", "Check for deadlock", "Picture"]
            .map(|title| lenses.iter().filter(|it| it.starts_with(title)).count())
    };
    assert_eq!(["ring.sal", "counter.sal", "tank.hsal"].map(offered), [[0, 0, 0], [0, 0, 0], [0, 2, 2]]);
    sandbox.write("ring.sal", format!("% salcheck: instance 2\n{RING}"));
    assert_eq!(offered("ring.sal"), [1, 1, 1]);
}

#[test]
fn no_hint_touches_the_word_that_is_being_typed() {
    let sandbox = Sandbox::with(&[("counter.sal", COUNTER)]);
    let (mut editor, uri) = sandbox.editing("counter.sal", on_demand());
    let start = COUNTER.rfind("END").unwrap();
    editor.edit(&uri, start..start, "\n");
    for (at, key) in "third: THEOREM m |- G(x >= 0) AND TRUE;".char_indices() {
        editor.edit(&uri, start + at..start + at, &key.to_string());
        let text = editor.text(&uri).to_owned();
        let range = json!({"start": position(&text, 0), "end": position(&text, text.len())});
        let hints = editor.ask_at("inlayHint", &uri, "m", json!({"range": range}));
        let before = |hint: &Value| text[..super::editor::offset(&text, &hint["position"])].chars().last().unwrap();
        let marks: String = hints.as_array().unwrap().iter().map(before).collect();
        assert!(marks.starts_with(";;") && !marks.contains(char::is_alphanumeric), "{marks} in {text}");
        assert!(key != ';' || marks == ";;;");
    }
}

#[test]
fn a_picture_points_into_the_text_as_it_is_now() {
    let sandbox = Sandbox::with(&[("plant.sal", PLANT)]);
    let (mut editor, uri) = sandbox.editing("plant.sal", on_demand());
    editor.replace(&uri, "  Phase:", "\n\n  Phase:");
    let command = json!({"command": "sal.picture", "arguments": [uri, "whole", "phases[1]"]});
    let answer = editor.request("workspace/executeCommand", command);
    let start = &answer["picture"]["machine"]["edges"][0];
    assert_eq!(
        (&start["title"], &start["command"]["line"], &answer["version"]),
        (&json!("start"), &json!(12), &json!(2))
    );
    assert!(answer["dot"].as_str().unwrap().contains("s0 -> s1 [label=\"start\" style=solid]"));
}

#[test]
fn reports_of_many_assertions_are_few() {
    const COUNT: usize = 500;
    let many: String = (0..COUNT).map(|n| format!("  a{n}: THEOREM m |- G(x /= {});\n", n + 4)).collect();
    let sandbox = Sandbox::with(&[("counter.sal", &COUNTER.replace("  bounded:", &format!("{many}  bounded:")))]);
    let started = std::time::Instant::now();
    let (mut editor, uri) = sandbox.editing("counter.sal", json!({"timeout": 600}));
    let is_settled = |all: String| all.matches("proved").count() == COUNT + 1 && all.contains("refuted");
    editor.wait("all verdicts", |editor| editor.statuses(&uri).is_some_and(is_settled));
    // A slower machine only allows more.
    let reports = editor.heard.iter().filter(|it| it["method"] == STATUS).count() as u64;
    assert!(reports <= 3 + started.elapsed().as_secs(), "{reports} in {:?}", started.elapsed());
}
