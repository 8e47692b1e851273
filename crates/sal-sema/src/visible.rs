//! What is in scope at a place in the text, for completion and for suggesting names.

use crate::hir::{BinderId, Claim, Command, Decl, Def, Expr, Module, Node, Type};
use crate::scope::{Position, scope};
use crate::{Builtin, BuiltinType, Database, DeclId, File, Namespace, Origin, StateVar, Symbol, Ty};
use rustc_hash::FxHashSet;
use sal_syntax::TextSize;
use smol_str::SmolStr;

/// A name that can be used without a qualifier.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Visible {
    pub name: SmolStr,
    pub namespace: Namespace,
    pub meaning: Meaning,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Meaning {
    /// A bound variable, or a parameter of a function or module.
    Local {
        origin: Origin,
        ty: Option<Ty>,
    },
    StateVar(StateVar),
    Symbol(Symbol),
    /// A parameter of the context, by position.
    Param(u32),
    Builtin(Builtin),
    BuiltinType(BuiltinType),
}

impl Database {
    /// The names in scope at `offset`, innermost first, without those that are hidden.
    pub fn visible_at(&self, file: File, offset: TextSize) -> Vec<Visible> {
        let decl = self.decl_at(file, offset);
        let range = self.range(decl, Node::Decl);
        let is_inside = offset < range.end() || !self.text(file)[range].ends_with(';');
        let host = file.annexed_to(self);
        let here = scope(self, host.unwrap_or(file));
        let position = host.map_or(here.position(decl) + Position::from(!is_inside), |_| Position::MAX - 1);
        let mut visible = if is_inside { self.binders_at(decl, offset) } else { Vec::new() };
        let symbol = |name: &SmolStr, namespace, symbol| Visible {
            name: name.clone(),
            namespace,
            meaning: Meaning::Symbol(symbol),
        };
        let is_recursive = matches!(self.body(decl).decl, Decl::Const { .. });
        let members = here.members(position + Position::from(is_inside && is_recursive));
        visible.extend(members.into_iter().map(|(namespace, name, it)| symbol(name, namespace, it)));
        let mut params: Vec<_> = here.params.iter().collect();
        params.sort_by_key(|it| it.1);
        visible.extend(params.into_iter().map(|((namespace, name), index)| Visible {
            name: name.clone(),
            namespace: *namespace,
            meaning: Meaning::Param(*index),
        }));
        for import in here.imports.iter().rev().filter(|it| it.position < position) {
            for (namespace, name, it) in import.file.iter().flat_map(|it| scope(self, *it).members(Position::MAX)) {
                let name = import.renames.iter().find(|it| it.0 == *name).map_or(name, |it| &it.1);
                if !matches!(namespace, Namespace::Assertion | Namespace::Context) {
                    visible.push(symbol(name, namespace, it));
                }
            }
        }
        let builtins = Builtin::ALL.iter().filter(|it| self.is_hybrid(file) || !it.1.is_hybrid());
        let builtins = builtins.map(|(name, it)| (name, Namespace::Const, Meaning::Builtin(*it)));
        let types = BuiltinType::ALL.iter().map(|(name, it)| (name, Namespace::Type, Meaning::BuiltinType(*it)));
        visible.extend(builtins.chain(types).map(|(name, namespace, meaning)| Visible {
            name: (*name).into(),
            namespace,
            meaning,
        }));
        let mut seen = FxHashSet::default();
        visible.retain(|it| !it.name.is_empty() && seen.insert((it.namespace, it.name.clone())));
        visible
    }

    /// What `file` declares, in order.
    pub fn members(&self, file: File) -> Vec<Visible> {
        let members = scope(self, file).members(Position::MAX).into_iter();
        members
            .map(|(namespace, name, it)| Visible { name: name.clone(), namespace, meaning: Meaning::Symbol(it) })
            .collect()
    }

    /// The type of a constant, or what a type's name denotes, in terms of the parameters of its own context.
    pub fn type_of_symbol(&self, symbol: Symbol) -> Option<Ty> {
        self.checked(symbol.decl).signature().type_of(symbol.part).filter(|it| !it.is_error())
    }

    fn binders_at(&self, decl: DeclId, offset: TextSize) -> Vec<Visible> {
        let (body, checked, ranges) = (self.body(decl), self.checked(decl), self.ranges(decl));
        // Half-typed text ends before the cursor does.
        let before = &self.text(self.file_of(decl))[..offset.into()];
        let end_of_text = TextSize::of(before.trim_end());
        let is_around = |node: Node| ranges.of(node).start() <= offset && end_of_text <= ranges.of(node).end();

        let mut scopes: Vec<(Node, Vec<BinderId>)> = Vec::new();
        if let Decl::Const { params, .. } | Decl::Module { params, .. } = &body.decl {
            scopes.push((Node::Decl, params.clone()));
        }
        scopes.extend(body.exprs().filter(|it| is_around(it.0.into())).filter_map(|(id, expr)| match expr {
            Expr::Lambda { binders, .. } | Expr::Quantified { binders, .. } => Some((id.into(), binders.clone())),
            Expr::Array { binder, .. } | Expr::SetPred { binder, .. } => Some((id.into(), vec![*binder])),
            Expr::Let { bindings, .. } => Some((id.into(), bindings.iter().map(|it| it.0).collect())),
            _ => None,
        }));
        scopes.extend(body.types().filter_map(|(id, ty)| match ty {
            Type::Subtype { binder, .. } => Some((id.into(), vec![*binder])),
            _ => None,
        }));
        scopes.extend(body.defs().filter_map(|(id, def)| match def {
            Def::Forall { binders, .. } => Some((id.into(), binders.clone())),
            Def::Simple { .. } => None,
        }));
        scopes.extend(body.commands().filter_map(|(id, command)| match command {
            Command::Multi { binders, .. } => Some((id.into(), binders.clone())),
            Command::Guarded { .. } => None,
        }));
        scopes.extend(body.modules().filter_map(|(id, module)| match module {
            Module::Multi { binder, .. } => Some((id.into(), vec![*binder])),
            Module::Base(base) => Some((id.into(), base.vars.iter().map(|it| it.binder).collect())),
            Module::With { vars, .. } => Some((id.into(), vars.iter().map(|it| it.binder).collect())),
            _ => None,
        }));
        scopes.retain(|it| it.0 == Node::Decl || is_around(it.0));
        scopes.sort_by_key(|it| ranges.of(it.0).len());

        let value = |name: &SmolStr, meaning| Visible { name: name.clone(), namespace: Namespace::Const, meaning };
        let binder = |binder: BinderId| {
            let crate::hir::Binder { name, ty } = body[binder];
            let meaning = match checked.res(name) {
                crate::Res::StateVar(var) | crate::Res::WithVar(var) => {
                    Meaning::StateVar(checked.state_var(var).clone())
                }
                _ => Meaning::Local { origin: Origin { decl, name }, ty: checked.ty(ty).cloned() },
            };
            value(&body[name], meaning)
        };
        let mut visible: Vec<Visible> = scopes.into_iter().flat_map(|it| it.1).map(binder).collect();
        if let Decl::Assertion { module, claim: Claim::Property(_) } = body.decl
            && ranges.of(module).end() < offset
        {
            let vars = checked.interface(module).into_iter().flat_map(|it| it.vars());
            visible.extend(vars.map(|it| value(&it.name, Meaning::StateVar(it.clone()))));
        }
        visible
    }
}

impl Builtin {
    /// Its type, unless that depends on its arguments.
    pub fn ty(self) -> Option<Ty> {
        Some(crate::check::builtin_type(self)).filter(|it| !it.is_error())
    }
}
