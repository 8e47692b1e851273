//! Thousands of random edits and requests, against verdicts that are known for every version.
//!
//! `SAL_STORM_EDITS` sets how many edits there are.

use std::collections::HashMap;

use serde_json::json;

use super::editor::{DIAGNOSTICS, Editor, STATUS, position};
use crate::support::Sandbox;

const EDITS: i64 = 1200;

/// About how often a run waits for verdicts, however long it is.
const MAX_WAITS: i64 = 1500;

/// `a` holds if `top` is at most its bound, and `b` if `y` starts below its bound.
const MODEL: &str = "storm: CONTEXT = BEGIN
  top: INTEGER = 3;
  spare_0: MODULE = BEGIN LOCAL z: BOOLEAN TRANSITION z' = NOT z END;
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

const JUNK: [&str; 19] = [
    " -- ",
    "/*",
    "*/",
    "&&",
    "EDN",
    "(",
    ")",
    ";",
    "END",
    " x",
    "'",
    "\r\n",
    "% 𝔸",
    "é",
    "[]",
    "BEGIN",
    "m!",
    ": THEOREM m |- ",
    "IF ",
];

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

#[derive(Default)]
struct Seen {
    version: i64,
    verdicts: usize,
}

impl Seen {
    /// Takes what the server has said so far, and compares it with the `truths` about each version.
    fn check(&mut self, editor: &mut Editor, truths: &HashMap<i64, [&str; 2]>) {
        for message in editor.heard.drain(..) {
            assert!(
                message["method"] != "window/logMessage" && !message.to_string().contains("internal error"),
                "{message}"
            );
            let report = &message["params"];
            let Some(version) = report["version"].as_i64().filter(|_| message["method"] == STATUS) else { continue };
            assert!(std::mem::replace(&mut self.version, version) <= version, "{report}");
            for (assertion, truth) in
                report["assertions"].as_array().unwrap().iter().zip(truths.get(&version).into_iter().flatten())
            {
                assert!([truth, "queued", "running"].contains(&assertion["status"].as_str().unwrap()), "{report}");
                self.verdicts += usize::from(assertion["status"] == *truth);
            }
        }
    }
}

#[test]
fn random_edits_and_requests_leave_nothing_stale() {
    let sandbox = Sandbox::with(&[("storm.sal", MODEL), ("salcheck.toml", "hollow-checks = false")]);
    let (mut editor, uri) = sandbox.editing("storm.sal", json!({}));
    let mut random = fastrand::Rng::with_seed(4);
    // The verdicts of the versions that have no junk, and how to take the junk out again.
    let (mut truths, mut undo) = (HashMap::new(), Vec::new());
    let mut open = Vec::new();
    let edits = std::env::var("SAL_STORM_EDITS").map_or(EDITS, |it| it.parse().unwrap());
    let (mut seen, mut memory) = (Seen::default(), Vec::<f64>::new());
    while editor.version(&uri) <= edits {
        let may_wait = random.i64(0..edits) < MAX_WAITS * 10;
        let text = editor.text(&uri).to_owned();
        match (random.u8(..100), undo.len()) {
            (0..50, _) => open.push(random_request(&mut editor, &uri, &mut random)),
            (50..65, 0) => {
                let at = knob(&text, random.usize(..KNOBS.len()));
                editor.edit(&uri, at..at + 1, &random.u8(1..7).to_string());
            }
            (65..70, 0) => {
                let margin = text.find("storm:").filter(|it| *it > 50).unwrap_or(0);
                editor.edit(&uri, 0..margin, random.choice([" ", "\n", "%é\n"]).unwrap());
            }
            (70..73, 0) if may_wait => settle(&mut editor, &uri),
            (73..76, 0) if may_wait => std::thread::sleep(std::time::Duration::from_millis(random.u64(15..70))),
            (76..85, 0) => {
                let start = text.find("spare_").unwrap();
                editor.edit(
                    &uri,
                    start..start + text[start..].find(':').unwrap(),
                    &format!("spare_{}", random.u32(..)),
                );
            }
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
        seen.check(&mut editor, &truths);
        #[cfg(target_os = "linux")]
        if editor.version(&uri) > memory.len() as i64 * edits / 100 {
            memory.push(super::processes::resident_megabytes(&editor));
        }
    }
    undo.into_iter().rev().for_each(|(range, old)| editor.edit(&uri, range, &old));
    editor.replace(&uri, "\nEND", "\n  slip: INTEGER = tpo;\nEND");
    settle(&mut editor, &uri);

    seen.check(&mut editor, &truths);
    assert!(seen.verdicts > 40, "only {} verdicts were seen", seen.verdicts);
    let peaks: Vec<f64> =
        memory.chunks(memory.len().div_ceil(4).max(1)).map(|it| it.iter().copied().fold(0.0, f64::max)).collect();
    println!("{edits} edits, {} verdicts compared, peak megabytes in each quarter: {peaks:.1?}", seen.verdicts);
    assert!(peaks.iter().all(|it| *it < peaks[0] * 1.25 + 8.0), "the memory grows: {peaks:.1?}");
    assert_eq!(sandbox.read(".stderr"), "");

    std::fs::remove_dir_all(sandbox.path(".cache")).unwrap();
    let mut fresh = sandbox.editor_with(json!({}));
    fresh.open(&uri, editor.text(&uri));
    settle(&mut fresh, &uri);
    let diagnostics = |editor: &Editor| editor.current(DIAGNOSTICS, &uri).unwrap()["diagnostics"].clone();
    assert_eq!(diagnostics(&editor), diagnostics(&fresh));
    assert_ne!(diagnostics(&editor), json!([]));

    #[cfg(target_os = "linux")]
    {
        // Each of the two pools keeps up to four workers warm.
        let workers = super::processes::workers(&editor);
        assert!(workers.len() <= 8, "{workers:?}");
        editor.notify("exit", serde_json::Value::Null);
        super::processes::await_end(&workers);
    }
}
