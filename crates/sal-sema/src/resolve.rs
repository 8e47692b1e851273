//! What the names of a declaration mean where no binder hides them.
//!
//! This is redone for every declaration when one is added or removed, but it is cheap, and checking is redone only
//! where its result changes.

use crate::files::Db;
use crate::hir::{Body, ContextRefId, Decl, Expr, Module, NameId, Path, Type, TypeDef};
use crate::outline::{body, decls, header};
use crate::scope::{Import, Position, Scope, scope};
use crate::{Builtin, BuiltinType, DeclId, DeclKind, File, Namespace, Part, Symbol};
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::{SmolStr, format_smolstr};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Global {
    /// Declared by this context, or by the one that qualifies the name.
    Declared(Symbol),
    Imported {
        symbol: Symbol,
        import: DeclId,
    },
    /// Offered by both of these imports.
    Ambiguous(DeclId, DeclId),
    Param(u32),
    Builtin(Builtin),
    BuiltinType(BuiltinType),
}

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Globals {
    names: FxHashMap<(Namespace, Option<ContextRefId>, SmolStr), Global>,
    /// For each context reference, the alias that it goes through and the file that it leads to.
    pub contexts: Vec<(Option<DeclId>, Option<File>)>,
    /// Earlier imports of contexts that were not found. Any name might have come from them.
    pub lost_imports: Vec<DeclId>,
    /// Names of this declaration that are taken, and what took them.
    pub redeclared: Vec<(NameId, SmolStr, Symbol)>,
}

impl Globals {
    pub fn get(&self, body: &Body, namespace: Namespace, path: Path) -> Option<Global> {
        self.names.get(&(namespace, path.context, body[path.name].clone())).copied()
    }
}

#[salsa::tracked]
pub(crate) fn globals(db: &dyn Db, decl: DeclId) -> Globals {
    let (body, host) = (body(db, decl), decl.file(db).annexed_to(db));
    let file = host.unwrap_or(decl.file(db));
    let here = scope(db, file);
    let position = if host.is_some() { Position::MAX } else { here.position(decl) };
    let imports = &here.imports[..here.imports.partition_point(|it| it.position < position)];
    let lookup = Lookup {
        here,
        position,
        imports: imports.iter().filter_map(|it| Some((it, scope(db, it.file?)))).collect(),
        is_hybrid: db.files().is_hybrid(file),
    };
    let mut globals = Globals {
        names: FxHashMap::default(),
        contexts: (body.context_refs.iter())
            .map(|it| here.context(db, file, position, &body[it.name], !it.actuals.is_empty()))
            .collect(),
        lost_imports: imports.iter().filter(|it| it.file.is_none()).map(|it| it.decl).take(1).collect(),
        redeclared: if host.is_some() { Vec::new() } else { redeclared(db, decl, body, here) },
    };
    for (namespace, path) in paths(body) {
        let name = &body[path.name];
        let global = match path.context {
            Some(context) => globals.contexts[context.index()]
                .1
                .and_then(|file| scope(db, file).member(namespace, name))
                .map(Global::Declared),
            None => lookup.find(namespace, name),
        };
        globals.names.extend(global.map(|global| ((namespace, path.context, name.clone()), global)));
    }
    globals
}

fn paths(body: &Body) -> impl Iterator<Item = (Namespace, Path)> {
    let exprs = body.exprs.iter().filter_map(|it| match *it {
        Expr::Name(path) => Some((Namespace::Const, path)),
        Expr::Next(name) => Some((Namespace::Const, Path { context: None, name })),
        _ => None,
    });
    let targets = body.defs.iter().filter_map(|it| match it {
        crate::hir::Def::Simple { lhs, .. } => Some((Namespace::Const, Path { context: None, name: lhs.name })),
        crate::hir::Def::Forall { .. } => None,
    });
    let types = body
        .types
        .iter()
        .filter_map(|it| if let Type::Name(path) = it { Some((Namespace::Type, *path)) } else { None });
    let modules = body.modules.iter().filter_map(|it| match it {
        Module::Name { path, .. } => Some((Namespace::Module, *path)),
        _ => None,
    });
    let renames = match &body.decl {
        Decl::Import { context, renames } => {
            renames.iter().map(|it| Path { context: Some(*context), name: it.0 }).collect()
        }
        _ => Vec::new(),
    };
    let renamed = renames.into_iter().flat_map(|path| Namespace::ALL.map(|namespace| (namespace, path)));
    exprs.chain(targets).chain(types).chain(modules).chain(renamed)
}

