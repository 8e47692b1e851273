//! What names mean: local binders, state variables, and the declarations of instantiated contexts.

use std::cell::OnceCell;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use sal_ir::Terms;
use sal_sema::hir::{BinderId, Body, ContextParam, ContextRefId, Decl, Expr};
use sal_sema::{Checked, DeclId, File, Instance, Part, Res, Symbol};
use smol_str::SmolStr;

use crate::lowerer::{Lowerer, Result};
use crate::value::{Fun, Ty, TyKind, Val};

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
    binder: BinderId,
    value: Val<'db>,
    outer: Option<Rc<Local<'db>>>,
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

impl<'db> Lowerer<'db> {
    pub fn env(&self, instance: InstanceId, decl: DeclId) -> Env<'db> {
        let (body, checked) = (self.db.body(decl), self.db.checked(decl));
        Env { instance, decl, body, checked, locals: None, state: None, withs: None }
    }

    /// The binders and context parameters that are not hidden and have a literal value, innermost first.
    pub fn arguments(&self, env: &Env<'db>) -> Vec<(String, String)> {
        let locals = std::iter::successors(env.locals.as_deref(), |local| local.outer.as_deref());
        let locals = locals.map(|local| (env.body.binder_name(local.binder), &local.value));
        let file = self.db.file_of(env.decl);
        let header = self.db.body(self.db.header(file));
        let params = self.db.context_params(file).iter().zip(&self.instances[env.instance].1);
        let params = params.filter_map(|pair| match pair {
            (&ContextParam::Value(binder), Actual::Value(value)) => Some((header.binder_name(binder), value)),
            _ => None,
        });
        let mut seen = FxHashSet::default();
        let is_literal = |value: &Val<'db>| matches!(value, &Val::Term(term) if self.terms.is_literal(term));
        let shown = locals.chain(params).filter(|&(name, value)| seen.insert(name) && is_literal(value));
        shown.map(|(name, value)| (name.to_string(), self.show(value))).collect()
    }

    /// The instance of the context in `file` that a reference denotes.
    pub fn referenced(&mut self, env: &Env<'db>, reference: ContextRefId, file: File) -> Result<InstanceId> {
        let key = (env.instance, env.decl, reference);
        let is_closed = env.locals.is_none() && env.state.is_none() && env.withs.is_none();
        if let Some(&known) = self.references.get(&key).filter(|_| is_closed) {
            return Ok(known);
        }
        let mut actuals = Vec::new();
        for (actual, param) in env.body[reference].actuals.iter().zip(self.db.context_params(file)) {
            actuals.push(match (param, actual.ty, actual.expr) {
                (ContextParam::Type(_), Some(ty), _) => Actual::Type(self.ty(env, ty)?),
                (ContextParam::Value(_), _, Some(expr)) => Actual::Value(self.eval(env, expr)?),
                _ => return Err(self.refuse("this actual of a context")),
            });
        }
        let instance = self.instance(file, actuals);
        if is_closed {
            self.references.insert(key, instance);
        }
        Ok(instance)
    }

    /// The environment of the declaration behind `symbol`.
    pub fn env_of(&mut self, env: &Env<'db>, symbol: Symbol, instance: Instance) -> Result<Env<'db>> {
        let file = self.db.file_of(symbol.decl);
        let instance = match instance {
            Instance::Current => env.instance,
            Instance::Ref(decl, reference) if decl == env.decl => self.referenced(env, reference, file)?,
            Instance::Ref(decl, reference) => self.referenced(&self.env(env.instance, decl), reference, file)?,
        };
        Ok(self.env(instance, symbol.decl))
    }

    /// The value of a constant, in the environment of its declaration.
    pub fn constant(&mut self, env: &Env<'db>, part: Part) -> Result<Val<'db>> {
        let key = (env.instance, env.decl, part);
        if let Some((known, hazards)) = self.constants.get(&key) {
            self.hazards.extend(hazards.iter().cloned());
            return Ok(known.clone());
        }
        let first_hazard = self.hazards.len();
        let value = match &env.body.decl {
            Decl::Const { params, ty, value: Some(value) } if params.is_empty() => {
                // An array literal may define its elements by each other.
                if let Expr::Array { .. } = env.body[*value] {
                    let literal = self.array_literal(env, *value)?;
                    let literal = self.declared_as(env, *ty, literal);
                    self.constants.insert(key, (literal, Vec::new()));
                }
                let value = self.eval(env, *value).inspect_err(|_| drop(self.constants.remove(&key)))?;
                self.declared_as(env, *ty, value)
            }
            Decl::Const { params, value: Some(body), .. } => {
                Fun::Closure { env: env.clone(), binders: params.clone(), body: *body }.value()
            }
            Decl::Const { value: None, .. } => self.uninterpreted_constant(env)?,
            _ => {
                let ty = self.declared_type(env)?;
                match (&ty.kind, part) {
                    (TyKind::Scalar { sort, .. }, Part::Element(index)) => Val::Term(self.terms.element(*sort, index)),
                    (&TyKind::Data(data), Part::Constructor(constructor)) => {
                        let has_fields = !self.datatypes[data].payloads[constructor as usize].1.is_empty();
                        if has_fields {
                            Fun::Constructor { data, constructor }.value()
                        } else {
                            self.construct(data, constructor, Vec::new())?
                        }
                    }
                    (&TyKind::Data(data), Part::Recognizer(constructor)) => {
                        Fun::Recognizer { data, constructor }.value()
                    }
                    (&TyKind::Data(data), Part::Accessor { constructor, field }) => {
                        Fun::Accessor { data, constructor, field }.value()
                    }
                    _ => return Err(self.refuse("this constant")),
                }
            }
        };
        self.merge_hazards(first_hazard);
        self.constants.insert(key, (value.clone(), self.hazards[first_hazard..].to_vec()));
        Ok(value)
    }
}
