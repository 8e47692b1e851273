//! What the engines find beside verdicts.

use serde_json::json;

use super::proofs::{lenses, steps};
use crate::support::{COUNTER, Sandbox};

#[test]
fn a_hollow_proof_gets_a_warning() {
    let sandbox = Sandbox::with(&[("counter.sal", &COUNTER.replace("x = 3 -->", "x = 5 -->"))]);
    let (mut editor, uri) = sandbox.editing("counter.sal", json!({}));
    editor.diagnostic(&uri, "dead-command");
    editor.replace(&uri, "TRANSITION", "% Moved.\n    TRANSITION");
    let warning = editor.diagnostic(&uri, "dead-command");
    assert!(editor.covered(&uri, &warning["range"]).starts_with("reset"));
    editor.replace(&uri, "x = 5", "x = 3");
    assert!(!editor.codes(&uri).contains(&"dead-command".to_owned()));
}

#[test]
fn a_lost_step_is_shown_with_the_run_that_leads_to_it() {
    let sandbox = Sandbox::with(&[("counter.sal", &COUNTER.replace("x: INTEGER", "x: [0..2]"))]);
    let (mut editor, uri) = sandbox.editing("counter.sal", json!({"richClient": true}));
    editor.diagnostic(&uri, "lost-step");
    editor.replace(&uri, "TRANSITION", "% Moved.\n    TRANSITION");
    let warning = editor.diagnostic(&uri, "lost-step");
    assert_eq!(steps(&editor, &uri, &warning).last().unwrap(), "up <- step 3, m.up: x = 3");
    assert!(lenses(&mut editor, &uri).contains(&"Show the run to this warning -> salcheck.showFinding".to_owned()));

    let start = &warning["range"]["start"];
    let run = editor.request("sal/finding", json!({"uri": uri, "code": "lost-step", "position": start}));
    let last = &run["result"]["trace"]["states"][3];
    assert_eq!(last["values"]["x"], "3");
    assert_eq!(last["commands"][0]["line"], start["line"].as_u64().unwrap() + 1);
}

#[test]
fn a_found_invariant_becomes_a_lemma() {
    let text = "twins: CONTEXT = BEGIN
  m: MODULE = BEGIN
    OUTPUT x, y: INTEGER
    INITIALIZATION x = 0; y = 0
    TRANSITION x' = x + y; y' = y + 1
  END;
  % salcheck: engine pdr
  positive: THEOREM m |- G(x >= 0); % Not inductive.
END
";
    let sandbox = Sandbox::with(&[("twins.sal", text)]);
    let (mut editor, uri) = sandbox.editing("twins.sal", json!({}));
    editor.expect(&uri, "positive proved");
    assert!(editor.hover(&uri, "positive").contains("The proof found this invariant:\n\n```sal\n"));
    let actions = editor.actions(&uri, "positive");
    editor.apply(&uri, &actions[0]["edit"]["changes"][&uri]);
    assert!(editor.text(&uri).contains("G(x >= 0); % Not inductive.\n\n  positive_invariant: LEMMA m |-"));
    editor.replace(&uri, "engine pdr", "engine kind");
    editor.expect(&uri, "positive proved, positive_invariant proved");
}

#[test]
fn a_waived_warning_is_a_hint_with_its_reason() {
    let sandbox = Sandbox::with(&[("counter.sal", &COUNTER.replace("x = 3 -->", "x = 5 -->"))]);
    let (mut editor, uri) = sandbox.editing("counter.sal", json!({}));
    assert_eq!(editor.diagnostic(&uri, "dead-command")["severity"], 2);
    editor.replace(&uri, "[] reset", "% salcheck: waive dead-command: it is a spare\n      [] reset");
    let hint = editor.diagnostic(&uri, "dead-command");
    assert!(hint["severity"] == 4 && hint["message"].as_str().unwrap().ends_with("waived: it is a spare"), "{hint}");
}
