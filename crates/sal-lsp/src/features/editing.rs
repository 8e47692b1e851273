//! What changes text: quick fixes and formatting.

use sal_sema::{Edit, File};
use tower_lsp::lsp_types::{CodeAction, CodeActionKind, CodeActionParams, TextEdit, WorkspaceEdit};

use crate::documents::{Document, difference};
use crate::view::View;

pub fn workspace_edit(view: &View, files: Vec<(File, Vec<Edit>)>) -> WorkspaceEdit {
    let changes = files.into_iter().filter_map(|(file, edits)| {
        let lines = view.lines(file);
        Some((view.uri(file)?, edits.into_iter().map(|it| TextEdit::new(lines.range(it.range), it.text)).collect()))
    });
    WorkspaceEdit::new(changes.collect())
}

pub fn quick_fixes(view: &View, document: &Document, params: &CodeActionParams) -> Vec<CodeAction> {
    let mut previous = None;
    let fixes = sal_ide::quick_fixes(&view.db, document.file, document.lines.offsets(params.range));
    let actions = fixes.into_iter().map(|fix| {
        let target = document.lines.range(fix.target);
        CodeAction {
            title: fix.title,
            kind: Some(CodeActionKind::QUICKFIX),
            diagnostics: Some(params.context.diagnostics.iter().filter(|it| it.range == target).cloned().collect()),
            edit: Some(workspace_edit(view, vec![(document.file, fix.edits)])),
            is_preferred: Some(previous.replace(target) != Some(target)),
            ..CodeAction::default()
        }
    });
    actions.collect()
}

/// Whether the client asked for this kind of action, or for one that it is a part of.
pub fn is_wanted(action: &CodeAction, only: Option<&[CodeActionKind]>) -> bool {
    let kind = action.kind.as_ref().map_or("", CodeActionKind::as_str);
    let covers = |it: &CodeActionKind| {
        kind.strip_prefix(it.as_str()).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    only.is_none_or(|kinds| kinds.iter().any(covers))
}

/// A document with a syntax error is left alone: its diagnostic says why, and saving must not raise an alert.
pub fn format(document: &Document) -> Option<Vec<TextEdit>> {
    let formatted = sal_syntax::format(document.lines.text()).ok()?;
    let (old, new) = difference(document.lines.text(), &formatted);
    let edit = TextEdit::new(document.lines.range(old), formatted[new].to_owned());
    Some((formatted != document.lines.text()).then_some(edit).into_iter().collect())
}
