//! Puts a lemma into the text: the invariant behind a proof, or a candidate for a proof that is stuck.

use std::collections::HashMap;

use sal_syntax::{TextRange, TextSize};
use sal_verify::{AssertionResult, Status};
use tower_lsp::lsp_types::{CodeAction, CodeActionKind, Range, TextEdit, WorkspaceEdit};

use super::Claim;
use crate::analysis::Analysis;

/// A longer formula is not quoted in the title of its action.
const LONGEST_QUOTED: usize = 80;

pub fn actions(analysis: &Analysis, range: Range) -> Vec<CodeAction> {
    let selection = analysis.document.lines.offsets(range);
    let claims = analysis.proofs.claims().filter(|(_, claim)| claim.declared.range.intersect(selection).is_some());
    claims.flat_map(|(_, claim)| candidates(analysis, claim).into_iter().chain(invariant(analysis, claim))).collect()
}

fn invariant(analysis: &Analysis, claim: &Claim) -> Option<CodeAction> {
    // The invariant of one instance need not hold of the others.
    let [result] = claim.results() else { return None };
    (result.status == Status::Proved && !result.invariant.is_empty()).then_some(())?;
    Some(CodeAction {
        title: format!("Insert the invariant that proves `{}` as a lemma", claim.declared.name),
        kind: Some(CodeActionKind::REFACTOR_EXTRACT),
        edit: Some(insertion(analysis, claim, result, "invariant", &result.invariant)?),
        ..CodeAction::default()
    })
}

/// Each action has the conjuncts of its lemma as its data.
fn candidates(analysis: &Analysis, claim: &Claim) -> Vec<CodeAction> {
    let advised = claim.telling_result().and_then(|result| Some((result, result.advice.as_ref()?)));
    let Some((result, advice)) = advised else { return Vec::new() };
    let action = |(at, candidate): (usize, &sal_verify::Candidate)| {
        let what = match &candidate.conjuncts[..] {
            [only] if only.len() <= LONGEST_QUOTED => format!("the lemma `{only}`"),
            [_] => "a long lemma".to_owned(),
            several => format!("a lemma of {} parts", several.len()),
        };
        Some(CodeAction {
            title: format!("Insert {what} ({})", advice.standing(candidate)),
            kind: Some(CodeActionKind::QUICKFIX),
            edit: Some(insertion(analysis, claim, result, "lemma", &candidate.conjuncts)?),
            is_preferred: Some(at == 0 && candidate.finishes),
            data: Some(serde_json::json!({"lemma": candidate.conjuncts})),
            ..CodeAction::default()
        })
    };
    advice.candidates.iter().enumerate().filter_map(action).collect()
}

/// Declares `conjuncts` as a lemma about the module of `result`, named after its assertion and `suffix`. It goes after
/// the assertion, since comments and directives stand before that.
pub fn insertion(
    analysis: &Analysis,
    claim: &Claim,
    result: &AssertionResult,
    suffix: &str,
    conjuncts: &[String],
) -> Option<WorkspaceEdit> {
    conjuncts.iter().all(|conjunct| sal_syntax::parse_expr(conjunct).errors().is_empty()).then_some(())?;
    let (lines, range) = (&analysis.document.lines, claim.declared.range);
    let (text, line_end) = (lines.text(), lines.line_end());
    let before = text[TextRange::up_to(range.start())].rsplit(['\n', '\r']).next()?;
    let margin = &before[..before.len() - before.trim_start().len()];
    let new_line = format!("{line_end}{margin}");
    let stem = format!("{}_{suffix}", claim.declared.name);
    let mut names = [stem.clone()].into_iter().chain((2..).map(|number| format!("{stem}_{number}")));
    let name = names.find(|name| !text.contains(name)).filter(|name| sal_syntax::is_identifier(name))?;

    let rest = text[range.end().into()..].split(['\n', '\r']).next()?;
    let comment = if rest.trim_start().starts_with('%') { rest } else { "" };
    let lemma = result.lemma_lines(&name, conjuncts).join(&new_line);
    let replaced = lines.range(TextRange::at(range.end(), TextSize::of(comment)));
    let mut edits = vec![TextEdit::new(replaced, format!("{comment}{line_end}{new_line}{lemma}"))];
    if result.advice.as_ref().is_some_and(|advice| advice.needs_naming) {
        let own_line = if before.trim().is_empty() { "" } else { &new_line };
        let directive = format!("{own_line}% salcheck: lemma {name}{new_line}");
        edits.insert(0, TextEdit::new(lines.range(TextRange::empty(range.start())), directive));
    }
    Some(WorkspaceEdit::new(HashMap::from([(analysis.document.uri.clone(), edits)])))
}
