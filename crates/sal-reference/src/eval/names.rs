//! What names stand for: variables, constants and the instances of contexts.

use sal_sema::hir::{ContextParam, ContextRefId, Decl, NameId, TypeDef};
use sal_sema::{Builtin, File, Instance, Part, Res, Symbol};

use super::{Eval, function};
use crate::value::{Function, Value, array_type};
use crate::world::{Actual, World};

impl<'w, 'db> Eval<'w, 'db> {
    /// The number of an instance. A new one gets a value for each of its constants, used or not.
    pub fn instantiate(world: &'w World<'db>, file: File, actuals: Vec<Actual>) -> usize {
        let (instance, is_new) = world.instance(file, actuals);
        if is_new {
            for &decl in world.db.decls(file) {
                let inside = Eval::of(world, instance, decl);
                inside.instantiate_mentioned();
                if let Decl::Const { value: None, .. } = inside.body.decl {
                    inside.constant();
                }
            }
        }
        instance
    }

    /// Makes each instance that this declaration names, where its actuals are known here.
    pub fn instantiate_mentioned(&self) {
        for (reference, _) in self.body.context_refs() {
            self.referenced(reference);
        }
    }

    pub fn referenced(&self, reference: ContextRefId) -> Option<usize> {
        let reference = &self.body[reference];
        let Res::Context(file) = self.checked.res(reference.name) else { return None };
        let mut actuals = Vec::new();
        for (param, actual) in self.world.db.context_params(file).iter().zip(&reference.actuals) {
            actuals.push(match param {
                ContextParam::Type(_) => Actual::Type(self.ty(actual.ty?)),
                ContextParam::Value(_) => Actual::Value(Some(self.value(actual.expr?)).filter(Value::is_known)?),
            });
        }
        Some(Eval::instantiate(self.world, file, actuals))
    }

    /// The start of the declaration of a symbol, in its instance.
    pub fn enter(&self, symbol: Symbol, instance: Instance) -> Eval<'w, 'db> {
        let instance = match instance {
            Instance::Current => Some(self.scope.instance),
            Instance::Ref(decl, reference) if decl == self.scope.decl => self.referenced(reference),
            Instance::Ref(decl, reference) => Eval::of(self.world, self.scope.instance, decl).referenced(reference),
        };
        Eval::of(self.world, instance.expect("actuals that do not depend on the state"), symbol.decl)
    }

    /// A state variable, now (0) or in the next state (1).
    pub(super) fn variable(&self, name: NameId, time: usize) -> Value {
        let Some(place) = self.scope.places.get(&self.body[name]) else { return Value::Unknown };
        let whole = self.scope.states[time].get(place.var).unwrap_or(&Value::Unknown);
        whole.at(&place.path).expect("a variable renamed to a part that exists").clone()
    }

    pub(super) fn named(&self, name: NameId) -> Value {
        match self.checked.res(name) {
            Res::Local(binder) => {
                let bound = self.scope.locals.iter().rfind(|(known, _)| *known == binder);
                bound.map_or(Value::Unknown, |(_, value)| value.clone())
            }
            Res::StateVar(_) => self.variable(name, 0),
            Res::Param(position) => match self.world.actual(self.scope.instance, position) {
                Actual::Value(value) => value,
                Actual::Type(_) => unreachable!("a type as a value"),
            },
            Res::Builtin(Builtin::True) => Value::Bool(true),
            Res::Builtin(Builtin::False) => Value::Bool(false),
            Res::Builtin(builtin) => function(Function::Builtin(builtin)),
            Res::Symbol(symbol, instance) => self.enter(symbol, instance).part(symbol.part),
            other => panic!("cannot evaluate `{}`, which is {other:?}", self.body[name]),
        }
    }

    fn part(&self, part: Part) -> Value {
        match (part, &self.body.decl) {
            (Part::Whole, _) => self.constant(),
            (Part::Element(position), Decl::Type(TypeDef::Enum(names))) => self.element(names[position as usize]),
            (Part::Constructor(position), _) if self.constructor(position).accessors.is_empty() => {
                self.construct(self.constructor(position), Vec::new())
            }
            _ => function(Function::OfDatatype(self.scope.clone(), part)),
        }
    }

    pub(super) fn element(&self, name: NameId) -> Value {
        Value::Element { of: self.world.identity(&self.scope), name: self.body[name].clone() }
    }

    fn constant(&self) -> Value {
        let key = (self.scope.instance, self.scope.decl);
        if let Some(known) = self.world.constants.borrow().get(&key) {
            return known.clone();
        }
        let Decl::Const { params, ty, value } = &self.body.decl else { unreachable!("no constant") };
        let value = match *value {
            Some(value) if params.is_empty() => self.value(value),
            Some(body) => self.closure(params, body),
            None if params.is_empty() => self.world.choose(&self.ty(*ty)),
            None => self.world.choose(&array_type(&self.domain(params), self.ty(*ty))),
        };
        self.world.constants.borrow_mut().insert(key, value.clone());
        value
    }
}
