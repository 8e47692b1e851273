//! What the parser yields.

use crate::ast::{self, AstNode};
use crate::{GreenNode, SyntaxError, SyntaxNode};

/// A tree and its syntax errors. It can be sent between threads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parse {
    pub(crate) green: GreenNode,
    pub(crate) errors: Vec<SyntaxError>,
}

impl Parse {
    /// The root, a [`crate::SyntaxKind::SourceFile`].
    pub fn syntax(&self) -> SyntaxNode {
        SyntaxNode::new_root(self.green.clone())
    }

    /// The typed view of the root.
    pub fn tree(&self) -> ast::SourceFile {
        ast::SourceFile::cast(self.syntax()).expect("the root is a source file")
    }

    /// The errors, in the order of the text.
    pub fn errors(&self) -> &[SyntaxError] {
        &self.errors
    }
}
