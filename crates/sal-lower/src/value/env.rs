//! What is in scope: local binders, state variables, and the instance of the context.

use std::cell::OnceCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use sal_ir::Terms;
use sal_sema::hir::{BinderId, Body};
use sal_sema::{Checked, DeclId, Res};
use smol_str::SmolStr;

use super::{Ty, Val};

/// A context with its actuals, as an index into `Lowerer::instances`.
pub(crate) type InstanceId = usize;

#[derive(Clone)]
pub(crate) enum Actual<'db> {
    Type(Ty<'db>),
    Value(Val<'db>),
}

/// A state variable, or the part of one that a name was renamed to.
pub(crate) struct Slot<'db> {
    pub current: Val<'db>,
    next: OnceCell<Val<'db>>,
}

impl<'db> Slot<'db> {
    pub fn new(current: Val<'db>) -> Rc<Slot<'db>> {
        Rc::new(Slot { current, next: OnceCell::new() })
    }

    pub fn next(&self, terms: &Terms) -> Val<'db> {
        self.next.get_or_init(|| self.current.map(&mut |leaf| terms.shift(leaf, 1))).clone()
    }
}

pub(crate) type Scope<'db> = FxHashMap<SmolStr, Rc<Slot<'db>>>;

pub(crate) struct Local<'db> {
    pub binder: BinderId,
    pub value: Val<'db>,
    pub outer: Option<Rc<Local<'db>>>,
}

#[derive(Clone)]
pub(crate) struct Env<'db> {
    pub instance: InstanceId,
    pub decl: DeclId,
    pub body: &'db Body,
    pub checked: &'db Checked,
    pub locals: Option<Rc<Local<'db>>>,
    pub state: Option<Rc<Scope<'db>>>,
    /// The variables of the enclosing `WITH`s.
    pub withs: Option<Rc<Scope<'db>>>,
}

impl<'db> Env<'db> {
    pub fn bind(&self, binder: BinderId, value: Val<'db>) -> Env<'db> {
        Env { locals: Some(Rc::new(Local { binder, value, outer: self.locals.clone() })), ..self.clone() }
    }

    /// Binds one value to one binder, or the components of a tuple to several.
    pub fn bind_all(&self, binders: &[BinderId], value: &Val<'db>) -> Env<'db> {
        match binders {
            &[only] => self.bind(only, value.clone()),
            _ => {
                binders.iter().zip(value.items()).fold(self.clone(), |env, (&binder, it)| env.bind(binder, it.clone()))
            }
        }
    }

    pub fn local(&self, binder: BinderId) -> Option<&Val<'db>> {
        let mut locals = std::iter::successors(self.locals.as_deref(), |local| local.outer.as_deref());
        locals.find(|local| local.binder == binder).map(|local| &local.value)
    }

    /// The values of the binders in scope.
    pub fn captured(&self) -> impl Iterator<Item = &Val<'db>> {
        std::iter::successors(self.locals.as_deref(), |local| local.outer.as_deref()).map(|local| &local.value)
    }

    pub fn slot(&self, res: Res) -> Option<&Rc<Slot<'db>>> {
        match res {
            Res::StateVar(var) | Res::Derivative(var) => self.state.as_ref()?.get(&self.checked.state_var(var).name),
            Res::WithVar(var) => self.withs.as_ref()?.get(&self.checked.state_var(var).name),
            _ => None,
        }
    }
}
