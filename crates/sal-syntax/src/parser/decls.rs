//! Contexts, declarations, names and bindings.

use super::Parser;
use crate::{Expected, SyntaxKind as K};

impl Parser<'_> {
    pub(super) fn context(&mut self, has_header: bool, has_end: bool) {
        let mark = self.mark();
        let begin = if has_header { self.header() } else { None };
        if has_end || !self.at(K::Eof) {
            self.decls();
        }
        self.limit = self.input.len();
        if has_end {
            self.closing(begin, |p| _ = p.expect(K::EndKw));
        }
        self.wrap(mark, K::Context);
    }

    /// Gives the position of its `BEGIN`.
    fn header(&mut self) -> Option<usize> {
        self.name();
        if self.at(K::LBrace) {
            self.within_limits(|p| p.braced_list(K::ParamList, Self::param));
        }
        if [K::Colon, K::ContextKw, K::Eq, K::BeginKw].map(|kind| self.expect(kind)).last() == Some(&false) {
            self.skip_until(|p| p.at(K::BeginKw) || p.at_line_start() && p.input.is_declaration_like(p.state.position));
            self.eat(K::BeginKw);
        }
        (self.previous() == K::BeginKw).then(|| self.state.position - 1)
    }

    fn param(&mut self) {
        let mark = self.mark();
        self.comma_list(Self::name);
        self.expect(K::Colon);
        if self.eat(K::TypeKw) {
            self.wrap(mark, K::TypeParam);
        } else {
            self.ty();
            self.wrap(mark, K::Binding);
        }
    }

    /// `{ item, item; item }`, where a `;` may also lead or trail.
    fn braced_list(&mut self, kind: K, item: fn(&mut Self)) {
        self.node(kind, |p| {
            p.bump();
            p.eat(K::Semicolon);
            item(p);
            while p.eat_comma() || p.eat(K::Semicolon) && !p.at(K::RBrace) {
                item(p);
            }
            p.close(K::RBrace);
        });
    }

    fn decls(&mut self) {
        let first = self.state.position;
        self.limit = first;
        loop {
            let position = self.state.position;
            if self.limit <= position {
                self.limit =
                    (position + 1..self.input.len()).find(|&it| self.input.is_boundary(it)).unwrap_or(self.input.len());
            }
            if self.at(K::Eof) || self.at_final_end() {
                if position == first {
                    self.missing(Expected::Declaration);
                }
                return;
            }
            if self.at_sure_decl() {
                self.state.silent = false;
            }
            if self.at(K::ImportingKw) || self.at(K::Ident) && (!self.state.silent || self.at_likely_decl()) {
                self.state.indentation = self.input.indentation(position).unwrap_or(0);
                self.reusing(Self::decl);
            } else {
                self.missing(Expected::Declaration);
                self.skip_until(|p| p.state.position > position && (p.at_sure_decl() || p.at_final_end()));
            }
        }
    }

    fn at_final_end(&self) -> bool {
        self.at(K::EndKw) && self.limit == self.input.len()
    }

    fn at_sure_decl(&self) -> bool {
        let position = self.state.position;
        self.input.is_boundary(position)
            || self.previous() == K::Semicolon && self.input.is_declaration_like(position) && !self.arrow_ahead()
    }

    fn at_likely_decl(&self) -> bool {
        self.input.is_declaration_like(self.state.position) && !self.arrow_ahead()
    }

    fn decl(&mut self) {
        let mark = self.mark();
        let mut kind = K::ImportDecl;
        if self.at(K::ImportingKw) {
            self.within_limits(Self::import);
        } else {
            self.name();
            self.within_limits(|p| kind = p.named_decl());
        }
        if !self.eat(K::Semicolon) {
            let well_formed = !self.state.silent;
            self.missing(Expected::Token(K::Semicolon));
            if !(self.at_next_decl() || well_formed && self.at_likely_decl()) {
                self.skip_until(|p| p.at_sure_decl() || p.at_final_end());
            }
        }
        self.wrap(mark, kind);
    }

    fn import(&mut self) {
        self.bump();
        self.context_ref();
        if self.eat(K::WithKw) {
            self.comma_list(|p| {
                p.node(K::ImportRename, |p| {
                    p.name_ref();
                    p.expect(K::ToKw);
                    p.name();
                });
            });
        }
    }

    /// What follows the name of a declaration, up to its `;`.
    fn named_decl(&mut self) -> K {
        let params = self.mark();
        let opener = self.current();
        match opener {
            K::LParen => self.binding_list(),
            K::LBracket => self.delimited_bindings(K::LBracket, K::RBracket),
            _ => {}
        }
        let kind = match self.nth(usize::from(self.at(K::Colon) || self.at(K::Assign))) {
            K::TypeKw => K::TypeDecl,
            K::ModuleKw => K::ModuleDecl,
            K::ContextKw => K::ContextDecl,
            K::TheoremKw | K::LemmaKw | K::ClaimKw | K::ObligationKw => K::AssertionDecl,
            _ => K::ConstDecl,
        };
        if opener == K::LParen && kind != K::ConstDecl || opener == K::LBracket && kind != K::ModuleDecl {
            let reported = self.state.errors.len();
            self.invalid_since(params, "only a function takes parameters in `( )`, and only a module in `[ ]`");
            let mend = match kind {
                K::ModuleDecl => self.other_brackets(params.position, ["[", "]"]),
                K::ConstDecl => self.other_brackets(params.position, ["(", ")"]),
                _ => None,
            };
            self.state.errors[reported..].iter_mut().for_each(|it| it.mend = mend.clone());
        }
        self.expect(K::Colon);
        match kind {
            K::TypeDecl => {
                self.bump();
                if self.eat(K::Eq) {
                    self.type_def();
                }
            }
            K::ModuleDecl => {
                self.bump();
                self.expect(K::Eq);
                self.module();
            }
            K::ContextDecl => {
                self.bump();
                self.expect(K::Eq);
                self.context_ref();
            }
            K::AssertionDecl => {
                self.bump();
                self.module();
                if self.eat(K::ImplementsKw) {
                    self.module();
                } else {
                    self.expect(K::Turnstile);
                    self.expr();
                }
            }
            _ => {
                self.ty();
                if self.at(K::Eq) || self.at(K::Assign) {
                    self.expect(K::Eq);
                    self.expr();
                }
            }
        }
        kind
    }

    pub(super) fn name(&mut self) {
        if self.at(K::Ident) {
            return self.node(K::Name, Self::bump);
        }
        self.missing(Expected::Name);
        if self.current().is_keyword() && matches!(self.nth(1), K::Colon | K::Comma | K::RBrace) {
            self.skip_token();
        }
    }

    pub(super) fn name_ref(&mut self) {
        if self.at(K::Ident) && !self.at_next_decl() {
            self.node(K::NameRef, Self::bump);
        } else {
            self.missing(Expected::Name);
        }
    }

    pub(super) fn context_ref(&mut self) {
        self.node(K::ContextRef, |p| {
            p.name_ref();
            if p.at(K::LBrace) {
                p.braced_list(K::ActualList, Self::actual);
            }
        });
    }

    fn actual(&mut self) {
        let array_literal = self.nth(1) == K::LBracket && self.nth(2) == K::Ident && self.nth(3) == K::Colon;
        match self.current() {
            K::LBracket if !array_literal => self.ty(),
            K::LBracketHash | K::ArrayKw | K::StateTypeKw => self.ty(),
            _ => self.expr(),
        }
    }

    pub(super) fn at_path(&self) -> bool {
        self.at(K::Ident) && !self.at_next_decl()
    }

    pub(super) fn path(&mut self) {
        self.node(K::Path, |p| {
            if matches!(p.nth(1), K::Bang | K::LBrace) {
                p.context_ref();
                p.expect(K::Bang);
            }
            p.name_ref();
        });
    }

    /// `a, b: T`
    pub(super) fn binding(&mut self) {
        self.node(K::Binding, |p| {
            p.comma_list(Self::name);
            p.expect(K::Colon);
            p.ty();
        });
    }

    /// `a: T`, where `rule` reads the type.
    pub(super) fn single_binding(&mut self, rule: fn(&mut Self)) {
        self.node(K::Binding, |p| {
            p.name();
            if p.at(K::Comma) {
                p.invalid("only one name can be declared here");
                p.bump();
                p.comma_list(Self::name);
            }
            p.expect(K::Colon);
            rule(p);
        });
    }

    pub(super) fn binding_list(&mut self) {
        self.delimited_bindings(K::LParen, K::RParen);
    }

    fn delimited_bindings(&mut self, opener: K, closer: K) {
        self.node(K::BindingList, |p| {
            p.expect(opener);
            p.comma_list(Self::binding);
            while p.at_pair(K::Semicolon, K::Ident) && !p.state.silent && matches!(p.nth(2), K::Colon | K::Comma) {
                p.invalid("bindings are separated by `,`");
                p.skip_token();
                p.comma_list(Self::binding);
            }
            p.close(closer);
        });
    }
}
