//! Statuses as a notification, as code lenses and as inlay hints.

use sal_syntax::TextSize;
use sal_verify::{Expectation, Modules, Status};
use serde_json::json;
use tower_lsp::lsp_types::{CodeLens, Command, InlayHint, InlayHintTooltip, Range};

use super::{Claim, findings};
use crate::analysis::Analysis;
use crate::commands;
use crate::protocol::AssertionStatus;

/// Lenses and hints do not wrap.
const MAX_TITLE: usize = 100;

fn in_order(analysis: &Analysis) -> Vec<&Claim> {
    let mut claims: Vec<&Claim> = analysis.proofs.claims().map(|(_, claim)| claim).collect();
    claims.sort_by_key(|claim| claim.declared.range.start());
    claims
}

pub fn statuses(analysis: &Analysis) -> Vec<AssertionStatus> {
    let status = |claim: &Claim| AssertionStatus {
        name: claim.declared.name.clone(),
        range: analysis.document.lines.range(claim.declared.name_range),
        status: claim.status_name().to_owned(),
        detail: claim.detail(),
        lemmas: claim.telling_result().map(|result| result.lemmas.clone()).unwrap_or_default(),
        has_trace: claim.has_trace(),
        expect_refuted: claim.declared.expected == Expectation::Refuted,
    };
    in_order(analysis).into_iter().map(status).collect()
}

/// The status in a word or two. Only a proof that was hoped for gets a tick.
fn badge(claim: &Claim) -> String {
    match (claim.status(), claim.declared.expected) {
        (Some(Status::Proved), Expectation::Proved) => "✓ proved".to_owned(),
        (Some(Status::Proved), Expectation::Refuted) => "✗ unexpectedly proved".to_owned(),
        (Some(Status::Refuted), Expectation::Proved) => "✗ refuted".to_owned(),
        (Some(Status::Proved), Expectation::Reachable) => "✓ reachable".to_owned(),
        (Some(Status::Refuted), Expectation::Reachable) => "✗ unreachable".to_owned(),
        (Some(Status::Refuted), Expectation::Refuted) => "refuted as expected".to_owned(),
        _ => claim.status_name().to_owned(),
    }
}

pub fn headline(claim: &Claim) -> String {
    let detail = claim.detail();
    let separator = if detail.starts_with("by ") || detail.starts_with("in ") { " " } else { " · " };
    if detail.is_empty() { badge(claim) } else { format!("{}{separator}{detail}", badge(claim)) }
}

fn shortened(title: String) -> String {
    if title.chars().count() > MAX_TITLE { format!("{title:.MAX_TITLE$}…") } else { title }
}

pub fn lenses(analysis: &Analysis, modules: &Modules, is_rich: bool) -> Vec<CodeLens> {
    let (document, mut lenses) = (&analysis.document, Vec::new());
    let mut add = |(name, range): (&String, _), title: &str, command: &str| {
        let command = Command::new(title.to_owned(), command.to_owned(), Some(vec![json!(document.uri), json!(name)]));
        lenses.push(CodeLens { range: document.lines.range(range), command: Some(command), data: None });
    };
    for claim in in_order(analysis) {
        let (subject, status) = ((&claim.declared.name, claim.declared.name_range), claim.status());
        let on_click = match status {
            Some(Status::Refuted) if is_rich => "salcheck.showTrace",
            Some(Status::Proved | Status::Conditional) if is_rich => "salcheck.showProof",
            _ => commands::VERIFY,
        };
        add(subject, &shortened(headline(claim)), on_click);
        if is_rich && claim.has_trace() {
            add(subject, "Show trace", "salcheck.showTrace");
        }
        if claim.is_open() {
            add(subject, "Cancel", commands::CANCEL);
        } else if claim.telling_result().is_some_and(|result| result.reason == Some(sal_ir::Reason::Timeout)) {
            add(subject, "Try longer", commands::TRY_LONGER);
        } else if claim.is_stale() || matches!(claim.stage, super::Stage::Cancelled) {
            add(subject, "Verify", commands::VERIFY);
        }
    }
    for (name, range) in analysis.modules.iter().filter(|(name, _)| modules.usable.contains(name)) {
        if is_rich && !modules.with_flows.contains(name) {
            add((name, *range), "Simulate", "salcheck.simulate");
        }
        add((name, *range), "Check for deadlock", if is_rich { "salcheck.checkDeadlock" } else { commands::DEADLOCK });
        if is_rich {
            add((name, *range), "Picture", "salcheck.showPicture");
        }
    }
    for shown in findings::shown(analysis).into_iter().filter(|shown| is_rich && shown.finding.trace.is_some()) {
        let arguments = vec![json!(document.uri), json!(shown.finding.code), json!(shown.range.start)];
        let title = format!("Show the run to this {}", shown.finding.severity.name());
        let command = Command::new(title, "salcheck.showFinding".to_owned(), Some(arguments));
        lenses.push(CodeLens { range: shown.range, command: Some(command), data: None });
    }
    lenses
}

/// After the assertion's `;`. An editor keeps a hint until it gets another, so one at the end of a word would be inside
/// it after the next key. An assertion with no `;` has a hint only if it ends with a bracket, or has a verdict
/// and is not being edited.
fn hint_place(analysis: &Analysis, claim: &Claim) -> Option<TextSize> {
    let (text, end) = (analysis.document.lines.text(), claim.declared.range.end());
    let (before, after) = text.split_at_checked(end.into())?;
    let gap = after.len() - after.trim_start_matches([' ', '\t']).len();
    if after[gap..].starts_with(';') {
        return Some(end + TextSize::of(&after[..=gap]));
    }
    let is_left = analysis.document.cursor.is_none_or(|cursor| !claim.declared.range.contains_inclusive(cursor));
    let is_sound = claim.status().is_some_and(|status| status.is_final() && status != Status::Error);
    (before.ends_with([';', ')']) || (is_left && is_sound)).then_some(end)
}

pub fn hints(analysis: &Analysis, range: Range) -> Vec<InlayHint> {
    let lines = &analysis.document.lines;
    let shown = lines.offsets(range);
    let placed = in_order(analysis).into_iter().filter_map(|claim| Some((claim, hint_place(analysis, claim)?)));
    let hints = placed.filter(|&(_, place)| shown.contains_inclusive(place)).map(|(claim, place)| InlayHint {
        position: lines.position(place),
        label: match claim.telling_result().filter(|it| it.status == Status::Running).and_then(|it| it.safe_to) {
            Some(depth) => format!("running, depth {depth}").into(),
            None => badge(claim).into(),
        },
        kind: None,
        text_edits: None,
        tooltip: Some(InlayHintTooltip::String(headline(claim))),
        padding_left: Some(true),
        padding_right: None,
        data: None,
    });
    hints.collect()
}
