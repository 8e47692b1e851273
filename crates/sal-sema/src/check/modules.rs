//! Module expressions: which variables each has, and whether its parts fit together.

use super::{Checker, count};
use crate::diagnostic::Fix;
use crate::hir::{BinderId, Composition, ExprId, Module, ModuleId, NameId, Path, Rename, VarClass, VarDecl};
use crate::{Arg, Code, Interface, Namespace, Origin, Res, Signature, StateVar, StateVarId, Ty, closest_name};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;
use std::sync::Arc;

/// How many declarations a variable remembers. Beyond this, long compositions would take quadratic time.
const MAX_ORIGINS: usize = 256;

pub(super) fn keyword(class: VarClass) -> &'static str {
    match class {
        VarClass::Input => "INPUT",
        VarClass::Output => "OUTPUT",
        VarClass::Global => "GLOBAL",
        VarClass::Local => "LOCAL",
    }
}

fn joined(first: &Arc<[Origin]>, second: &[Origin]) -> Arc<[Origin]> {
    if second.is_empty() || first.len() >= MAX_ORIGINS {
        return first.clone();
    }
    first.iter().chain(second.iter().filter(|it| !first.contains(it))).copied().take(MAX_ORIGINS).collect()
}

impl Checker<'_> {
    pub(super) fn module(&mut self, id: ModuleId) -> Arc<Interface> {
        let mut interface = self.unrecorded_module(id);
        if matches!(self.body[id], Module::Composed { .. } | Module::Observe { .. }) {
            self.composed_cycle(id, &mut interface);
        }
        self.out.interfaces[id.index()] = Some(interface.clone());
        interface
    }

    fn unrecorded_module(&mut self, id: ModuleId) -> Arc<Interface> {
        Arc::new(match &self.body[id] {
            Module::Name { path, args } => return self.module_name(id, *path, args),
            Module::Base(base) => self.base_module(id, base),
            Module::Composed { composition, lhs, rhs } => self.compose(*composition, *lhs, *rhs),
            Module::Observe { observed, observer } => {
                let interface = self.compose(Composition::Sync, *observed, *observer);
                if self.out.interface(*observer).is_some_and(|it| it.has_behaviour) {
                    let message = "an observer has only variables and definitions, and no INITIALIZATION or TRANSITION";
                    self.report(Code::Composition, *observer, message).fix("compose the two with `||`", Fix::Advice);
                }
                interface
            }
            Module::Multi { composition, binder, body } => self.multi(*composition, *binder, *body),
            Module::Hide { class, names, body } => self.hide(*class, names, *body),
            Module::Rename { renames, body } => self.rename(renames, *body),
            Module::With { vars, body } => self.with(vars, *body),
            Module::Missing => Interface::incomplete(),
        })
    }

    fn owned_module(&mut self, id: ModuleId) -> Interface {
        Arc::unwrap_or_clone(self.module(id))
    }

    pub(super) fn add_var(&mut self, var: StateVar) -> StateVarId {
        self.out.state_vars.push(var);
        StateVarId(self.out.state_vars.len() as u32 - 1)
    }

    /// Checks declarations of state variables, and brings them into scope.
    pub(super) fn declare_vars(&mut self, vars: &[VarDecl], res: fn(StateVarId) -> Res) -> Vec<StateVarId> {
        let body = self.body;
        self.reject_duplicates(vars.iter().map(|it| body[it.binder].name), "variable");
        let declare = |it: &VarDecl| {
            let (name, ty) = (body.binder_name(it.binder).clone(), self.ty(body[it.binder].ty));
            let origins = Arc::from([self.origin(body[it.binder].name)]);
            self.add_var(StateVar { name, class: it.class, ty, origins, renamed_from: Arc::default() })
        };
        let ids: Vec<StateVarId> = vars.iter().map(declare).collect();
        for (var, id) in vars.iter().zip(&ids) {
            self.resolve(body[var.binder].name, res(*id));
            self.bind(body.binder_name(var.binder), res(*id));
        }
        ids
    }

    fn module_name(&mut self, id: ModuleId, path: Path, args: &[ExprId]) -> Arc<Interface> {
        let res = self.global(Namespace::Module, path);
        args.iter().for_each(|it| _ = self.expr(*it));
        let Res::Symbol(symbol, instance) = res else { return Interface::incomplete().into() };
        let (Some(Signature::Module { params, interface }), substitution) = self.instantiate(symbol, instance) else {
            return Interface::incomplete().into();
        };
        if params.len() != args.len() {
            let (name, wanted) = (&self.body[path.name], count(params.len(), "actual"));
            self.report(Code::WrongActuals, id, format!("the module `{name}` takes {wanted}, not {}", args.len()));
            return Interface::incomplete().into();
        }
        for (arg, ty) in args.iter().zip(params.iter().flat_map(|it| &it.ty)) {
            self.require(*arg, &ty.substitute(&substitution));
        }
        substitution.and(symbol.decl, args.iter().map(|it| Arg::Value(self.value(*it))).collect()).interface(interface)
    }

    fn compose(&mut self, composition: Composition, lhs: ModuleId, rhs: ModuleId) -> Interface {
        // Not recording the inner links of `a || b || c` lets the whole chain grow one interface.
        let is_chain = matches!(self.body[lhs], Module::Composed { .. });
        let mut whole = Arc::unwrap_or_clone(if is_chain { self.unrecorded_module(lhs) } else { self.module(lhs) });
        if composition == Composition::Async
            && matches!(self.body[lhs], Module::Composed { composition: Composition::Sync, .. })
        {
            let mut left = Arc::new(whole);
            self.composed_cycle(lhs, &mut left);
            whole = Arc::unwrap_or_clone(left);
        }
        let right = self.module(rhs);
        for var in right.vars() {
            let var =
                whole.get(&var.name).map_or_else(|| var.clone(), |left| self.connect(composition, rhs, left, var));
            whole.insert(var);
        }
        whole.is_incomplete |= right.is_incomplete;
        whole.has_behaviour |= right.has_behaviour;
        whole.causes.extend(right.causes.iter().cloned());
        if composition == Composition::Async {
            whole.causes.retain(|it| it.is_definition);
        }
        whole
    }

    /// The variable that two namesakes become.
    fn connect(&mut self, composition: Composition, node: ModuleId, left: &StateVar, right: &StateVar) -> StateVar {
        use VarClass::*;
        let name = &left.name;
        if left.class != Local {
            self.link_fields(&left.ty, &right.ty);
        }
        let (kept, other) = if matches!(right.class, Output | Global) { (right, left) } else { (left, right) };
        let mut var = StateVar {
            origins: joined(&kept.origins, &other.origins),
            renamed_from: joined(&kept.renamed_from, &other.renamed_from),
            ..kept.clone()
        };
        let message = match (left.class, right.class) {
            (Local, Local) => {
                var.ty = self.limit_size(node.into(), Ty::tuple(vec![left.ty.clone(), right.ty.clone()]));
                return var;
            }
            (Local, _) | (_, Local) => format!("`{name}` is LOCAL in one of these modules, but not in the other"),
            (Output, Output | Global) | (Global, Output) => {
                format!("both modules write `{name}`, but an OUTPUT has one writer")
            }
            (Global, Global) if composition == Composition::Sync => {
                format!("both modules write the GLOBAL `{name}`, which only `[]` allows")
            }
            _ if left.ty.is_compatible(&right.ty) => return var,
            _ => format!("`{name}` has type `{}` in one of these modules, but `{}` in the other", left.ty, right.ty),
        };
        let finding = self.report(Code::Composition, node, message);
        for var in [left, right] {
            finding.label(var.origins[0], format!("declared here as {} `{}`", keyword(var.class), var.ty));
        }
        var
    }

    fn multi(&mut self, composition: Composition, binder: BinderId, body: ModuleId) -> Interface {
        let (index, mut interface) = self.scoped(|this| (Ty::tuple(this.bind_all(&[binder])), this.owned_module(body)));
        for var in &mut interface.vars {
            if var.class == VarClass::Local {
                var.ty = self.limit_size(body.into(), Ty::array(index.clone(), var.ty.clone()));
            } else if var.class == VarClass::Output
                || (var.class == VarClass::Global && composition == Composition::Sync)
            {
                let (name, class) = (&var.name, keyword(var.class));
                let advice = format!(
                    "declare an array with `WITH OUTPUT all_{name}: ARRAY {index} OF {}` around the composition, and \
                     give each copy an element: `RENAME {name} TO all_{name}[{}] IN ..`",
                    var.ty,
                    self.body.binder_name(binder)
                );
                self.report(
                    Code::Composition,
                    body,
                    format!("every copy of this module would write the {class} `{name}`"),
                )
                .label(var.origins[0], "declared here")
                .fix(advice, Fix::Advice);
            }
        }
        interface.causes.retain(|it| it.is_definition || composition == Composition::Sync);
        interface
    }

    /// Resolves a name that has to be a variable of `interface`.
    fn variable_of(&mut self, interface: &Interface, name: NameId) -> Option<StateVar> {
        let text = &self.body[name];
        let var = interface.get(text).cloned();
        if let Some(var) = &var {
            let id = self.add_var(var.clone());
            self.resolve(name, Res::StateVar(id));
        } else if !interface.is_incomplete {
            let finding = self.report(Code::UnknownName, name, format!("the module has no variable `{text}`"));
            if let Some(meant) = closest_name(text, interface.vars().iter().map(|it| it.name.as_str())) {
                finding.fix(format!("did you mean `{meant}`?"), Fix::Replace(name.into(), meant.into()));
            }
        }
        var
    }

    fn hide(&mut self, class: VarClass, names: &[NameId], body: ModuleId) -> Interface {
        let inner = self.module(body);
        let mut interface = Interface::clone(&inner);
        for &name in names {
            let Some(var) = self.variable_of(&inner, name) else { continue };
            if var.class == VarClass::Global || (var.class, class) == (VarClass::Output, VarClass::Local) {
                interface.insert(StateVar { class, ..var });
            } else {
                let message =
                    format!("`{}` is {}, so it cannot be made {}", var.name, keyword(var.class), keyword(class));
                self.report(Code::Composition, name, message).label(var.origins[0], "declared here");
            }
        }
        interface
    }

    fn rename(&mut self, renames: &[Rename], body: ModuleId) -> Interface {
        let (inner, hir) = (self.module(body), self.body);
        self.reject_duplicates(renames.iter().map(|it| it.source), "variable");
        // For each source, its new name, unless it is renamed to a part of a variable.
        let targets: FxHashMap<&SmolStr, Option<&SmolStr>> = renames
            .iter()
            .map(|it| (&hir[it.source], it.target.steps.is_empty().then(|| &hir[it.target.name])))
            .collect();
        let mut interface = Interface {
            is_incomplete: inner.is_incomplete,
            has_behaviour: inner.has_behaviour,
            ..Interface::default()
        };
        inner.vars().iter().filter(|it| !targets.contains_key(&it.name)).for_each(|it| interface.insert(it.clone()));
        for rename in renames {
            let source = self.variable_of(&inner, rename.source);
            interface.is_incomplete |= source.is_none();
            match self.bound.get(&hir[rename.target.name]) {
                Some(&Res::WithVar(target)) => self.rename_to_with(rename, source, target),
                _ if !rename.target.steps.is_empty() => {
                    let message =
                        format!("no enclosing `WITH` declares `{}`, so it has no parts", hir[rename.target.name]);
                    self.report(Code::UnknownName, rename.target.name, message);
                    interface.is_incomplete = true;
                }
                _ => source.into_iter().for_each(|it| self.rename_to_new(rename.target.name, &it, &mut interface)),
            }
        }
        let renamed = |name: &SmolStr| targets.get(name).copied().unwrap_or(Some(name)).cloned();
        interface.causes = inner.causes.iter().filter_map(|it| it.renamed(renamed)).collect();
        interface
    }

    fn rename_to_with(&mut self, rename: &Rename, source: Option<StateVar>, target: StateVarId) {
        let (name, with) = (rename.target.name, self.out.state_var(target).clone());
        self.resolve(name, Res::WithVar(target));
        let part = self.select_all(name.into(), &with.ty, &rename.target.steps);
        let Some(source) = source else { return };
        self.link_fields(&part, &source.ty);
        let renamed_from = joined(&joined(&with.renamed_from, &source.origins), &source.renamed_from);
        self.out.state_vars[target.0 as usize].renamed_from = renamed_from;
        let (source_name, class) = (&source.name, keyword(source.class));
        let message = if !part.is_compatible(&source.ty) {
            format!("`{source_name}` has type `{}`, but is renamed to something of type `{part}`", source.ty)
        } else if source.class == VarClass::Global && !rename.target.steps.is_empty() {
            format!("`{source_name}` is GLOBAL, so it cannot be renamed to an element or a field")
        } else if source.class != VarClass::Input && with.class == VarClass::Input {
            format!(
                "the module writes its {class} `{source_name}`, so it cannot be renamed to the INPUT `{}`",
                with.name
            )
        } else {
            return;
        };
        self.report(Code::Composition, name, message).label(source.origins[0], "declared here");
    }

    fn rename_to_new(&mut self, name: NameId, source: &StateVar, interface: &mut Interface) {
        let mut var = StateVar {
            name: self.body[name].clone(),
            origins: Arc::from([self.origin(name)]),
            renamed_from: joined(&source.origins, &source.renamed_from),
            ..source.clone()
        };
        if let Some(namesake) = interface.get(&var.name) {
            self.report(Code::Composition, name, format!("the module already has a variable `{}`", var.name))
                .label(namesake.origins[0], "declared here");
            var = namesake.clone();
        }
        let id = self.add_var(var.clone());
        self.resolve(name, Res::StateVar(id));
        interface.insert(var);
    }

    fn with(&mut self, vars: &[VarDecl], body: ModuleId) -> Interface {
        let (ids, inner) = self.scoped(|this| (this.declare_vars(vars, Res::WithVar), this.module(body)));
        let mut interface = Interface::clone(&inner);
        for id in ids {
            let var = self.out.state_var(id).clone();
            if let Some(namesake) = inner.get(&var.name) {
                self.report(
                    Code::Composition,
                    var.origins[0].name,
                    format!("the module already has a variable `{}`", var.name),
                )
                .label(namesake.origins[0], "declared here");
            }
            interface.insert(var);
        }
        interface
    }
}
