//! Handles for what a declaration declares.

use crate::DeclId;
use crate::hir::NameId;

/// A declaration, or one of the constants that a type declaration brings with it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Symbol {
    pub decl: DeclId,
    pub part: Part,
}

/// Positions count from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Part {
    Whole,
    Element(u32),
    Constructor(u32),
    Recognizer(u32),
    Accessor { constructor: u32, field: u32 },
}

/// A name where it is declared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Origin {
    pub decl: DeclId,
    pub name: NameId,
}
