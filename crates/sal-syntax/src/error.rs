//! Syntax errors, with enough structure for quick fixes.

use crate::{MAX_DEPTH, MAX_FILE_SIZE, MAX_NESTING, SyntaxKind, TextRange, TextSize};
use std::fmt;

/// A syntax error. `Display` gives its message.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SyntaxError {
    /// What to underline.
    pub range: TextRange,
    pub kind: SyntaxErrorKind,
    /// For a missing `END` or `ENDIF`, the keyword that it would close.
    pub opener: Option<(TextRange, &'static str)>,
    pub mend: Option<Mend>,
}

/// Edits, in the order of the text, after which the error is gone.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Mend {
    pub advice: String,
    pub edits: Vec<(TextRange, String)>,
}

impl Mend {
    pub(crate) fn new(advice: impl Into<String>, edits: impl IntoIterator<Item = (TextRange, String)>) -> Self {
        Self { advice: advice.into(), edits: edits.into_iter().collect() }
    }
}

/// What is wrong.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum SyntaxErrorKind {
    /// Something is missing, or something else stands in its place.
    Expected {
        expected: Expected,
        /// The end of the last token that fitted.
        at: TextSize,
        /// The token that did not fit, in words.
        found: String,
    },
    /// A token that looks like the right one, such as `->` for `-->`.
    Mistaken { expected: SyntaxKind, found: SyntaxKind },
    /// A misspelt keyword, or the spelling of another language, with the message. It was read as it was meant.
    Foreign(String),
    /// Characters that form no token; this is the first of them.
    BadCharacter(char),
    /// A form that SAL does not have, with the rule that it breaks.
    Invalid(&'static str),
    /// Beyond [`MAX_NESTING`].
    TooNested,
    /// Beyond [`MAX_DEPTH`].
    TooDeep,
    /// Beyond [`MAX_FILE_SIZE`].
    TooLarge,
}

/// What the parser was looking for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Expected {
    /// Punctuation or a keyword.
    Token(SyntaxKind),
    Name,
    Declaration,
    Type,
    Expression,
    Module,
    Section,
    Definition,
    Selector,
    EndOfInput,
}

impl SyntaxError {
    pub(crate) fn new(range: TextRange, kind: SyntaxErrorKind) -> Self {
        Self { range, kind, opener: None, mend: None }
    }

    pub(crate) fn with_mend(self, mend: Mend) -> Self {
        Self { mend: Some(mend), ..self }
    }

    /// Where the text stops making sense.
    pub(crate) fn position(&self) -> TextSize {
        match self.kind {
            SyntaxErrorKind::Expected { at, .. } => at,
            _ => self.range.start(),
        }
    }

    /// The token that was expected, and where it would go.
    pub fn insertion(&self) -> Option<(TextSize, &'static str)> {
        match self.kind {
            SyntaxErrorKind::Expected { expected: Expected::Token(kind), at, .. } => Some((at, kind.spelling()?)),
            _ => None,
        }
    }
}

impl fmt::Display for SyntaxError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.kind {
            SyntaxErrorKind::Expected { expected, found, .. } => write!(f, "expected {expected}, found {found}"),
            SyntaxErrorKind::Mistaken { expected, found } => {
                write!(f, "expected {}, found {}", Expected::Token(*expected), Expected::Token(*found))
            }
            SyntaxErrorKind::BadCharacter('"') => f.write_str("this string has no closing `\"`"),
            SyntaxErrorKind::BadCharacter(c) if c.is_ascii_graphic() => write!(f, "unexpected character `{c}`"),
            SyntaxErrorKind::BadCharacter(c) => {
                write!(f, "unexpected character U+{:04X}: outside comments, SAL is printable ASCII", *c as u32)
            }
            SyntaxErrorKind::Foreign(message) => f.write_str(message),
            SyntaxErrorKind::Invalid(rule) => f.write_str(rule),
            SyntaxErrorKind::TooNested => write!(f, "nested more than {MAX_NESTING} levels deep"),
            SyntaxErrorKind::TooDeep => {
                write!(f, "more than {MAX_DEPTH} operators are chained or nested here; group them with parentheses")
            }
            SyntaxErrorKind::TooLarge => write!(f, "the file is larger than {} MiB", MAX_FILE_SIZE >> 20),
        }
    }
}

impl std::error::Error for SyntaxError {}

impl fmt::Display for Expected {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Token(kind) => return write!(f, "`{}`", kind.spelling().unwrap_or_default()),
            Self::Name => "a name",
            Self::Declaration => "a declaration",
            Self::Type => "a type",
            Self::Expression => "an expression",
            Self::Module => "a module",
            Self::Section => "a section or `END`",
            Self::Definition => "a definition",
            Self::Selector => "an index or a field",
            Self::EndOfInput => "the end of the input",
        })
    }
}
