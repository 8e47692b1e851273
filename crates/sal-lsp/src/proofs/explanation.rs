//! How a verdict came about, and the invariant behind a proof as a lemma to keep.

use std::collections::HashMap;

use sal_ir::Obligation;
use sal_syntax::{TextRange, TextSize};
use sal_verify::Status;
use tower_lsp::lsp_types::{CodeAction, CodeActionKind, Range, TextEdit, WorkspaceEdit};

use super::{Claim, annotations};
use crate::analysis::Analysis;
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
    if let Some(witness) = &result.witness {
        markdown.text(&format!("{}, {}.", witness.kind.title(), witness.length_in_words()));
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

/// The lemma goes after its assertion, since comments and directives stand before it.
pub fn lemma_actions(analysis: &Analysis, range: Range) -> Vec<CodeAction> {
    let selection = analysis.document.lines.offsets(range);
    let claims = analysis.proofs.claims().filter(|(_, claim)| claim.declared.range.intersect(selection).is_some());
    claims.filter_map(|(_, claim)| lemma_action(analysis, claim)).collect()
}

fn lemma_action(analysis: &Analysis, claim: &Claim) -> Option<CodeAction> {
    // The invariant of one instance need not hold of the others.
    let [result] = claim.results() else { return None };
    let (lines, range) = (&analysis.document.lines, claim.declared.range);
    let (text, line_end) = (lines.text(), lines.line_end());
    let before = text[TextRange::up_to(range.start())].rsplit(['\n', '\r']).next()?;
    let margin = &before[..before.len() - before.trim_start().len()];
    let formula = conjunction(&result.invariant).join(&format!("{line_end}{margin}    "));
    if result.status != Status::Proved || !sal_syntax::parse_expr(&formula).errors().is_empty() {
        return None;
    }
    let stem = format!("{}_invariant", claim.declared.name);
    let mut names = [stem.clone()].into_iter().chain((2..).map(|number| format!("{stem}_{number}")));
    let name = names.find(|name| !text.contains(name)).filter(|name| sal_syntax::is_identifier(name))?;

    let rest = text[range.end().into()..].split(['\n', '\r']).next()?;
    let comment = if rest.trim_start().starts_with('%') { rest } else { "" };
    let lemma = format!("{name}: LEMMA {} |-{line_end}{margin}  G({formula});", result.module);
    let replaced = lines.range(TextRange::at(range.end(), TextSize::of(comment)));
    let edit = TextEdit::new(replaced, format!("{comment}{line_end}{line_end}{margin}{lemma}"));
    Some(CodeAction {
        title: format!("Insert the invariant that proves `{}` as a lemma", claim.declared.name),
        kind: Some(CodeActionKind::REFACTOR_EXTRACT),
        edit: Some(WorkspaceEdit::new(HashMap::from([(analysis.document.uri.clone(), vec![edit])]))),
        ..CodeAction::default()
    })
}
