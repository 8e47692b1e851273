//! The code actions that ask for cut sets, bounds and coverage.

use sal_verify::Question;
use serde_json::json;
use tower_lsp::lsp_types::{CodeAction, Command, Range};

use crate::documents::Document;
use crate::view::View;

pub const ASK: &str = "sal.ask";

pub fn actions(view: &View, document: &Document, range: Range) -> Vec<CodeAction> {
    let action = |question: Question| CodeAction {
        title: question.title(),
        command: Some(Command::new(question.title(), ASK.to_owned(), Some(vec![json!(document.uri), json!(question)]))),
        ..CodeAction::default()
    };
    sal_verify::questions_at(&view.db, document.file, document.lines.offsets(range)).into_iter().map(action).collect()
}
