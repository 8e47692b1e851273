//! What a text with errors was meant to be. A guess counts only if the declarations around it then parse better.

use super::input::Input;
use super::{Entry, Parser};
use crate::habits::{self, Reading, span};
use crate::{Expected, Mend, SyntaxError, SyntaxErrorKind, SyntaxKind as K, TextRange, TextSize, tokenize};

/// How many tokens before an error may hold its cause.
const LOOK_BACK: usize = 100;

/// How many tokens must fit after a guess.
const MARGIN: usize = 3;

/// How many keywords are tried for one error.
const MAX_KEYWORDS: usize = 8;

/// Whole declarations, which can be parsed on their own.
#[derive(Clone, Copy)]
struct Part {
    range: TextRange,
    entry: Entry,
}

pub(super) struct Repairer<'a> {
    input: &'a Input<'a>,
    /// The bytes that may still be parsed on trial, which keeps the whole linear.
    budget: usize,
}

impl<'a> Repairer<'a> {
    pub fn new(input: &'a Input<'a>) -> Self {
        Self { input, budget: 8 * input.text.len() + (1 << 18) }
    }

    /// Misspelt keywords, `--` comments and missing commas, in the order of the text.
    pub fn guesses(mut self, errors: &[SyntaxError]) -> Vec<Reading> {
        let (mut guesses, mut done) = (Vec::new(), TextSize::new(0));
        for error in errors {
            if error.position() >= done && self.budget > 0 {
                let part = self.part_around(error);
                if part.range.start() >= done {
                    guesses.extend(self.guesses_in(part));
                }
                done = done.max(part.range.end());
            }
        }
        guesses
    }

    fn part_around(&self, error: &SyntaxError) -> Part {
        let input = self.input;
        let position = input.position_at(error.position()).saturating_sub(1);
        let after_params = input.after_group(1).unwrap_or(1);
        // The words of a `--` comment may look like a declaration, and the header may follow one.
        let starts_part = |it: usize| {
            let is_placed = || input.indentation(it).is_some() || input.kind(it - 1) == K::Semicolon;
            input.is_boundary(it) && input.kind(it + 2) != K::ContextKw && is_placed()
        };
        let first = (after_params..=position).rev().find(|&it| starts_part(it) && input.kind(it) != K::EndKw);
        let next = (position.max(after_params) + 1..input.len()).find(|&it| starts_part(it));
        let next = next.filter(|&it| input.kind(it) != K::EndKw);
        let line_start = |it| usize::from(input.range(it).start()) - input.indentation(it).unwrap_or(0);
        let range = span(first.map_or(0, line_start), next.map_or(input.text.len(), line_start));
        Part { range, entry: Entry::Part { has_header: first.is_none(), has_end: next.is_none() } }
    }

    /// The positions of the errors in `text`, which stands in the place of `part`.
    fn errors(&mut self, part: Part, text: &str, guesses: &[Reading]) -> Option<Vec<TextSize>> {
        self.budget = self.budget.saturating_sub(text.len());
        let start = part.range.start();
        let guesses: Vec<Reading> = guesses.iter().map(|&(kind, range)| (kind, range - start)).collect();
        (self.budget > 0).then(|| {
            let input = Input::new(text, &guesses);
            Parser::run(&input, part.entry, None).0.errors.iter().map(|it| it.position() + start).collect()
        })
    }

    fn guesses_in(&mut self, part: Part) -> Vec<Reading> {
        let (input, mut taken) = (self.input, Vec::new());
        let text = &input.text[part.range];
        let (mut errors, mut done) = (self.errors(part, text, &[]).unwrap_or_default(), None);
        while let Some(error) = errors.iter().copied().find(|it| Some(*it) > done).filter(|_| self.budget > 0) {
            done = Some(error);
            let position = input.position_at(error);
            let fits_until = input.range(position + MARGIN - 1).end();
            let mut best: Option<(TextSize, Vec<Reading>, Vec<TextSize>)> = None;
            for candidate in self.candidates(part, position) {
                let before = input.position_at(candidate[0].1.start()).saturating_sub(1);
                let from = input.range(before).start().min(error);
                let is_comma = candidate[0].0 == K::Comma;
                let Some(guesses) = merged(&taken, candidate) else { continue };
                let Some(left) = self.errors(part, text, &guesses) else { break };
                let reach = left.iter().copied().find(|it| *it >= from).unwrap_or(TextSize::new(u32::MAX));
                // A comma fits in many places for a while.
                if reach > best.as_ref().map_or(fits_until, |it| it.0) && (!is_comma || left.len() < errors.len()) {
                    best = Some((reach, guesses, left));
                }
            }
            if let Some((_, guesses, left)) = best {
                (taken, errors) = (guesses, left);
            }
        }
        taken
    }

