//! The first pass over a module expression: which variables each part has, and of which types.

use sal_ir::VarKind;
use sal_sema::Res;
use sal_sema::hir::{BinderId, Composition, Decl, Expr, ExprId, Module, ModuleId, NameId, Node, VarClass, VarDecl};

use crate::lowerer::{Lowerer, Result};
use crate::value::{Env, Shape, ShapeKind, Ty, TyKind, Val, Variable};

impl<'db> Lowerer<'db> {
    pub fn shape(&mut self, env: &Env<'db>, id: ModuleId) -> Result<Shape<'db>> {
        const COST: usize = 20;
        self.spend(COST)?;
        let (vars, kind) = self.nested(env, id, |this| this.shape_here(env, id))?;
        Ok(Shape { vars, env: env.clone(), id, kind })
    }

    fn shape_here(&mut self, env: &Env<'db>, id: ModuleId) -> Result<(Vec<Variable<'db>>, ShapeKind<'db>)> {
        Ok(match &env.body[id] {
            Module::Base(base) => (self.variables(env, &base.vars)?, ShapeKind::Base(base)),
            Module::Name { path, args } => self.named(env, path.name, args)?,
            &Module::Composed { composition, lhs, rhs } => self.pair(env, composition, lhs, rhs)?,
            &Module::Observe { observed, observer } => self.pair(env, Composition::Sync, observed, observer)?,
            &Module::Multi { composition, binder, body } => self.multi(env, composition, binder, body)?,
            Module::Hide { class, names, body } => {
                let body = self.shape(env, *body)?;
                let mut vars = body.vars.clone();
                vars.iter_mut()
                    .filter(|var| names.iter().any(|&it| env.body[it] == var.name))
                    .for_each(|var| var.class = *class);
                (vars, ShapeKind::Hide(body.into()))
            }
            Module::Rename { renames, body } => {
                let body = self.shape(env, *body)?;
                let mut vars: Vec<Variable> = Vec::new();
                for var in &body.vars {
                    match renames.iter().find(|rename| env.body[rename.source] == var.name) {
                        None => vars.push(var.clone()),
                        Some(rename) if matches!(env.checked.res(rename.target.name), Res::WithVar(_)) => {}
                        Some(rename) => {
                            let name = env.body[rename.target.name].clone();
                            connect(&mut vars, Variable { name, ..var.clone() });
                        }
                    }
                }
                (vars, ShapeKind::Rename(renames, body.into()))
            }
            Module::With { vars, body } => {
                let (mut vars, body) = (self.variables(env, vars)?, self.shape(env, *body)?);
                let added = vars.len();
                vars.extend(body.vars.iter().cloned());
                (vars, ShapeKind::With(added, body.into()))
            }
            Module::Missing => return Err(self.refuse("an incomplete module")),
        })
    }

    fn named(&mut self, env: &Env<'db>, name: NameId, args: &[ExprId]) -> Result<(Vec<Variable<'db>>, ShapeKind<'db>)> {
        let Res::Symbol(symbol, instance) = env.checked.res(name) else { return Err(self.refuse("this module")) };
        let mut inner = self.env_of(env, symbol, instance)?;
        let Decl::Module { params, body } = &inner.body.decl else { return Err(self.refuse("this module")) };
        let mut shown = Vec::new();
        for (&param, &arg) in params.iter().zip(args) {
            // The variables of a WITH exist only in the second pass, which asks again.
            let value = match env.withs.is_none() && reads_state(env, arg) {
                true => {
                    let ty = self.binder_type(&inner, &[param])?;
                    self.declare("actual", &ty, VarKind::Bound, None)?.0
                }
                false => self.eval(env, arg)?,
            };
            shown.push(self.show(&value));
            inner = inner.bind(param, value);
        }
        let name = &env.body[name];
        let name = if shown.is_empty() { name.to_string() } else { format!("{name}[{}]", shown.join(", ")) };
        let body = self.shape(&inner, *body)?;
        Ok((body.vars.clone(), ShapeKind::Named(name, body.into())))
    }

    /// If an actual of the instance `shape` reads the variables of a WITH, that instance with those of `env`.
    pub fn with_state(&mut self, env: &Env<'db>, shape: &Shape<'db>) -> Result<Option<Shape<'db>>> {
        let Module::Name { args, .. } = &env.body[shape.id] else { return Ok(None) };
        if shape.env.withs.is_some() || !args.iter().any(|&arg| reads_state(env, arg)) {
            return Ok(None);
        }
        let real = self.shape(env, shape.id)?;
        for var in &real.vars {
            let words = self.type_words(&var.ty);
            if self.reads(&words).vars.iter().any(|&var| self.terms.info(var).kind == VarKind::State) {
                return Err(self.refuse("a type that depends on a state variable"));
            }
        }
        match real.has_open_size() {
            true => Err(self.refuse("a state variable as an actual of a module of open size")),
            false => Ok(Some(real)),
        }
    }

