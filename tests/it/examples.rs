//! The examples that the README names have the verdicts that they expect. CI checks all, with an optimised build.

use crate::support::{Sandbox, repository};

#[test]
fn the_first_examples_pass_without_a_warning() {
    let examples = ["mutex.sal", "fischer.sal", "lost_update.sal"].map(|name| repository().join("examples").join(name));
    let run = Sandbox::with(&[]).report(&examples.each_ref().map(|path| path.to_str().unwrap()));
    assert!(run.status == 0 && run.codes().is_empty() && run.verdicts().contains("exclusion proved"), "{}", run.stdout);
}