    /// What may explain an error before the token at `position`, the likeliest first.
    fn candidates(&self, part: Part, position: usize) -> Vec<Vec<Reading>> {
        let input = self.input;
        let is_inside = |it: &usize| *it < input.len() && part.range.contains_range(input.range(*it));
        // In `m[i: T]: MODUEL` the brackets seem to be wrong.
        let last = input.after_group(position).map_or(position, |it| it + 1);
        let near = (last.saturating_sub(LOOK_BACK)..=last).rev().filter(is_inside);
        let has_dashes = near.clone().any(|it| input.text[input.range(it).start().into()..].starts_with("--"));
        let words = near.filter(|&it| input.kind(it) == K::Ident);
        let keywords = words.flat_map(|it| {
            habits::keywords_like(input.text_of(it)).into_iter().map(move |kind| vec![(kind, input.range(it))])
        });
        let mut candidates = Vec::from_iter(has_dashes.then(|| dash_comments(input.text, part.range)));
        candidates.extend(keywords.take(MAX_KEYWORDS));
        if position > 0 && is_inside(&(position - 1)) {
            candidates.push(vec![(K::Comma, TextRange::empty(input.range(position - 1).end()))]);
        }
        candidates.retain(|it| !it.is_empty());
        candidates
    }

    /// Gives each error the first small edit that removes it, if there is one.
    pub fn add_mends(mut self, errors: &mut [SyntaxError], guesses: &[Reading]) {
        for error in errors.iter_mut().filter(|it| it.mend.is_none()) {
            let edits = self.edits_for(error);
            if edits.is_empty() || self.budget == 0 {
                continue;
            }
            let part = self.part_around(error);
            let guesses: Vec<Reading> = guesses.iter().copied().filter(|it| part.range.contains_range(it.1)).collect();
            let Some(before) = self.errors(part, &self.input.text[part.range], &guesses) else { return };
            let mut edits = edits.into_iter().filter(|it| part.range.contains_range(it.1));
            let found = edits.find(|(_, range, new)| {
                let mut text = self.input.text[part.range].to_owned();
                text.replace_range(std::ops::Range::<usize>::from(*range - part.range.start()), new);
                let moved = |&(kind, it): &Reading| match it.start() >= range.end() {
                    true => Some((kind, it + TextSize::of(new) - range.len())),
                    false => (it.end() <= range.start()).then_some((kind, it)),
                };
                let guesses: Vec<Reading> = guesses.iter().filter_map(moved).collect();
                self.errors(part, &text, &guesses).is_some_and(|left| left.len() < before.len())
            });
            error.mend = found.map(|(advice, range, new)| Mend::new(advice, [(range, new)]));
        }
    }

    fn edits_for(&self, error: &SyntaxError) -> Vec<(String, TextRange, String)> {
        let input = self.input;
        let position = input.position_at(error.position());
        let previous = position.saturating_sub(1);
        let mut edits = Vec::new();
        if let Some((at, token)) = error.insertion() {
            let is_attached = matches!(token, ";" | "," | ":" | ")" | "]" | "}");
            let text = if is_attached { token.to_owned() } else { format!(" {token}") };
            let mut insert = |at, text| edits.push((format!("insert `{token}`"), TextRange::empty(at), text));
            insert(at, text.clone());
            if token == "END" {
                insert(
                    input.range(previous.saturating_sub(usize::from(input.kind(previous) == K::Semicolon))).end(),
                    text,
                );
                insert(at, " END;".to_owned());
            }
        }
        let lacks_item = matches!(error.kind, SyntaxErrorKind::Expected { expected, .. }
            if matches!(expected, Expected::Name | Expected::Expression | Expected::Type));
        for suspect in [position].into_iter().chain(lacks_item.then_some(previous)) {
            let (range, text) = (input.range(suspect), input.text_of(suspect));
            let other = match input.kind(suspect) {
                K::Semicolon if suspect == position => Some(","),
                K::Comma => Some(";"),
                K::RParen | K::RBracket | K::RBrace if suspect == position => None,
                _ => continue,
            };
            edits.extend(other.map(|other| (format!("write `{other}`"), range, other.to_owned())));
            edits.push((format!("remove the `{text}`"), range, String::new()));
        }
        edits
    }
}

/// Both in the order of the text, unless they overlap.
fn merged(taken: &[Reading], more: Vec<Reading>) -> Option<Vec<Reading>> {
    let mut all = [taken, &more].concat();
    all.sort_by_key(|it| (it.1.start(), it.1.end()));
    all.windows(2).all(|pair| pair[0].1.end() <= pair[1].1.start() && pair[0].1 != pair[1].1).then_some(all)
}

/// Each `--` after a blank, with the rest of its line. SAL reads it as two minus signs.
fn dash_comments(text: &str, within: TextRange) -> Vec<Reading> {
    let mut start = usize::from(within.start());
    let comments = text[within].split_inclusive(['\n', '\r']).filter_map(|line| {
        let line_start = start;
        start += line.len();
        let minus_signs = tokenize(line).filter(|it| it.0 == K::Minus).map(|it| usize::from(it.1.start()));
        let mut markers = minus_signs.filter(|&at| line[at..].starts_with("--"));
        let at = markers.find(|&at| at == 0 || line[..at].ends_with([' ', '\t', ';']))?;
        Some((K::Comment, span(line_start + at, line_start + habits::line_length(line))))
    });
    comments.collect()
}
