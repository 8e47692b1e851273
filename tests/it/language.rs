//! The models in `tests/language` pin the meaning of each construct, by assertions whose verdicts are known.

use crate::support::{Sandbox, repository};

const NO_START: &str = "the module has no initial state";

#[test]
fn every_construct_has_its_meaning() {
    let models = repository().join("tests/language");
    let run = Sandbox::with(&[]).report(&[models.to_str().unwrap(), "--no-hollow-checks", "--no-lemmas"]);
    for result in run.json()["results"].as_array().unwrap() {
        // These are true, but only for want of a run or because a type discards a step.
        let is_error = result["assertion"].as_str().unwrap().starts_with("error_");
        let expected = if is_error { "error" } else { result["expected"].as_str().unwrap() };
        assert_eq!(result["status"], expected, "{result:#}");
        assert_eq!(is_error, result["trace"]["kind"] == "example" || result["detail"] == NO_START, "{result:#}");
    }
    let report = run.json();
    let mut errors = report["diagnostics"].as_array().unwrap().iter().filter(|it| it["severity"] == "error");
    assert!(run.status == 2 && errors.all(|it| it["code"] == "no-initial-state"), "{}", run.stdout);
}

#[test]
fn what_cannot_be_flattened_faithfully_is_refused() {
    let model = "odd: CONTEXT = BEGIN
      Row: TYPE = ARRAY NATURAL OF BOOLEAN;
      Chain: TYPE = DATATYPE stop, link(row: Row, more: Chain) END;
      digest(r: Row): INTEGER;
      rows: MODULE = BEGIN INPUT a, b: Row END;
      argument: THEOREM rows |- a = b => digest(a) = digest(b);
      field: THEOREM rows |- a = b => link(a, stop) = link(b, stop);
    END";
    let run = Sandbox::with(&[("odd.sal", model)]).report(&["odd.sal"]);
    let refused = ["argument", "field"].map(|name| format!("{name} unknown(unsupported)"));
    assert_eq!(run.verdicts(), refused.join(", "));
}

#[test]
fn initial_arrays_need_agree_only_on_their_domain() {
    let model = "twice: CONTEXT = BEGIN
      one: MODULE = BEGIN GLOBAL g: ARRAY NATURAL OF INTEGER INITIALIZATION g = [[n: NATURAL] n] END;
      other: MODULE = BEGIN GLOBAL g: ARRAY NATURAL OF INTEGER INITIALIZATION g = [[n: NATURAL] max(n, 0)] END;
      no_start: THEOREM one [] other |- FALSE;
    END";
    let run = Sandbox::with(&[("twice.sal", model)]).report(&["twice.sal", "--timeout", "1", "--no-hollow-checks"]);
    assert!([1, 3].contains(&run.status), "{}", run.stdout);
}
