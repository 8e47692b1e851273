//! Reporting errors and getting back in step.

use super::input::{closer_of, is_closer};
use super::{Mark, Parser};
use crate::{Expected, Mend, SyntaxError, SyntaxErrorKind, SyntaxKind as K, TextRange, habits};

impl Parser<'_> {
    pub(super) fn report(&mut self, range: TextRange, kind: SyntaxErrorKind) {
        self.state.faults += 1;
        if !std::mem::replace(&mut self.state.silent, true) {
            self.state.errors.push(SyntaxError::new(range, kind));
        }
    }

    /// Reports a mistake that leaves the parser in step.
    pub(super) fn remark(&mut self, error: SyntaxError) {
        self.state.faults += 1;
        self.state.errors.extend((!self.state.silent).then_some(error));
    }

    /// Takes the current token for the operator `kind`, as other languages would.
    pub(super) fn bump_foreign(&mut self, kind: K) {
        self.remark(habits::explain(self.input.text, (kind, self.input.range(self.state.position))));
        self.bump_as(kind);
    }

    /// Puts `brackets` in the place of the pair that opens at `position`.
    pub(super) fn other_brackets(&self, position: usize, brackets: [&str; 2]) -> Option<Mend> {
        let places = [position, self.input.after_group(position)? - 1].map(|it| self.input.range(it));
        Some(Mend::new(format!("write `{}`", brackets.join(" ")), places.into_iter().zip(brackets.map(String::from))))
    }

    /// Runs `rule`, which reads the keyword that closes the one at `opener`.
    pub(super) fn closing(&mut self, opener: Option<usize>, rule: impl FnOnce(&mut Self)) {
        let (reported, opener) = (
            self.state.errors.len(),
            opener.and_then(|it| Some((self.input.range(it), self.input.kind(it).spelling()?))),
        );
        rule(self);
        self.state.errors[reported..]
            .iter_mut()
            .filter(|it| it.insertion().is_some())
            .for_each(|it| it.opener = opener);
    }

    /// Reports that the current token breaks `rule`.
    pub(super) fn invalid(&mut self, rule: &'static str) {
        self.report(self.input.range(self.state.position), SyntaxErrorKind::Invalid(rule));
    }

    /// Reports that what was read since `mark` breaks `rule`.
    pub(super) fn invalid_since(&mut self, mark: Mark, rule: &'static str) {
        let last = self.state.position.saturating_sub(1).max(mark.position);
        self.report(self.input.range(mark.position).cover(self.input.range(last)), SyntaxErrorKind::Invalid(rule));
    }

    pub(super) fn missing(&mut self, expected: Expected) {
        if self.state.silent {
            self.state.faults += 1;
            return;
        }
        let position = self.state.position;
        let (range, text) = (self.input.range(position), self.input.text_of(position));
        let found = match self.input.kind(position) {
            K::BadToken => {
                return self.report(range, SyntaxErrorKind::BadCharacter(text.chars().next().unwrap_or('?')));
            }
            K::Eof => "the end of the input".to_owned(),
            K::String => "a string".to_owned(),
            kind if kind.is_keyword() && !matches!(expected, Expected::Token(_)) => format!("the keyword `{text}`"),
            _ => format!("`{text:.40}`"),
        };
        let previous = position.checked_sub(1).map(|it| self.input.range(it));
        // What is missing at the end of a line is shown there, not at whatever comes next.
        let line_ended = self.at(K::Eof) || matches!(expected, Expected::Token(_)) && self.at_line_start();
        let range = previous.filter(|_| line_ended || self.at_next_decl()).unwrap_or(range);
        self.report(range, SyntaxErrorKind::Expected { expected, at: previous.unwrap_or_default().end(), found });
    }

    pub(super) fn expect(&mut self, kind: K) -> bool {
        if self.eat(kind) {
            return true;
        }
        let confusable = matches!(
            (kind, self.current()),
            (K::Eq | K::Colon, K::Assign) | (K::Assign, K::Eq) | (K::LongArrow, K::Arrow) | (K::Turnstile, K::Bar)
        );
        if confusable {
            let mistake = SyntaxErrorKind::Mistaken { expected: kind, found: self.current() };
            let (range, reported) = (self.input.range(self.state.position), self.state.errors.len());
            self.report(range, mistake);
            let mend = kind.spelling().map(|it| Mend::new(format!("write `{it}`"), [(range, it.to_owned())]));
            self.state.errors[reported..].iter_mut().for_each(|it| it.mend = mend.clone());
            self.skip_token();
        } else {
            self.missing(Expected::Token(kind));
        }
        false
    }

    /// Expects the token that ends a construct or a part of one, skipping what stands before it on the line.
    pub(super) fn close(&mut self, kind: K) {
        if !self.eat(kind) {
            self.missing(Expected::Token(kind));
            self.skip_groups_until(|p| {
                p.at(kind)
                    || p.at_line_start()
                    || p.at_section()
                    || is_closer(p.current())
                    || matches!(p.current(), K::Semicolon | K::LongArrow | K::Async | K::EndKw | K::EndifKw)
            });
            self.eat(kind);
        }
    }

    pub(super) fn skip_token(&mut self) {
        self.node(K::Error, Self::bump);
    }

    pub(super) fn skip_until(&mut self, stop: impl Fn(&Self) -> bool) {
        self.node(K::Error, |p| {
            while !p.at(K::Eof) && !stop(p) {
                p.bump();
            }
        });
    }

    /// Like [`Self::skip_until`], but never stops between a pair of brackets.
    pub(super) fn skip_groups_until(&mut self, stop: impl Fn(&Self) -> bool) {
        self.node(K::Error, |p| {
            while !p.at(K::Eof) && !stop(p) {
                let start = p.state.position;
                let end = p.input.after_group(start).filter(|&end| end <= p.limit).unwrap_or(start + 1);
                (start..end).for_each(|_| p.bump());
            }
        });
    }

    pub(super) fn at_line_start(&self) -> bool {
        self.input.indentation(self.state.position).is_some()
    }

    pub(super) fn previous(&self) -> K {
        self.state.position.checked_sub(1).map_or(K::Eof, |it| self.input.kind(it))
    }

    /// Whether shape and layout say that a constant's declaration starts here, so that the current one is unfinished.
    pub(super) fn at_next_decl(&self) -> bool {
        let position = self.state.position;
        self.input.is_declaration_like(position)
            && self.input.indentation(position).is_some_and(|it| it <= self.state.indentation)
            && !self.arrow_ahead()
    }

    /// Whether a `-->` comes before anything that ends a definition, so that a guarded command starts here.
    pub(super) fn arrow_ahead(&self) -> bool {
        const LOOKAHEAD: usize = 200;
        let mut position = self.state.position;
        for _ in 0..LOOKAHEAD {
            match self.input.kind(position) {
                K::LongArrow => return true,
                K::Semicolon | K::Async | K::Eof => break,
                kind if is_closer(kind) => break,
                kind if closer_of(kind).is_some() => {
                    position = self.input.after_group(position).unwrap_or(position + 1)
                }
                _ => position += 1,
            }
        }
        false
    }
}
