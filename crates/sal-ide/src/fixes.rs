//! Quick fixes: those suggestions of the diagnostics that come with edits.

use crate::QuickFix;
use sal_sema::{Database, File};
use sal_syntax::TextRange;

/// The fixes for the diagnostics that touch `range`, the likeliest of each first.
pub fn quick_fixes(db: &Database, file: File, range: TextRange) -> Vec<QuickFix> {
    let touched = db.diagnostics(file).into_iter().filter(|it| it.range.intersect(range).is_some());
    let fixes = touched.flat_map(|diagnostic| {
        let with_edits = diagnostic.suggestions.into_iter().filter(|it| !it.edits.is_empty());
        with_edits.map(move |it| QuickFix { title: title(&it.message), target: diagnostic.range, edits: it.edits })
    });
    fixes.collect()
}

/// Advice as a command for a menu.
fn title(advice: &str) -> String {
    if let Some(name) = advice.strip_prefix("did you mean ").and_then(|it| it.strip_suffix('?')) {
        return format!("Change to {name}");
    }
    let mut letters = advice.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}
