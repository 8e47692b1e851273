//! The tokens as the parser sees them: without trivia, and with their brackets paired.

use crate::habits::{self, Reading};
use crate::{SyntaxKind as K, TextRange, TextSize};

pub(super) struct Input<'t> {
    pub text: &'t str,
    /// Every token, trivia included.
    pub all: Vec<(K, TextRange)>,
    /// Those that are not spelt as in SAL, and the commas that are missing.
    pub foreign: Vec<Reading>,
    significant: Vec<Significant>,
}

struct Significant {
    kind: K,
    /// For `[`: whether a `..` stands directly inside, which makes it a range.
    holds_range: bool,
    /// For an opening bracket: the position of its closing one, or else 0.
    closer: u32,
    index_in_all: u32,
}

pub(super) fn closer_of(opener: K) -> Option<K> {
    Some(match opener {
        K::LParen => K::RParen,
        K::LBracket => K::RBracket,
        K::LBrace => K::RBrace,
        K::LParenHash => K::HashRParen,
        K::LBracketHash => K::HashRBracket,
        _ => return None,
    })
}

pub(super) fn is_closer(kind: K) -> bool {
    matches!(kind, K::RParen | K::RBracket | K::RBrace | K::HashRParen | K::HashRBracket)
}

impl<'t> Input<'t> {
    pub fn new(text: &'t str, guesses: &[Reading]) -> Self {
        let (all, foreign) = habits::read(text, guesses);
        Self::of_tokens(text, all, foreign)
    }

    pub fn of_tokens(text: &'t str, all: Vec<Reading>, foreign: Vec<Reading>) -> Self {
        let mut significant: Vec<Significant> = Vec::with_capacity(all.len());
        let mut open: Vec<usize> = Vec::new();
        for (index, &(kind, _)) in all.iter().enumerate().filter(|(_, (kind, _))| !kind.is_trivia()) {
            let position = significant.len();
            if closer_of(kind).is_some() {
                open.push(position);
            } else if let Some(&innermost) = open.last() {
                let opener = &mut significant[innermost];
                opener.holds_range |= kind == K::DotDot;
                if closer_of(opener.kind) == Some(kind) {
                    opener.closer = position as u32;
                    open.pop();
                }
            }
            significant.push(Significant { kind, holds_range: false, closer: 0, index_in_all: index as u32 });
        }
        Self { text, all, foreign, significant }
    }

    /// The first token that starts at or after `offset`.
    pub fn position_at(&self, offset: TextSize) -> usize {
        self.significant.partition_point(|it| self.all[it.index_in_all as usize].1.start() < offset)
    }

    pub fn lacks_comma_before(&self, position: usize) -> bool {
        !self.foreign.is_empty() && position > 0 && {
            let gap = TextRange::empty(self.range(position - 1).end());
            self.foreign.binary_search_by_key(&(gap.start(), gap.end()), |it| (it.1.start(), it.1.end())).is_ok()
        }
    }

    pub fn len(&self) -> usize {
        self.significant.len()
    }

    pub fn kind(&self, position: usize) -> K {
        if position < self.significant.len() { self.significant[position].kind } else { K::Eof }
    }

    pub fn index_in_all(&self, position: usize) -> usize {
        self.significant.get(position).map_or(self.all.len(), |it| it.index_in_all as usize)
    }

    /// Past the last token, the empty range at its end.
    pub fn range(&self, position: usize) -> TextRange {
        match (self.significant.get(position), self.significant.last()) {
            (Some(token), _) => self.all[token.index_in_all as usize].1,
            (None, Some(last)) => TextRange::empty(self.all[last.index_in_all as usize].1.end()),
            (None, None) => TextRange::default(),
        }
    }

    pub fn text_of(&self, position: usize) -> &'t str {
        &self.text[self.range(position)]
    }

    pub fn holds_range(&self, position: usize) -> bool {
        self.significant[position].holds_range
    }

    /// The position after the bracketed group that starts here, if one does.
    pub fn after_group(&self, position: usize) -> Option<usize> {
        self.significant.get(position).filter(|it| it.closer != 0).map(|it| it.closer as usize + 1)
    }

    /// The token's column, if it is the first on its line.
    pub fn indentation(&self, position: usize) -> Option<usize> {
        let before = &self.text[..usize::from(self.range(position).start())];
        let rest = before.trim_end_matches([' ', '\t']);
        (rest.is_empty() || rest.ends_with(['\n', '\r'])).then_some(before.len() - rest.len())
    }

    /// Whether this can only be the start of a declaration, or the `END` that closes the file.
    pub fn is_boundary(&self, position: usize) -> bool {
        match self.kind(position) {
            K::Eof | K::ImportingKw => true,
            K::EndKw => position + 1 == self.len(),
            K::Ident => match self.kind(position + 1) {
                K::Colon => matches!(
                    self.kind(position + 2),
                    K::TypeKw | K::ModuleKw | K::ContextKw | K::TheoremKw | K::LemmaKw | K::ClaimKw | K::ObligationKw
                ),
                K::LBracket => self
                    .after_group(position + 1)
                    .is_some_and(|next| self.kind(next) == K::Colon && self.kind(next + 1) == K::ModuleKw),
                _ => false,
            },
            _ => false,
        }
    }

    /// Whether this is `name:` or `name(...):`, as a constant's declaration starts, but also a binding or a label.
    pub fn is_declaration_like(&self, position: usize) -> bool {
        self.kind(position) == K::Ident && self.kind(self.after_group(position + 1).unwrap_or(position + 1)) == K::Colon
    }
}
