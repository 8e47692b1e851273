//! The accessors that read tokens.

use super::{AstNode, child, has, nodes::*, token, tokens};
use crate::{SyntaxKind as K, SyntaxNode, SyntaxToken};

/// An infix operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Mul,
    /// `/`
    Divide,
    /// `DIV`
    Div,
    Mod,
    Add,
    Sub,
    Eq,
    NotEq,
    Lt,
    LtEq,
    Gt,
    GtEq,
    And,
    Or,
    Xor,
    Implies,
    Iff,
}

impl BinaryOp {
    pub(crate) fn from_token(kind: K) -> Option<Self> {
        Some(match kind {
            K::Star => Self::Mul,
            K::Slash => Self::Divide,
            K::DivKw => Self::Div,
            K::ModKw => Self::Mod,
            K::Plus => Self::Add,
            K::Minus => Self::Sub,
            K::Eq => Self::Eq,
            K::NotEq => Self::NotEq,
            K::Lt => Self::Lt,
            K::LtEq => Self::LtEq,
            K::Gt => Self::Gt,
            K::GtEq => Self::GtEq,
            K::AndKw => Self::And,
            K::OrKw => Self::Or,
            K::XorKw => Self::Xor,
            K::Implies => Self::Implies,
            K::Iff => Self::Iff,
            _ => return None,
        })
    }
}

/// A prefix operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    Not,
    Neg,
}

/// `||` or `[]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Composition {
    Sync,
    Async,
}

impl Composition {
    fn of(node: &SyntaxNode) -> Self {
        if has(node, K::Sync) { Self::Sync } else { Self::Async }
    }
}

/// The class of a state variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum VarClass {
    Input,
    Output,
    Global,
    Local,
}

impl VarClass {
    fn of(node: &SyntaxNode) -> Self {
        match tokens(node).next().map(|it| it.kind()) {
            Some(K::InputKw) => Self::Input,
            Some(K::OutputKw) => Self::Output,
            Some(K::GlobalKw) => Self::Global,
            _ => Self::Local,
        }
    }
}

/// The text of a node that holds a single token.
fn sole_text(node: &SyntaxNode) -> &str {
    match node.green() {
        std::borrow::Cow::Borrowed(green) => green.children().find_map(|it| it.into_token()).map_or("", |it| it.text()),
        std::borrow::Cow::Owned(_) => unreachable!("trees are never made mutable"),
    }
}

impl Name {
    pub fn text(&self) -> &str {
        sole_text(&self.0)
    }
}

impl NameRef {
    pub fn text(&self) -> &str {
        sole_text(&self.0)
    }
}

impl StringExpr {
    /// The literal as written, with its quotes.
    pub fn text(&self) -> &str {
        sole_text(&self.0)
    }
}

impl Decl {
    /// The declared name. An import has none.
    pub fn name(&self) -> Option<Name> {
        child(self.syntax())
    }
}

impl TypeDecl {
    /// Whether there is a `=`, even if what follows it is missing.
    pub fn is_defined(&self) -> bool {
        has(&self.0, K::Eq)
    }
}

impl ConstDecl {
    /// Whether there is a `=`, even if what follows it is missing.
    pub fn is_defined(&self) -> bool {
        has(&self.0, K::Eq)
    }
}

impl AssertionDecl {
    /// `THEOREM`, `LEMMA`, `CLAIM` or `OBLIGATION`.
    pub fn keyword(&self) -> Option<SyntaxToken> {
        tokens(&self.0).find(|it| it.kind().is_keyword())
    }
}

impl ScalarsetDef {
    pub fn is_ring(&self) -> bool {
        has(&self.0, K::RingsetKw)
    }
}

impl NumberExpr {
    /// The numeral before the point, or the only one. It may start with `0x` or `0b`.
    pub fn whole(&self) -> Option<SyntaxToken> {
        tokens(&self.0).next()
    }

    /// The numeral after the point.
    pub fn fraction(&self) -> Option<SyntaxToken> {
        tokens(&self.0).nth(2)
    }
}

impl UnaryExpr {
    pub fn op(&self) -> UnaryOp {
        if has(&self.0, K::NotKw) { UnaryOp::Not } else { UnaryOp::Neg }
    }
}

impl BinaryExpr {
    pub fn op_token(&self) -> SyntaxToken {
        tokens(&self.0).next().expect("a binary expression is built around its operator")
    }

    pub fn op(&self) -> BinaryOp {
        BinaryOp::from_token(self.op_token().kind()).expect("a binary expression is built around its operator")
    }
}

impl QuantifiedExpr {
    pub fn is_forall(&self) -> bool {
        has(&self.0, K::ForallKw)
    }
}

impl ModulePredExpr {
    /// `INIT_PRED` rather than `TRANS_PRED`.
    pub fn is_init(&self) -> bool {
        has(&self.0, K::InitPredKw)
    }
}

impl FieldStep {
    /// The `n` of `.n`.
    pub fn numeral(&self) -> Option<SyntaxToken> {
        token(&self.0, K::Numeral)
    }
}

impl ComposedModule {
    pub fn composition(&self) -> Composition {
        Composition::of(&self.0)
    }

    pub fn op_token(&self) -> SyntaxToken {
        tokens(&self.0).next().expect("a composition is built around its operator")
    }
}

impl MultiModule {
    pub fn composition(&self) -> Composition {
        Composition::of(&self.0)
    }
}

impl HideModule {
    /// The class that the variables get: `Local` or `Output`.
    pub fn class(&self) -> VarClass {
        VarClass::of(&self.0)
    }
}

impl VarSection {
    pub fn class(&self) -> VarClass {
        VarClass::of(&self.0)
    }
}

impl SimpleDef {
    /// `IN` rather than `=`.
    pub fn is_in(&self) -> bool {
        has(&self.0, K::InKw)
    }
}

impl Lhs {
    pub fn is_primed(&self) -> bool {
        has(&self.0, K::Prime)
    }
}

impl GuardedCommand {
    pub fn is_else(&self) -> bool {
        has(&self.0, K::ElseKw)
    }
}

/// The comment lines directly above `node`, or else the comment that ends its last line, without their `%` signs.
pub fn doc_comment(node: &SyntaxNode) -> Option<String> {
    let mut comments = comments_above(node);
    if comments.is_empty() {
        comments.extend(comment_behind(node));
    }
    let lines: Vec<&str> = comments.iter().map(|it| it.text().trim_matches('%').trim()).collect();
    let text = lines.join("\n");
    Some(text.trim().to_owned()).filter(|it| !it.is_empty())
}

fn line_breaks(token: &SyntaxToken) -> usize {
    token.text().matches('\n').count()
}

fn comments_above(node: &SyntaxNode) -> Vec<SyntaxToken> {
    let starts_line =
        |comment: &SyntaxToken| comment.prev_token().is_none_or(|it| line_breaks(&it) > 0 || it.prev_token().is_none());
    let mut comments: Vec<_> = std::iter::successors(node.first_token(), SyntaxToken::prev_token)
        .skip(1)
        .take_while(|it| match it.kind() {
            K::Whitespace => line_breaks(it) < 2,
            K::Comment => starts_line(it),
            _ => false,
        })
        .filter(|it| it.kind() == K::Comment)
        .collect();
    comments.reverse();
    comments
}

fn comment_behind(node: &SyntaxNode) -> Option<SyntaxToken> {
    std::iter::successors(node.last_token(), SyntaxToken::next_token)
        .skip(1)
        .find(|it| !matches!(it.kind(), K::Whitespace | K::Comma) || line_breaks(it) > 0)
        .filter(|it| it.kind() == K::Comment)
}
