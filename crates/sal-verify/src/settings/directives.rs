//! Settings in comments: `% salcheck: NAME ARGUMENT`.

use rustc_hash::FxHashMap;
use sal_syntax::directives::body;
use sal_syntax::{SyntaxKind, TextRange, TextSize};

use super::Layer;
use crate::source::Source;
use crate::{Diagnostic, Severity};

/// The directives of a file, by the offset of the token that they stand above.
/// `subjects` are the offsets where they may stand; any other gets a warning.
pub(crate) fn read(
    source: &Source,
    subjects: impl Iterator<Item = TextSize>,
    diagnostics: &mut Vec<Diagnostic>,
) -> FxHashMap<TextSize, Layer> {
    let mut layers: FxHashMap<TextSize, Layer> = subjects.map(|subject| (subject, Layer::default())).collect();
    // Most files have none, and need not be split into tokens again.
    if !source.text.split('%').skip(1).any(|rest| body(rest).is_some()) {
        return layers;
    }
    let misplaced = |range| Diagnostic {
        help: Some("put it on a line of its own, above the context header or above an assertion".to_owned()),
        ..Diagnostic::new(
            Severity::Warning,
            "misplaced-directive",
            source.location(range),
            "this directive has no effect",
        )
    };
    let mut pending: Vec<(TextRange, &str)> = Vec::new();
    let mut starts_line = true;
    for (kind, range) in sal_syntax::tokenize(&source.text) {
        let text = &source.text[range];
        if kind == SyntaxKind::Comment {
            match body(text) {
                Some(body) if starts_line => pending.push((range, body)),
                Some(_) => diagnostics.push(misplaced(range)),
                None => {}
            }
        } else if kind.is_trivia() {
            starts_line |= text.contains(['\n', '\r']);
        } else {
            starts_line = false;
            for (comment, body) in pending.drain(..) {
                let (name, value) = body.split_once(|c: char| c.is_whitespace() || c == '=').unwrap_or((body, ""));
                let (name, value) =
                    (name.trim_start_matches("--"), unquote(value.trim().trim_start_matches('=').trim()));
                match layers.get_mut(&range.start()) {
                    Some(layer) => diagnostics.extend(layer.set(name, value, "directive", || source.location(comment))),
                    None => diagnostics.push(misplaced(comment)),
                }
            }
        }
    }
    diagnostics.extend(pending.into_iter().map(|(comment, _)| misplaced(comment)));
    layers
}

/// Arguments may be quoted as they are in a shell.
fn unquote(value: &str) -> &str {
    ['\'', '"'].iter().find_map(|&quote| value.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(value)
}
