//! Test generation from an editor.

use serde_json::json;

use crate::support::{COUNTER, Sandbox};

#[test]
fn tests_come_with_the_places_of_their_goals() {
    let text = COUNTER.replace("x = 3 -->", "x = 5 -->");
    let sandbox = Sandbox::with(&[("counter.sal", &text)]);
    let (mut editor, uri) = sandbox.editing("counter.sal", json!({"verifyOn": "demand"}));
    let answer = editor.request("sal/tests", json!({"uri": uri, "module": "m", "cover": "commands"}));
    assert_eq!(answer["summary"], "1 test, 1 step in all: 1 of 2 goals covered, 1 unreachable");
    assert_eq!(answer["tests"], json!([{"name": "test 1", "steps": 1, "covers": [0]}]));
    assert!(editor.covered(&uri, &answer["goals"][1]["location"]["range"]).starts_with("reset"));
    sandbox.write("tests.json", answer["json"].as_str().unwrap());
    assert_eq!(sandbox.run(&["replay", "tests.json"]).status, 0);

    editor.request("workspace/executeCommand", json!({"command": "sal.tests", "arguments": [uri, "m"]}));
    assert_eq!(editor.diagnostic(&uri, "uncovered")["message"], "no run of `m` reaches this: command `reset`");
    editor.replace(&uri, "x = 5", "x = 3");
    assert!(!editor.codes(&uri).contains(&"uncovered".to_owned()));
}
