//! Parsing a text again after an edit. Sound declarations that the edit left alone keep their nodes, which saves
//! building them, comparing them with the old ones and freeing those.

use rowan::{GreenNode, NodeOrToken};

use super::{Entry, Parser};
use crate::habits::{self, Reading};
use crate::{Parse, SyntaxKind, TextRange, TextSize};

/// Parses one version of a file after another. It gives just what [`crate::parse`] gives.
#[derive(Default)]
pub struct Reparser {
    text: String,
    sound: Vec<Sound>,
    /// Unless something in the text is not spelt as in SAL.
    tokens: Option<Vec<Reading>>,
}

/// A declaration without a fault. Only its own text and indentation bear on its tree.
#[derive(Clone)]
pub(super) struct Sound {
    pub range: TextRange,
    indentation: usize,
    /// Without trivia.
    tokens: usize,
    depth: u32,
    node: GreenNode,
}

impl Reparser {
    pub fn parse(&mut self, text: &str) -> Parse {
        let head = shared_head(self.text.as_bytes(), text.as_bytes());
        let tail = shared_tail(self.text.as_bytes(), &text.as_bytes()[head..]);
        let tokens = self.tokens_of(text, head, tail.min(self.text.len() - head));
        let (old_length, new_length) = (self.text.len(), text.len());
        let mut reusable = std::mem::take(&mut self.sound);
        reusable.retain_mut(|it| {
            let (start, end): (usize, usize) = (it.range.start().into(), it.range.end().into());
            let is_in_tail = start >= head.max(old_length - tail);
            if is_in_tail {
                it.range = TextRange::at(TextSize::new((start + new_length - old_length) as u32), it.range.len());
            }
            end <= head || is_in_tail
        });
        let (parse, sound) = super::parse_reusing(text, Entry::File, Some(reusable), tokens.clone());
        *self = Reparser { text: text.to_owned(), sound, tokens };
        parse
    }

    /// Reads again only the lines between the `head` and the `tail` that `text` shares with the last version.
    fn tokens_of(&mut self, text: &str, head: usize, tail: usize) -> Option<Vec<Reading>> {
        let Some(mut tokens) = self.tokens.take() else { return habits::read_plain(text) };
        let ends_line = |&(kind, range): &Reading| kind == SyntaxKind::Whitespace && self.text[range].contains('\n');
        let before = tokens.partition_point(|it| usize::from(it.1.end()) < head);
        let after = tokens.partition_point(|it| usize::from(it.1.start()) <= self.text.len() - tail);
        let first = tokens[..before].iter().rposition(ends_line).map_or(0, |at| at + 1);
        let last = tokens[after..].iter().position(ends_line).map_or(tokens.len(), |at| after + at + 1);
        let (old_end, new_end) = (TextSize::of(&self.text), TextSize::of(text));
        let start_of = |at: usize| tokens.get(at).map_or(old_end, |it| it.1.start());
        let lines = TextRange::new(start_of(first), start_of(last) + new_end - old_end);
        let read = habits::read_plain(&text[lines])?;
        tokens[last..].iter_mut().for_each(|it| it.1 = it.1 + new_end - old_end);
        tokens.splice(first..last, read.into_iter().map(|(kind, range)| (kind, range + lines.start())));
        Some(tokens)
    }
}

/// Comparing so many bytes at once is many times faster.
const BLOCK: usize = 256;

/// How many bytes the two have in common at their start.
pub fn shared_head(one: &[u8], other: &[u8]) -> usize {
    let blocks = BLOCK * one.chunks_exact(BLOCK).zip(other.chunks_exact(BLOCK)).take_while(|(a, b)| a == b).count();
    blocks + one[blocks..].iter().zip(&other[blocks..]).take_while(|(a, b)| a == b).count()
}

/// Likewise at their end.
pub fn shared_tail(one: &[u8], other: &[u8]) -> usize {
    let blocks = BLOCK * one.rchunks_exact(BLOCK).zip(other.rchunks_exact(BLOCK)).take_while(|(a, b)| a == b).count();
    blocks + one.iter().rev().skip(blocks).zip(other.iter().rev().skip(blocks)).take_while(|(a, b)| a == b).count()
}

/// Both are in the order of the text.
pub(super) struct Reuse {
    pub offered: Vec<Sound>,
    pub met: Vec<Sound>,
}

impl Parser<'_> {
    /// Parses a declaration with `rule`, unless its node is on offer.
    pub(super) fn reusing(&mut self, rule: fn(&mut Self)) {
        let Some(reuse) = self.reuse.as_ref().filter(|_| !self.state.silent) else { return rule(self) };
        let (first, indentation, faults) = (self.state.position, self.state.indentation, self.state.faults);
        let start = self.input.range(first).start();
        let offer = reuse.offered.binary_search_by_key(&start, |it| it.range.start()).map(|at| &reuse.offered[at]);
        let offer = offer.ok().filter(|it| it.indentation == indentation && first + it.tokens <= self.limit).cloned();
        match offer {
            Some(Sound { tokens, depth, node, .. }) => {
                self.emit_trivia();
                self.state.position += tokens;
                self.state.emitted = self.input.index_in_all(self.state.position - 1) + 1;
                self.tree.elements.push(NodeOrToken::Node(node));
                self.tree.depths.push(depth);
            }
            None => rule(self),
        }
        if self.state.faults == faults
            && let (Some(NodeOrToken::Node(node)), Some(&depth)) = (self.tree.elements.last(), self.tree.depths.last())
            && let Some(reuse) = &mut self.reuse
        {
            let (range, tokens) = (TextRange::at(start, node.text_len()), self.state.position - first);
            reuse.met.push(Sound { range, indentation, tokens, depth, node: node.clone() });
        }
    }
}
