//! What a declaration shows to those that use it.

use crate::hir::ContextRefId;
use crate::{Arg, DeclId, File, Interface, Part, Ty, Value};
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
