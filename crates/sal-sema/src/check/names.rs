//! Names, and the instances of contexts that they are taken from.

use super::{Checker, Place, count};
use crate::diagnostic::Fix;
use crate::hir::{Actual, ContextRefId, ExprId, NameId, Path};
use crate::outline::header;
use crate::resolve::Global;
use crate::ty::Substitution;
use crate::{
    Arg, Code, File, Instance, Logic, Namespace, Param, Part, Res, Signature, StateVarId, Symbol, Ty, TyKind, Value,
};
use std::sync::Arc;

impl<'db> Checker<'db> {
    /// Resolves a name that no binder hides, and reports it if that fails.
    pub(super) fn global(&mut self, namespace: Namespace, path: Path) -> Res {
        let qualifier = match path.context.map(|it| self.context(it)) {
            Some(Signature::Context { file, reference, .. }) => Some((file, reference)),
            Some(_) => return Res::None,
            None => None,
        };
        let res = match self.globals.get(self.body, namespace, path) {
            _ if qualifier.is_none() && self.is_own(namespace, path.name) => {
                Res::Symbol(Symbol { decl: self.decl, part: Part::Whole }, Instance::Current)
            }
            Some(Global::Declared(symbol)) => {
                Res::Symbol(symbol, qualifier.map_or(Instance::Current, |(_, (decl, it))| Instance::Ref(decl, it)))
            }
            Some(Global::Imported { symbol, import }) => match self.signature(import) {
                Signature::Context { reference, .. } => {
                    self.signature(reference.0);
                    Res::Symbol(symbol, Instance::Ref(reference.0, reference.1))
                }
                _ => Res::None,
            },
            Some(Global::Ambiguous(first, second)) => {
                let (name, contexts) = (&self.body[path.name], [first, second].map(|it| it.name(self.db)));
                let message = format!("`{name}` is imported from both `{}` and `{}`", contexts[0], contexts[1]);
                let finding = self.report(Code::AmbiguousImport, path.name, message);
                finding.labels.extend([first, second].map(|it| (it, crate::hir::Node::Decl, "imported here".into())));
                finding.fix(format!("name the context, as in `{}!{name}`", contexts[1]), Fix::Advice);
                Res::None
            }
            Some(Global::Param(index)) => Res::Param(index),
            Some(Global::Builtin(builtin)) => Res::Builtin(builtin),
            Some(Global::BuiltinType(builtin)) => Res::BuiltinType(builtin),
            None => {
                self.unknown(namespace, path.name, qualifier.map(|it| it.0));
                Res::None
            }
        };
        self.resolve(path.name, res);
        res
    }

    /// Whether `name` is the constant or datatype that is being defined.
    fn is_own(&self, namespace: Namespace, name: NameId) -> bool {
        matches!(
            (&self.own, namespace),
            (Signature::Const { .. }, Namespace::Const) | (Signature::Type { .. }, Namespace::Type)
        ) && self.body.name.is_some_and(|own| self.body[own] == self.body[name])
    }

    pub(super) fn unknown(&mut self, namespace: Namespace, name: NameId, context: Option<File>) {
        let may_be_lost =
            !self.globals.lost_imports.is_empty() || (self.is_scope_incomplete && namespace == Namespace::Const);
        if context.is_none() && may_be_lost {
            self.out.has_error = true;
            return;
        }
        let (text, noun) = (&self.body[name], namespace.noun());
        if context.is_none() && namespace == Namespace::Const && self.derivative_if_hybrid(name).is_some() {
            let message = format!("`{text}` is a derivative of HybridSAL, so the file has to end in `.hsal`");
            self.report(Code::HybridSection, name, message).fix("rename the file to end in `.hsal`", Fix::Advice);
            return;
        }
        let message = match context.and_then(|it| self.db.files().context_name(it)) {
            Some(context) => format!("the context `{context}` has no {noun} `{text}`"),
            None => format!("unknown {noun} `{text}`"),
        };
        self.report(Code::UnknownName, name, message).sought = Some((namespace, context));
    }

