//! Clients that differ from VS Code.

use serde_json::{Value, json};

use super::{on_demand, whole};
use crate::support::{COUNTER, Sandbox};

#[test]
fn shutdown_may_have_empty_parameters() {
    let sandbox = Sandbox::with(&[]);
    for params in ["null", "{}", "[]"] {
        let mut editor = sandbox.editor_with(on_demand());
        editor.send_text(&format!(r#"{{"jsonrpc": "2.0", "id": 77, "method": "shutdown", "params": {params}}}"#));
        assert_eq!(editor.answer(77), json!({"jsonrpc": "2.0", "id": 77, "result": null}));
    }
}

#[test]
fn a_lone_surrogate_or_a_broken_message_leaves_the_server_in_step() {
    let text = COUNTER.replace("  m: MODULE", "  % 𝔸 ab\n  m: MODULE");
    let sandbox = Sandbox::with(&[("counter.sal", &text)]);
    let (mut editor, uri) = sandbox.editing("counter.sal", on_demand());
    editor.send_text("{not JSON");
    // Replaces the second half of the pair, and then the `a`.
    for (version, column, new) in [(2, 5, r"\ud800"), (3, 7, "c")] {
        let range = json!({"start": {"line": 1, "character": column}, "end": {"line": 1, "character": column + 1}});
        let params = json!({"textDocument": {"uri": uri, "version": version}, "contentChanges": [{"range": range, "text": "@"}]});
        let message = json!({"jsonrpc": "2.0", "method": "textDocument/didChange", "params": params});
        editor.send_text(&message.to_string().replace("\"@\"", &format!("\"{new}\"")));
    }
    assert!(editor.hover(&uri, "m |-").ends_with("\u{FFFD}\u{FFFD} cb"));
}

#[test]
fn settings_that_are_silent_leave_the_initial_options() {
    let sandbox = Sandbox::with(&[("counter.sal", COUNTER)]);
    let (mut editor, uri) = sandbox.editing("counter.sal", on_demand());
    for settings in [json!({}), json!({"salcheck": {}}), json!({"python": {}}), json!({"salcheck": {"timeout": 9}})] {
        editor.notify("workspace/didChangeConfiguration", json!({"settings": settings}));
        editor.replace(&uri, "x <= 3", "x <= 3 + 0");
        assert_eq!(editor.first_statuses(&uri), ["stale", "stale"], "{settings}");
    }
    editor.notify("workspace/didChangeConfiguration", json!({"settings": {"salcheck": {"verifyOn": null}}}));
    editor.expect(&uri, "bounded proved, never_two refuted");
}

#[test]
fn answers_take_the_forms_that_the_client_understands() {
    let text = "c: CONTEXT = BEGIN\n% a_b <c>\nf(a: INTEGER, b: BOOLEAN): INTEGER = a;\nk: INTEGER = f(1, TRUE) + kk;\nj: INTEGRE;\nEND";
    let (sandbox, uri) = (Sandbox::with(&[]), "untitled:c");
    let start = |capabilities: Value| {
        let mut editor = sandbox.editor_from(json!({"capabilities": {"textDocument": capabilities}}));
        editor.open(uri, text);
        editor
    };
    let label = |editor: &mut super::Editor| {
        editor.ask_at("signatureHelp", uri, "TRUE", json!({}))["signatures"][0]["parameters"][1]["label"].take()
    };
    let mut plain = start(json!({"hover": {"contentFormat": ["plaintext"]}}));
    let hover = plain.ask_at("hover", uri, "f(1", json!({}))["contents"].take();
    assert_eq!(hover["kind"], "plaintext");
    assert!(hover["value"].as_str().is_some_and(|it| it.starts_with("f(a") && it.ends_with("a_b <c>")), "{hover}");
    assert_eq!(label(&mut plain), "b: BOOLEAN");
    let symbols = plain.request("textDocument/documentSymbol", whole(uri));
    assert_eq!(
        json!([symbols[1]["name"], symbols[1]["containerName"], symbols[1]["location"]["uri"]]),
        json!(["f", "c", uri])
    );
    for (only, count) in [("quickfix", 1), ("quick", 0), ("source.organizeImports", 0)] {
        let actions =
            plain.ask_at("codeAction", uri, "INTEGRE", json!({"context": {"diagnostics": [], "only": [only]}}));
        assert_eq!(actions.as_array().unwrap().len(), count, "{only}");
    }

    let offsets = json!({"signatureInformation": {"parameterInformation": {"labelOffsetSupport": true}}});
    assert_eq!(label(&mut start(json!({"signatureHelp": offsets}))), json!([14, 24]));
}
