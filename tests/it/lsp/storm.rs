//! Thousands of random edits and requests, against verdicts that are known for every version.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::editor::{DIAGNOSTICS, Editor, STATUS, position};
use crate::support::Sandbox;

const ACTIONS: usize = 4000;

/// `a` holds if `top` is at most its bound, and `b` if `y` starts below its bound.
const MODEL: &str = "storm: CONTEXT = BEGIN
  top: INTEGER = 3;
  m: MODULE = BEGIN
    OUTPUT x: [0..9]
    INITIALIZATION x = 0
    TRANSITION [ up: x < top --> x' = x + 1 [] back: x >= top --> x' = 0 ]
  END;
  n: MODULE = BEGIN OUTPUT y: [0..9] INITIALIZATION y = 2 TRANSITION y' = y END;
  % salcheck: engine kind
  a: THEOREM m |- G(x <= 5);
  % salcheck: engine kind
  b: THEOREM n |- G(y < 4);
END
";

/// What stands before each digit that is changed.
const KNOBS: [&str; 4] = ["top: INTEGER = ", "G(x <= ", "INITIALIZATION y = ", "G(y < "];

const JUNK: [&str; 14] =
    ["(", ")", ";", "END", " x", "'", "\r\n", "% 𝔸", "é", "[]", "BEGIN", "m!", ": THEOREM m |- ", "IF "];

const REQUESTS: [&str; 17] = [
    "hover",
    "completion",
    "signatureHelp",
    "definition",
    "references",
    "documentHighlight",
    "documentSymbol",
    "foldingRange",
    "selectionRange",
    "semanticTokens/full",
    "prepareRename",
    "rename",
    "codeAction",
    "formatting",
    "codeLens",
    "inlayHint",
    "hover",
];

fn knob(text: &str, which: usize) -> usize {
    text.find(KNOBS[which]).unwrap() + KNOBS[which].len()
}

fn truth(text: &str) -> [&'static str; 2] {
    let digit = |which| text.as_bytes()[knob(text, which)];
    [digit(0) <= digit(1), digit(2) < digit(3)].map(|holds| if holds { "proved" } else { "refuted" })
}

fn settle(editor: &mut Editor, uri: &str) {
    let [a, b] = truth(editor.text(uri));
    editor.expect(uri, &format!("a {a}, b {b}"));
}

fn random_request(editor: &mut Editor, uri: &str, random: &mut fastrand::Rng) -> u64 {
    let text = editor.text(uri);
    let place = match random.u8(..20) {
        0 => json!({"line": random.u32(..99), "character": random.u32(..)}),
        _ => position(text, text.floor_char_boundary(random.usize(..=text.len()))),
    };
    let params = json!({
        "textDocument": {"uri": uri}, "position": place, "positions": [place], "newName": "z",
        "range": {"start": place, "end": {"line": random.u32(..20), "character": 0}},
        "context": {"diagnostics": [], "includeDeclaration": true, "triggerKind": 1, "isRetrigger": false},
        "options": {"tabSize": 2, "insertSpaces": true},
    });
    editor.ask(&format!("textDocument/{}", random.choice(REQUESTS).unwrap()), params)
}

#[test]
fn random_edits_and_requests_leave_nothing_stale() {
    let sandbox = Sandbox::with(&[("storm.sal", MODEL), ("salcheck.toml", "hollow-checks = false")]);
    let (mut editor, uri) = sandbox.editing("storm.sal", json!({}));
    let mut random = fastrand::Rng::with_seed(4);
    // The verdicts of the versions that have no junk, and how to take the junk out again.
    let (mut truths, mut undo) = (HashMap::new(), Vec::new());
    let mut open = Vec::new();
    for _ in 0..ACTIONS {
        let text = editor.text(&uri).to_owned();
        match (random.u8(..100), undo.len()) {
            (0..50, _) => open.push(random_request(&mut editor, &uri, &mut random)),
            (50..65, 0) => {
                let at = knob(&text, random.usize(..KNOBS.len()));
                editor.edit(&uri, at..at + 1, &random.u8(1..7).to_string());
            }
            (65..70, 0) => editor.edit(&uri, 0..0, random.choice([" ", "\n", "%é\n"]).unwrap()),
            (70..73, 0) => settle(&mut editor, &uri),
            (73..76, 0) => std::thread::sleep(std::time::Duration::from_millis(random.u64(90..140))),
            (85.., _) => {
                let start = text.floor_char_boundary(random.usize(..=text.len()));
                let end = text.floor_char_boundary(start + random.usize(..12));
                let junk = random.choice(JUNK).unwrap();
                // No position lies between `\r` and `\n`.
                if !text[..start].ends_with('\r') && !text[..end].ends_with('\r') {
                    undo.push((start..start + junk.len(), text[start..end].to_owned()));
                    editor.edit(&uri, start..end, junk);
                }
            }
            _ => undo.pop().into_iter().for_each(|(range, old)| editor.edit(&uri, range, &old)),
        }
        if undo.is_empty() {
            truths.insert(editor.version(&uri), truth(editor.text(&uri)));
        }
        for id in open.drain(..if open.len() > random.usize(..6) { open.len() } else { 0 }) {
            let response = editor.answer(id);
            // Overtaken by an edit, or a rename that is refused.
            assert!([json!(null), json!(-32801), json!(-32803)].contains(&response["error"]["code"]), "{response}");
        }
    }
    undo.into_iter().rev().for_each(|(range, old)| editor.edit(&uri, range, &old));
    editor.replace(&uri, "\nEND", "\n  slip: INTEGER = tpo;\nEND");
    settle(&mut editor, &uri);

    let reports: Vec<&Value> =
        editor.heard.iter().filter(|it| it["method"] == STATUS).map(|it| &it["params"]).collect();
    assert!(reports.is_sorted_by_key(|report| report["version"].as_i64()));
    let mut compared = 0;
    for report in reports {
        let Some(truth) = truths.get(&report["version"].as_i64().unwrap()) else { continue };
        for (assertion, truth) in report["assertions"].as_array().unwrap().iter().zip(truth) {
            assert!([truth, "queued", "running"].contains(&assertion["status"].as_str().unwrap()), "{report}");
            compared += usize::from(assertion["status"] == *truth);
        }
    }
    assert!(compared > 40, "only {compared} verdicts were seen");
    let is_internal = |it: &&Value| it["method"] == "window/logMessage" || it.to_string().contains("internal error");
    assert_eq!(editor.heard.iter().find(is_internal), None);
    assert_eq!(sandbox.read(".stderr"), "");

    std::fs::remove_dir_all(sandbox.path(".cache")).unwrap();
    let mut fresh = sandbox.editor_with(json!({}));
    fresh.open(&uri, editor.text(&uri));
    settle(&mut fresh, &uri);
    let diagnostics = |editor: &Editor| editor.current(DIAGNOSTICS, &uri).unwrap()["diagnostics"].clone();
    assert_eq!(diagnostics(&editor), diagnostics(&fresh));
    assert_ne!(diagnostics(&editor), json!([]));
}
