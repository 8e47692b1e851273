//! Definitions, references and highlights.

use sal_ide::Access;
use sal_syntax::TextSize;
use tower_lsp::lsp_types::{DocumentHighlight, DocumentHighlightKind, GotoDefinitionResponse, Location};

use crate::documents::Document;
use crate::view::View;

pub fn definition(view: &View, document: &Document, offset: TextSize) -> Option<GotoDefinitionResponse> {
    let places = sal_ide::definition(&view.db, document.file, offset);
    Some(GotoDefinitionResponse::Array(places.iter().filter_map(|it| view.location(it.file, it.range)).collect()))
}

pub fn references(view: &View, document: &Document, offset: TextSize, with_declarations: bool) -> Vec<Location> {
    let references = sal_ide::references(&view.db, &view.possible_users(document.file), document.file, offset);
    let wanted = references.iter().filter(|it| with_declarations || it.access != Access::Declaration);
    wanted.filter_map(|it| view.location(it.location.file, it.location.range)).collect()
}

pub fn highlights(view: &View, document: &Document, offset: TextSize) -> Option<Vec<DocumentHighlight>> {
    let highlights = sal_ide::highlights(&view.db, document.file, offset).into_iter().map(|it| DocumentHighlight {
        range: document.lines.range(it.location.range),
        kind: Some(match it.access {
            Access::Declaration => DocumentHighlightKind::TEXT,
            Access::Read => DocumentHighlightKind::READ,
            Access::Write => DocumentHighlightKind::WRITE,
        }),
    });
    Some(highlights.collect())
}
