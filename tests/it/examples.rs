//! The examples that the README names have the verdicts that they expect. CI checks all, with an optimised build.

use crate::support::{Sandbox, repository};

#[test]
fn the_first_examples_pass_without_a_warning() {
    let examples = ["mutex.sal", "fischer.sal", "lost_update.sal"].map(|name| repository().join("examples").join(name));
    let run = Sandbox::with(&[]).report(&examples.each_ref().map(|path| path.to_str().unwrap()));
    assert!(run.status == 0 && run.codes().is_empty() && run.verdicts().contains("exclusion proved"), "{}", run.stdout);
}

/// Whether a proof is hollow turns on the model alone, so a short time can only hide a false warning.
#[test]
fn no_example_gets_a_warning() {
    let examples = repository().join("examples");
    let run = Sandbox::with(&[]).report(&[examples.to_str().unwrap(), "--timeout", "0.3", "--hollow-timeout", "0.5"]);
    assert_eq!(run.codes(), [""; 0], "{}", run.json()["diagnostics"]);
    assert!(run.json()["checks"].as_array().unwrap().iter().any(|check| check["outcome"] == "excluded"));
}
