//! Verdicts and findings as diagnostics.

use sal_ir::Reason;
use sal_verify::{AssertionResult, Location, Severity, Status};
use tower_lsp::lsp_types::{self as lsp, Diagnostic};

use super::steps::steps;
use super::{Claim, Unit, findings};
use crate::analysis::Analysis;
use crate::diagnostics::new;

/// Those of the units that `stand`.
pub fn all(analysis: &Analysis, stand: &dyn Fn(&Unit) -> bool) -> Vec<Diagnostic> {
    let mut all = Vec::new();
    for unit in analysis.proofs.units.iter().filter(|unit| stand(unit)) {
        for claim in &unit.claims {
            all.extend(claim.results().iter().filter_map(|result| of_result(analysis, unit, claim, result)));
        }
    }
    let findings = findings::shown(analysis).into_iter().filter(|it| stand(it.unit)).map(|it| it.diagnostic());
    all.extend(findings.filter(|finding| !analysis.diagnostics.contains(finding)));
    all
}

/// Whether any diagnostic comes of `unit`.
pub fn is_marked(unit: &Unit) -> bool {
    !unit.findings.is_empty() || unit.claims.iter().flat_map(Claim::results).any(|result| mark(result).is_some())
}

fn mark(result: &AssertionResult) -> Option<(Severity, &'static str)> {
    Some(match result.status {
        Status::Refuted if result.contradicts_expectation() => (Severity::Error, "is refuted"),
        Status::Proved if result.contradicts_expectation() => {
            (Severity::Error, "is expected to be refuted, but it is proved")
        }
        Status::Error if result.trace.is_some() => (Severity::Error, "is not proved:"),
        Status::Conditional => (Severity::Note, "is proved only conditionally,"),
        Status::Unknown if result.reason != Some(Reason::Cancelled) => (Severity::Note, "is undecided:"),
        _ => return None,
    })
}

fn of_result(analysis: &Analysis, unit: &Unit, claim: &Claim, result: &AssertionResult) -> Option<Diagnostic> {
    let (severity, verdict) = mark(result)?;
    let name =
        lsp::Location::new(analysis.document.uri.clone(), analysis.document.lines.range(claim.declared.name_range));
    let locate = |place: &Location| analysis.sources.location(&place.file, unit.relocate(claim, place)?);
    let mut steps = result.trace.as_ref().map(|trace| steps(trace, &name, locate)).unwrap_or_default();
    let refusal = |it: &sal_verify::Note| Some((locate(&it.location)?, format!("refused here: {}", it.message)));
    steps.extend(result.refusals.iter().filter_map(refusal));
    let message = format!("`{}` {verdict} {}", result.title(), result.explanation());
    Some(new(severity, result.status.name(), name.range, message.trim_end().to_owned(), steps))
}
