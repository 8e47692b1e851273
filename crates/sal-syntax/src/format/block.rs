//! The tree as the printer needs it: parts with their widths, and the gaps between them.

use super::rules::{Break, Indent, Rule, can_hug, rule};
use crate::{Sal, SyntaxKind as K, parser::infix_levels};
use rowan::{GreenNodeData, Language, NodeOrToken};

/// The width of something that cannot be put on one line.
const UNFITTING: usize = 1 << 20;

pub(super) struct Block<'t> {
    pub content: Content<'t>,
    /// The width on one line.
    pub width: usize,
    /// The width up to the first place where it could break.
    pub lead: usize,
}

pub(super) enum Content<'t> {
    Text(&'t str),
    /// The first part's gap is unused.
    Parts(Vec<(Gap<'t>, Block<'t>)>),
}

pub(super) struct Gap<'t> {
    pub rule: Rule,
    /// Each with the number of line breaks before it.
    pub comments: Vec<(usize, &'t str)>,
    /// The number of line breaks in the source after the last comment.
    pub line_breaks: usize,
}

impl Gap<'_> {
    pub fn must_break(&self) -> bool {
        !self.comments.is_empty()
            || self.rule.when == Break::Always
            || self.line_breaks > 0 && matches!(self.rule.when, Break::AsWritten | Break::TogetherAsWritten)
    }

    pub fn can_break(&self) -> bool {
        !self.comments.is_empty() || self.rule.when != Break::Never
    }
}

type Element<'t> = NodeOrToken<&'t GreenNodeData, &'t rowan::GreenTokenData>;

fn kind_of(element: &Element) -> K {
    Sal::kind_from_raw(element.kind())
}

/// The root, between two empty texts so that its first and last comments lie in gaps.
pub(super) fn file(root: &GreenNodeData) -> Block<'_> {
    let mut builder = Builder::new(K::SourceFile, false);
    builder.push(K::Eof, text(""));
    builder.children(root);
    builder.push(K::Eof, text(""));
    builder.finish()
}

fn text(text: &str) -> Block<'_> {
    Block { content: Content::Text(text), width: text.len(), lead: text.len() }
}

fn block(node: &GreenNodeData) -> Block<'_> {
    let mut inner = node.children().filter(|it| it.as_node().is_some()).map(|it| kind_of(&it));
    let hugs = inner.next().is_some_and(can_hug) && inner.next().is_none();
    let mut builder = Builder::new(operator(node).unwrap_or(Sal::kind_from_raw(node.kind())), hugs);
    builder.children(node);
    builder.finish()
}

/// The operator of an infix expression or composition, or `UpdateExpr`.
fn operator(node: &GreenNodeData) -> Option<K> {
    match Sal::kind_from_raw(node.kind()) {
        K::BinaryExpr | K::ComposedModule => {
            node.children().filter(|it| it.as_token().is_some()).map(|it| kind_of(&it)).find(|it| !it.is_trivia())
        }
        K::UpdateExpr => Some(K::UpdateExpr),
        _ => None,
    }
}

struct Builder<'t> {
    parent: K,
    hugs: bool,
    left: K,
    comments: Vec<(usize, &'t str)>,
    line_breaks: usize,
    parts: Vec<(Gap<'t>, Block<'t>)>,
}

impl<'t> Builder<'t> {
    fn new(parent: K, hugs: bool) -> Self {
        Self { parent, hugs, left: K::Eof, comments: Vec::new(), line_breaks: 0, parts: Vec::new() }
    }

    fn children(&mut self, node: &'t GreenNodeData) {
        for child in node.children() {
            match (kind_of(&child), child) {
                (K::Whitespace, NodeOrToken::Token(token)) => {
                    self.line_breaks += token.text().matches('\n').count().max(token.text().matches('\r').count());
                }
                (K::Comment, NodeOrToken::Token(token)) => {
                    self.comments.push((std::mem::take(&mut self.line_breaks), token.text()));
                }
                (kind, NodeOrToken::Token(token)) => self.push(kind, text(token.text())),
                (_, NodeOrToken::Node(child)) if self.continues_chain(child) => self.children(child),
                (kind, NodeOrToken::Node(child)) => self.push(kind, block(child)),
            }
        }
    }

    fn continues_chain(&self, child: &GreenNodeData) -> bool {
        operator(child).is_some_and(|it| {
            it == self.parent || infix_levels(it).is_some() && infix_levels(it) == infix_levels(self.parent)
        })
    }

    fn push(&mut self, kind: K, part: Block<'t>) {
        let mut rule = match self.parts.last() {
            Some(_) => rule(self.parent, self.left, kind, self.hugs),
            None => Rule { space: false, when: Break::Never, indent: Indent::By(0) },
        };
        // A symbolic name would swallow its prime.
        if let (K::Prime, Some((_, Block { content: Content::Text(name), .. }))) = (kind, self.parts.last()) {
            rule.space = name.starts_with(['$', '&', '@', '^', '~']);
        }
        let comments = std::mem::take(&mut self.comments);
        self.parts.push((Gap { rule, comments, line_breaks: std::mem::take(&mut self.line_breaks) }, part));
        self.left = kind;
    }

    fn finish(mut self) -> Block<'t> {
        if self.parts.len() == 1 {
            return self.parts.remove(0).1;
        }
        let gap_width = |gap: &Gap| if gap.must_break() { UNFITTING } else { usize::from(gap.rule.space) };
        let width = self.parts.iter().fold(0, |sum, (gap, part)| (sum + gap_width(gap) + part.width).min(UNFITTING));
        let lead = lead(&self.parts, 0);
        Block { content: Content::Parts(self.parts), width, lead }
    }
}

/// The width of `parts` up to the first place where they could break. If there is none, `rest` follows.
pub(super) fn lead(parts: &[(Gap, Block)], rest: usize) -> usize {
    let mut width = 0;
    for (gap, part) in parts {
        if gap.can_break() {
            return width;
        }
        width += usize::from(gap.rule.space) + part.lead;
        if part.lead < part.width {
            return width;
        }
    }
    width + rest
}
