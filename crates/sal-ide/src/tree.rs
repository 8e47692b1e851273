//! What the syntax alone says about a place or a name.

use crate::SymbolKind;
use sal_sema::{Database, Origin};
use sal_syntax::ast::{self, AstNode, VarClass};
use sal_syntax::{SyntaxKind as K, SyntaxNode, SyntaxToken, TextRange, TextSize};

/// The token at `offset`. Between two, a word is preferred, and trivia come last.
pub(crate) fn token_at(root: &SyntaxNode, offset: TextSize) -> Option<SyntaxToken> {
    let rank = |token: &SyntaxToken| (token.kind() == K::Ident, token.kind() != K::Whitespace);
    root.token_at_offset(offset.min(root.text_range().end())).max_by_key(rank)
}

/// The token that holds the character before `offset`.
pub(crate) fn token_before(root: &SyntaxNode, offset: TextSize) -> Option<SyntaxToken> {
    root.token_at_offset(offset.min(root.text_range().end())).left_biased()
}

/// The smallest node around `range`.
pub(crate) fn node_at(root: &SyntaxNode, range: TextRange) -> Option<SyntaxNode> {
    let element = root.text_range().contains_range(range).then(|| root.covering_element(range))?;
    element.as_node().cloned().or_else(|| element.parent())
}

/// The `Name` or `NameRef` that declares something.
pub(crate) fn node_of(db: &Database, origin: Origin) -> Option<SyntaxNode> {
    let span = db.span_of(origin);
    node_at(&db.parse(span.file).syntax(), span.range).filter(|it| matches!(it.kind(), K::Name | K::NameRef))
}

/// The tokens of `node` on one line, without comments, and cut short if there are many.
pub(crate) fn one_line(node: &SyntaxNode) -> String {
    const MAX_LENGTH: usize = 160;
    let mut line = String::new();
    for token in node.descendants_with_tokens().filter_map(|it| it.into_token()) {
        if line.len() > MAX_LENGTH {
            return line + "…";
        } else if !token.kind().is_trivia() {
            line += token.text();
        } else if !line.ends_with([' ', '(', '[', '{']) {
            line.push(' ');
        }
    }
    line
}

pub(crate) fn class_keyword(class: VarClass) -> &'static str {
    match class {
        VarClass::Input => "INPUT",
        VarClass::Output => "OUTPUT",
        VarClass::Global => "GLOBAL",
        VarClass::Local => "LOCAL",
    }
}

pub(crate) fn kind_of_name(name: &ast::Name) -> SymbolKind {
    let mut above = name.syntax().ancestors().skip(1).map(|it| it.kind());
    match [above.next(), above.next(), above.next()].map(|it| it.unwrap_or(K::SourceFile)) {
        [K::Context | K::ContextDecl, ..] => SymbolKind::Context,
        [K::TypeDecl, ..] => SymbolKind::Type,
        [K::TypeParam, ..] => SymbolKind::TypeParameter,
        [K::ConstDecl, ..] if name.syntax().next_sibling().is_some_and(|it| it.kind() == K::BindingList) => {
            SymbolKind::Function
        }
        [K::ConstDecl | K::ImportRename, ..] => SymbolKind::Constant,
        [K::ModuleDecl, ..] => SymbolKind::Module,
        [K::AssertionDecl, ..] => SymbolKind::Assertion,
        [K::EnumDef | K::Constructor, ..] => SymbolKind::EnumMember,
        [K::GuardedCommand, ..] => SymbolKind::Label,
        [K::Binding, K::VarSection, _] => SymbolKind::StateVariable,
        [K::Binding, K::RecordType, _] | [K::Binding, _, K::Constructor] => SymbolKind::Field,
        _ => SymbolKind::Parameter,
    }
}

/// What the comments say about the declared `name`, without rulers and directives.
pub(crate) fn documentation(name: &SyntaxNode) -> Option<String> {
    let parent = name.parent()?;
    let comment = match parent.kind() {
        K::EnumDef => ast::doc_comment(name),
        // The comment above `INPUT x: T` stands above the section rather than the binding.
        K::Binding => ast::doc_comment(&parent).or_else(|| {
            let section = parent.parent().filter(|it| it.kind() == K::VarSection && it.children().count() == 1)?;
            ast::doc_comment(&section)
        }),
        _ => ast::doc_comment(&parent),
    }?;
    let is_prose = |line: &&str| {
        (line.is_empty() || line.contains(char::is_alphanumeric)) && sal_settings::directive::body(line).is_none()
    };
    let text = comment.lines().filter(is_prose).collect::<Vec<_>>().join("\n");
    Some(text.trim().to_owned()).filter(|it| !it.is_empty())
}
