//! Cut sets, bounds and coverage from an editor.

use serde_json::{Value, json};

use super::editor::Editor;
use super::on_demand;
use crate::questions::TANK;
use crate::support::Sandbox;

fn offered(editor: &mut Editor, uri: &str, needle: &str) -> Vec<Value> {
    let actions = editor.ask_at("codeAction", uri, needle, json!({"context": {"diagnostics": []}}));
    actions.as_array().unwrap().iter().map(|action| action["command"].clone()).collect()
}

fn titles(commands: &[Value]) -> Vec<&str> {
    commands.iter().map(|command| command["title"].as_str().unwrap()).collect()
}

#[test]
fn an_edit_ends_a_search_that_has_no_end() {
    let text =
        "c: CONTEXT = BEGIN m: MODULE = BEGIN OUTPUT n: INTEGER INITIALIZATION n = 0 TRANSITION n' = n + 1 END; END";
    let sandbox = Sandbox::with(&[("c.sal", &format!("% salcheck: timeout 3600\n{text}"))]);
    let (mut editor, uri) = sandbox.editing("c.sal", on_demand());
    let greatest = offered(&mut editor, &uri, "n: INTEGER").remove(0);
    let id = editor.ask("workspace/executeCommand", greatest);
    editor.hover(&uri, "n = 0");
    editor.replace(&uri, "n + 1", "n + 2");
    assert_eq!(editor.answer(id)["error"]["code"], -32801);
}

#[test]
fn code_actions_ask_and_diagnostics_answer() {
    let sandbox = Sandbox::with(&[("tank.sal", TANK)]);
    let (mut editor, uri) = sandbox.editing("tank.sal", on_demand());
    let about_one = offered(&mut editor, &uri, "never_full");
    let expected = [
        "Which faults break `never_full`?",
        "For which values of `limit` does `never_full` hold?",
        "For which values of `rate` does `never_full` hold?",
    ];
    assert_eq!(titles(&about_one), expected);
    assert_eq!(offered(&mut editor, &uri, "G(level"), [Value::Null; 0]);

    let answer = editor.request("workspace/executeCommand", about_one[0].clone());
    assert_eq!(answer["answers"][0]["cut_sets"][1]["faults"], json!(["blind[1]", "blind[2]"]));
    let summary = "`never_full{limit = 6, rate = 2}`: 2 minimal cut sets, and no other of any order";
    assert_eq!(editor.diagnostic(&uri, "cut-sets")["message"], summary);

    let about_level = offered(&mut editor, &uri, "level: REAL");
    assert_eq!(
        titles(&about_level),
        ["What is the greatest `level` of `tank`?", "What is the least `level` of `tank`?"]
    );
    editor.request("workspace/executeCommand", about_level[1].clone());
    assert!(editor.diagnostic(&uri, "bound")["message"].as_str().unwrap().ends_with("is 0, at the start"));

    let about_all = offered(&mut editor, &uri, "tank{").pop().unwrap();
    assert_eq!(about_all["title"], "Which guards and assignments does no proof need?");
    editor.request("workspace/executeCommand", about_all);
    editor.diagnostic(&uri, "coverage");
    let marks = editor.diagnostics(&uri).to_vec();
    let unneeded = marks.iter().filter(|it| it["message"] == "no proof needs this assignment");
    assert_eq!(unneeded.map(|it| editor.covered(&uri, &it["range"])).collect::<Vec<_>>(), ["lamp' = TRUE"]);

    editor.replace(&uri, "lamp' = TRUE", "lamp' = FALSE");
    assert_eq!(editor.codes(&uri), [""; 0]);
}
