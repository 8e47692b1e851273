//! A recursive-descent parser that never backtracks. This file holds its state and builds the tree.
//!
//! One mistake gives one error because of two rules. No rule can read past the next token that must start a
//! declaration (it sees the end of the input there). And after an error the parser is silent until it is surely in
//! step again: at a declaration, at a section, or after a whole guarded command. Where [`repair`] can tell what was
//! meant, the text is parsed again as if that stood there.

mod decls;
mod exprs;
mod input;
mod modules;
mod recovery;
mod repair;
mod reuse;
mod sections;
mod types;

use crate::{
    Expected, MAX_DEPTH, MAX_FILE_SIZE, MAX_NESTING, Parse, SyntaxError, SyntaxErrorKind, SyntaxKind as K, TextRange,
};
pub(crate) use exprs::infix_levels;
use input::Input;
use repair::Repairer;
pub use reuse::{Reparser, shared_head, shared_tail};
use reuse::{Reuse, Sound};
use rowan::{GreenNode, GreenToken, NodeOrToken};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy)]
pub(crate) enum Entry {
    File,
    /// Some declarations of a file.
    Part {
        has_header: bool,
        has_end: bool,
    },
    Expr,
    Module,
    ContextRef,
}

pub(crate) fn parse(text: &str, entry: Entry) -> Parse {
    parse_reusing(text, entry, None, None).0
}

/// With an offer, also an empty one, it gives the sound declarations too.
/// `tokens` are those of `text`, if they are known and none is foreign.
fn parse_reusing(
    text: &str,
    entry: Entry,
    offered: Option<Vec<Sound>>,
    tokens: Option<Vec<crate::habits::Reading>>,
) -> (Parse, Vec<Sound>) {
    if text.len() > MAX_FILE_SIZE {
        let token = GreenToken::new(K::BadToken.into(), text);
        let parse = Parse {
            green: GreenNode::new(K::SourceFile.into(), [token.into()]),
            errors: vec![SyntaxError::new(TextRange::default(), SyntaxErrorKind::TooLarge)],
        };
        return (parse, Vec::new());
    }
    let mut input = tokens.map_or_else(|| Input::new(text, &[]), |all| Input::of_tokens(text, all, Vec::new()));
    let is_reusing = offered.is_some();
    let (mut parse, mut sound) = Parser::run(&input, entry, offered);
    if matches!(entry, Entry::File) && !parse.errors.is_empty() {
        let guesses = Repairer::new(&input).guesses(&parse.errors);
        if !guesses.is_empty() {
            // A guess depends on more than the text of its declaration.
            let is_plain = |it: &Sound| {
                let next = guesses.get(guesses.partition_point(|guess| guess.1.end() < it.range.start()));
                next.is_none_or(|guess| guess.1.start() > it.range.end())
            };
            sound.retain(is_plain);
            input = Input::new(text, &guesses);
            (parse, sound) = Parser::run(&input, entry, is_reusing.then_some(sound));
            sound.retain(is_plain);
        }
        Repairer::new(&input).add_mends(&mut parse.errors, &guesses);
    }
    parse.errors.extend(input.foreign.iter().map(|&it| crate::habits::explain(text, it)));
    parse.errors.sort_by_key(|it| it.range.start());
    (parse, sound)
}

struct Parser<'t> {
    input: &'t Input<'t>,
    /// The position at which the rules see the end of the input.
    limit: usize,
    reuse: Option<Reuse>,
    tree: Tree<'t>,
    state: State,
}

#[derive(Default)]
struct State {
    position: usize,
    /// How many tokens, trivia included, are in the tree.
    emitted: usize,
    nesting: usize,
    beyond_limits: bool,
    /// Whether errors are being left unreported, since they may follow from an earlier one.
    silent: bool,
    /// Errors met so far, reported or not.
    faults: usize,
    /// The indentation of the declaration being parsed.
    indentation: usize,
    /// The position before which a missing comma was last passed.
    missing_comma: usize,
    /// In a guard that no `-->` ends, so that a `->` is meant for that.
    lacks_arrow: bool,
    errors: Vec<SyntaxError>,
}

