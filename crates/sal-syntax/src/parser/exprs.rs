//! Expressions, by precedence climbing.

use super::Parser;
use crate::{Expected, SyntaxKind as K};

/// How tightly an operator binds, loosest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Level {
    Iff,
    Implies,
    Xor,
    Or,
    And,
    Comparison,
    Update,
    Sum,
    Product,
    Operand,
}

/// The level of an infix operator, and the loosest level that its right operand may have.
pub(crate) fn infix_levels(operator: K) -> Option<(Level, Level)> {
    Some(match operator {
        K::Iff => (Level::Iff, Level::Implies),
        K::Implies => (Level::Implies, Level::Implies),
        K::XorKw => (Level::Xor, Level::Or),
        K::OrKw => (Level::Or, Level::And),
        K::AndKw => (Level::And, Level::Comparison),
        K::Eq | K::NotEq | K::Lt | K::LtEq | K::Gt | K::GtEq => (Level::Comparison, Level::Update),
        K::WithKw => (Level::Update, Level::Sum),
        K::Plus | K::Minus => (Level::Sum, Level::Product),
        K::Star | K::Slash | K::DivKw | K::ModKw => (Level::Product, Level::Operand),
        _ => return None,
    })
}

impl Parser<'_> {
    pub(super) fn expr(&mut self) {
        self.expr_from(Level::Iff);
    }

    fn expr_from(&mut self, loosest: Level) {
        self.nested(|p| {
            let mark = p.mark();
            p.operand();
            if p.state.position == mark.position {
                return;
            }
            while let Some((_, right)) = infix_levels(p.infix()).filter(|(level, _)| *level >= loosest) {
                let is_update = p.at(K::WithKw);
                match p.infix() {
                    operator if p.at(operator) => p.bump(),
                    operator => p.bump_foreign(operator),
                }
                if is_update {
                    p.update_steps();
                }
                p.expr_from(right);
                p.wrap(mark, if is_update { K::UpdateExpr } else { K::BinaryExpr });
            }
        });
    }

    /// The current token, or the operator that it is in other languages. No such token can follow an expression.
    fn infix(&self) -> K {
        match self.current() {
            K::Ident if matches!(self.input.text_of(self.state.position), "&&" | "&") => K::AndKw,
            K::Sync | K::Bar if self.nth(1) != K::BeginKw => K::OrKw,
            K::Arrow if !self.state.lacks_arrow => K::Implies,
            kind => kind,
        }
    }

    fn update_steps(&mut self) {
        if !matches!(self.current(), K::LBracket | K::Dot | K::LParen) {
            self.missing(Expected::Selector);
        }
        self.steps();
        while self.at(K::LParen) {
            self.arg_list(K::RParen);
            self.steps();
        }
        self.expect(K::Assign);
    }

    fn operand(&mut self) {
        let mark = self.mark();
        let kind = match self.current() {
            K::NotKw | K::Minus => {
                let loosest = if self.at(K::NotKw) { Level::Comparison } else { Level::Operand };
                self.bump();
                self.expr_from(loosest);
                K::UnaryExpr
            }
            K::Bang => {
                self.bump_foreign(K::NotKw);
                self.expr_from(Level::Comparison);
                K::UnaryExpr
            }
            K::LambdaKw => self.binder(K::LambdaExpr),
            K::ForallKw | K::ExistsKw => self.binder(K::QuantifiedExpr),
            K::LetKw => self.let_expr(),
            _ => return self.postfix_expr(),
        };
        self.wrap(mark, kind);
    }

    fn binder(&mut self, kind: K) -> K {
        self.bump();
        self.binding_list();
        self.expect(K::Colon);
        self.expr();
        kind
    }

    /// Translators write thousands in a row, so a `LET` that is the body of another is chained, not nested.
    fn let_expr(&mut self) -> K {
        let mut chained = Vec::new();
        self.let_head();
        while self.at(K::LetKw) {
            chained.push(self.mark());
            self.let_head();
        }
        self.expr();
        for mark in chained.into_iter().rev() {
            self.wrap(mark, K::LetExpr);
        }
        K::LetExpr
    }

    fn let_head(&mut self) {
        self.bump();
        self.comma_list(|p| {
            p.node(K::LetBinding, |p| {
                p.name();
                if p.expect(K::Colon) || !p.at(K::Eq) {
                    p.ty();
                }
                p.expect(K::Eq);
                p.expr();
            });
        });
        self.expect(K::InKw);
    }

    fn postfix_expr(&mut self) {
        let mark = self.mark();
        let Some(kind) = self.atom() else { return self.missing(Expected::Expression) };
        self.wrap(mark, kind);
        loop {
            match self.current() {
                K::LParen => {
                    self.arg_list(K::RParen);
                    self.wrap(mark, K::CallExpr);
                }
                K::LBracket | K::Dot => {
                    self.step();
                    self.wrap(mark, K::SelectExpr);
                }
                K::Prime => {
                    self.misplaced_prime();
                    return self.skip_groups_until(|p| !matches!(p.current(), K::Prime));
                }
                _ => return,
            }
        }
    }

    pub(super) fn misplaced_prime(&mut self) {
        self.invalid("a prime goes directly after the name of a variable, as in `a'[i]`");
    }

    fn atom(&mut self) -> Option<K> {
        Some(match self.current() {
            K::Ident if self.nth(1) == K::Prime => {
                self.name_ref();
                self.bump();
                K::NextExpr
            }
            K::Ident if self.at_path() => {
                self.path();
                K::NameExpr
            }
            K::Numeral => {
                self.bump();
                if self.at_pair(K::Dot, K::Numeral) {
                    self.bump();
                    self.bump();
                }
                K::NumberExpr
            }
            K::String => {
                self.bump();
                K::StringExpr
            }
            K::LParen => {
                self.bump();
                self.expr();
                let is_tuple = self.eat(K::Comma);
                if is_tuple {
                    self.comma_list(Self::expr);
                }
                self.close(K::RParen);
                if is_tuple { K::TupleExpr } else { K::ParenExpr }
            }
            K::IfKw => self.if_expr(),
            K::LParenHash => self.record_expr(),
            K::LBracket => self.array_expr(),
            K::LBrace if self.nth(1) == K::Ident && self.nth(2) == K::Colon => {
                self.set_predicate();
                K::SetPredExpr
            }
            K::LBrace => {
                self.bump();
                self.comma_list(Self::expr);
                self.close(K::RBrace);
                K::SetListExpr
            }
            K::InitPredKw | K::TransPredKw => {
                self.keyword_with_module();
                K::ModulePredExpr
            }
            _ => return None,
        })
    }

    fn if_expr(&mut self) -> K {
        let opener = self.state.position;
        loop {
            self.node(K::IfBranch, |p| {
                p.bump();
                p.expr();
                p.expect(K::ThenKw);
                p.expr();
            });
            if !self.at(K::ElsifKw) {
                break;
            }
        }
        if self.expect(K::ElseKw) {
            self.expr();
        }
        self.closing(Some(opener), |p| p.close(K::EndifKw));
        K::IfExpr
    }

    fn record_expr(&mut self) -> K {
        self.bump();
        self.comma_list(|p| {
            p.node(K::RecordField, |p| {
                p.name_ref();
                p.expect(K::Assign);
                p.expr();
            });
        });
        self.close(K::HashRParen);
        K::RecordExpr
    }

    fn array_expr(&mut self) -> K {
        self.bump();
        self.expect(K::LBracket);
        self.single_binding(Self::index_type);
        self.close(K::RBracket);
        self.expr();
        self.close(K::RBracket);
        K::ArrayExpr
    }

    pub(super) fn arg_list(&mut self, closer: K) {
        self.node(K::ArgList, |p| {
            p.bump();
            p.comma_list(Self::expr);
            p.close(closer);
        });
    }

    pub(super) fn steps(&mut self) {
        while matches!(self.current(), K::LBracket | K::Dot) {
            self.step();
        }
    }

    fn step(&mut self) {
        let mark = self.mark();
        if self.eat(K::Dot) {
            if !self.eat(K::Numeral) {
                self.name_ref();
            }
            self.wrap(mark, K::FieldStep);
        } else {
            self.bump();
            self.expr();
            self.close(K::RBracket);
            self.wrap(mark, K::IndexStep);
        }
    }
}