    /// The signature behind a symbol, and the actuals to put into it.
    pub(super) fn instantiate(&mut self, symbol: Symbol, instance: Instance) -> (Option<&'db Signature>, Substitution) {
        let mut substitution = Substitution::default();
        if let Instance::Ref(decl, reference) = instance {
            let context = if decl == self.decl { &self.contexts[reference.index()] } else { self.signature(decl) };
            if let Signature::Context { file, args, .. } = context.clone() {
                substitution = substitution.and(header(self.db, file), args);
            }
        }
        let is_recursion = symbol.decl == self.decl && instance == Instance::Current;
        ((!is_recursion).then(|| self.signature(symbol.decl)), substitution)
    }

    pub(super) fn symbol_type(&mut self, symbol: Symbol, instance: Instance) -> Ty {
        let (signature, substitution) = self.instantiate(symbol, instance);
        signature.unwrap_or(&self.own).type_of(symbol.part).map_or_else(Ty::error, |it| it.substitute(&substitution))
    }

    pub(super) fn context_param(&mut self, index: u32) -> Option<Param> {
        let header = self.header();
        match if header == self.decl { &self.own } else { self.signature(header) } {
            Signature::Header { params } => params.get(index as usize).cloned(),
            _ => None,
        }
    }

    /// The type of a name in an expression.
    pub(super) fn name_expr(&mut self, path: Path) -> Ty {
        let res = self.value_name(path);
        match res {
            Res::Local(binder) => self.ty(self.body[binder].ty),
            Res::StateVar(var) | Res::WithVar(var) => self.read_var(path.name, var),
            Res::Derivative(_) => self.read_derivative(path.name),
            Res::Param(index) => self.context_param(index).and_then(|it| it.ty).unwrap_or_else(Ty::error),
            Res::Builtin(builtin) => {
                self.use_logic(path.name, Logic { ltl: builtin.is_ltl(), ctl: builtin.is_ctl() });
                super::operators::builtin_type(builtin)
            }
            Res::Symbol(symbol, instance) => {
                if let (Some(Signature::Const { logic, .. }), _) = self.instantiate(symbol, instance) {
                    self.use_logic(path.name, *logic);
                }
                self.symbol_type(symbol, instance)
            }
            _ => Ty::error(),
        }
    }

    /// Resolves a name that stands for a value.
    pub(super) fn value_name(&mut self, path: Path) -> Res {
        let bound = self.bound.get(&self.body[path.name]).copied().filter(|_| path.context.is_none());
        let is_unknown = || path.context.is_none() && self.globals.get(self.body, Namespace::Const, path).is_none();
        match bound.or_else(|| self.derivative(path.name).filter(|_| is_unknown())) {
            Some(res) => {
                self.resolve(path.name, res);
                res
            }
            None => self.global(Namespace::Const, path),
        }
    }

    fn use_logic(&mut self, name: NameId, logic: Logic) {
        self.logic = Logic { ltl: self.logic.ltl || logic.ltl, ctl: self.logic.ctl || logic.ctl };
        if logic != Logic::default() && !matches!(self.place, Place::Constant | Place::Property) {
            let place = if self.place == Place::Type { "type" } else { "module" };
            let message =
                format!("`{}` is temporal, so it belongs in a property and not in a {place}", self.body[name]);
            self.report(Code::TemporalInModule, name, message);
        }
    }

    fn read_var(&mut self, name: NameId, var: StateVarId) -> Ty {
        if self.place == Place::Type {
            let message = format!("a type cannot depend on the state variable `{}`", self.body[name]);
            self.report(Code::InvalidType, name, message);
        }
        self.out.state_var(var).ty.clone()
    }

    /// The type of `name'`.
    pub(super) fn next_expr(&mut self, expr: ExprId, name: NameId) -> Ty {
        let path = Path { context: None, name };
        let ty = self.name_expr(path);
        let text = &self.body[name];
        let message = match (self.out.res(name), self.place) {
            (Res::None | Res::Derivative(_), _)
            | (Res::StateVar(_) | Res::WithVar(_), Place::Transition | Place::Type) => {
                return ty;
            }
            (Res::StateVar(_), Place::Property) if self.host().is_some() => return ty,
            (Res::StateVar(_) | Res::WithVar(_), Place::Property) => {
                // The advice depends on the formula around it.
                self.report(Code::MisplacedPrime, expr, format!("a property cannot use `{text}'`"));
                return ty;
            }
            (Res::StateVar(_) | Res::WithVar(_), _) => {
                format!("`{text}'` is a next value, which only TRANSITION can use")
            }
            _ => format!("`{text}` is not a state variable, so it has no next value"),
        };
        self.report(Code::MisplacedPrime, expr, message)
            .fix("remove the prime", Fix::Replace(expr.into(), text.to_string()));
        ty
    }

