//! Applying, selecting and updating.

use std::rc::Rc;

use dashu_ratio::RBig;
use sal_sema::hir::{Constructor, Decl, TypeDef};
use sal_sema::{Builtin, Part};

use super::{Eval, function};
use crate::value::{Aside, Function, Key, Truth, Type, Value};

impl<'w, 'db> Eval<'w, 'db> {
    pub(super) fn select(&self, base: &Value, key: &Key) -> Value {
        match key {
            Key::Index(index) => self.apply(base, index),
            _ => base.at(std::slice::from_ref(key)).expect("a field").clone(),
        }
    }

    pub(super) fn apply(&self, callee: &Value, argument: &Value) -> Value {
        let callee = match callee {
            Value::Function(Aside(callee)) => callee,
            Value::Compound(parts, Aside(element)) => {
                return match (callee.at(&[Key::Index(argument.clone())]), element) {
                    (Some(value), _) => value.clone(),
                    (None, Some(element)) => self.world.undefined(argument, element),
                    (None, None) => self.world.undefined(argument, &parts.values().cloned().collect::<Vec<_>>()),
                };
            }
            _ => return Value::Unknown,
        };
        match &**callee {
            Function::Closure { binders, body, scope } => {
                Eval::new(self.world, scope.clone()).with(binders, argument.items(binders.len())).value(*body)
            }
            Function::Updated { base, index, value } => match self.equal(index, argument) {
                Truth::Yes => value.clone(),
                Truth::Maybe => Value::Unknown,
                Truth::No => self.apply(base, argument),
            },
            Function::OneOf(items) => self.is_among(argument, items).into(),
            Function::Naturals(low, high) => match argument {
                Value::Num(n) => Value::Bool(low <= n && high.as_ref().is_none_or(|high| n <= high)),
                _ => Value::Unknown,
            },
            Function::Builtin(builtin) => self.builtin(*builtin, argument),
            Function::OfDatatype(scope, part) => Eval::new(self.world, scope.clone()).datatype_part(*part, argument),
        }
    }

    /// The domain of an array, or of a function that has one written.
    pub(super) fn domain_of(&self, value: &Value) -> Option<Type> {
        let index = |key: &Key| if let Key::Index(index) = key { Some(index.clone()) } else { None };
        match value {
            Value::Compound(parts, _) => parts.keys().map(index).collect(),
            Value::Function(Aside(function)) => match &**function {
                Function::Closure { binders, scope, .. } => Some(Eval::new(self.world, scope.clone()).domain(binders)),
                Function::Updated { base, .. } => self.domain_of(base),
                _ => None,
            },
            _ => None,
        }
    }

    /// What `value IN set` says.
    pub fn is_in(&self, value: &Value, set: &Value) -> Truth {
        let in_domain = self.domain_of(set).map_or(Truth::Yes, |domain| self.is_among(value, &domain));
        in_domain.and(|| self.apply(set, value).truth())
    }

    pub(super) fn update(&self, base: &Value, path: &[Key], value: Value) -> Value {
        let [key, rest @ ..] = path else { return value };
        match (base, key) {
            (_, Key::Index(index)) if !index.is_known() => Value::Unknown,
            (Value::Compound(parts, element), _) => {
                let mut parts = (**parts).clone();
                if let Some(part) = parts.get_mut(key) {
                    *part = self.update(part, rest, value);
                }
                Value::Compound(Rc::new(parts), element.clone())
            }
            (Value::Function(_), Key::Index(index)) => {
                if self.domain_of(base).is_some_and(|domain| !domain.contains(index)) {
                    return base.clone();
                }
                let value = self.update(&self.apply(base, index), rest, value);
                function(Function::Updated { base: base.clone(), index: index.clone(), value })
            }
            _ => Value::Unknown,
        }
    }

    fn builtin(&self, builtin: Builtin, argument: &Value) -> Value {
        let truths = || argument.items(2).iter().map(Value::truth).collect::<Vec<_>>();
        match (builtin, argument) {
            (Builtin::Nand, _) => (!Truth::all(truths())).into(),
            (Builtin::Nor, _) => (!Truth::any(truths())).into(),
            (Builtin::Implies, _) => (!truths()[0]).max(truths()[1]).into(),
            _ if !argument.is_known() => Value::Unknown,
            (Builtin::Iff | Builtin::Xnor, _) => Value::Bool(truths()[0] == truths()[1]),
            (Builtin::Min, _) => argument.items(2).into_iter().min().unwrap(),
            (Builtin::Max, _) => argument.items(2).into_iter().max().unwrap(),
            (Builtin::Exp, _) => {
                let [Value::Num(base), Value::Num(exponent)] = &argument.items(2)[..] else { unreachable!() };
                let exponent = usize::try_from(exponent.trunc()).expect("a natural exponent");
                Value::Num((0..exponent).fold(RBig::ONE, |power, _| power * base))
            }
            (Builtin::IsReal, _) => Value::Bool(true),
            (Builtin::IsInteger, Value::Num(n)) => Value::Bool(n.is_int()),
            (Builtin::IsNatural, Value::Num(n)) => Value::Bool(n.is_int() && *n >= RBig::ZERO),
            (Builtin::UpTo, Value::Num(n)) => function(Function::Naturals(RBig::ZERO, Some(n.clone()))),
            (Builtin::Below, Value::Num(n)) => function(Function::Naturals(RBig::ZERO, Some(n - RBig::ONE))),
            (Builtin::Above, Value::Num(n)) => function(Function::Naturals(n + RBig::ONE, None)),
            (Builtin::RingSucc, &Value::Member { is_ring, size, index }) => {
                Value::Member { is_ring, size, index: (index + 1) % size }
            }
            (Builtin::RingPred, &Value::Member { is_ring, size, index }) => {
                Value::Member { is_ring, size, index: (index + size - 1) % size }
            }
            (Builtin::DbgExpr, _) => argument.clone(),
            _ => panic!("cannot apply {builtin:?} to {argument}"),
        }
    }

    /// Of the datatype that this declaration is.
    pub(super) fn constructor(&self, position: u32) -> &'db Constructor {
        let Decl::Type(TypeDef::Datatype(constructors)) = &self.body.decl else { unreachable!("no datatype") };
        &constructors[position as usize]
    }

    pub(super) fn construct(&self, constructor: &Constructor, fields: Vec<Value>) -> Value {
        let names = constructor.accessors.iter().map(|&accessor| self.body.binder_name(accessor).clone());
        Value::Data {
            of: self.world.identity(&self.scope),
            constructor: self.body[constructor.name].clone(),
            fields: names.zip(fields).collect(),
        }
    }

    fn datatype_part(&self, part: Part, argument: &Value) -> Value {
        match (part, argument) {
            (Part::Constructor(position), _) => {
                let constructor = self.constructor(position);
                self.construct(constructor, argument.items(constructor.accessors.len()))
            }
            (Part::Recognizer(position), Value::Data { constructor, .. }) => {
                Value::Bool(self.body[self.constructor(position).name] == *constructor)
            }
            (Part::Accessor { constructor: position, field }, Value::Data { constructor, fields, .. }) => {
                let wanted = self.constructor(position);
                if self.body[wanted.name] == *constructor {
                    return fields[field as usize].1.clone();
                }
                self.world.undefined(argument, &self.domain(&[wanted.accessors[field as usize]]))
            }
            _ => Value::Unknown,
        }
    }
}
