//! Typed views of the tree. Every accessor tolerates a tree with syntax errors: what is missing is `None`.

mod accessors;
mod nodes;

pub use accessors::{BinaryOp, Composition, UnaryOp, VarClass, doc_comment};
pub use nodes::*;

use crate::{SyntaxKind, SyntaxNode, SyntaxToken, TextRange};

/// A typed view of a [`SyntaxNode`].
pub trait AstNode: Sized {
    /// Whether nodes of this kind have this view.
    fn can_cast(kind: SyntaxKind) -> bool;
    /// The view of `node`, if it is of the right kind.
    fn cast(node: SyntaxNode) -> Option<Self>;
    /// The node under the view.
    fn syntax(&self) -> &SyntaxNode;
    /// Where the node is in the text.
    fn range(&self) -> TextRange {
        self.syntax().text_range()
    }
}

fn children<N: AstNode>(parent: &SyntaxNode) -> impl Iterator<Item = N> + use<N> {
    parent.children().filter_map(N::cast)
}

fn child<N: AstNode>(parent: &SyntaxNode) -> Option<N> {
    parent.children().find_map(N::cast)
}

/// The first `N` before the token `separator`.
fn before<N: AstNode>(parent: &SyntaxNode, separator: SyntaxKind) -> Option<N> {
    parent.children_with_tokens().take_while(|it| it.kind() != separator).find_map(|it| N::cast(it.into_node()?))
}

/// The first `N` after the token `separator`.
fn after<N: AstNode>(parent: &SyntaxNode, separator: SyntaxKind) -> Option<N> {
    parent.children_with_tokens().skip_while(|it| it.kind() != separator).find_map(|it| N::cast(it.into_node()?))
}

fn second<N: AstNode>(parent: &SyntaxNode) -> Option<N> {
    children(parent).nth(1)
}

fn tokens(parent: &SyntaxNode) -> impl Iterator<Item = SyntaxToken> + use<> {
    parent.children_with_tokens().filter_map(|it| it.into_token()).filter(|it| !it.kind().is_trivia())
}

fn token(parent: &SyntaxNode, kind: SyntaxKind) -> Option<SyntaxToken> {
    tokens(parent).find(|it| it.kind() == kind)
}

/// Whether `parent` has a token of this kind as a direct child.
fn has(parent: &SyntaxNode, kind: SyntaxKind) -> bool {
    parent.green().children().any(|it| it.kind() == kind.into())
}
