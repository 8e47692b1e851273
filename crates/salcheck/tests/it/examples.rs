//! Every example has the verdicts that it expects.

use crate::support::{Sandbox, repository};

#[test]
fn the_examples_pass() {
    let examples = repository().join("examples");
    let run = Sandbox::with(&[]).run(&[examples.to_str().unwrap(), "--timeout", "300", "--no-hollow-checks"]);
    assert!(run.status == 0 && run.stdout.contains(" proved"), "{}{}", run.stdout, run.stderr);
}