/// Finished elements that have no parent yet.
#[derive(Default)]
struct Tree<'t> {
    elements: Vec<NodeOrToken<GreenNode, GreenToken>>,
    depths: Vec<u32>,
    /// Equal tokens share their memory, and so do equal nodes around a single token.
    tokens: FxHashMap<(K, &'t str), GreenToken>,
    leaves: FxHashMap<(K, &'t str), GreenNode>,
}

/// Where a node starts.
#[derive(Clone, Copy)]
struct Mark {
    element: usize,
    position: usize,
}

impl<'t> Parser<'t> {
    /// The errors are those of the grammar alone.
    fn run(input: &'t Input<'t>, entry: Entry, offered: Option<Vec<Sound>>) -> (Parse, Vec<Sound>) {
        let reuse = offered.map(|offered| Reuse { offered, met: Vec::new() });
        let mut parser = Parser { limit: input.len(), input, reuse, tree: Tree::default(), state: State::default() };
        match entry {
            Entry::File => parser.context(true, true),
            Entry::Part { has_header, has_end } => parser.context(has_header, has_end),
            Entry::Expr => parser.within_limits(Parser::expr),
            Entry::Module => parser.within_limits(Parser::module),
            Entry::ContextRef => parser.within_limits(Parser::context_ref),
        }
        let sound = parser.reuse.take().map(|reuse| reuse.met).unwrap_or_default();
        (parser.finish(), sound)
    }

    fn nth(&self, ahead: usize) -> K {
        let position = self.state.position + ahead;
        if position < self.limit { self.input.kind(position) } else { K::Eof }
    }

    fn current(&self) -> K {
        self.nth(0)
    }

    fn at(&self, kind: K) -> bool {
        self.nth(0) == kind
    }

    fn at_pair(&self, first: K, second: K) -> bool {
        self.nth(0) == first && self.nth(1) == second
    }

    fn emit(&mut self, kind: K) {
        let text = &self.input.text[self.input.all[self.state.emitted].1];
        let token = self.tree.tokens.entry((kind, text)).or_insert_with(|| GreenToken::new(kind.into(), text));
        self.tree.elements.push(NodeOrToken::Token(token.clone()));
        self.tree.depths.push(0);
        self.state.emitted += 1;
    }

    fn emit_trivia(&mut self) {
        let end = self.input.index_in_all(self.state.position);
        while self.state.emitted < end {
            self.emit(self.input.all[self.state.emitted].0);
        }
    }

    fn bump_as(&mut self, kind: K) {
        self.emit_trivia();
        self.emit(kind);
        self.state.position += 1;
    }

    fn bump(&mut self) {
        self.bump_as(self.input.kind(self.state.position));
    }

    fn eat(&mut self, kind: K) -> bool {
        let found = self.at(kind);
        if found {
            self.bump();
        }
        found
    }

    fn mark(&mut self) -> Mark {
        self.emit_trivia();
        Mark { element: self.tree.elements.len(), position: self.state.position }
    }

    /// Makes a node of everything since `mark`, unless that is nothing.
    fn wrap(&mut self, mark: Mark, kind: K) {
        if self.state.position == mark.position {
            return;
        }
        // A child that turned out to be missing leaves the trivia before it; they belong outside.
        let end = self.input.index_in_all(self.state.position - 1) + 1;
        let length = self.tree.elements.len() - (self.state.emitted - end);
        self.state.emitted = end;
        self.tree.elements.truncate(length);
        self.tree.depths.truncate(length);

        let depth = 1 + self.tree.depths.drain(mark.element..).max().unwrap_or(0);
        let children = self.tree.elements.drain(mark.element..);
        let node = if self.state.position == mark.position + 1 && self.state.faults == 0 {
            let key = (kind, self.input.text_of(mark.position));
            self.tree.leaves.entry(key).or_insert_with(|| GreenNode::new(kind.into(), children)).clone()
        } else {
            GreenNode::new(kind.into(), children)
        };
        self.tree.elements.push(NodeOrToken::Node(node));
        self.tree.depths.push(depth);
        if depth as usize > MAX_DEPTH {
            self.give_up(SyntaxErrorKind::TooDeep);
        }
    }

    fn node(&mut self, kind: K, rule: impl FnOnce(&mut Self)) {
        let mark = self.mark();
        rule(self);
        self.wrap(mark, kind);
    }

    fn eat_comma(&mut self) -> bool {
        let position = self.state.position;
        self.input.lacks_comma_before(position)
            && std::mem::replace(&mut self.state.missing_comma, position) != position
            || self.eat(K::Comma)
    }

    /// `item,+`
    fn comma_list(&mut self, mut item: impl FnMut(&mut Self)) {
        item(self);
        while self.eat_comma() {
            item(self);
        }
    }

    /// Runs a rule that can contain itself. Every cycle among the rules passes through here.
    fn nested(&mut self, rule: impl FnOnce(&mut Self)) {
        if self.state.nesting > MAX_NESTING {
            return self.give_up(SyntaxErrorKind::TooNested);
        }
        self.state.nesting += 1;
        rule(self);
        self.state.nesting -= 1;
    }

    /// Ends all rules up to the enclosing [`Self::within_limits`].
    fn give_up(&mut self, kind: SyntaxErrorKind) {
        if !self.state.beyond_limits {
            self.report(self.input.range(self.state.position), kind);
            self.state.beyond_limits = true;
            self.limit = self.state.position;
        }
    }

    /// Runs `rule`. If it meets a limit, what it read becomes one flat error node.
    fn within_limits(&mut self, rule: impl FnOnce(&mut Self)) {
        let (mark, limit) = (self.mark(), self.limit);
        rule(self);
        if std::mem::take(&mut self.state.beyond_limits) {
            let end = std::mem::replace(&mut self.state.position, mark.position);
            self.state.emitted = self.input.index_in_all(mark.position);
            self.tree.elements.truncate(mark.element);
            self.tree.depths.truncate(mark.element);
            self.limit = limit;
            self.skip_until(|p| p.state.position >= end);
        }
    }

    fn finish(mut self) -> Parse {
        self.limit = self.input.len();
        if !self.at(K::Eof) {
            self.missing(Expected::EndOfInput);
            self.skip_until(|_| false);
        }
        self.emit_trivia();
        self.state.errors.sort_by_key(|it| it.range.start());
        Parse { green: GreenNode::new(K::SourceFile.into(), self.tree.elements), errors: self.state.errors }
    }
}
