//! The value of an expression.

mod functions;
mod names;
mod types;

use std::rc::Rc;

use dashu_ratio::RBig;
use sal_sema::hir::{BinaryOp, BinderId, Body, Expr, ExprId, Step, UnaryOp};
use sal_sema::{Checked, DeclId};

use crate::value::{Aside, Function, Key, Scope, Truth, Value, choices};
use crate::world::World;

/// A position in a declaration, from which to evaluate.
#[derive(Clone)]
pub struct Eval<'w, 'db> {
    pub world: &'w World<'db>,
    pub body: &'db Body,
    pub checked: &'db Checked,
    pub scope: Scope,
}

fn function(function: Function) -> Value {
    Value::Function(Aside(Rc::new(function)))
}

impl<'w, 'db> Eval<'w, 'db> {
    pub fn new(world: &'w World<'db>, scope: Scope) -> Eval<'w, 'db> {
        let (body, checked) = world.body(scope.decl);
        Eval { world, body, checked, scope }
    }

    pub fn of(world: &'w World<'db>, instance: usize, decl: DeclId) -> Eval<'w, 'db> {
        let (locals, places, states) = Default::default();
        Eval::new(world, Scope { instance, decl, locals, places, states })
    }

    pub fn with(&self, binders: &[BinderId], values: Vec<Value>) -> Eval<'w, 'db> {
        let mut inner = self.clone();
        inner.scope.locals.extend(binders.iter().copied().zip(values));
        inner
    }

    pub fn in_state(&self, state: &Rc<[Value]>) -> Eval<'w, 'db> {
        let mut inner = self.clone();
        inner.scope.states[0] = state.clone();
        inner
    }

    /// This position with each value of the binders.
    pub fn each(&self, binders: &[BinderId]) -> Vec<Eval<'w, 'db>> {
        choices(&self.binder_types(binders)).into_iter().map(|values| self.with(binders, values)).collect()
    }

    pub fn holds(&self, expr: ExprId) -> Truth {
        self.value(expr).truth()
    }

    pub fn values(&self, exprs: &[ExprId]) -> Vec<Value> {
        exprs.iter().map(|&expr| self.value(expr)).collect()
    }

    pub fn value(&self, expr: ExprId) -> Value {
        match &self.body[expr] {
            Expr::Name(path) => self.named(path.name),
            Expr::Next(name) => self.variable(*name, 1),
            Expr::Number { value, .. } => Value::Num(value.clone()),
            Expr::Tuple(items) => Value::tuple(self.values(items)),
            Expr::Unary { op: UnaryOp::Not, operand } => (!self.holds(*operand)).into(),
            Expr::Unary { op: UnaryOp::Neg, operand } => {
                self.arithmetic(BinaryOp::Sub, &Value::int(0), &self.value(*operand))
            }
            Expr::Binary { op, lhs, rhs } => self.binary(*op, *lhs, *rhs),
            Expr::Call { callee, args } => self.apply(&self.value(*callee), &Value::tuple(self.values(args))),
            Expr::Select { base, step } => self.select(&self.value(*base), &self.key(*step)),
            Expr::Update { base, steps, value } => {
                self.update(&self.value(*base), &self.keys(steps), self.value(*value))
            }
            Expr::Lambda { binders, body } => self.closure(binders, *body),
            Expr::SetPred { binder, predicate } => self.closure(&[*binder], *predicate),
            Expr::SetList(items) => function(Function::OneOf(self.values(items))),
            Expr::Quantified { is_forall, binders, body } => {
                let truths = self.each(binders).into_iter().map(|inner| inner.holds(*body));
                if *is_forall { Truth::all(truths) } else { Truth::any(truths) }.into()
            }
            Expr::Let { bindings, body } => {
                let (binders, values): (Vec<_>, Vec<_>) = bindings.iter().copied().unzip();
                self.with(&binders, self.values(&values)).value(*body)
            }
            Expr::If { branches, otherwise } => {
                for &(condition, value) in branches {
                    match self.holds(condition) {
                        Truth::Yes => return self.value(value),
                        Truth::Maybe => return Value::Unknown,
                        Truth::No => {}
                    }
                }
                self.value(*otherwise)
            }
            Expr::Record(fields) => {
                Value::compound(fields.iter().map(|&(name, value)| (self.key(Step::Field(name)), self.value(value))))
            }
            Expr::Array { binder, body } => {
                let element = |index: &Value| self.with(&[*binder], vec![index.clone()]).value(*body);
                let domain = self.domain(&[*binder]);
                Value::compound(domain.iter().map(|index| (Key::Index(index.clone()), element(index))))
            }
            other @ (Expr::String(_) | Expr::ModulePred { .. } | Expr::Missing) => panic!("cannot evaluate {other:?}"),
        }
    }

