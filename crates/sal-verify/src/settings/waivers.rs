//! Waivers as they are written: `waive CODE: REASON`.

use std::ops::RangeInclusive;

use sal_sema::Code;
use sal_settings::directive::{body, split};
use sal_syntax::{SyntaxNode, TextRange, tokenize};

use super::directives::comments;
use super::suggest;
use crate::source::Source;
use crate::{Diagnostic, Location, Severity, Waiver};

/// In place of a warning's code, it accepts a result that is not decided.
pub(crate) const UNKNOWN: &str = "unknown";

/// `unsupported` is a warning where it makes a result unknown.
fn can_be_waived(code: &Code) -> bool {
    (code.severity() == sal_sema::Severity::Warning || *code == Code::Unsupported)
        && !matches!(code, Code::Interrupted | Code::UnusedWaiver | Code::NoAssertions | Code::SkippedLink)
}

/// One waiver for each code in `text`. `noun` is what the file calls a setting.
pub(crate) fn read(text: &str, noun: &str, location: Location) -> Result<Vec<Waiver>, Box<Diagnostic>> {
    let invalid = |why: String, help: Option<String>| {
        let (code, message) = (format!("invalid-{noun}"), format!("invalid `waive`: {why}"));
        Box::new(Diagnostic { help, ..Diagnostic::new(Severity::Error, &code, location.clone(), message) })
    };
    let (codes, reason) = sal_settings::split_waiver(text).map_err(|why| invalid(why, None))?;
    let waivable = || Code::ALL.iter().filter(|code| can_be_waived(code)).map(|code| code.name()).chain([UNKNOWN]);
    let waiver = |code: String| match waivable().any(|it| it == code) {
        true => Ok(Waiver { location: location.clone(), code, reason: reason.to_owned(), ..Waiver::default() }),
        false => Err(invalid(
            format!("only a warning or `unknown` can be waived, and not `{code}`"),
            suggest(&code, waivable()),
        )),
    };
    codes.into_iter().map(waiver).collect()
}

/// The waivers in the comments of a file, each with the lines that it covers. Above the header that is all of them.
pub(crate) fn in_comments(
    source: &Source,
    root: &SyntaxNode,
    diagnostics: &mut Vec<Diagnostic>,
) -> Vec<(Waiver, Option<RangeInclusive<u32>>)> {
    let mut all = Vec::new();
    for comment in comments(&source.text, root) {
        let Some((name, text)) = body(&source.text[comment]).map(split) else { continue };
        if !name.eq_ignore_ascii_case("waive") {
            continue;
        }
        match read(text, "directive", source.location(comment)) {
            Ok(waivers) => all.extend(waivers.into_iter().map(|it| (it, covered(source, root, comment)))),
            Err(fault) => diagnostics.push(*fault),
        }
    }
    all
}

/// After code, that line. Otherwise the declaration, command or expression that starts next.
fn covered(source: &Source, root: &SyntaxNode, comment: TextRange) -> Option<RangeInclusive<u32>> {
    let (text, line) = (&*source.text, source.location(comment).line);
    let before = text[..comment.start().into()].rsplit(['\n', '\r']).next().unwrap_or_default();
    let mut after = tokenize(&text[comment.end().into()..]).map(|(kind, range)| (kind, range + comment.end()));
    // The bracket before a command belongs to the list of all of them.
    let next = after.find(|&(kind, range)| !kind.is_trivia() && !matches!(&text[range], "[" | "]" | "[]"));
    let Some((_, next)) = next.filter(|_| tokenize(before).all(|(kind, _)| kind.is_trivia())) else {
        return Some(line..=line);
    };
    if tokenize(text).find(|(kind, _)| !kind.is_trivia()).is_some_and(|(_, first)| first == next) {
        return None;
    }
    let nodes = root.covering_element(next).ancestors().take_while(|it| it.text_range().start() == next.start());
    let place = source.location(nodes.last().map_or(next, |node| node.text_range()));
    Some(place.line..=place.end_line)
}
