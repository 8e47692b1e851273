//! Settings in comments: `% salcheck: NAME ARGUMENT`.

use rustc_hash::FxHashMap;
use sal_settings::directive::{body, split};
use sal_syntax::{SyntaxKind, SyntaxNode, TextRange, TextSize, tokenize};

use super::Layer;
use crate::source::Source;
use crate::{Diagnostic, Severity};

/// The directives of a file, by the offset of the token that they stand above.
/// `subjects` are the offsets where they may stand; any other gets a warning.
pub(crate) fn read(
    source: &Source,
    root: &SyntaxNode,
    subjects: impl Iterator<Item = TextSize>,
    diagnostics: &mut Vec<Diagnostic>,
) -> FxHashMap<TextSize, Layer> {
    let mut layers: FxHashMap<TextSize, Layer> = subjects.map(|subject| (subject, Layer::default())).collect();
    let misplaced = |range| Diagnostic {
        help: Some("put it on a line of its own, above the context header or above an assertion".to_owned()),
        ..Diagnostic::new(
            Severity::Warning,
            "misplaced-directive",
            source.location(range),
            "this directive has no effect",
        )
    };
    let text = &*source.text;
    let mut subject = None;
    for comment in comments(text, root) {
        let Some(body) = body(&text[comment]) else { continue };
        let before = text[..comment.start().into()].rsplit(['\n', '\r']).next().unwrap_or_default();
        let starts_line = tokenize(before).all(|(kind, _)| kind.is_trivia());
        subject = subject.filter(|&subject| subject >= comment.end()).or_else(|| {
            let (_, next) = tokenize(&text[comment.end().into()..]).find(|(kind, _)| !kind.is_trivia())?;
            Some(comment.end() + next.start())
        });
        let (name, value) = split(body);
        // A waiver may stand anywhere, and the gate reads it.
        if name.eq_ignore_ascii_case("waive") {
            continue;
        }
        match subject.filter(|_| starts_line).and_then(|subject| layers.get_mut(&subject)) {
            Some(layer) => diagnostics.extend(layer.set(name, value, "directive", || source.location(comment))),
            None => diagnostics.push(misplaced(comment)),
        }
    }
    layers
}

/// The comments that may be directives. This runs after every edit, so it searches the text, not the tokens.
pub(super) fn comments(text: &str, root: &SyntaxNode) -> impl Iterator<Item = TextRange> {
    let starts = text.match_indices('%').map(|(at, _)| at).filter(|&at| !text[..at].ends_with('%'));
    let likely = starts.filter(|&at| {
        let marker = text[at..].trim_start_matches('%').trim_start().get(.."salcheck".len());
        marker.is_some_and(|marker| marker.eq_ignore_ascii_case("salcheck"))
    });
    likely.filter_map(|at| {
        let start = TextSize::new(at as u32);
        let token = root.covering_element(TextRange::at(start, 1.into())).into_token()?;
        Some(token.text_range()).filter(|range| token.kind() == SyntaxKind::Comment && range.start() == start)
    })
}
