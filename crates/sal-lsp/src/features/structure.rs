//! Outlines, symbols, folds and selections.

use sal_ide::{OutlineItem, SymbolKind as Kind};
use tower_lsp::lsp_types::{
    DocumentSymbol, DocumentSymbolResponse, FoldingRange, FoldingRangeKind, Location, Position, Range, SelectionRange,
    SymbolInformation, SymbolKind,
};

use crate::documents::Document;
use crate::lines::Lines;
use crate::view::View;

const MAX_SYMBOLS: usize = 500;

/// Selections nest in JSON, and clients limit how deep that may go.
const MAX_SELECTIONS: usize = 64;

fn symbol_kind(kind: Kind) -> SymbolKind {
    match kind {
        Kind::Context => SymbolKind::NAMESPACE,
        Kind::Type => SymbolKind::STRUCT,
        Kind::TypeParameter => SymbolKind::TYPE_PARAMETER,
        Kind::Constant => SymbolKind::CONSTANT,
        Kind::Function => SymbolKind::FUNCTION,
        Kind::EnumMember => SymbolKind::ENUM_MEMBER,
        Kind::Module => SymbolKind::CLASS,
        Kind::Assertion => SymbolKind::BOOLEAN,
        Kind::StateVariable | Kind::Parameter => SymbolKind::VARIABLE,
        Kind::Field => SymbolKind::FIELD,
        Kind::Label => SymbolKind::EVENT,
    }
}

pub fn outline(view: &View, document: &Document, is_nested: bool) -> DocumentSymbolResponse {
    let symbols = symbols(&document.lines, sal_ide::outline(&view.db, document.file));
    if is_nested { symbols.into() } else { flattened(document, symbols, None).into() }
}

#[expect(deprecated, reason = "the field `deprecated` has to be given")]
fn flattened(document: &Document, symbols: Vec<DocumentSymbol>, container: Option<&str>) -> Vec<SymbolInformation> {
    let mut flat = Vec::new();
    for DocumentSymbol { name, kind, range, children, .. } in symbols {
        let inner = flattened(document, children.unwrap_or_default(), Some(&name));
        let (location, container_name) = (Location::new(document.uri.clone(), range), container.map(str::to_owned));
        flat.push(SymbolInformation { name, kind, location, container_name, tags: None, deprecated: None });
        flat.extend(inner);
    }
    flat
}

#[expect(deprecated, reason = "the field `deprecated` has to be given")]
fn symbols(lines: &Lines, items: Vec<OutlineItem>) -> Vec<DocumentSymbol> {
    let symbol = |item: OutlineItem| DocumentSymbol {
        name: item.name,
        detail: item.detail,
        kind: symbol_kind(item.kind),
        tags: None,
        deprecated: None,
        range: lines.range(item.range),
        selection_range: lines.range(item.name_range),
        children: Some(symbols(lines, item.children)),
    };
    items.into_iter().map(symbol).collect()
}

#[expect(deprecated, reason = "the field `deprecated` has to be given")]
pub fn workspace_symbols(view: &View, query: &str) -> Vec<SymbolInformation> {
    let symbols = sal_ide::workspace_symbols(&view.db, &view.workspace(), query).into_iter().filter_map(|it| {
        Some(SymbolInformation {
            location: view.location(it.location.file, it.location.range)?,
            name: it.name,
            kind: symbol_kind(it.kind),
            tags: None,
            deprecated: None,
            container_name: it.container,
        })
    });
    symbols.take(MAX_SYMBOLS).collect()
}

pub fn folds(view: &View, document: &Document) -> Vec<FoldingRange> {
    let folds = sal_ide::folds(&view.db, document.file).into_iter().map(|fold| {
        let Range { start, end } = document.lines.range(fold.range);
        let kind = fold.is_comment.then_some(FoldingRangeKind::Comment);
        FoldingRange { start_line: start.line, end_line: end.line, kind, ..FoldingRange::default() }
    });
    folds.collect()
}

pub fn selection(view: &View, document: &Document, position: Position) -> SelectionRange {
    let ranges = sal_ide::selection_ranges(&view.db, document.file, document.lines.offset(position));
    let nested = ranges.into_iter().take(MAX_SELECTIONS).rev().fold(None, |parent: Option<SelectionRange>, range| {
        Some(SelectionRange { range: document.lines.range(range), parent: parent.map(Box::new) })
    });
    nested.unwrap_or(SelectionRange { range: Range::new(position, position), parent: None })
}
