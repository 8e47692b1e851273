//! Base modules: sections, definitions and guarded commands.

use super::Parser;
use crate::{Expected, SyntaxKind as K};

/// Where a list of definitions stands.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    DefinitionSection,
    /// `INITIALIZATION` or `TRANSITION`, which also take choices.
    StepSection,
    Command,
    Forall,
}

impl Parser<'_> {
    pub(super) fn base_module(&mut self) {
        let mark = self.mark();
        let has_begin = self.expect(K::BeginKw);
        let at_end = |p: &Self| p.at(K::EndKw) || p.at(K::Eof) || p.at_next_decl();
        while !at_end(self) {
            if let Some(keyword) = self.section_keyword() {
                if has_begin && self.at_line_start() {
                    self.state.silent = false;
                }
                self.section(keyword);
            } else {
                if self.at(K::Semicolon) && self.nth(1) == K::Eof {
                    break;
                }
                self.missing(Expected::Section);
                self.skip_until(|p| at_end(p) || p.at_section());
            }
        }
        self.closing(has_begin.then_some(mark.position), |p| _ = p.expect(K::EndKw));
        self.wrap(mark, K::BaseModule);
    }

    pub(super) fn at_section(&self) -> bool {
        self.section_keyword().is_some()
    }

    fn section_keyword(&self) -> Option<K> {
        match self.current() {
            K::InputKw | K::OutputKw | K::GlobalKw | K::LocalKw => Some(self.current()),
            K::DefinitionKw | K::InitializationKw | K::TransitionKw => Some(self.current()),
            K::InvariantKw | K::InitformulaKw => Some(self.current()),
            // These tokens show that the word names a variable.
            K::Ident if !matches!(self.nth(1), K::Prime | K::Eq | K::InKw | K::LBracket | K::Dot | K::Colon) => {
                let word = self.input.text_of(self.state.position);
                [K::InvariantKw, K::InitformulaKw]
                    .into_iter()
                    .find(|kind| kind.spelling().is_some_and(|it| it.eq_ignore_ascii_case(word)))
            }
            _ => None,
        }
    }

    fn section(&mut self, keyword: K) {
        let mark = self.mark();
        self.bump_as(keyword);
        let kind = match keyword {
            K::DefinitionKw => K::DefinitionSection,
            K::InitializationKw => K::InitSection,
            K::TransitionKw => K::TransitionSection,
            K::InvariantKw => K::InvariantSection,
            K::InitformulaKw => K::InitFormulaSection,
            _ => K::VarSection,
        };
        match kind {
            K::DefinitionSection => self.defs(Place::DefinitionSection),
            K::InitSection | K::TransitionSection => self.defs(Place::StepSection),
            K::VarSection => self.variables(),
            _ => self.expr(),
        }
        self.wrap(mark, kind);
    }

    fn variables(&mut self) {
        loop {
            self.comma_list(Self::binding);
            if self.at(K::Semicolon) && self.nth(1) != K::Eof {
                self.invalid("no `;` follows a variable: variables are separated by `,`, and sections by nothing");
                self.skip_token();
            }
            if !(self.at(K::Ident) && matches!(self.nth(1), K::Colon | K::Comma)) || self.at_next_decl() {
                return;
            }
            self.missing(Expected::Token(K::Comma));
        }
    }

    fn at_def(&self, place: Place) -> bool {
        match self.current() {
            K::Ident if self.nth(1) == K::Prime => true,
            K::Ident if place == Place::Command => !self.arrow_ahead() && !self.at_next_decl(),
            K::Ident => !self.at_section() && !self.at_next_decl(),
            K::LParen => place != Place::Command || self.nth(1) == K::ForallKw,
            K::LBracket => place == Place::StepSection,
            _ => false,
        }
    }

    fn at_end_of_defs(&self, place: Place) -> bool {
        matches!(self.current(), K::Eof | K::EndKw)
            || self.at_section()
            || self.at_next_decl()
            || matches!(place, Place::Command | Place::Forall)
                && matches!(self.current(), K::Async | K::RBracket | K::RParen)
            || place == Place::Command && self.arrow_ahead()
    }

    fn defs(&mut self, place: Place) {
        if place != Place::Command && !self.at_def(place) {
            self.missing(Expected::Definition);
        }
        loop {
            if self.at_def(place) {
                self.def();
                if place == Place::Forall && self.at_pair(K::Semicolon, K::RParen) {
                    self.invalid("no `;` goes before the `)` of a `FORALL` definition");
                }
                if self.eat(K::Semicolon) {
                    continue;
                }
                if self.at_def(place) {
                    self.missing(Expected::Token(K::Semicolon));
                    continue;
                }
            }
            if self.at_end_of_defs(place) {
                return;
            }
            match self.previous() {
                _ if self.at(K::Comma) => self.invalid("definitions are separated by `;`"),
                K::Semicolon | K::LongArrow => self.missing(Expected::Definition),
                _ => self.missing(Expected::Token(K::Semicolon)),
            }
            self.skip_groups_until(|p| {
                p.at(K::Semicolon) || p.at_end_of_defs(place) || p.at_pair(K::Ident, K::Prime) && p.at_line_start()
            });
            self.eat(K::Semicolon);
        }
    }

    fn def(&mut self) {
        match self.current() {
            K::LBracket => self.node(K::Choice, Self::choice),
            K::LParen => self.node(K::ForallDef, |p| {
                p.bump();
                p.expect(K::ForallKw);
                p.binding_list();
                p.expect(K::Colon);
                p.nested(|p| p.defs(Place::Forall));
                p.expect(K::RParen);
            }),
            _ => self.node(K::SimpleDef, |p| {
                p.node(K::Lhs, Self::lhs);
                if !p.eat(K::InKw) {
                    p.expect(K::Eq);
                }
                p.expr();
            }),
        }
    }

    fn lhs(&mut self) {
        self.name_ref();
        self.eat(K::Prime);
        self.steps();
        if self.at(K::Prime) {
            self.misplaced_prime();
            self.bump();
            self.steps();
        }
    }

    fn choice(&mut self) {
        self.bump();
        loop {
            let (start, faults) = (self.state.position, self.state.faults);
            let is_else = self.at_else();
            self.command();
            if self.at(K::Async) {
                if faults == self.state.faults && self.input.kind(start - 1) == K::Async {
                    self.state.silent = false;
                }
                if is_else {
                    self.invalid("`ELSE` must be the last command of its choice");
                }
                self.bump();
            } else if self.state.position > start && self.arrow_ahead() && !self.at(K::Eof) {
                self.missing(Expected::Token(K::Async));
            } else if self.at(K::RParen) {
                self.missing(Expected::Token(K::RBracket));
                self.skip_token();
                if !self.eat(K::Async) {
                    break;
                }
            } else {
                break;
            }
        }
        self.expect(K::RBracket);
    }

    fn at_else(&self) -> bool {
        self.at(K::ElseKw) || self.at_pair(K::Ident, K::Colon) && self.nth(2) == K::ElseKw
    }

    fn command(&mut self) {
        if self.at_pair(K::Ident, K::Colon) && self.nth(2) == K::LParen && self.nth(3) == K::Async {
            self.invalid("a label goes inside a multi-command, before its guard");
            self.skip_until(|p| p.at(K::LParen));
        }
        if self.at_pair(K::LParen, K::Async) {
            return self.node(K::MultiCommand, Self::multi_command);
        }
        self.node(K::GuardedCommand, |p| {
            if p.at_pair(K::Ident, K::Colon) {
                p.name();
                p.bump();
            }
            if !p.eat(K::ElseKw) {
                p.state.lacks_arrow = !p.arrow_ahead();
                p.expr();
                p.state.lacks_arrow = false;
            }
            if !p.expect(K::LongArrow) && p.arrow_ahead() {
                p.skip_groups_until(|p| p.at(K::LongArrow));
                p.eat(K::LongArrow);
            }
            p.defs(Place::Command);
        });
    }

    fn multi_command(&mut self) {
        self.bump();
        self.bump();
        self.binding_list();
        self.expect(K::Colon);
        if self.at_else() {
            self.invalid("`ELSE` cannot stand inside a multi-command");
        }
        self.nested(Self::command);
        self.expect(K::RParen);
    }
}
