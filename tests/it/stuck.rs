//! Help with a proof that ends in a counterexample to induction.

use serde_json::{Value, json};

use crate::support::Sandbox;

/// Advice gets a tenth of the time.
const STUCK: [&str; 7] = ["m.sal", "--engine", "kind", "--depth", "1", "--timeout", "600"];

const DRIFT: &str = "drift: MODULE = BEGIN
    INPUT noise: BOOLEAN
    OUTPUT place, speed, ticks: INTEGER
    INITIALIZATION place = 0; speed = 0; ticks = 0
    TRANSITION place' = place + speed; speed' = speed + 1; ticks' = IF noise THEN ticks + 1 ELSE 0 ENDIF
  END;";

const LIBRARY: &str = "lib{N: NATURAL}: CONTEXT = BEGIN
  Mode: TYPE = {off, arming, armed};
  device: MODULE = BEGIN
    OUTPUT mode: Mode, charge: INTEGER, fired: BOOLEAN
    INITIALIZATION mode = off; charge = 0; fired = FALSE
    TRANSITION [ mode = off --> mode' = arming; charge' = N
      [] mode = arming --> mode' = armed
      [] mode = armed --> fired' = (charge < N) ]
  END;
END";

fn context(body: &str) -> Sandbox {
    Sandbox::with(&[("m.sal", &format!("m: CONTEXT = BEGIN\n{body}\nEND\n")), ("lib.sal", LIBRARY)])
}

/// Pastes in each lemma that is printed for `goal`, holds it to what was said of it, and returns the first.
fn best_lemma(body: &str) -> String {
    let sandbox = context(body);
    let printed = sandbox.run(&STUCK).stdout;
    let offers = printed.split("first state:\n").nth(1).unwrap_or_else(|| panic!("{printed}")).split("\n\n").next();
    let offers: Vec<&str> = offers.unwrap().split("    % ").skip(1).collect();
    for offer in &offers {
        let sandbox = context(&format!("{body}\n% {offer}"));
        let expected = if offer.contains("finishes") { "proved" } else { "unknown" };
        assert_eq!(sandbox.report(&STUCK).result("goal")["status"], expected, "{offer}");
        assert_eq!(sandbox.run(&["m.sal"]).status, 0, "{offer}");
    }
    assert!(offers[0].starts_with("proved, and finishes the proof\n"), "{printed}");
    offers[0].split_once("|-").unwrap().1.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn result(body: &str) -> Value {
    context(body).report(&STUCK).result("goal")
}

#[test]
fn only_the_variables_that_matter_are_shown() {
    let body = format!("{DRIFT} goal: THEOREM drift |- G(place >= 0);");
    let result = result(&body);
    assert_eq!(result["witness"]["relevant"], json!(["place", "speed"]));
    assert_eq!(result["advice"]["reachable"], false);
    assert!(result["witness"]["states"][0]["values"]["ticks"].is_string());
    let printed = context(&body).run(&STUCK).stdout;
    assert!(!printed.contains("ticks") && printed.contains("2 more variables play no part"), "{printed}");
    assert!(context(&body).run(&[&STUCK[..], &["--verbose"]].concat()).stdout.contains("ticks"));
    assert_eq!(best_lemma(&body), "G(speed >= 0);");
}

#[test]
fn a_state_that_is_reachable_gets_its_run_and_no_lemma() {
    let result = result(
        "count: MODULE = BEGIN OUTPUT n: INTEGER INITIALIZATION n = 0 TRANSITION n' = n + 1 END;
         goal: THEOREM count |- G(n /= 6);",
    );
    let advice = &result["advice"];
    assert_eq!(json!([result["status"], advice["reachable"], advice["candidates"]]), json!(["unknown", true, []]));
    assert_eq!(advice["run"]["states"][5]["values"], json!({"n": "5"}));
    assert_eq!(advice["refutation"]["states"][6]["values"], json!({"n": "6"}));
}

#[test]
fn a_lemma_may_need_a_clause_for_each_process() {
    let lemma = best_lemma(
        "user: MODULE = BEGIN
           GLOBAL taken: BOOLEAN LOCAL inside: BOOLEAN, uses: NATURAL
           INITIALIZATION taken = FALSE; inside = FALSE; uses = 0
           TRANSITION [ NOT taken --> inside' = TRUE; taken' = TRUE
             [] inside --> inside' = FALSE; taken' = FALSE; uses' = uses + 1 ]
         END;
         goal: THEOREM user [] user |- G(NOT (inside.1 AND inside.2));",
    );
    assert_eq!(lemma, "G((inside.1 => taken) AND (inside.2 => taken));");
}

#[test]
fn a_lemma_reads_a_field_only_where_it_exists() {
    let lemma = best_lemma(
        "Post: TYPE = DATATYPE nothing, parcel(weight: INTEGER) END;
         office: MODULE = BEGIN
           OUTPUT tray: Post, total: INTEGER
           INITIALIZATION tray = nothing; total = 0
           TRANSITION [ nothing?(tray) --> tray' = parcel(total)
             [] parcel?(tray) --> total' = total + weight(tray) + 1; tray' = nothing ]
         END;
         goal: THEOREM office |- G(total >= 0);",
    );
    assert!(lemma.starts_with("G(parcel?(tray) => ") && lemma.contains("weight(tray)"), "{lemma}");
}

#[test]
fn a_lemma_qualifies_the_names_of_another_context() {
    let lemma = best_lemma("goal: THEOREM lib{2 + 1}!device |- G(NOT fired);");
    assert!(lemma.contains("lib{2 + 1}!"), "{lemma}");
    let lemma = best_lemma("IMPORTING lib{3}; goal: THEOREM device |- G(NOT fired);");
    assert!(lemma.contains("mode") && !lemma.contains('!'), "{lemma}");
}
