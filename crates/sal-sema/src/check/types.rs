//! Written types.

use super::{Checker, Place};
use crate::hir::{BinaryOp, BinderId, Expr, ExprId, Node, Path, Type, TypeId};
use crate::ty::MAX_TYPE_SIZE;
use crate::{Code, Field, Namespace, Res, Ty, TyKind, Value};
use dashu_ratio::RBig;

impl Checker<'_> {
    /// What a written type denotes. Binders share types, so each is checked only the first time.
    pub(super) fn ty(&mut self, id: TypeId) -> Ty {
        if let Some(ty) = &self.out.types[id.index()] {
            return ty.clone();
        }
        let ty = self.at(Place::Type, |this| this.unchecked_ty(id));
        let ty = self.limit_size(id.into(), ty);
        self.out.types[id.index()] = Some(ty.clone());
        ty
    }

    pub(super) fn limit_size(&mut self, node: Node, ty: Ty) -> Ty {
        if !ty.is_too_large() {
            return ty;
        }
        self.report(Code::Limit, node, format!("written out, this type has more than {MAX_TYPE_SIZE} parts"));
        Ty::error()
    }

    fn unchecked_ty(&mut self, id: TypeId) -> Ty {
        let body = self.body;
        match &body[id] {
            Type::Name(path) => self.type_name(*path),
            Type::Range { low, high } => {
                let (low, high) = (self.bound_of_type(*low), self.bound_of_type(*high));
                if low.as_number().zip(high.as_number()).is_some_and(|(low, high)| low > high) {
                    self.report(Code::EmptyRange, id, format!("the range `[{low}..{high}]` is empty"));
                }
                TyKind::Range { low, high }.into()
            }
            Type::Subtype { binder, predicate } => self.scoped(|this| {
                let base = Ty::tuple(this.bind_all(&[*binder]));
                this.expect(*predicate, &Ty::boolean());
                let tests = this.stated_tests(*binder, *predicate);
                TyKind::Subtype { base, low: this.stated_lower_bound(*binder, *predicate), tests }.into()
            }),
            Type::Tuple(elements) => Ty::tuple(elements.iter().map(|it| self.ty(*it)).collect()),
            Type::Function { domain, codomain } => Ty::function(self.domain(*domain), self.ty(*codomain)),
            Type::Array { index, element } => Ty::array(self.domain(*index), self.ty(*element)),
            Type::Record(fields) => {
                self.reject_duplicates(fields.iter().map(|it| body[*it].name), "field");
                let field = |it: &BinderId| {
                    let origin = self.origin(body[*it].name);
                    self.resolve(origin.name, Res::Field(origin));
                    Field { name: body.binder_name(*it).clone(), ty: self.ty(body[*it].ty), origin }
                };
                Ty::record(fields.iter().map(field).collect())
            }
            Type::State(module) => self.state_type(*module),
            Type::Missing => Ty::error(),
        }
    }

    pub(super) fn state_type(&mut self, module: crate::hir::ModuleId) -> Ty {
        let interface = self.at(Place::Constant, |this| this.module(module));
        if interface.is_incomplete { Ty::error() } else { Ty::record(interface.fields()) }
    }

    fn type_name(&mut self, path: Path) -> Ty {
        match self.global(Namespace::Type, path) {
            Res::BuiltinType(builtin) => builtin.into(),
            Res::Param(index) => {
                Ty::from(TyKind::Param { header: self.header(), index }).named(self.body[path.name].clone())
            }
            Res::Symbol(symbol, instance) => {
                if symbol.decl == self.decl && self.in_domain {
                    self.report(
                        Code::InvalidType,
                        path.name,
                        "a datatype cannot be the domain of a function inside itself",
                    );
                }
                self.symbol_type(symbol, instance)
            }
            _ => Ty::error(),
        }
    }

    fn domain(&mut self, id: TypeId) -> Ty {
        let outer = std::mem::replace(&mut self.in_domain, true);
        let ty = self.ty(id);
        self.in_domain = outer;
        if !matches!(ty.kind(), TyKind::Scalarset { .. }) && ty.contains_scalarset() {
            self.report(Code::InvalidType, id, "a domain can be a scalar or ring set, but cannot contain one");
        }
        ty
    }

    pub(super) fn bound_of_type(&mut self, bound: ExprId) -> Value {
        self.at(Place::Type, |this| this.number(bound));
        self.value(bound)
    }

    /// The `c` of a conjunct such as `x >= c` or `c < x`.
    fn stated_lower_bound(&mut self, binder: BinderId, predicate: ExprId) -> Value {
        let Expr::Binary { op, lhs, rhs } = self.body[predicate] else { return Value::UNKNOWN };
        let (variable, bound) = match op {
            BinaryOp::And => {
                let left = self.stated_lower_bound(binder, lhs);
                return if left.is_known() { left } else { self.stated_lower_bound(binder, rhs) };
            }
            BinaryOp::Gt | BinaryOp::GtEq => (lhs, rhs),
            BinaryOp::Lt | BinaryOp::LtEq => (rhs, lhs),
            _ => return Value::UNKNOWN,
        };
        if !matches!(self.body[variable], Expr::Name(path) if self.out.res(path.name) == Res::Local(binder)) {
            return Value::UNKNOWN;
        }
        let Some(low) = self.interval(bound).0 else { return Value::UNKNOWN };
        let is_integer = self.out.type_of(variable).and_then(Ty::width).is_some_and(|it| it < crate::ty::Width::Real);
        let is_strict = matches!(op, BinaryOp::Gt | BinaryOp::Lt);
        (if is_integer && is_strict { RBig::from(low.floor()) + RBig::ONE } else { low }).into()
    }
}
