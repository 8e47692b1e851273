//! Constant values that lie outside the types of their places. The expressions have been checked.

use super::Checker;
use crate::hir::{BinaryOp, BinderId, Expr, ExprId, Step};
use crate::{BuiltinType, Code, Res, Ty, TyKind, Value};
use dashu_ratio::RBig;

impl Checker<'_> {
    /// Looks into the literals and branches that the value of `id` is made of.
    pub(super) fn warn_outside(&mut self, id: ExprId, expected: &Ty) {
        let body = self.body;
        match (&body[id], expected.kind()) {
            (Expr::If { branches, otherwise }, _) => {
                branches.iter().map(|it| it.1).chain([*otherwise]).for_each(|it| self.warn_outside(it, expected));
            }
            (Expr::Let { body, .. }, _) => self.warn_outside(*body, expected),
            (Expr::Tuple(elements), TyKind::Tuple(types)) => {
                elements.iter().zip(types).for_each(|(element, ty)| self.warn_outside(*element, ty));
            }
            (Expr::Record(fields), _) => {
                for &(name, value) in fields {
                    expected.field(&body[name]).inspect(|field| self.warn_outside(value, &field.ty));
                }
            }
            (Expr::Array { body, .. } | Expr::Lambda { body, .. }, TyKind::Function { codomain, .. }) => {
                self.warn_outside(*body, codomain);
            }
            (Expr::SetList(elements), TyKind::Function { domain, .. }) => {
                let ty = if let TyKind::Like(ty) = domain.exact_kind() { ty } else { domain };
                elements.iter().for_each(|it| self.warn_outside(*it, ty));
            }
            (Expr::Update { base, steps, value }, _) if !self.has_declared_type(*base) => {
                self.warn_outside(*base, expected);
                let part = steps.iter().try_fold(expected, |ty, step| self.part_of(ty, *step));
                part.inspect(|part| self.warn_outside(*value, part));
            }
            _ if expected.width().is_some() => {
                let value = self.value(id);
                if excludes(expected, &value) {
                    let message = format!("the value {value} lies outside the type {}", expected.described());
                    self.report(Code::OutsideType, id, message);
                }
            }
            _ => {}
        }
    }

    /// Otherwise its type is only inferred from a literal, and an update may go beyond that.
    pub(super) fn has_declared_type(&self, id: ExprId) -> bool {
        match &self.body[id] {
            Expr::Name(_) | Expr::Next(_) => true,
            Expr::Select { base, .. } | Expr::Update { base, .. } | Expr::Call { callee: base, .. } => {
                self.has_declared_type(*base)
            }
            _ => false,
        }
    }

    fn part_of<'t>(&self, ty: &'t Ty, step: Step) -> Option<&'t Ty> {
        match (step, ty.kind()) {
            (Step::Index(_), TyKind::Function { codomain, .. }) => Some(codomain),
            (Step::Component(number), TyKind::Tuple(elements)) => elements.get((number as usize).checked_sub(1)?),
            (Step::Field(name), _) => Some(&ty.field(&self.body[name])?.ty),
            _ => None,
        }
    }

    /// The conjuncts of `predicate` that compare `binder` with a known value, with the binder on their left.
    pub(super) fn stated_tests(&mut self, binder: BinderId, predicate: ExprId) -> Vec<(BinaryOp, Value)> {
        use BinaryOp::*;
        let Expr::Binary { op, lhs, rhs } = self.body[predicate] else { return Vec::new() };
        let mirrored = match op {
            And => {
                let mut tests = self.stated_tests(binder, lhs);
                tests.extend(self.stated_tests(binder, rhs));
                return tests;
            }
            Lt => Gt,
            LtEq => GtEq,
            Gt => Lt,
            GtEq => LtEq,
            Eq | NotEq => op,
            _ => return Vec::new(),
        };
        let is_binder = |id| matches!(self.body[id], Expr::Name(path) if self.out.res(path.name) == Res::Local(binder));
        let test = [(op, lhs, rhs), (mirrored, rhs, lhs)].into_iter().find(|it| is_binder(it.1));
        test.map(|(op, _, bound)| (op, self.value(bound))).filter(|it| it.1.is_known()).into_iter().collect()
    }
}

/// Whether `value` is known not to be of the numeric type `ty`, whatever the parameters are.
fn excludes(ty: &Ty, value: &Value) -> bool {
    use BuiltinType::*;
    let is_fraction = value.as_number().is_some_and(|it| !it.is_int());
    let fails_with_zero = |op| fails(value, op, &RBig::ZERO.into());
    match ty.exact_kind() {
        TyKind::Builtin(Natural) => is_fraction || fails_with_zero(BinaryOp::GtEq),
        TyKind::Builtin(NonzeroNatural) => is_fraction || fails_with_zero(BinaryOp::Gt),
        TyKind::Builtin(Integer) => is_fraction,
        TyKind::Builtin(NonzeroInteger) => is_fraction || fails_with_zero(BinaryOp::NotEq),
        TyKind::Builtin(NonzeroReal) => fails_with_zero(BinaryOp::NotEq),
        TyKind::Range { low, high } => {
            is_fraction || fails(value, BinaryOp::GtEq, low) || fails(value, BinaryOp::LtEq, high)
        }
        TyKind::Subtype { base, tests, .. } => {
            excludes(base, value) || tests.iter().any(|(op, bound)| fails(value, *op, bound))
        }
        _ => false,
    }
}

/// Whether the comparison `value op bound` is known to be false.
fn fails(value: &Value, op: BinaryOp, bound: &Value) -> bool {
    let difference = value.plus(&RBig::NEG_ONE, bound);
    difference.as_number().map(|it| it.cmp(&RBig::ZERO)).is_some_and(|order| match op {
        BinaryOp::Lt => order.is_ge(),
        BinaryOp::LtEq => order.is_gt(),
        BinaryOp::Gt => order.is_le(),
        BinaryOp::GtEq => order.is_lt(),
        BinaryOp::Eq => order.is_ne(),
        _ => order.is_eq(),
    })
}