struct Lookup<'db> {
    here: &'db Scope,
    position: Position,
    imports: Vec<(&'db Import, &'db Scope)>,
    is_hybrid: bool,
}

impl Lookup<'_> {
    fn find(&self, namespace: Namespace, name: &SmolStr) -> Option<Global> {
        (self.here.before(self.position, namespace, name).map(Global::Declared))
            .or_else(|| self.here.params.get(&(namespace, name.clone())).copied().map(Global::Param))
            .or_else(|| self.imported(namespace, name))
            .or_else(|| match namespace {
                Namespace::Type => BuiltinType::named(name).map(Global::BuiltinType),
                Namespace::Const => {
                    Builtin::named(name).filter(|it| self.is_hybrid || !it.is_hybrid()).map(Global::Builtin)
                }
                _ => None,
            })
    }

    fn imported(&self, namespace: Namespace, name: &str) -> Option<Global> {
        let offer = |(import, scope): &(&Import, &Scope)| {
            Some((import.decl, import.file, scope.member(namespace, import.source_name(name)?)?))
        };
        let mut offers = self.imports.iter().rev().filter_map(offer);
        let (import, file, symbol) = offers.next()?;
        Some(match offers.find(|it| it.1 != file) {
            Some(rival) => Global::Ambiguous(rival.0, import),
            None => Global::Imported { symbol, import },
        })
    }
}

fn redeclared(db: &dyn Db, decl: DeclId, body: &Body, scope: &Scope) -> Vec<(NameId, SmolStr, Symbol)> {
    let mut clashes = Vec::new();
    let mut test = |namespace, name: NameId, text: SmolStr, part| {
        let first = scope.first(namespace, &text).filter(|first| *first != Symbol { decl, part });
        first.map(|first| clashes.push((name, text, first))).is_some()
    };
    let namespace = match decl.kind(db) {
        DeclKind::Header | DeclKind::Import => return clashes,
        DeclKind::Type => Namespace::Type,
        DeclKind::Const => Namespace::Const,
        DeclKind::Module => Namespace::Module,
        DeclKind::Alias => Namespace::Context,
        DeclKind::Assertion => Namespace::Assertion,
    };
    if let Some(name) = body.name {
        test(namespace, name, body[name].clone(), Part::Whole);
    }
    match &body.decl {
        Decl::Type(TypeDef::Enum(names)) => {
            for (index, &name) in (0..).zip(names) {
                test(Namespace::Const, name, body[name].clone(), Part::Element(index));
            }
        }
        Decl::Type(TypeDef::Datatype(constructors)) => {
            for (constructor, it) in (0..).zip(constructors) {
                if !test(Namespace::Const, it.name, body[it.name].clone(), Part::Constructor(constructor)) {
                    test(
                        Namespace::Const,
                        it.name,
                        format_smolstr!("{}?", body[it.name]),
                        Part::Recognizer(constructor),
                    );
                }
                for (field, &accessor) in (0..).zip(&it.accessors) {
                    let name = body[accessor].name;
                    test(Namespace::Const, name, body[name].clone(), Part::Accessor { constructor, field });
                }
            }
        }
        _ => {}
    }
    clashes
}

/// The other files that `file` names, each with its first mention.
#[salsa::tracked]
pub(crate) fn named_files(db: &dyn Db, file: File) -> Vec<(File, DeclId, ContextRefId)> {
    let mut seen = FxHashSet::from_iter([file]);
    let mut files = Vec::new();
    for &decl in [header(db, file)].iter().chain(decls(db, file)) {
        for (reference, _) in body(db, decl).context_refs() {
            let target = globals(db, decl).contexts[reference.index()].1;
            files.extend(target.filter(|it| seen.insert(*it)).map(|it| (it, decl, reference)));
        }
    }
    files
}
