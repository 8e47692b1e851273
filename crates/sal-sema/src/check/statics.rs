//! What can be told of a number before any instance is chosen. The expressions have been checked.

use super::Checker;
use crate::hir::{BinaryOp, Decl, Expr, ExprId, NameId, UnaryOp};
use crate::value::Atom;
use crate::{Builtin, Res, Signature, Ty, Value};
use dashu_base::{BitTest, RemEuclid, UnsignedAbs};
use dashu_ratio::RBig;

/// The least and the greatest value, where they are known.
type Interval = (Option<RBig>, Option<RBig>);

impl Checker<'_> {
    pub(super) fn value(&mut self, id: ExprId) -> Value {
        match &self.body[id] {
            Expr::Number { value, .. } => value.clone().into(),
            Expr::Name(path) => self.value_of_name(path.name),
            Expr::Unary { op: UnaryOp::Neg, operand } => self.value(*operand).times(&RBig::NEG_ONE),
            Expr::Binary { op, lhs, rhs } => arithmetic(*op, &self.value(*lhs), &self.value(*rhs)).unwrap_or_default(),
            Expr::Call { callee, args } => match (&self.body[*callee], args.as_slice()) {
                (Expr::Name(path), [a, b]) => builtin(self.out.res(path.name), &self.value(*a), &self.value(*b))
                    .map(Value::from)
                    .unwrap_or_default(),
                _ => Value::UNKNOWN,
            },
            _ => Value::UNKNOWN,
        }
    }

    fn value_of_name(&mut self, name: NameId) -> Value {
        let atom = |owner, index| Value::from(Atom { owner, index, name: self.body[name].clone() });
        match (self.out.res(name), &self.body.decl) {
            (Res::Param(index), _) => atom(self.header(), index),
            (Res::Local(binder), Decl::Module { params, .. }) => params
                .iter()
                .position(|it| *it == binder)
                .map(|index| atom(self.decl, index as u32))
                .unwrap_or_default(),
            (Res::Symbol(symbol, instance), _) => match self.instantiate(symbol, instance) {
                (Some(Signature::Const { value, .. }), substitution) => substitution.value(value),
                _ => Value::UNKNOWN,
            },
            _ => Value::UNKNOWN,
        }
    }

    /// Bounds that follow from constants and declared types. Only warnings depend on them.
    pub(super) fn interval(&mut self, id: ExprId) -> Interval {
        let from_type = self.out.type_of(id).map(Ty::bounds).unwrap_or_default();
        let both =
            |a: Option<RBig>, b: Option<RBig>, op: fn(RBig, RBig) -> RBig| Value::from(op(a?, b?)).as_number().cloned();
        let (low, high) = match self.body[id] {
            Expr::Number { .. } | Expr::Name(_) => {
                let number = self.value(id).as_number().cloned();
                (number.clone(), number)
            }
            Expr::Binary { op: op @ (BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul), lhs, rhs } => {
                let (a, b) = (self.interval(lhs), self.interval(rhs));
                let is_natural = |it: &Interval| it.0.as_ref().is_some_and(|low| *low >= RBig::ZERO);
                match op {
                    BinaryOp::Add => (both(a.0, b.0, |a, b| a + b), both(a.1, b.1, |a, b| a + b)),
                    BinaryOp::Sub => (both(a.0, b.1, |a, b| a - b), both(a.1, b.0, |a, b| a - b)),
                    _ if is_natural(&a) && is_natural(&b) => {
                        (both(a.0, b.0, |a, b| a * b), both(a.1, b.1, |a, b| a * b))
                    }
                    _ => (None, None),
                }
            }
            // A negative dividend has had its own warning.
            Expr::Binary { op: BinaryOp::Div, .. } => (Some(RBig::ZERO), None),
            _ => (None, None),
        };
        (low.max(from_type.0), high.or(from_type.1))
    }
}

fn arithmetic(op: BinaryOp, lhs: &Value, rhs: &Value) -> Option<Value> {
    let divisor = || rhs.as_number().filter(|it| !it.is_zero());
    let integer = |it: &RBig| it.is_int().then(|| it.numerator().clone());
    Some(match op {
        BinaryOp::Add => lhs.plus(&RBig::ONE, rhs),
        BinaryOp::Sub => lhs.plus(&RBig::NEG_ONE, rhs),
        BinaryOp::Mul => lhs.as_number().map(|it| rhs.times(it)).or_else(|| Some(lhs.times(rhs.as_number()?)))?,
        BinaryOp::Divide => lhs.times(&(RBig::ONE / divisor()?)),
        BinaryOp::Div => RBig::from(integer(lhs.as_number()?)? / integer(divisor()?)?).into(),
        BinaryOp::Mod => RBig::from(integer(lhs.as_number()?)?.rem_euclid(integer(divisor()?)?)).into(),
        _ => return None,
    })
}

fn builtin(callee: Res, a: &Value, b: &Value) -> Option<RBig> {
    let (a, b) = (a.as_number()?, b.as_number()?);
    match callee {
        Res::Builtin(Builtin::Min) => Some(a.min(b).clone()),
        Res::Builtin(Builtin::Max) => Some(a.max(b).clone()),
        Res::Builtin(Builtin::Exp) if b.is_int() && a.is_int() && a.numerator().unsigned_abs().bit_len() <= 64 => {
            Some(a.numerator().pow(u8::try_from(b.numerator()).ok()?.into()).into())
        }
        _ => None,
    }
}
