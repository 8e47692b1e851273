use serde_json::{Value, json};

use super::editor::{Editor, offsets};
use super::on_demand;
use crate::support::Sandbox;

const LIB: &str = "lib: CONTEXT = BEGIN top: INTEGER = 3; END";
const SETTINGS: &str = "[files.\"lib.sal\"]\ntimeout = 5\n";

fn user(name: &str) -> String {
    format!("{name}: CONTEXT = BEGIN k: INTEGER = lib!top; END")
}

fn project() -> Sandbox {
    Sandbox::with(&[("lib.sal", LIB), ("main.sal", &user("main")), ("salcheck.toml", SETTINGS)])
}

fn edited(text: &str, edits: &Value) -> String {
    let mut result = text.to_owned();
    for edit in edits.as_array().unwrap().iter().rev() {
        result.replace_range(offsets(text, &edit["range"]), edit["newText"].as_str().unwrap());
    }
    result
}

fn will_rename(editor: &mut Editor, sandbox: &Sandbox, old: &str, new: &str) -> Value {
    editor.request(
        "workspace/willRenameFiles",
        json!({"files": [{"oldUri": sandbox.uri(old), "newUri": sandbox.uri(new)}]}),
    )
}

#[test]
fn a_context_is_renamed_with_its_file_and_only_once() {
    let sandbox = project();
    let (mut editor, uri) = sandbox.editing("main.sal", on_demand());
    let changes = editor.ask_at("rename", &uri, "lib", json!({"newName": "base"}))["documentChanges"].take();
    for (change, name) in changes.as_array().unwrap().iter().zip(["lib.sal", "main.sal", "salcheck.toml"]) {
        assert_eq!(change["textDocument"]["uri"], sandbox.uri(name));
        assert_eq!(edited(&sandbox.read(name), &change["edits"]), sandbox.read(name).replace("lib", "base"));
    }
    assert_eq!(
        changes[3],
        json!({"kind": "rename", "oldUri": sandbox.uri("lib.sal"), "newUri": sandbox.uri("base.sal")})
    );

    editor.apply(&uri, &changes[1]["edits"]);
    assert_eq!(will_rename(&mut editor, &sandbox, "lib.sal", "base.sal"), Value::Null);
}

#[test]
fn an_editor_that_cannot_rename_files_is_told_so() {
    let (sandbox, mut params) = (project(), json!({"newName": "base"}));
    let mut editor = sandbox.editor_from(json!({"initializationOptions": on_demand()}));
    editor.open(&sandbox.uri("lib.sal"), LIB);
    params.as_object_mut().unwrap().extend(editor.at(&sandbox.uri("lib.sal"), "lib").as_object().unwrap().clone());
    let id = editor.ask("textDocument/rename", params);
    assert!(editor.answer(id)["error"]["message"].as_str().unwrap().contains("cannot rename files"));
}

#[test]
fn renaming_a_file_renames_its_context_or_says_why_not() {
    let sandbox = project();
    let mut editor = sandbox.editor_with(on_demand());
    let changes = will_rename(&mut editor, &sandbox, "lib.sal", "base.sal")["changes"].take();
    for name in ["lib.sal", "main.sal", "salcheck.toml"] {
        assert_eq!(edited(&sandbox.read(name), &changes[sandbox.uri(name)]), sandbox.read(name).replace("lib", "base"));
    }
    for (new, why) in [("my-lib.sal", "not a name"), ("old/lib.sal", "main.sal uses it"), ("lib.hsal", "main.sal:1")] {
        assert_eq!(will_rename(&mut editor, &sandbox, "lib.sal", new), Value::Null);
        editor.wait(why, |editor| editor.heard.iter().any(|it| it["params"]["message"].to_string().contains(why)));
    }
}

#[test]
fn ignored_files_and_neighbours_outside_the_workspace_are_renamed_too() {
    let sandbox = Sandbox::with(&[("in/lib.sal", LIB), ("in/.ignore", "made.sal"), ("in/made.sal", &user("made"))]);
    sandbox.write("out/lib.sal", LIB);
    let mut editor = sandbox.editor_from(json!({"rootUri": sandbox.uri("in"), "initializationOptions": on_demand()}));
    for (folder, other) in [("in", "made"), ("out", "near")] {
        let (uri, other_file) = (sandbox.uri(&format!("{folder}/lib.sal")), format!("{folder}/{other}.sal"));
        editor.open(&uri, LIB);
        sandbox.write(&other_file, user(other));
        let changes = editor.ask_at("rename", &uri, "top", json!({"newName": "most"}))["changes"].take();
        assert_eq!(changes.as_object().unwrap().len(), 2);
        assert_eq!(edited(&user(other), &changes[sandbox.uri(&other_file)]), user(other).replace("top", "most"));
    }
}

#[test]
fn a_derivative_in_a_sal_file_is_mended_by_renaming_the_file() {
    let text = "tank: CONTEXT = BEGIN m: MODULE = BEGIN OUTPUT x: REAL TRANSITION [ TRUE --> xdot' = 1 ] END; END";
    let sandbox = Sandbox::with(&[("tank.sal", text)]);
    let (mut editor, uri) = sandbox.editing("tank.sal", on_demand());
    let actions = editor.actions(&uri, "xdot");
    assert_eq!(actions.as_array().unwrap().len(), 1);
    let renamed = actions[0]["edit"]["documentChanges"][0]["newUri"].as_str().unwrap();
    assert_eq!(renamed, sandbox.uri("tank.hsal"));
    editor.open(renamed, text);
    assert!(editor.diagnostics(renamed).is_empty());
}
