//! Help with a stuck proof, as lines of text.

use sal_verify::{Advice, AssertionResult};

/// Each candidate as a declaration to paste into the model, under a comment that says what is known of it.
pub fn lemma_lines(result: &AssertionResult, advice: &Advice) -> Vec<String> {
    let mut lines = Vec::new();
    for (candidate, number) in advice.candidates.iter().zip(1..) {
        lines.push(format!("% {}", advice.standing(candidate)));
        let suffix = if number == 1 { String::new() } else { format!("_{number}") };
        lines.extend(result.lemma_lines(&format!("{}_lemma{suffix}", result.assertion), &candidate.conjuncts));
    }
    if advice.needs_naming && !lines.is_empty() {
        lines.push("% Under no-lemmas, it is used only if `--lemma` or a directive names it.".to_owned());
    }
    lines
}
