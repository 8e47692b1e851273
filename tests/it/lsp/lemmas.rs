//! Lemmas that finish a stuck proof.

use serde_json::json;

use crate::support::Sandbox;

const STUCK: &str = "cart: CONTEXT = BEGIN
  m: MODULE = BEGIN
    OUTPUT place, speed: INTEGER
    INITIALIZATION place = 0; speed = 0
    TRANSITION place' = place + speed; speed' = speed + 1
  END;
  % salcheck: engine kind
  % salcheck: depth 1
  % salcheck: timeout 600
  ahead: THEOREM m |- G(place >= 0); % Not inductive.
END
";

#[test]
fn a_quick_fix_finishes_a_stuck_proof() {
    let forbidding = STUCK.replace("  % salcheck: depth", "  % salcheck: no-lemmas\n  % salcheck: depth");
    for text in [STUCK, &forbidding] {
        let sandbox = Sandbox::with(&[("cart.sal", text)]);
        let (mut editor, uri) = sandbox.editing("cart.sal", json!({}));
        editor.expect(&uri, "ahead unknown");
        assert!(editor.hover(&uri, "ahead").contains("Its first state is proved to be unreachable"));
        let action = &editor.actions(&uri, "ahead")[0];
        assert_eq!(action["title"], "Insert the lemma `speed >= 0` (proved, and finishes the proof)");
        assert_eq!(json!([action["kind"], action["isPreferred"]]), json!(["quickfix", true]));
        editor.apply(&uri, &action["edit"]["changes"][&uri]);
        assert!(editor.text(&uri).ends_with("% Not inductive.\n\n  ahead_lemma: LEMMA m |- G(speed >= 0);\nEND\n"));
        editor.expect(&uri, "ahead proved, ahead_lemma proved");
    }
}