    fn closure(&self, binders: &[BinderId], body: ExprId) -> Value {
        function(Function::Closure { binders: binders.to_vec(), body, scope: self.scope.clone() })
    }

    fn key(&self, step: Step) -> Key {
        match step {
            Step::Index(index) => Key::Index(self.value(index)),
            Step::Field(name) => Key::Field(self.body[name].clone()),
            Step::Component(position) => Key::Component(position),
        }
    }

    pub fn keys(&self, steps: &[Step]) -> Vec<Key> {
        steps.iter().map(|&step| self.key(step)).collect()
    }

    fn binary(&self, op: BinaryOp, lhs: ExprId, rhs: ExprId) -> Value {
        match op {
            BinaryOp::And => self.holds(lhs).and(|| self.holds(rhs)).into(),
            BinaryOp::Or => (!(!self.holds(lhs)).and(|| !self.holds(rhs))).into(),
            BinaryOp::Implies => (!self.holds(lhs).and(|| !self.holds(rhs))).into(),
            BinaryOp::Eq | BinaryOp::Iff => self.equal(&self.value(lhs), &self.value(rhs)).into(),
            BinaryOp::NotEq | BinaryOp::Xor => (!self.equal(&self.value(lhs), &self.value(rhs))).into(),
            _ => self.arithmetic(op, &self.value(lhs), &self.value(rhs)),
        }
    }

    fn arithmetic(&self, op: BinaryOp, left: &Value, right: &Value) -> Value {
        let (Value::Num(a), Value::Num(b)) = (left, right) else { return Value::Unknown };
        match op {
            BinaryOp::Add => Value::Num(a + b),
            BinaryOp::Sub => Value::Num(a - b),
            BinaryOp::Mul => Value::Num(a * b),
            BinaryOp::Lt => Value::Bool(a < b),
            BinaryOp::LtEq => Value::Bool(a <= b),
            BinaryOp::Gt => Value::Bool(a > b),
            BinaryOp::GtEq => Value::Bool(a >= b),
            _ if *b == RBig::ZERO => self.world.undefined(left, &[1, 0, 7, 2, -1].map(Value::int)),
            BinaryOp::Divide => Value::Num(a / b),
            BinaryOp::Div => Value::Num((a / b).trunc().into()),
            BinaryOp::Mod => {
                let size = b.clone().max(-b);
                Value::Num(a - RBig::from((a / &size).floor()) * size)
            }
            _ => unreachable!("{op:?} is not arithmetic"),
        }
    }

    pub fn equal(&self, left: &Value, right: &Value) -> Truth {
        match (left, right) {
            (Value::Unknown, _) | (_, Value::Unknown) => Truth::Maybe,
            (Value::Compound(parts, _), other) | (other, Value::Compound(parts, _)) => {
                Truth::all(parts.iter().map(|(key, part)| self.equal(part, &self.select(other, key))))
            }
            (Value::Data { constructor, fields, .. }, Value::Data { constructor: other, fields: others, .. }) => {
                let same_fields = || Truth::all(fields.iter().zip(others.iter()).map(|(a, b)| self.equal(&a.1, &b.1)));
                Truth::from(constructor == other).and(same_fields)
            }
            (Value::Function(_), _) => {
                let domain = self.domain_of(left).or_else(|| self.domain_of(right)).expect("a written domain");
                Truth::all(domain.iter().map(|index| self.equal(&self.apply(left, index), &self.apply(right, index))))
            }
            _ => Truth::from(left == right),
        }
    }

    pub fn is_among(&self, value: &Value, values: &[Value]) -> Truth {
        Truth::any(values.iter().map(|other| self.equal(value, other)))
    }
}
