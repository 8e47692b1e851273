//! How a verdict came about.

use sal_ir::Obligation;

use super::{Claim, annotations};
use crate::features::hover::Markdown;

const MAX_LISTED: usize = 30;

pub fn explain(claim: &Claim, markdown: &mut Markdown) {
    markdown.rule();
    markdown.text(&annotations::headline(claim));
    if claim.results().len() > 1 {
        let results = claim.results().iter();
        list(markdown, results.map(|it| format!("{}: {} {}", it.title(), it.status.name(), it.explanation())));
    }
    let Some(result) = claim.telling_result() else { return };
    if !result.margins.is_empty() {
        list(markdown, result.margins.iter().map(ToString::to_string));
    }
    if !result.invariant.is_empty() {
        let mut lines: Vec<_> = conjunction(&result.invariant).into_iter().take(MAX_LISTED).collect();
        let more = result.invariant.len() - lines.len();
        lines.extend((more > 0).then(|| format!("% and {more} more")));
        markdown.text("The proof found this invariant:");
        markdown.code(&lines.join("\n"));
    }
    if !result.obligations.is_empty() {
        markdown.text("Obligations of the components:");
        list(markdown, result.obligations.iter().map(obligation));
    }
    if !result.efforts.is_empty() {
        markdown.text("Engines that ran:");
        list(markdown, result.efforts.iter().map(ToString::to_string));
    }
    if let Some(witness) = &result.witness {
        markdown.text(&format!("{}, {}.", witness.kind.title(), witness.length_in_words()));
    }
    if let Some(advice) = &result.advice {
        markdown.text(&advice.summary());
        for candidate in &advice.candidates {
            markdown.text(&format!("This lemma excludes it. It is {}:", advice.standing(candidate)));
            markdown.code(&conjunction(&candidate.conjuncts).join("\n"));
        }
    }
}

fn list(markdown: &mut Markdown, mut items: impl ExactSizeIterator<Item = String>) {
    let mut shown: Vec<String> = items.by_ref().take(MAX_LISTED).collect();
    shown.extend((items.len() > 0).then(|| format!("and {} more", items.len())));
    markdown.list(&shown);
}

fn obligation(it: &Obligation) -> String {
    let listed = |lead: &str, items: &[String]| match items {
        [] => String::new(),
        _ => format!(", {lead} {}", items.join(", ")),
    };
    let likewise = match it.also_covers.len() {
        count @ 4.. => format!(", and likewise {count} more components"),
        _ => listed("and likewise", &it.also_covers),
    };
    let assuming = listed("assuming", &it.assumptions);
    let verdict = if it.proved { "proved" } else { "not proved" };
    format!("{} |- {}{assuming}: {verdict} in {:.2} s{likewise}", it.component, it.claim, it.seconds)
}

/// A line for each conjunct.
fn conjunction(conjuncts: &[String]) -> Vec<String> {
    if let [only] = conjuncts {
        return vec![only.clone()];
    }
    conjuncts.iter().enumerate().map(|(at, it)| format!("{}({it})", if at == 0 { "" } else { "AND " })).collect()
}
