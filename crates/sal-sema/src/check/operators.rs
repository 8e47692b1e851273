//! The types of operators and of the prelude's functions.

use super::Checker;
use crate::diagnostic::Fix;
use crate::hir::{BinaryOp, Expr, ExprId, UnaryOp};
use crate::ty::Width;
use crate::{Builtin, BuiltinType, Code, Res, Ty, TyKind};
use dashu_ratio::RBig;

/// The type of a builtin as a value. Those that take any type have none, and fit everywhere.
pub(crate) fn builtin_type(builtin: Builtin) -> Ty {
    use Builtin::*;
    use BuiltinType::{Boolean, Integer, Natural, Number, Real};
    let function = |params: &[BuiltinType], result: Ty| {
        Ty::function(Ty::tuple(params.iter().map(|it| Ty::from(*it)).collect()), result)
    };
    match builtin {
        True | False => Ty::boolean(),
        Next | Always | Eventually | AX | EX | AG | EG | AF | EF | Accepting => function(&[Boolean], Ty::boolean()),
        Implies | Iff | Nand | Nor | Xnor | Until | WeakUntil | Release | StrongRelease | AU | EU | AR | ER => {
            function(&[Boolean; 2], Ty::boolean())
        }
        Min | Max => function(&[Number; 2], Number.into()),
        Exp => function(&[Number, Natural], Number.into()),
        IsReal => function(&[Number], Ty::boolean()),
        IsInteger => function(&[Real], Ty::boolean()),
        IsNatural => function(&[Integer], Ty::boolean()),
        UpTo | Below | Above => function(&[Natural], function(&[Natural], Ty::boolean())),
        Sqrt | Ln | Sin | Cos | LogLowerBound | LogUpperBound => function(&[Real], Real.into()),
        QuadInvModTime => function(&[Real; 7], Ty::boolean()),
        RingSucc | RingPred | DbgExpr | DbgPrint => Ty::error(),
    }
}

impl Checker<'_> {
    /// Checks an expression that has to be a number.
    pub(super) fn number(&mut self, id: ExprId) -> Width {
        let ty = self.expr(id);
        ty.width().unwrap_or_else(|| {
            if !ty.is_error() {
                self.report(Code::TypeMismatch, id, format!("expected a number, found `{ty}`"));
            }
            Width::Natural
        })
    }

    pub(super) fn unary(&mut self, op: UnaryOp, operand: ExprId) -> Ty {
        match op {
            UnaryOp::Neg => self.number(operand).max(Width::Integer).into(),
            UnaryOp::Not => {
                self.expect(operand, &Ty::boolean());
                Ty::boolean()
            }
        }
    }

    pub(super) fn binary(&mut self, op: BinaryOp, lhs: ExprId, rhs: ExprId) -> Ty {
        use BinaryOp::*;
        match op {
            Add | Mul => return self.number(lhs).max(self.number(rhs)).into(),
            Sub => return self.number(lhs).max(self.number(rhs)).max(Width::Integer).into(),
            Divide => return self.number(lhs).max(self.number(rhs)).max(Width::Real).into(),
            Div | Mod => return self.integer_division(op, lhs, rhs).into(),
            Lt | LtEq | Gt | GtEq => _ = (self.number(lhs), self.number(rhs)),
            Eq | NotEq => _ = self.union([lhs, rhs].into_iter()),
            And | Or | Xor | Implies | Iff => [lhs, rhs].into_iter().for_each(|it| self.expect(it, &Ty::boolean())),
        }
        Ty::boolean()
    }

    fn integer_division(&mut self, op: BinaryOp, lhs: ExprId, rhs: ExprId) -> Width {
        let widths = [lhs, rhs].map(|operand| {
            let width = self.number(operand);
            if width == Width::Real {
                self.report(Code::TypeMismatch, operand, "`DIV` and `MOD` take integers, but this can be a fraction");
            }
            width
        });
        if op == BinaryOp::Mod {
            return Width::Natural;
        }
        if widths[0] == Width::Integer && self.interval(lhs).0.is_none_or(|low| low < RBig::ZERO) {
            self.report(
                Code::NegativeDividend,
                lhs,
                "this dividend can be negative, and `DIV` then rounds toward zero",
            )
            .fix("`MOD` is never negative, so `a = b * (a DIV b) + a MOD b` fails for a negative `a`", Fix::Advice);
        }
        widths[0].max(widths[1]).min(Width::Integer)
    }

    /// Checks a call if it is of a builtin whose type depends on its arguments.
    pub(super) fn builtin_call(&mut self, call: ExprId, callee: ExprId, args: &[ExprId]) -> Option<Ty> {
        let Expr::Name(path) = self.body[callee] else { return None };
        let Res::Builtin(builtin) = self.out.res(path.name) else { return None };
        Some(match (builtin, args) {
            (Builtin::Min | Builtin::Max, [a, b]) => self.number(*a).max(self.number(*b)).into(),
            (Builtin::Exp, [power]) if self.is_hybrid() => self.number(*power).max(Width::Real).into(),
            (Builtin::RingSucc | Builtin::RingPred, [arg]) => {
                let ty = self.expr(*arg);
                if !matches!(ty.kind(), TyKind::Scalarset { is_ring: true, .. } | TyKind::Error) {
                    self.report(Code::TypeMismatch, *arg, format!("expected an element of a ring set, found `{ty}`"));
                }
                ty
            }
            (Builtin::DbgExpr, [last]) => self.expr(*last),
            (Builtin::DbgPrint, [printed @ .., last]) => {
                let body = self.body;
                printed.iter().filter(|it| !matches!(body[**it], Expr::String(_))).for_each(|it| _ = self.expr(*it));
                self.expr(*last)
            }
            (Builtin::RingSucc | Builtin::RingPred | Builtin::DbgExpr, _) => {
                self.wrong_arity(call.into(), 1, args.len());
                Ty::error()
            }
            _ => return None,
        })
    }
}
