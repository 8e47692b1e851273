//! What references to the declarations of instantiated contexts mean.

use rustc_hash::FxHashSet;
use sal_sema::hir::{ContextParam, ContextRefId, Decl, Expr};
use sal_sema::{DeclId, File, Instance, Part, Symbol};

use crate::lowerer::{Lowerer, Result};
use crate::value::{Actual, Env, Fun, InstanceId, TyKind, Val};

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
