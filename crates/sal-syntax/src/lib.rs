//! Lexer, error-tolerant parser, lossless tree and formatter for SAL and HybridSAL.
//!
//! [`parse`] turns any text into a tree that prints back byte for byte. [`SyntaxKind`] documents the shape of each
//! node, and [`ast`] gives typed views of them.

pub mod ast;
mod error;
mod format;
mod habits;
mod kind;
mod lexer;
mod parsed;
mod parser;

pub use error::{Expected, Mend, SyntaxError, SyntaxErrorKind};
pub use format::{FormatError, format};
pub use kind::SyntaxKind;
pub use lexer::{is_identifier, tokenize};
pub use parsed::Parse;
pub use parser::{Reparser, shared_head, shared_tail};
pub use rowan::{GreenNode, TextRange, TextSize};

/// How deep brackets, conditionals, binders and prefix operators may nest.
pub const MAX_NESTING: usize = 500;

/// How deep the tree of a declaration may be. Each operator of a chain such as `a AND b AND c` adds one level.
pub const MAX_DEPTH: usize = 5000;

/// The stack that a thread needs to walk a tree of [`MAX_DEPTH`] recursively: about 50 KB for each level.
pub const STACK_SIZE: usize = 256 << 20;

/// The longest text that is parsed, in bytes.
pub const MAX_FILE_SIZE: usize = 64 << 20;

/// SAL as a rowan language.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Sal {}

impl rowan::Language for Sal {
    type Kind = SyntaxKind;

    fn kind_from_raw(raw: rowan::SyntaxKind) -> SyntaxKind {
        assert!(raw.0 <= SyntaxKind::Error as u16);
        // SAFETY: `SyntaxKind` is `repr(u16)`, without gaps, and `Error` is its last variant.
        unsafe { std::mem::transmute::<u16, SyntaxKind>(raw.0) }
    }

    fn kind_to_raw(kind: SyntaxKind) -> rowan::SyntaxKind {
        kind.into()
    }
}

impl From<SyntaxKind> for rowan::SyntaxKind {
    fn from(kind: SyntaxKind) -> Self {
        Self(kind as u16)
    }
}

pub type SyntaxNode = rowan::SyntaxNode<Sal>;
pub type SyntaxToken = rowan::SyntaxToken<Sal>;
pub type SyntaxElement = rowan::SyntaxElement<Sal>;

/// Parses a file.
pub fn parse(text: &str) -> Parse {
    parser::parse(text, parser::Entry::File)
}

/// Parses a file without guessing at what a misspelt word was meant to be, as befits one that is being typed.
pub fn parse_literally(text: &str) -> Parse {
    parser::parse(text, parser::Entry::Part { has_header: true, has_end: true })
}

/// Parses a lone expression, which becomes the root's child.
pub fn parse_expr(text: &str) -> Parse {
    parser::parse(text, parser::Entry::Expr)
}

/// Parses a lone module expression such as `ring{3}!node[1]`, which becomes the root's child.
pub fn parse_module(text: &str) -> Parse {
    parser::parse(text, parser::Entry::Module)
}

/// Parses a lone context reference such as `ring{3}`, which becomes the root's child.
pub fn parse_context_ref(text: &str) -> Parse {
    parser::parse(text, parser::Entry::ContextRef)
}
