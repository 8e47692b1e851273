//! The formatter. It only ever rewrites the whitespace between tokens.
//!
//! [`rules`] says what may stand between two neighbours, [`block`] measures the tree, and [`printer`] picks the breaks.

mod block;
mod printer;
mod rules;

use crate::{SyntaxError, SyntaxKind as K, parse, tokenize};
use std::fmt;

/// Why a text was not formatted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FormatError {
    /// The first syntax error.
    Syntax(SyntaxError),
    /// A fault in the formatter: its result had other tokens or comments than the text.
    ChangedTokens,
}

impl fmt::Display for FormatError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Syntax(error) => error.fmt(f),
            Self::ChangedTokens => f.write_str("internal error: formatting would change more than whitespace"),
        }
    }
}

impl std::error::Error for FormatError {}

/// Formats a file that has no syntax errors. Its byte order mark and its kind of line end are kept.
/// It needs a stack of [`crate::STACK_SIZE`].
pub fn format(text: &str) -> Result<String, FormatError> {
    let formatted = lay_out(text)?;
    if content(text).eq(content(&formatted)) { Ok(formatted) } else { Err(FormatError::ChangedTokens) }
}

fn lay_out(text: &str) -> Result<String, FormatError> {
    let parse = parse(text);
    if let Some(error) = parse.errors().first() {
        return Err(FormatError::Syntax(error.clone()));
    }
    let mut blanks = tokenize(text).filter(|(kind, _)| *kind == K::Whitespace).map(|(_, range)| &text[range]);
    let line_end = match blanks.find(|it| it.contains(['\n', '\r'])) {
        Some(blank) if blank.contains("\r\n") => "\r\n",
        Some(blank) if !blank.contains('\n') => "\r",
        _ => "\n",
    };
    let start = if text.starts_with('\u{FEFF}') { "\u{FEFF}" } else { "" };
    Ok(start.to_owned() + &printer::print(&block::file(&parse.green), line_end))
}

fn content(text: &str) -> impl Iterator<Item = &str> {
    tokenize(text).filter(|(kind, _)| *kind != K::Whitespace).map(|(_, range)| &text[range])
}
