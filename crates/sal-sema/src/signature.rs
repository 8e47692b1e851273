//! What a declaration shows to those that use it, and how that changes from one instance to another.

use crate::hir::ContextRefId;
use crate::{DeclId, File, Interface, Part, Ty, Value};
use smol_str::SmolStr;
use std::sync::Arc;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Signature {
    /// An assertion, or a declaration of which an error leaves nothing.
    #[default]
    None,
    Header {
        params: Vec<Param>,
    },
    /// For a datatype, `constructors` holds the accessors of each.
    Type {
        ty: Ty,
        constructors: Vec<Vec<Param>>,
    },
    /// `ty` is the type of the name: with `params`, a function type.
    Const {
        params: Vec<Param>,
        ty: Ty,
        value: Value,
        logic: Logic,
    },
    Module {
        params: Vec<Param>,
        interface: Arc<Interface>,
    },
    /// An alias or an import, and the reference that gives its actuals.
    Context {
        file: File,
        args: Arc<[Arg]>,
        reference: (DeclId, ContextRefId),
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Param {
    pub name: SmolStr,
    /// A type parameter has none.
    pub ty: Option<Ty>,
}

/// Which temporal operators an expression uses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Logic {
    pub ltl: bool,
    pub ctl: bool,
}

/// An actual of a context or a module.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Arg {
    Type(Ty),
    Value(Value),
}

impl Arg {
    pub(crate) fn as_type(&self) -> Option<&Ty> {
        if let Arg::Type(ty) = self { Some(ty) } else { None }
    }
}

impl Signature {
    /// The type of a constant that the declaration provides, or the type that it declares.
    pub fn type_of(&self, part: Part) -> Option<Ty> {
        let (ty, constructors) = match self {
            Self::Const { ty, .. } => return Some(ty.clone()),
            Self::Type { ty, constructors } => (ty.clone(), constructors),
            _ => return None,
        };
        Some(match part {
            Part::Whole | Part::Element(_) => ty,
            Part::Constructor(index) => match constructors.get(index as usize)?.as_slice() {
                [] => ty,
                accessors => Ty::function(Ty::tuple(accessors.iter().filter_map(|it| it.ty.clone()).collect()), ty),
            },
            Part::Recognizer(_) => Ty::function(ty, Ty::boolean()),
            Part::Accessor { constructor, field } => {
                Ty::function(ty, constructors.get(constructor as usize)?.get(field as usize)?.ty.clone()?)
            }
        })
    }
}

/// Actuals for the parameters of headers and modules, all put in at once.
#[derive(Clone, Debug, Default)]
pub(crate) struct Substitution(Vec<(DeclId, Arc<[Arg]>)>);

impl Substitution {
    pub fn and(mut self, owner: DeclId, args: Arc<[Arg]>) -> Self {
        if !args.is_empty() {
            self.0.push((owner, args));
        }
        self
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn get(&self, owner: DeclId, index: u32) -> Option<&Arg> {
        self.0.iter().find(|it| it.0 == owner)?.1.get(index as usize)
    }

    pub fn ty(&self, owner: DeclId, index: u32) -> Option<&Ty> {
        self.get(owner, index)?.as_type()
    }

    pub fn value(&self, value: &Value) -> Value {
        value.replace(|atom| match self.get(atom.owner, atom.index)? {
            Arg::Value(value) => Some(value.clone()),
            Arg::Type(_) => None,
        })
    }

    pub fn arg(&self, arg: &Arg) -> Arg {
        match arg {
            Arg::Type(ty) => Arg::Type(ty.substitute(self)),
            Arg::Value(value) => Arg::Value(self.value(value)),
        }
    }

    pub fn interface(&self, interface: &Arc<Interface>) -> Arc<Interface> {
        let mut interface = interface.clone();
        if !self.is_empty() && interface.vars.iter().any(|it| it.ty.is_open()) {
            for var in &mut Arc::make_mut(&mut interface).vars {
                var.ty = var.ty.substitute(self);
            }
        }
        interface
    }
}
