//! Completion in a `% salcheck:` comment.

use crate::{Completion, CompletionKind, SymbolKind, comments};
use sal_sema::{Database, DeclKind, File};
use sal_settings::{Place, Row, directive};
use sal_syntax::{TextRange, TextSize};

/// `typed` is the comment up to the cursor.
pub(super) fn completions(db: &Database, file: File, typed: TextRange, engines: &[&str]) -> Vec<Completion> {
    let comment = &db.text(file)[typed];
    let before_word = comment.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '?' | '-'));
    let replace = TextRange::new(typed.start() + TextSize::of(before_word), typed.end());
    let item = |label: &str, kind| {
        let (label, insert) = (label.to_owned(), label.to_owned());
        Completion { label, kind, detail: None, documentation: None, replace, insert }
    };
    let Some(body) = directive::body(before_word) else {
        let word = &comment[before_word.len()..];
        let may_start =
            before_word.trim_matches(['%', ' ', '\t']).is_empty() && word.len() >= 3 && "salcheck".starts_with(word);
        return Vec::from_iter(may_start.then(|| item("salcheck:", CompletionKind::Directive)));
    };
    match body.split_whitespace().next() {
        None => {
            let directive = |it: &Row| Completion {
                detail: Some(it.argument.placeholder().to_owned()).filter(|it| !it.is_empty()),
                documentation: Some(it.help.to_owned()),
                ..item(it.name, CompletionKind::Directive)
            };
            Place::File.rows().map(directive).collect()
        }
        Some(name) if comments::takes_assertions(name) => {
            let assertions = db.decls(file).iter().filter(|it| db.kind_of(**it) == DeclKind::Assertion);
            assertions.map(|&it| item(db.name_of(it), CompletionKind::Symbol(SymbolKind::Assertion))).collect()
        }
        Some(name) => {
            let choices = Place::File.rows().filter(|it| it.name == name).flat_map(|it| it.argument.choices(engines));
            choices.map(|it| item(it, CompletionKind::Keyword)).collect()
        }
    }
}
