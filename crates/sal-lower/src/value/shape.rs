//! A module expression with the variables of each of its parts, which a module predicate carries.

use std::rc::Rc;

use sal_sema::DeclId;
use sal_sema::hir::{BaseModule, Composition, ModuleId, Node, Rename, VarClass};
use smol_str::SmolStr;

use super::{Env, Ty, Val, record_type};

#[derive(Clone)]
pub(crate) struct Variable<'db> {
    pub name: SmolStr,
    pub class: VarClass,
    pub ty: Ty<'db>,
    pub declared_at: (DeclId, Node),
}

pub(crate) struct Shape<'db> {
    pub vars: Vec<Variable<'db>>,
    pub env: Env<'db>,
    pub id: ModuleId,
    pub kind: ShapeKind<'db>,
}

pub(crate) enum ShapeKind<'db> {
    Base(&'db BaseModule),
    /// An instance of a declared module, as the user would write it.
    Named(String, Rc<Shape<'db>>),
    Pair(Composition, Rc<[Shape<'db>; 2]>),
    /// Each instance with its index. If `is_generic`, one instance stands for all.
    Multi {
        composition: Composition,
        instances: Vec<(Val<'db>, Shape<'db>)>,
        is_generic: bool,
    },
    Hide(Rc<Shape<'db>>),
    Rename(&'db [Rename], Rc<Shape<'db>>),
    /// The variables that it adds come first.
    With(usize, Rc<Shape<'db>>),
}

impl<'db> Shape<'db> {
    pub fn var(&self, name: &str) -> Option<&Variable<'db>> {
        self.vars.iter().find(|var| var.name == name)
    }

    pub fn has_open_size(&self) -> bool {
        match &self.kind {
            ShapeKind::Base(_) => false,
            ShapeKind::Pair(_, sides) => sides.iter().any(Shape::has_open_size),
            ShapeKind::Multi { instances, is_generic, .. } => {
                *is_generic || instances.iter().any(|it| it.1.has_open_size())
            }
            ShapeKind::Named(_, body)
            | ShapeKind::Hide(body)
            | ShapeKind::Rename(_, body)
            | ShapeKind::With(_, body) => body.has_open_size(),
        }
    }

    pub fn state_type(&self) -> Ty<'db> {
        record_type(self.vars.iter().map(|var| (var.name.clone(), var.ty.clone())).collect())
    }
}