    fn variables(&mut self, env: &Env<'db>, decls: &[VarDecl]) -> Result<Vec<Variable<'db>>> {
        let is_state = |decl: &&VarDecl| !matches!(env.checked.res(env.body[decl.binder].name), Res::Derivative(_));
        let variable = |&VarDecl { class, binder }: &VarDecl| {
            let (name, ty) = (env.body.binder_name(binder).clone(), self.binder_type(env, &[binder])?);
            Ok(Variable { name, class, ty, declared_at: (env.decl, binder.into()) })
        };
        decls.iter().filter(is_state).map(variable).collect()
    }

    fn pair(
        &mut self,
        env: &Env<'db>,
        composition: Composition,
        lhs: ModuleId,
        rhs: ModuleId,
    ) -> Result<(Vec<Variable<'db>>, ShapeKind<'db>)> {
        let sides = [self.shape(env, lhs)?, self.shape(env, rhs)?];
        let mut vars = sides[0].vars.clone();
        self.spend(vars.len())?;
        sides[1].vars.iter().for_each(|var| connect(&mut vars, var.clone()));
        Ok((vars, ShapeKind::Pair(composition, sides.into())))
    }

    fn multi(
        &mut self,
        env: &Env<'db>,
        composition: Composition,
        binder: BinderId,
        body: ModuleId,
    ) -> Result<(Vec<Variable<'db>>, ShapeKind<'db>)> {
        let index_type = self.binder_type(env, &[binder])?;
        let domain = self.table_domain(&index_type)?;
        let instances = match &domain {
            Some(domain) => {
                let instance =
                    |index: &Val<'db>| Ok((index.clone(), self.shape(&env.bind(binder, index.clone()), body)?));
                domain.values.iter().map(instance).collect::<Result<Vec<_>>>()?
            }
            None => vec![self.generic_instance(env, binder, &index_type, body)?],
        };
        let mut vars = instances[0].1.vars.clone();
        for (position, var) in vars.iter_mut().enumerate().filter(|(_, var)| var.class == VarClass::Local) {
            var.ty = match &domain {
                Some(domain) => {
                    TyKind::Row(domain.clone(), instances.iter().map(|(_, it)| it.vars[position].ty.clone()).collect())
                        .intern()
                }
                // Without its predicates, which may speak of this one index.
                None => TyKind::Function(index_type.clone(), unrestricted(&var.ty)).intern(),
            };
        }
        Ok((vars, ShapeKind::Multi { composition, instances, is_generic: domain.is_none() }))
    }

    fn generic_instance(
        &mut self,
        env: &Env<'db>,
        binder: BinderId,
        ty: &Ty<'db>,
        body: ModuleId,
    ) -> Result<(Val<'db>, Shape<'db>)> {
        let (before, words) = (self.generic_indices.as_ref().map(Vec::len), self.type_words(ty));
        if self.reads(&words).vars.iter().any(|var| self.per_component.contains(var)) {
            return Err(self.refuse("nested multi-compositions of unknown size"));
        }
        let index = match before {
            Some(_) => self.rigid_value(env.body.binder_name(binder), ty, env, Node::Binder(binder))?,
            None if self.opening.is_allowed => self.open_index(env.body.binder_name(binder), ty)?,
            None => return Err(self.refuse("a multi-composition over a type that is not small and finite")),
        };
        let var = self.terms.as_var(self.term(&index)?).map(|(var, _)| var);
        self.per_component.extend(var.filter(|_| before.is_some()));
        let shape = self.shape(&env.bind(binder, index.clone()), body)?;
        // The predicates of a local are stated of this component's element alone. All else speaks of every component.
        for it in &shape.vars {
            let words =
                self.type_words(&if it.class == VarClass::Local { unrestricted(&it.ty) } else { it.ty.clone() });
            let reads = self.reads(&words);
            if var.is_none_or(|var| reads.vars.contains(&var)) {
                return Err(self.refuse("a variable whose type depends on the index of a multi-composition"));
            }
        }
        match (&mut self.generic_indices, var) {
            (None, _) => {}
            (Some(indices), Some(var))
                if Some(indices.len()) == before && self.terms.info(var).sort == sal_ir::Sort::INT =>
            {
                indices.push(var)
            }
            _ => return Err(self.refuse("nested multi-compositions of unknown size")),
        }
        Ok((index, shape))
    }
}

fn reads_state(env: &Env, expr: ExprId) -> bool {
    let mut pending = vec![expr];
    while let Some(expr) = pending.pop() {
        if matches!(&env.body[expr], Expr::Name(path) if matches!(env.checked.res(path.name), Res::WithVar(_))) {
            return true;
        }
        env.body[expr].for_each_operand(|operand| pending.push(operand));
    }
    false
}

/// Adds a variable of the right side of a composition to those of the left.
fn connect<'db>(vars: &mut Vec<Variable<'db>>, right: Variable<'db>) {
    let Some(left) = vars.iter_mut().find(|var| var.name == right.name) else { return vars.push(right) };
    match (left.class, right.class) {
        (VarClass::Local, VarClass::Local) => left.ty = TyKind::Product(None, vec![left.ty.clone(), right.ty]).intern(),
        (_, VarClass::Input) => {}
        _ => *left = right,
    }
}

fn unrestricted<'db>(ty: &Ty<'db>) -> Ty<'db> {
    match &ty.kind {
        TyKind::Subtype(base, _) => unrestricted(base),
        TyKind::Product(names, parts) => {
            TyKind::Product(names.clone(), parts.iter().map(unrestricted).collect()).intern()
        }
        TyKind::Function(domain, element) => TyKind::Function(domain.clone(), unrestricted(element)).intern(),
        TyKind::Row(domain, elements) => {
            TyKind::Row(domain.clone(), elements.iter().map(unrestricted).collect()).intern()
        }
        _ => ty.clone(),
    }
}
