//! Completions that follow from a type: its fields, and its values.

use super::Site;
use crate::{SymbolKind, occurrence};
use sal_sema::{BuiltinType, Meaning, Part, Ty, TyKind};
use sal_syntax::ast::{self, AstNode};
use sal_syntax::{SyntaxKind as K, SyntaxNode};

impl Site<'_> {
    pub(super) fn fields(&mut self, record: Option<Ty>) {
        for field in record.iter().flat_map(Ty::fields) {
            let documentation = self.documentation(field.origin);
            self.add_name(&field.name, SymbolKind::Field, Some(field.ty.to_string())).documentation = documentation;
        }
    }

    /// The values of the enumeration that `expr` must belong to.
    pub(super) fn expected_values(&mut self, expr: &SyntaxNode) {
        let Some(ty) = self.expected_type(expr) else { return };
        // An argument such as that of `G` is seldom a mere literal.
        let is_argument = expr.parent().is_some_and(|it| it.kind() == K::ArgList);
        self.in_scope(|it| match (&it.meaning, ty.kind()) {
            (Meaning::Builtin(_), TyKind::Builtin(BuiltinType::Boolean)) if !is_argument => {
                it.name == "TRUE" || it.name == "FALSE"
            }
            (Meaning::Symbol(symbol), TyKind::Declared { decl, .. }) => {
                symbol.decl == *decl && matches!(symbol.part, Part::Element(_) | Part::Constructor(_))
            }
            _ => false,
        });
    }

    /// The type that the text before `expr` calls for.
    pub(super) fn expected_type(&self, expr: &SyntaxNode) -> Option<Ty> {
        let parent = expr.parent()?;
        match parent.kind() {
            K::BinaryExpr => {
                let binary = ast::BinaryExpr::cast(parent)
                    .filter(|it| matches!(it.op(), ast::BinaryOp::Eq | ast::BinaryOp::NotEq))?;
                self.type_of(binary.lhs()?.syntax())
            }
            K::SimpleDef => self.type_after_steps(&parent.first_child()?, None),
            K::UpdateExpr => self.type_after_steps(&parent, None),
            K::ConstDecl | K::LetBinding => {
                let range = self.real_range(parent.children().find_map(ast::Type::cast)?.syntax())?;
                let ranges = self.db.ranges(self.decl);
                let (ty, _) = self.db.body(self.decl).types().find(|it| ranges.of(it.0) == range)?;
                self.db.checked(self.decl).ty(ty).cloned()
            }
            K::IfBranch if expr.prev_sibling().is_some() => self.expected_type(&parent.parent()?),
            // After `x IN`, the elements of a set have the type of `x`.
            K::IfExpr | K::ParenExpr | K::SetListExpr => self.expected_type(&parent),
            K::ArgList => {
                let callee = self.type_of(&parent.prev_sibling()?)?;
                let TyKind::Function { domain, .. } = callee.kind() else { return None };
                match domain.kind() {
                    TyKind::Tuple(elements) => elements.get(parent.children().position(|it| it == *expr)?).cloned(),
                    _ => Some(domain.clone()),
                }
            }
            K::IndexStep => match self.type_before(&parent)?.kind() {
                TyKind::Function { domain, .. } => Some(domain.clone()),
                _ => None,
            },
            _ => None,
        }
    }

    /// The type of what the selector `step` applies to.
    pub(super) fn type_before(&self, step: &SyntaxNode) -> Option<Ty> {
        self.type_after_steps(&step.parent()?, Some(step))
    }

    /// The type of the first child of `node` with its selectors, up to `end`.
    fn type_after_steps(&self, node: &SyntaxNode, end: Option<&SyntaxNode>) -> Option<Ty> {
        let base = self.type_of(&node.first_child()?)?;
        let mut steps = node.children().take_while(|it| Some(it) != end).filter_map(ast::Step::cast);
        steps.try_fold(base, |ty, step| match (step, ty.kind()) {
            (ast::Step::Field(step), TyKind::Tuple(elements)) => {
                elements.get(step.numeral()?.text().parse::<usize>().ok()?.checked_sub(1)?).cloned()
            }
            (ast::Step::Field(step), _) => {
                let name = step.name_ref()?;
                ty.fields().iter().find(|it| it.name == name.text()).map(|it| it.ty.clone())
            }
            (_, TyKind::Function { codomain, .. }) => Some(codomain.clone()),
            _ => None,
        })
    }

    fn type_of(&self, node: &SyntaxNode) -> Option<Ty> {
        let range = self.real_range(node)?;
        match node.kind() {
            K::ParenExpr => self.type_of(&node.first_child()?),
            K::NameRef => Some(occurrence::at(self.db, self.file, range.start())?.state_var(self.db)?.ty.clone()),
            _ => {
                let ranges = self.db.ranges(self.decl);
                let (expr, _) = self.db.body(self.decl).exprs().find(|it| ranges.of(it.0) == range)?;
                self.db.checked(self.decl).type_of(expr).cloned()
            }
        }
    }
}
