//! Types.

use super::Parser;
use crate::{Expected, SyntaxKind as K};

impl Parser<'_> {
    pub(super) fn type_def(&mut self) {
        match self.current() {
            K::LBrace if self.nth(2) != K::Colon => self.node(K::EnumDef, |p| {
                p.bump();
                p.comma_list(Self::name);
                p.close(K::RBrace);
            }),
            K::ScalarsetKw | K::RingsetKw => self.node(K::ScalarsetDef, |p| {
                p.bump();
                p.expect(K::LParen);
                p.expr();
                p.close(K::RParen);
            }),
            K::DatatypeKw => self.node(K::DatatypeDef, |p| {
                let opener = p.state.position;
                p.bump();
                p.comma_list(Self::constructor);
                p.closing(Some(opener), |p| _ = p.expect(K::EndKw));
            }),
            _ => self.ty(),
        }
    }

    fn constructor(&mut self) {
        self.node(K::Constructor, |p| {
            p.name();
            if p.at(K::LParen) {
                p.binding_list();
            }
        });
    }

    pub(super) fn ty(&mut self) {
        self.nested(|p| match p.current() {
            K::Ident if p.at_path() => p.node(K::NameType, Self::path),
            K::LBracket if p.at_range() => p.node(K::RangeType, |p| {
                p.bump();
                p.expr();
                p.close(K::DotDot);
                p.expr();
                p.close(K::RBracket);
            }),
            K::LBracket => p.tuple_or_function_type(),
            K::LBrace if p.nth(1) == K::Ident && matches!(p.nth(2), K::Comma | K::RBrace) => {
                p.invalid("an enumeration needs a declaration of its own: `name: TYPE = {...};`");
                let start = p.state.position;
                p.skip_groups_until(|p| p.state.position > start);
            }
            K::LBrace => p.node(K::Subtype, Self::set_predicate),
            K::LBracketHash => p.node(K::RecordType, |p| {
                p.bump();
                p.comma_list(|p| p.single_binding(Self::ty));
                p.close(K::HashRBracket);
            }),
            K::ArrayKw => p.node(K::ArrayType, |p| {
                p.bump();
                p.index_type();
                p.expect(K::OfKw);
                p.ty();
            }),
            K::StateTypeKw => p.node(K::StateType, Self::keyword_with_module),
            _ => p.missing(Expected::Type),
        });
    }

    fn at_range(&self) -> bool {
        self.input.holds_range(self.state.position) || matches!(self.nth(1), K::Numeral | K::Minus | K::LParen)
    }

    pub(super) fn index_type(&mut self) {
        let mark = self.mark();
        let allowed = self.at(K::Ident) || self.at(K::LBracket) && self.at_range();
        self.ty();
        if !allowed {
            self.invalid_since(mark, "an index type must be a name or a range");
        }
    }

    fn tuple_or_function_type(&mut self) {
        let mark = self.mark();
        self.bump();
        self.ty();
        let mut kind = K::TupleType;
        if self.eat(K::Arrow) {
            kind = K::FunctionType;
            self.ty();
        } else if self.eat(K::Comma) {
            self.comma_list(Self::ty);
            if self.at(K::Arrow) {
                self.invalid("a function type has one domain: write `[[A, B] -> C]`");
            }
        }
        self.close(K::RBracket);
        self.wrap(mark, kind);
    }

    /// `{x: T | p}`
    pub(super) fn set_predicate(&mut self) {
        self.bump();
        self.single_binding(Self::ty);
        if self.at(K::Turnstile) {
            self.invalid("`|-` is one token: put a space between `|` and `-`");
            self.skip_token();
        } else {
            self.expect(K::Bar);
        }
        self.expr();
        self.close(K::RBrace);
    }

    /// `STATE_TYPE(m)`, `INIT_PRED(m)` or `TRANS_PRED(m)`
    pub(super) fn keyword_with_module(&mut self) {
        self.bump();
        self.expect(K::LParen);
        self.module();
        self.close(K::RParen);
    }
}