    /// Checks a reference to a context. The result is a [`Signature::Context`] unless there is an error.
    pub(super) fn context(&mut self, id: ContextRefId) -> Signature {
        let reference = &self.body[id];
        let signature = match self.globals.contexts[id.index()] {
            (Some(alias), _) => {
                self.resolve(reference.name, Res::Symbol(Symbol { decl: alias, part: Part::Whole }, Instance::Current));
                self.signature(alias).clone()
            }
            (None, Some(file)) => {
                self.resolve(reference.name, Res::Context(file));
                let args = self.actuals(id, file);
                args.map_or(Signature::None, |args| Signature::Context { file, args, reference: (self.decl, id) })
            }
            (None, None) => {
                let name = &self.body[reference.name];
                let advice = format!("put `{name}.sal` beside this file, or in a directory of SALCONTEXTPATH");
                let finding =
                    self.report(Code::UnknownContext, reference.name, format!("cannot find the context `{name}`"));
                finding.fix(advice, Fix::Advice).sought = Some((Namespace::Context, None));
                Signature::None
            }
        };
        self.contexts[id.index()] = signature.clone();
        signature
    }

    fn actuals(&mut self, id: ContextRefId, file: File) -> Option<Arc<[Arg]>> {
        let (reference, header) = (&self.body[id], header(self.db, file));
        let Signature::Header { params } = self.signature(header) else { return None };
        if params.len() != reference.actuals.len() {
            let name = &self.body[reference.name];
            let (wanted, given) = (count(params.len(), "actual"), reference.actuals.len());
            let finding =
                self.report(Code::WrongActuals, id, format!("the context `{name}` takes {wanted}, not {given}"));
            if given == 0 {
                let actuals: Vec<String> = params.iter().map(example_actual).collect();
                let instance = format!("{{{}}}", actuals.join(", "));
                finding
                    .fix(format!("choose an instance, such as `{name}{instance}`"), Fix::Append(id.into(), instance));
            }
            return None;
        }
        let args: Arc<[Arg]> =
            reference.actuals.iter().zip(params).map(|(it, param)| self.actual(*it, param)).collect();
        let substitution = Substitution::default().and(header, args.clone());
        for (actual, param) in reference.actuals.iter().zip(params) {
            if let (Some(expr), Some(ty)) = (actual.expr, &param.ty) {
                self.require(expr, &ty.substitute(&substitution));
            }
        }
        Some(args)
    }

    fn actual(&mut self, actual: Actual, param: &Param) -> Arg {
        let name = &param.name;
        match (&param.ty, actual.expr, actual.ty) {
            (None, _, Some(ty)) => Arg::Type(self.ty(ty)),
            (Some(_), Some(expr), _) => {
                self.expr(expr);
                Arg::Value(self.value(expr))
            }
            (None, expr, None) => {
                expr.map(|it| {
                    self.report(Code::WrongActuals, it, format!("the parameter `{name}` takes a type, not a value"))
                });
                Arg::Type(Ty::error())
            }
            (Some(_), None, ty) => {
                ty.map(|it| {
                    self.report(Code::WrongActuals, it, format!("the parameter `{name}` takes a value, not a type"))
                });
                Arg::Value(Value::UNKNOWN)
            }
        }
    }
}

/// An actual that is likely to fit, to be edited by the user.
pub(crate) fn example_actual(param: &Param) -> String {
    let Some(ty) = &param.ty else { return "BOOLEAN".into() };
    match (ty.kind(), ty.bounds().0) {
        (TyKind::Range { .. }, Some(low)) => low.to_string(),
        (_, low) if ty.width().is_some() => low.unwrap_or_default().max(2u8.into()).to_string(),
        _ if ty.is_compatible(&Ty::boolean()) => "TRUE".into(),
        _ => param.name.to_string(),
    }
}
