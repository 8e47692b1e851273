//! The declarations of a context.

use super::{Checker, Place};
use crate::diagnostic::Fix;
use crate::hir::{
    BinderId, Claim, Constructor, ContextParam, ContextRefId, Decl, ExprId, ModuleId, NameId, Path, TypeDef, TypeId,
    VarClass,
};
use crate::resolve::Global;
use crate::value::Atom;
use crate::{
    Arg, Code, Instance, Interface, Logic, Namespace, Origin, Param, Part, Res, Signature, Symbol, Ty, TyKind, Value,
};
use smol_str::SmolStr;
use std::sync::Arc;

impl Checker<'_> {
    pub(super) fn decl(&mut self) -> Signature {
        for (name, text, first) in &self.globals.redeclared {
            let first = self.db.files().origin_of(*first);
            let finding = self.report(Code::Redeclared, *name, format!("`{text}` is already declared"));
            first.map(|first| finding.label(first, "it is first declared here"));
        }
        if let Some(name) = self.body.name {
            self.declare(name, Part::Whole);
        }
        match &self.body.decl {
            Decl::Header { params } => self.context_params(params),
            Decl::Type(def) => self.type_def(def),
            Decl::Const { params, ty, value } => self.constant(params, *ty, *value),
            Decl::Module { params, body } => {
                Signature::Module { params: self.params(params), interface: self.module(*body) }
            }
            Decl::Alias(context) => self.context(*context),
            Decl::Import { context, renames } => self.import(*context, renames),
            Decl::Assertion { module, claim } => {
                self.assertion(*module, *claim);
                Signature::None
            }
            Decl::Missing => {
                self.out.has_error = true;
                Signature::None
            }
        }
    }

    fn declare(&mut self, name: NameId, part: Part) {
        self.resolve(name, Res::Symbol(Symbol { decl: self.decl, part }, Instance::Current));
    }

    fn own_name(&self) -> SmolStr {
        self.decl.name(self.db).clone()
    }

    fn context_params(&mut self, params: &[ContextParam]) -> Signature {
        let body = self.body;
        if let Some(name) = body.name {
            self.resolve(name, Res::Context(self.decl.file(self.db)));
        }
        let name_of = |param: &ContextParam| match *param {
            ContextParam::Type(name) => name,
            ContextParam::Value(binder) => body[binder].name,
        };
        for is_type in [true, false] {
            let names = params.iter().filter(|it| matches!(it, ContextParam::Type(_)) == is_type).map(name_of);
            self.reject_duplicates(names, "parameter");
        }
        // A parameter's type may mention a later parameter, whose own type is then not known yet.
        let unchecked = params.iter().map(|it| Param { name: body[name_of(it)].clone(), ty: None });
        self.own = Signature::Header { params: unchecked.collect() };
        for (index, param) in (0..).zip(params) {
            self.resolve(name_of(param), Res::Param(index));
            if let ContextParam::Value(binder) = *param {
                let ty = self.ty(body[binder].ty);
                if let Signature::Header { params } = &mut self.own {
                    params[index as usize].ty = Some(ty);
                }
            }
        }
        self.own.clone()
    }

    fn type_def(&mut self, def: &TypeDef) -> Signature {
        let mut constructors = Vec::new();
        let ty = match def {
            TypeDef::Uninterpreted => self.new_type(),
            TypeDef::Alias(ty) => self.ty(*ty).named(self.own_name()),
            TypeDef::Enum(names) => {
                (0..).zip(names).for_each(|(index, name)| self.declare(*name, Part::Element(index)));
                self.new_type()
            }
            TypeDef::Scalarset { is_ring, size } => {
                Ty::from(TyKind::Scalarset { is_ring: *is_ring, size: self.bound_of_type(*size) })
                    .named(self.own_name())
            }
            TypeDef::Datatype(all) => {
                let ty = self.new_type();
                self.own = Signature::Type { ty: ty.clone(), constructors: Vec::new() };
                constructors = (0..).zip(all).map(|(index, it)| self.constructor(index, it)).collect();
                ty
            }
        };
        Signature::Type { ty, constructors }
    }

    /// A type that differs from all others, and from itself in another instance of the context.
    fn new_type(&mut self) -> Ty {
        let header = self.header();
        let params = if let Signature::Header { params } = self.signature(header) { params.as_slice() } else { &[] };
        let args = (0..).zip(params).map(|(index, param)| match param.ty {
            None => Arg::Type(Ty::from(TyKind::Param { header, index }).named(param.name.clone())),
            Some(_) => Arg::Value(Atom { owner: header, index, name: param.name.clone() }.into()),
        });
        Ty::from(TyKind::Declared { decl: self.decl, args: args.collect() }).named(self.own_name())
    }

    fn constructor(&mut self, constructor: u32, it: &Constructor) -> Vec<Param> {
        let body = self.body;
        self.declare(it.name, Part::Constructor(constructor));
        let accessor = |(field, &binder): (u32, &BinderId)| {
            self.declare(body[binder].name, Part::Accessor { constructor, field });
            Param { name: body.binder_name(binder).clone(), ty: Some(self.ty(body[binder].ty)) }
        };
        (0..).zip(&it.accessors).map(accessor).collect()
    }

    fn params(&mut self, binders: &[BinderId]) -> Vec<Param> {
        let types = self.bind_all(binders);
        binders
            .iter()
            .zip(types)
            .map(|(it, ty)| Param { name: self.body.binder_name(*it).clone(), ty: Some(ty) })
            .collect()
    }

    fn constant(&mut self, binders: &[BinderId], result: TypeId, value: Option<ExprId>) -> Signature {
        // There are no dependent types: the result type does not see the parameters.
        let result = self.ty(result);
        let params = self.params(binders);
        let ty = match params.as_slice() {
            [] => result.clone(),
            params => Ty::function(Ty::tuple(params.iter().filter_map(|it| it.ty.clone()).collect()), result.clone()),
        };
        self.own =
            Signature::Const { params: Vec::new(), ty: ty.clone(), value: Value::UNKNOWN, logic: Logic::default() };
        value.inspect(|value| self.expect(*value, &result));
        let value = match value {
            _ if ty.width().is_none() => Value::UNKNOWN,
            Some(value) => self.value(value),
            // Instances of a parametric context each have their own, but those are never told apart here.
            None => Atom { owner: self.decl, index: 0, name: self.own_name() }.into(),
        };
        Signature::Const { params, ty, value, logic: self.logic }
    }

    fn import(&mut self, context: ContextRefId, renames: &[(NameId, NameId)]) -> Signature {
        let signature = self.context(context);
        let Signature::Context { reference: (decl, reference), .. } = signature else { return signature };
        for &(source, _) in renames {
            let path = Path { context: Some(context), name: source };
            match Namespace::ALL.into_iter().find_map(|it| self.globals.get(self.body, it, path)) {
                Some(Global::Declared(symbol)) => {
                    self.resolve(source, Res::Symbol(symbol, Instance::Ref(decl, reference)))
                }
                _ => {
                    let message = format!("the imported context declares no `{}`", self.body[source]);
                    self.report(Code::UselessImportRename, source, message);
                }
            }
        }
        signature
    }

    fn assertion(&mut self, module: ModuleId, claim: Claim) {
        let interface = self.module(module);
        match claim {
            Claim::Implements(other) => {
                let abstraction = self.module(other);
                self.implements(module, &interface, other, &abstraction);
            }
            Claim::Property(property) => {
                self.bind_mentioned(&interface);
                self.logic = Logic::default();
                self.at(Place::Property, |this| match this.host() {
                    Some(_) => _ = this.expr(property),
                    None => this.expect(property, &Ty::boolean()),
                });
                self.advise_on_primes(property);
                if self.logic.ltl && self.logic.ctl {
                    self.report(Code::MixedLogics, property, "this property uses both LTL and CTL operators");
                }
            }
        }
    }

    /// Brings a module's variables into scope. Skipping those that go unmentioned keeps many assertions cheap.
    fn bind_mentioned(&mut self, interface: &Arc<Interface>) {
        self.is_scope_incomplete |= interface.is_incomplete;
        for name in &self.body.names {
            if let Some(var) = interface.get(name).filter(|_| !self.bound.contains_key(name)) {
                let var = self.add_var(var.clone());
                self.bind(name, Res::StateVar(var));
            }
        }
    }

    fn implements(&mut self, module: ModuleId, concrete: &Interface, other: ModuleId, abstraction: &Interface) {
        if concrete.is_incomplete || abstraction.is_incomplete {
            return;
        }
        for var in abstraction.vars() {
            let name = &var.name;
            let message = match concrete.get(name) {
                None => format!("the implementation lacks the variable `{name}`"),
                Some(it) if it.class != var.class => {
                    let (here, there) = (super::modules::keyword(it.class), super::modules::keyword(var.class));
                    format!("`{name}` is {here} in the implementation, but {there} in the specification")
                }
                Some(it) if !it.ty.is_compatible(&var.ty) => {
                    format!(
                        "`{name}` has type `{}` in the implementation, but `{}` in the specification",
                        it.ty, var.ty
                    )
                }
                Some(it) => {
                    self.link_fields(&it.ty, &var.ty);
                    continue;
                }
            };
            self.report(Code::Implements, module, message).label(var.origins[0], "the specification declares it here");
        }
        let is_extra = |it: &&crate::StateVar| it.class != VarClass::Local && abstraction.get(&it.name).is_none();
        for var in concrete.vars().iter().filter(is_extra) {
            let name = &var.name;
            // An input cannot be hidden, but the specification can be given one that it ignores.
            let (advice, fix) = match (var.class, self.written_type(var.origins[0])) {
                (VarClass::Input, ty) => {
                    let prefix = format!("WITH INPUT {name}: {} ", ty.as_deref().unwrap_or(&var.ty.to_string()));
                    let advice = format!("let the specification ignore it: `{prefix}..`");
                    (advice, if ty.is_some() { Fix::Prepend(other.into(), prefix) } else { Fix::Advice })
                }
                _ => {
                    (format!("hide it: `LOCAL {name} IN ..`"), Fix::Prepend(module.into(), format!("LOCAL {name} IN ")))
                }
            };
            self.report(Code::Implements, other, format!("the specification lacks the variable `{name}`"))
                .label(var.origins[0], "the implementation declares it here")
                .fix(advice, fix);
        }
    }

    /// The type in a variable's declaration, if those words mean the same in this one.
    pub(super) fn written_type(&self, origin: Origin) -> Option<String> {
        let (db, body) = (self.db.files(), crate::outline::body(self.db, origin.decl));
        let binder = body.binders.iter().find(|it| it.name == origin.name)?;
        let file = Some(db.file_of(origin.decl)).filter(|it| *it == db.file_of(self.decl))?;
        let text = &db.text(file)[db.range(origin.decl, binder.ty)];
        let is_bound = |word: &str| body.binders.iter().any(|it| body[it.name] == word);
        let is_closed = !sal_syntax::tokenize(text).any(|it| is_bound(&text[it.1]));
        (is_closed && !text.contains(['%', '\n'])).then(|| text.to_owned())
    }
}
