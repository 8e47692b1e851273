//! The names that a context declares and imports, with the position from which each can be used.

use crate::files::Db;
use crate::hir::{ContextParam, Decl};
use crate::outline::{body, decls, header, syntax};
use crate::{DeclId, DeclKind, File, Part, Symbol};
use rustc_hash::FxHashMap;
use sal_syntax::ast;
use smol_str::{SmolStr, format_smolstr};

/// One identifier can have a meaning in each of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Namespace {
    Type,
    /// Constants, functions, enumeration elements, constructors, and in an expression also variables.
    Const,
    Module,
    Assertion,
    Context,
}

impl Namespace {
    pub(crate) const ALL: [Self; 5] = [Self::Type, Self::Const, Self::Module, Self::Assertion, Self::Context];

    pub(crate) fn noun(self) -> &'static str {
        match self {
            Self::Type => "type",
            Self::Const => "name",
            Self::Module => "module",
            Self::Assertion => "assertion",
            Self::Context => "context",
        }
    }
}

/// The header has position 0, and the declarations count from 1.
pub(crate) type Position = u32;

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Scope {
    /// For each namespace and name, its declarations in order. More than one is an error.
    declared: [FxHashMap<SmolStr, Vec<(Position, Symbol)>>; 5],
    positions: FxHashMap<DeclId, Position>,
    pub params: FxHashMap<(Namespace, SmolStr), u32>,
    pub imports: Vec<Import>,
    /// The file that each alias leads to, if it was found.
    aliases: FxHashMap<DeclId, Option<File>>,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Import {
    pub position: Position,
    pub decl: DeclId,
    pub file: Option<File>,
    /// From the name there to the name here.
    pub renames: Vec<(SmolStr, SmolStr)>,
}

impl Import {
    /// The name in the imported context of what is called `name` here.
    pub fn source_name<'a>(&'a self, name: &'a str) -> Option<&'a str> {
        let renamed = self.renames.iter().find(|it| it.1 == name).map(|it| it.0.as_str());
        renamed.or_else(|| self.renames.iter().all(|it| it.0 != name).then_some(name))
    }
}

impl Scope {
    pub fn position(&self, decl: DeclId) -> Position {
        self.positions.get(&decl).copied().unwrap_or(0)
    }

    fn declarations(&self, namespace: Namespace, name: &str) -> &[(Position, Symbol)] {
        self.declared[namespace as usize].get(name).map_or(&[], Vec::as_slice)
    }

    /// The latest declaration before `position`. After a redeclaration that is the faulty one, so its users are
    /// faulty too.
    pub fn before(&self, position: Position, namespace: Namespace, name: &str) -> Option<Symbol> {
        let all = self.declarations(namespace, name);
        all[..all.partition_point(|it| it.0 < position)].last().map(|it| it.1)
    }

    pub fn first(&self, namespace: Namespace, name: &str) -> Option<Symbol> {
        self.declarations(namespace, name).first().map(|it| it.1)
    }

    pub fn member(&self, namespace: Namespace, name: &str) -> Option<Symbol> {
        self.before(Position::MAX, namespace, name)
    }

    /// What is declared before `position`, in order.
    pub fn members(&self, position: Position) -> Vec<(Namespace, &SmolStr, Symbol)> {
        let mut members = Vec::new();
        for namespace in Namespace::ALL {
            let firsts = self.declared[namespace as usize].iter().map(|(name, all)| (all[0], namespace, name));
            members.extend(firsts.filter(|it| it.0.0 < position));
        }
        members.sort_by_key(|it| (it.0.0, it.1 as u8, it.0.1.part));
        members.into_iter().map(|((_, symbol), namespace, name)| (namespace, name, symbol)).collect()
    }

    /// The alias that a context reference goes through, if any, and the file that it leads to.
    pub fn context(
        &self,
        db: &dyn Db,
        from: File,
        position: Position,
        name: &str,
        has_actuals: bool,
    ) -> (Option<DeclId>, Option<File>) {
        match self.before(position, Namespace::Context, name).filter(|_| !has_actuals) {
            Some(alias) => (Some(alias.decl), self.aliases.get(&alias.decl).copied().flatten()),
            None => (None, *found_context(db, from, name.into())),
        }
    }

    fn declare(&mut self, namespace: Namespace, name: SmolStr, position: Position, symbol: Symbol) {
        if !name.is_empty() {
            self.declared[namespace as usize]
                .entry(name)
                .or_insert_with(|| Vec::with_capacity(1))
                .push((position, symbol));
        }
    }
}

#[salsa::tracked]
fn found_context(db: &dyn Db, from: File, name: SmolStr) -> Option<File> {
    db.files().find_context(from, &name)
}

#[salsa::tracked]
pub(crate) fn scope(db: &dyn Db, file: File) -> Scope {
    let mut scope = Scope::default();
    let header = body(db, header(db, file));
    if let Decl::Header { params } = &header.decl {
        for (index, param) in (0..).zip(params) {
            let key = match *param {
                ContextParam::Type(name) => (Namespace::Type, header[name].clone()),
                ContextParam::Value(binder) => (Namespace::Const, header.binder_name(binder).clone()),
            };
            scope.params.insert(key, index);
        }
    }
    for (position, &decl) in (1..).zip(decls(db, file)) {
        scope.positions.insert(decl, position);
        let target = |scope: &Scope, context: Option<ast::ContextRef>| {
            let context = context?;
            scope.context(db, file, position, context.name_ref()?.text(), context.actual_list().is_some()).1
        };
        let namespace = match decl.kind(db) {
            // Their text is not read, so that an edit of it leaves the scope alone.
            DeclKind::Const => Namespace::Const,
            DeclKind::Module => Namespace::Module,
            DeclKind::Assertion => Namespace::Assertion,
            _ => match syntax(db, decl) {
                Some(ast::Decl::Type(it)) => {
                    for (name, part) in constants_of(it.def()) {
                        scope.declare(Namespace::Const, name, position, Symbol { decl, part });
                    }
                    Namespace::Type
                }
                Some(ast::Decl::Context(it)) => {
                    scope.aliases.insert(decl, target(&scope, it.context()));
                    Namespace::Context
                }
                Some(ast::Decl::Import(it)) => {
                    let rename = |it: ast::ImportRename| Some((it.source()?.text().into(), it.target()?.text().into()));
                    let renames = it.renames().filter_map(rename).collect();
                    scope.imports.push(Import { position, decl, file: target(&scope, it.context()), renames });
                    continue;
                }
                _ => continue,
            },
        };
        scope.declare(namespace, decl.name(db).clone(), position, Symbol { decl, part: Part::Whole });
    }
    scope
}

/// The constants that come with a type.
fn constants_of(def: Option<ast::TypeDef>) -> Vec<(SmolStr, Part)> {
    let mut constants = Vec::new();
    match def {
        Some(ast::TypeDef::Enum(it)) => {
            constants.extend((0..).zip(it.names()).map(|(index, name)| (name.text().into(), Part::Element(index))));
        }
        Some(ast::TypeDef::Datatype(it)) => {
            for (constructor, syntax) in (0..).zip(it.constructors()) {
                if let Some(name) = syntax.name() {
                    constants.push((name.text().into(), Part::Constructor(constructor)));
                    constants.push((format_smolstr!("{}?", name.text()), Part::Recognizer(constructor)));
                }
                let names = syntax.accessors().into_iter().flat_map(|it| it.bindings()).flat_map(|it| it.names());
                let accessor =
                    |(field, name): (u32, ast::Name)| (name.text().into(), Part::Accessor { constructor, field });
                constants.extend((0..).zip(names).map(accessor));
            }
        }
        _ => {}
    }
    constants
}
