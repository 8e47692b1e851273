//! The values of a type.

use sal_sema::hir::{self, BinderId, Decl, ExprId, NameId, TypeDef, TypeId};
use sal_sema::{BuiltinType, Res};

use super::Eval;
use crate::value::{Key, Truth, Type, Value, array_type, choices, compound_type};
use crate::world::Actual;

/// The integers stop here, in both directions. A model may list an infinite type only where that changes nothing,
/// as in `{n: NATURAL | n < 3}`.
const HORIZON: i64 = 12;

impl Eval<'_, '_> {
    pub fn binder_types(&self, binders: &[BinderId]) -> Vec<Type> {
        binders.iter().map(|&binder| self.ty(self.body[binder].ty)).collect()
    }

    /// The values of one binder, or the tuples of several.
    pub fn domain(&self, binders: &[BinderId]) -> Type {
        choices(&self.binder_types(binders)).into_iter().map(Value::tuple).collect()
    }

    pub(super) fn ty(&self, ty: TypeId) -> Type {
        match &self.body[ty] {
            hir::Type::Name(path) => self.named_type(path.name),
            hir::Type::Range { low, high } => match (self.integer(*low), self.integer(*high)) {
                (Some(low), Some(high)) => (low..=high).map(Value::int).collect(),
                _ => Type::default(),
            },
            hir::Type::Subtype { binder, predicate } => {
                let fits =
                    |value: &&Value| self.with(&[*binder], vec![(*value).clone()]).holds(*predicate) == Truth::Yes;
                self.domain(&[*binder]).iter().filter(fits).cloned().collect()
            }
            hir::Type::Tuple(parts) => {
                compound_type((1..).map(Key::Component).zip(parts.iter().map(|&part| self.ty(part))), None)
            }
            hir::Type::Record(fields) => {
                let names = fields.iter().map(|&field| Key::Field(self.body.binder_name(field).clone()));
                compound_type(names.zip(self.binder_types(fields)), None)
            }
            hir::Type::Function { domain, codomain: element } | hir::Type::Array { index: domain, element } => {
                array_type(&self.ty(*domain), self.ty(*element))
            }
            other @ (hir::Type::State(_) | hir::Type::Missing) => panic!("cannot list {other:?}"),
        }
    }

    /// There is none where an earlier constant has no value.
    fn integer(&self, expr: ExprId) -> Option<i64> {
        let Value::Num(number) = self.value(expr) else { return None };
        i64::try_from(number.trunc()).ok()
    }

    fn named_type(&self, name: NameId) -> Type {
        match self.checked.res(name) {
            Res::BuiltinType(BuiltinType::Boolean) => [false, true].map(Value::Bool).into(),
            Res::BuiltinType(BuiltinType::Integer) => (-HORIZON..=HORIZON).map(Value::int).collect(),
            Res::BuiltinType(BuiltinType::NonzeroInteger) => (-HORIZON..0).chain(1..=HORIZON).map(Value::int).collect(),
            Res::BuiltinType(BuiltinType::Natural) => (0..=HORIZON).map(Value::int).collect(),
            Res::BuiltinType(BuiltinType::NonzeroNatural) => (1..=HORIZON).map(Value::int).collect(),
            Res::Param(position) => match self.world.actual(self.scope.instance, position) {
                Actual::Type(ty) => ty,
                Actual::Value(_) => unreachable!("a value as a type"),
            },
            Res::Symbol(symbol, instance) => self.enter(symbol, instance).declared_type(),
            _ => panic!("cannot list `{}`", self.body[name]),
        }
    }

    fn declared_type(&self) -> Type {
        let key = (self.scope.instance, self.scope.decl);
        if let Some(known) = self.world.types.borrow().get(&key) {
            return known.clone();
        }
        let mut values = Vec::new();
        match &self.body.decl {
            Decl::Type(TypeDef::Alias(ty)) => values.extend_from_slice(&self.ty(*ty)),
            Decl::Type(TypeDef::Enum(names)) => values.extend(names.iter().map(|&name| self.element(name))),
            &Decl::Type(TypeDef::Scalarset { is_ring, size }) => {
                let size = self.integer(size).expect("a size") as usize;
                values.extend((0..size).map(|index| Value::Member { is_ring, size, index }));
            }
            Decl::Type(TypeDef::Datatype(constructors)) => {
                for constructor in constructors {
                    for fields in choices(&self.binder_types(&constructor.accessors)) {
                        values.push(self.construct(constructor, fields));
                    }
                }
            }
            other => panic!("cannot list {other:?}"),
        }
        self.world.types.borrow_mut().insert(key, values.as_slice().into());
        values.into()
    }
}
