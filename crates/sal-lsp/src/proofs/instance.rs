//! The quick fix for an assertion that cannot be decided until its context has an instance.

use std::collections::HashMap;

use sal_ir::Reason;
use tower_lsp::lsp_types::{CodeAction, CodeActionKind, Range, TextEdit, WorkspaceEdit};

use crate::analysis::{Analysis, Example};

pub fn action(analysis: &Analysis, range: Range) -> Option<CodeAction> {
    let (Example { header, actuals }, lines) = (analysis.example_instance.as_ref()?, &analysis.document.lines);
    let selection = lines.offsets(range);
    let mut touched = analysis.proofs.claims().filter(|(_, claim)| claim.declared.range.intersect(selection).is_some());
    touched.find(|(_, claim)| claim.results().iter().any(|result| result.reason == Some(Reason::NeedsInstance)))?;

    let (directive, place) = (format!("% salcheck: instance {actuals}"), lines.position(*header));
    let edit = TextEdit::new(Range::new(place, place), format!("{directive}{}", lines.line_end()));
    Some(CodeAction {
        title: format!("Choose an instance, such as `{directive}`"),
        kind: Some(CodeActionKind::QUICKFIX),
        edit: Some(WorkspaceEdit::new(HashMap::from([(analysis.document.uri.clone(), vec![edit])]))),
        ..CodeAction::default()
    })
}
