//! What the names in `fair` and `strongly-fair` stand for. They go by spelling, so one word may stand for several things.

use rustc_hash::FxHashSet;
use sal_sema::hir::Command;
use sal_sema::{Database, DeclId, DeclKind, File, Namespace, Origin, Part, Res, Symbol};
use sal_syntax::{SyntaxKind as K, TextRange, tokenize};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Actor {
    /// A module, or an element of an enumeration among its indices.
    Symbol(Symbol),
    Label(Origin),
}

/// For each word of `name`, such as `node[left].send`, all that it stands for in `subject`, or else in any module of `file`.
pub(crate) fn named(db: &Database, file: File, subject: Option<DeclId>, name: &str) -> Vec<(TextRange, Actor)> {
    let (mut words, mut found, mut depth) = (Vec::new(), Vec::new(), 0);
    for (kind, range) in tokenize(name) {
        depth += i32::from(kind == K::LBracket) - i32::from(kind == K::RBracket);
        match kind {
            K::Ident if depth == 0 => words.push(range),
            K::Ident => found.extend(element(db, file, &name[range]).map(|it| (range, it))),
            _ => {}
        }
    }
    let has_modules = |decl: &DeclId| matches!(db.kind_of(*decl), DeclKind::Module | DeclKind::Assertion);
    let subjects = db.decls(file).iter().copied().filter(|it| subject.map_or(has_modules(it), |own| own == *it));
    for subject in subjects {
        let (mut parts, mut owners) = (parts_of(db, vec![subject]), Vec::new());
        for &range in &words {
            let used = parts.iter().flat_map(|&decl| modules_called(db, decl, &name[range]));
            let modules: Vec<DeclId> = used.filter(|it| !owners.contains(it)).collect();
            if modules.is_empty() {
                let labels = parts.iter().flat_map(|&decl| labels(db, decl, &name[range]));
                found.extend(labels.map(|it| (range, Actor::Label(it))));
                break;
            }
            let whole = |&decl: &DeclId| Actor::Symbol(Symbol { decl, part: Part::Whole });
            found.extend(modules.iter().map(|it| (range, whole(it))));
            (parts, owners) = (parts_of(db, modules.clone()), modules);
        }
    }
    let mut seen = FxHashSet::default();
    found.retain(|it| seen.insert(*it));
    found.sort_by_key(|it| it.0.start());
    found
}

/// `decls` with the modules that they are made of.
fn parts_of(db: &Database, mut decls: Vec<DeclId>) -> Vec<DeclId> {
    let (mut seen, mut done) = (FxHashSet::from_iter(decls.iter().copied()), 0);
    while let Some(&decl) = decls.get(done) {
        let used = db.checked(decl).uses().iter().copied();
        decls.extend(used.filter(|&it| db.kind_of(it) == DeclKind::Module && seen.insert(it)));
        done += 1;
    }
    decls
}

/// Those that `decl` declares or uses under that name, which an `IMPORTING` may have given them.
fn modules_called(db: &Database, decl: DeclId, word: &str) -> impl Iterator<Item = DeclId> {
    let names = db.body(decl).names().filter(move |(_, text)| *text == word);
    names.filter_map(move |(name, _)| match db.checked(decl).res(name) {
        Res::Symbol(symbol, _) if db.kind_of(symbol.decl) == DeclKind::Module => Some(symbol.decl),
        _ => None,
    })
}

fn labels(db: &Database, decl: DeclId, word: &str) -> impl Iterator<Item = Origin> {
    let body = db.body(decl);
    body.commands().filter_map(move |(_, command)| match *command {
        Command::Guarded { label: Some(name), .. } if body[name] == word => Some(Origin { decl, name }),
        _ => None,
    })
}

fn element(db: &Database, file: File, word: &str) -> Option<Actor> {
    let mut members = db.files_used_by(file).into_iter().rev().filter_map(|it| db.member(it, Namespace::Const, word));
    members.find(|it| it.part != Part::Whole).map(Actor::Symbol)
}
