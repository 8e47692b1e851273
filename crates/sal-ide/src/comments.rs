//! Names in comments: the assertions that proof scripts and directives mention.

use sal_sema::{Database, DeclId, File, Namespace};
use sal_settings::{Argument, Place, directive};
use sal_syntax::{SyntaxKind, TextRange, TextSize, tokenize};

pub(crate) fn takes_assertions(directive_name: &str) -> bool {
    let name = directive_name.trim_start_matches('-');
    Place::File.rows().any(|row| row.argument == Argument::Assertions && row.name.eq_ignore_ascii_case(name))
}

pub(crate) fn mentions(db: &Database, file: File) -> Vec<(TextRange, DeclId)> {
    let text = db.text(file);
    let comments = tokenize(text).filter(|(kind, _)| *kind == SyntaxKind::Comment);
    let in_directives = comments.flat_map(|(_, range)| names_in_directive(text, range));
    let in_directives =
        in_directives.filter_map(|range| Some((range, db.member(file, Namespace::Assertion, &text[range])?.decl)));
    let in_scripts =
        db.proof_scripts(file).iter().flat_map(|it| it.mentions()).filter_map(|it| Some((it.range, it.decl?)));
    in_directives.chain(in_scripts).collect()
}

fn names_in_directive(text: &str, comment: TextRange) -> Vec<TextRange> {
    let Some(body) = directive::body(&text[comment]) else { return Vec::new() };
    let mut start = TextSize::new((body.as_ptr().addr() - text.as_ptr().addr()) as u32);
    let is_separator = |c: char| c.is_whitespace() || matches!(c, ',' | '=' | '\'' | '"');
    let pieces = body.split_inclusive(is_separator).map(|piece| {
        let range = TextRange::at(start, TextSize::of(piece.trim_end_matches(is_separator)));
        start += TextSize::of(piece);
        range
    });
    let mut words = pieces.filter(|it| !it.is_empty());
    if words.next().is_some_and(|it| takes_assertions(&text[it])) { words.collect() } else { Vec::new() }
}
