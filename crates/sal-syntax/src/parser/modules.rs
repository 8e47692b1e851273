//! Module expressions.

use super::Parser;
use crate::{Expected, SyntaxError, SyntaxErrorKind, SyntaxKind as K};

impl Parser<'_> {
    pub(super) fn module(&mut self) {
        self.composition(K::Async, |p| p.composition(K::Sync, Self::module_operand));
    }

    fn composition(&mut self, operator: K, operand: fn(&mut Self)) {
        let mark = self.mark();
        operand(self);
        while self.state.position > mark.position && self.eat(operator) {
            operand(self);
            self.wrap(mark, K::ComposedModule);
        }
    }

    fn module_operand(&mut self) {
        self.nested(|p| match p.current() {
            K::BeginKw | K::InputKw | K::GlobalKw | K::DefinitionKw | K::InitializationKw | K::TransitionKw => {
                p.base_module();
            }
            K::LocalKw | K::OutputKw if p.nth(2) == K::Colon => p.base_module(),
            K::Ident if p.at_path() => p.node(K::NameModule, |p| {
                p.path();
                if p.at(K::LBracket) {
                    p.arg_list(K::RBracket);
                } else if p.at(K::LParen) {
                    p.actuals_in_parentheses();
                }
            }),
            K::LParen if matches!(p.nth(1), K::Sync | K::Async) => p.node(K::MultiModule, Self::multi_module),
            K::LParen => p.node(K::ParenModule, |p| {
                p.bump();
                p.module();
                p.close(K::RParen);
            }),
            K::LocalKw | K::OutputKw => p.node(K::HideModule, |p| {
                p.bump();
                p.comma_list(Self::name_ref);
                p.expect(K::InKw);
                p.module();
            }),
            K::RenameKw => p.node(K::RenameModule, |p| {
                p.bump();
                p.comma_list(Self::rename);
                p.expect(K::InKw);
                p.module();
            }),
            K::WithKw => p.node(K::WithModule, Self::with_module),
            K::ObserveKw => p.node(K::ObserveModule, |p| {
                p.bump();
                p.module();
                p.expect(K::WithKw);
                p.module_operand();
            }),
            _ => p.missing(Expected::Module),
        });
    }

    /// `worker(1)`, but not the property in `THEOREM m (p);`, which lacks its `|-`.
    fn actuals_in_parentheses(&mut self) {
        let position = self.state.position;
        let (Some(next), Some(mend)) = (self.input.after_group(position), self.other_brackets(position, ["[", "]"]))
        else {
            return;
        };
        let range = self.input.range(position).cover(self.input.range(next - 1));
        let is_attached = self.input.range(position - 1).end() == range.start();
        if is_attached || matches!(self.input.kind(next), K::Sync | K::Async | K::Turnstile | K::RParen) {
            let rule = SyntaxErrorKind::Invalid("a module takes its actuals in `[ ]`, not in `( )`");
            self.remark(SyntaxError::new(range, rule).with_mend(mend));
            // With a gap before it, the parenthesis may have another meaning.
            self.state.silent |= !is_attached;
            self.arg_list(K::RParen);
        }
    }

    fn multi_module(&mut self) {
        self.bump();
        self.bump();
        self.node(K::BindingList, |p| {
            p.expect(K::LParen);
            p.single_binding(Self::index_type);
            if p.at(K::Comma) {
                p.invalid("a multi-composition has one index variable: nest two of them");
            }
            p.close(K::RParen);
        });
        self.expect(K::Colon);
        self.module();
        self.close(K::RParen);
    }

    fn rename(&mut self) {
        self.node(K::Rename, |p| {
            p.name_ref();
            p.expect(K::ToKw);
            p.node(K::Lhs, |p| {
                p.name_ref();
                if p.at(K::Prime) {
                    p.invalid("a `RENAME` takes no prime");
                    p.skip_token();
                }
                p.steps();
            });
        });
    }

    fn with_module(&mut self) {
        self.bump();
        loop {
            if !matches!(self.current(), K::InputKw | K::OutputKw | K::GlobalKw) {
                self.invalid("`WITH` and each `;` after it must be followed by `INPUT`, `OUTPUT` or `GLOBAL`");
                if !self.at(K::LocalKw) {
                    break;
                }
            }
            self.node(K::VarSection, |p| {
                p.bump();
                p.comma_list(Self::binding);
            });
            // `OUTPUT` can also start the body, as in `OUTPUT x IN m`.
            if matches!(self.current(), K::InputKw | K::GlobalKw) || self.at(K::OutputKw) && self.nth(2) == K::Colon {
                self.missing(Expected::Token(K::Semicolon));
            } else if !self.eat(K::Semicolon) {
                break;
            }
        }
        self.module();
    }
}
