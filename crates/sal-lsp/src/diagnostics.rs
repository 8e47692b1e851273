//! Errors and warnings in the protocol's terms.

use sal_sema::Code;
use sal_syntax::TextRange;
use sal_verify::Severity;
use tower_lsp::lsp_types::{
    Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, Location, NumberOrString, Position, Range, Url,
};

use crate::documents::Document;
use crate::view::View;

pub fn new(
    severity: Severity,
    code: &str,
    range: Range,
    message: String,
    notes: Vec<(Location, String)>,
) -> Diagnostic {
    let severity = match severity {
        Severity::Error => DiagnosticSeverity::ERROR,
        Severity::Warning => DiagnosticSeverity::WARNING,
        Severity::Note => DiagnosticSeverity::INFORMATION,
    };
    let notes = notes.into_iter().map(|(location, message)| DiagnosticRelatedInformation { location, message });
    let notes = Some(notes.collect::<Vec<_>>()).filter(|notes| !notes.is_empty());
    let code = NumberOrString::String(code.to_owned());
    Diagnostic::new(range, Some(severity), Some(code), Some("salcheck".to_owned()), message, notes, None)
}

pub fn has_code(diagnostic: &Diagnostic, code: Code) -> bool {
    matches!(&diagnostic.code, Some(NumberOrString::String(name)) if name == code.name())
}

pub fn with_help(message: &str, help: Option<&String>) -> String {
    help.map_or_else(|| message.to_owned(), |help| format!("{message}\n{help}"))
}

pub fn of_front_end(view: &View, document: &Document) -> Vec<Diagnostic> {
    let applies = |it: &sal_sema::Diagnostic| it.code != Code::ContextName || document.is_on_disk();
    view.db.diagnostics(document.file).into_iter().filter(applies).map(|it| of_sema(view, it)).collect()
}

pub fn of_sema(view: &View, it: sal_sema::Diagnostic) -> Diagnostic {
    let severity = match it.severity {
        sal_sema::Severity::Error => Severity::Error,
        sal_sema::Severity::Warning => Severity::Warning,
        sal_sema::Severity::Note => Severity::Note,
    };
    let message = with_help(&it.message, it.suggestions.first().map(|suggestion| &suggestion.message));
    let notes = it.labels.into_iter().filter_map(|it| Some((view.location(it.file, it.range)?, it.message)));
    new(severity, it.code.name(), view.lines(it.file).range(it.range), message, notes.collect())
}

/// A fault in `salcheck.toml` is shown on the context's name, with a link to its place.
pub fn of_settings(view: &View, document: &Document, fault: &sal_verify::Diagnostic) -> Diagnostic {
    let (db, place) = (&view.db, &fault.location);
    let (range, notes): (TextRange, _) = if place.file == db.path(document.file) {
        (place.range, None)
    } else {
        let start = Position::new(place.line.saturating_sub(1), place.column.saturating_sub(1));
        let link = Url::from_file_path(&place.file).ok().map(|uri| Location::new(uri, Range::new(start, start)));
        (db.name_range(db.header(document.file)), link.map(|link| (link, "the setting is here".to_owned())))
    };
    let message = with_help(&fault.message, fault.help.as_ref());
    new(fault.severity, &fault.code, document.lines.range(range), message, notes.into_iter().collect())
}
