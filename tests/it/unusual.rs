//! Constructs that few models use.

use crate::support::Sandbox;

fn verdicts(declarations: &str) -> String {
    let sandbox = Sandbox::with(&[("model.sal", &format!("model: CONTEXT = BEGIN {declarations} END"))]);
    sandbox.report(&["model.sal", "--no-hollow-checks"]).verdicts()
}

#[test]
fn a_state_variable_as_an_actual_is_read_anew_in_each_state() {
    let model =
        "add[step: INTEGER]: MODULE = BEGIN OUTPUT x: INTEGER INITIALIZATION x = 0 TRANSITION x' = x + step END;
        twice[step: INTEGER]: MODULE = add[2 * step];
        m: MODULE = WITH INPUT k: [0..3] twice[k];
        grows: THEOREM m |- G(x >= 0);
        follows: THEOREM m |- G(k = 1 AND x = 6 => X(x = 8));
        stays: THEOREM m |- G(x /= 4 OR k = 2);
        sized[n: INTEGER]: MODULE = BEGIN OUTPUT y: [0..n] END;
        typed: THEOREM (WITH INPUT k: [0..3] sized[k]) |- G(y <= 3);";
    assert_eq!(verdicts(model), "grows proved, follows proved, stays refuted, typed unknown(unsupported)");
}

#[test]
fn an_arbitrary_list_has_only_fields_of_their_type() {
    let model = "List: TYPE = DATATYPE nil, cons(head: [1..3], tail: List) END;
        nth(l: List, n: NATURAL): NATURAL = IF l = nil THEN 0 ELSIF n = 0 THEN head(l) ELSE nth(tail(l), n - 1) ENDIF;
        given: List;
        m: MODULE = BEGIN
          INPUT offer: List OUTPUT kept, chosen: List
          INITIALIZATION kept = given
          TRANSITION kept' = offer; chosen' IN {l: List | l /= nil}
        END;
        deep: THEOREM m |- G(nth(kept, 4) <= 3 AND nth(chosen, 4) <= 3 AND nth(offer, 4) <= 3);
        some: THEOREM m |- G(nth(kept, 4) <= 2);
        any: THEOREM m |- G(nth(chosen, 3) <= 2);";
    assert_eq!(verdicts(model), "deep proved, some refuted, any refuted");
}
