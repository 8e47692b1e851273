//! Parsing a text again after an edit. Sound declarations that the edit left alone keep their nodes, which saves
//! building them, comparing them with the old ones and freeing those.

use rowan::{GreenNode, NodeOrToken};

use super::{Entry, Parser};
use crate::{Parse, TextRange, TextSize};

/// Parses one version of a file after another. It gives just what [`crate::parse`] gives.
#[derive(Default)]
pub struct Reparser {
    text: String,
    sound: Vec<Sound>,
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
        let same = |(old, new): &(u8, u8)| old == new;
        let head = self.text.bytes().zip(text.bytes()).take_while(same).count();
        let tail = self.text.bytes().rev().zip(text.bytes().skip(head).rev()).take_while(same).count();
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
        let (parse, sound) = super::parse_reusing(text, Entry::File, Some(reusable));
        *self = Reparser { text: text.to_owned(), sound };
        parse
    }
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
