use serde_json::json;

use super::editor::{DIAGNOSTICS, Editor};
use super::{on_demand, whole};
use crate::support::{COUNTER, Sandbox};

const LIMITS: &str = "limits: CONTEXT = BEGIN top: INTEGER = 3; unused: INTEGER = 0; END";

fn with_limits() -> Sandbox {
    Sandbox::with(&[("counter.sal", &COUNTER.replace("x < 3", "x < limits!top")), ("limits.sal", LIMITS)])
}

fn changed_on_disk(editor: &mut Editor, uri: &str) {
    editor.notify("workspace/didChangeWatchedFiles", json!({"changes": [{"uri": uri, "type": 2}]}));
}

#[test]
fn an_unsaved_edit_of_a_used_context_withdraws_the_verdicts_it_affects() {
    let sandbox = with_limits();
    let (mut editor, uri) = sandbox.editing("counter.sal", json!({}));
    let limits = sandbox.uri("limits.sal");
    editor.expect(&uri, "bounded proved, never_two refuted");
    editor.open(&limits, LIMITS);
    editor.replace(&limits, "= 0", "= 1");
    assert_eq!(editor.result(&uri, "bounded")["status"], "proved");
    editor.replace(&limits, "= 3", "= 4");
    assert_ne!(editor.result(&uri, "bounded")["status"], "proved");
    editor.expect(&uri, "bounded refuted, never_two refuted");
    editor.notify("textDocument/didClose", whole(&limits));
    editor.expect(&uri, "bounded proved, never_two refuted");
}

#[test]
fn files_that_change_or_vanish_on_disk_are_followed() {
    let sandbox = with_limits();
    let (mut editor, uri) = sandbox.editing("counter.sal", json!({}));
    editor.expect(&uri, "bounded proved, never_two refuted");
    std::fs::remove_file(sandbox.path("limits.sal")).unwrap();
    changed_on_disk(&mut editor, &sandbox.uri("limits.sal"));
    editor.expect(&uri, "bounded error, never_two error");
    sandbox.write("limits.sal", LIMITS.replace('3', "1"));
    changed_on_disk(&mut editor, &sandbox.uri("limits.sal"));
    editor.expect(&uri, "bounded proved, never_two proved");

    sandbox.write("salcheck.toml", "depth = \"deep\"");
    changed_on_disk(&mut editor, &sandbox.uri("salcheck.toml"));
    editor.expect(&uri, "bounded error, never_two error");
    let fault = editor.diagnostic(&uri, "invalid-setting");
    assert_eq!(fault["relatedInformation"][0]["location"]["uri"], sandbox.uri("salcheck.toml"));
    assert_eq!(editor.current(DIAGNOSTICS, &uri).unwrap()["diagnostics"], json!([fault]));
}

#[test]
fn an_untitled_document_is_verified_with_the_contexts_of_the_workspace() {
    let (sandbox, uri) = (with_limits(), "untitled:Untitled-1");
    let mut editor = sandbox.editor_with(json!({}));
    editor.open(uri, &sandbox.read("counter.sal"));
    editor.expect(uri, "bounded proved, never_two refuted");
    assert_eq!(editor.codes(uri), ["refuted"]);
    assert_eq!(editor.result(uri, "never_two")["trace"]["states"][1]["commands"][0]["file"], uri);
    assert_eq!(editor.ask_at("definition", uri, "top", json!({}))[0]["uri"], sandbox.uri("limits.sal"));
}

#[test]
fn searches_cover_closed_files_in_every_folder() {
    let sandbox = with_limits();
    sandbox.write(".first/limits.sal", LIMITS);
    sandbox.write(".first/user.sal", "user: CONTEXT = BEGIN c: INTEGER = limits!top; END");
    sandbox.write(".second/far.sal", "far: CONTEXT = BEGIN topmost: INTEGER = 9; END");
    let folder = |name| json!({"uri": sandbox.uri(name), "name": name});
    let folders = [folder(".first"), folder(".second")];
    let mut editor = sandbox.editor_from(json!({"workspaceFolders": folders, "initializationOptions": on_demand()}));
    let uri = sandbox.uri(".first/limits.sal");
    editor.open(&uri, LIMITS);
    let renamed = editor.ask_at("rename", &uri, "top", json!({"newName": "most"}));
    assert_eq!(renamed["changes"].as_object().unwrap().len(), 2);
    assert_eq!(renamed["changes"][sandbox.uri(".first/user.sal")][0]["newText"], "most");

    assert_eq!(editor.request("workspace/symbol", json!({"query": "topmost"}))[0]["containerName"], "far");
    let event = json!({"event": {"added": [], "removed": [folder(".second")]}});
    editor.notify("workspace/didChangeWorkspaceFolders", event);
    assert_eq!(editor.request("workspace/symbol", json!({"query": "topmost"})), json!([]));
}

#[test]
fn closed_files_show_their_errors_until_they_are_mended() {
    let sandbox = with_limits();
    sandbox.write("broken.sal", "broken: CONTEXT = BEGIN k: INTEGER = ; END");
    let (mut editor, limits) = sandbox.editing("limits.sal", on_demand());
    let (counter, broken) = (sandbox.uri("counter.sal"), sandbox.uri("broken.sal"));
    editor.expect_closed(&broken, &["syntax"]);
    let save = |editor: &mut Editor, old, new| {
        editor.replace(&limits, old, new);
        sandbox.write("limits.sal", editor.text(&limits));
        editor.notify("textDocument/didSave", whole(&limits));
    };
    save(&mut editor, "top", "most");
    editor.expect_closed(&counter, &["unknown-name"]);

    editor.open(&counter, &sandbox.read("counter.sal"));
    editor.diagnostic(&counter, "unknown-name");
    editor.notify("textDocument/didClose", whole(&counter));
    editor.expect_closed(&counter, &[]);
    editor.expect_closed(&counter, &["unknown-name"]);

    save(&mut editor, "most", "top");
    editor.expect_closed(&counter, &[]);
    std::fs::remove_file(sandbox.path("broken.sal")).unwrap();
    changed_on_disk(&mut editor, &broken);
    editor.expect_closed(&broken, &[]);
}

#[test]
fn completion_lists_the_neighbours_and_puts_a_whole_word_first() {
    let text = "main: CONTEXT = BEGIN\nIMPORTING ;\nState: TYPE; St: TYPE; Step: TYPE;\nk: St;\nEND";
    let sandbox = Sandbox::with(&[(".far/main.sal", text), (".far/lib.sal", LIMITS), (".far/flow.hsal", LIMITS)]);
    let (mut editor, uri) = sandbox.editing(".far/main.sal", on_demand());
    let mut labels = |needle| {
        let items = editor.ask_at("completion", &uri, needle, json!({}));
        items.as_array().unwrap().iter().map(|it| it["label"].as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(labels(";\nState"), ["lib", "ltllib", "patterns"]);
    assert_eq!(labels(";\nEND")[0], "St");
}
