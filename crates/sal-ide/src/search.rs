//! Finds every occurrence of one thing.
//!
//! Two kinds of name are tied together by their spelling rather than by one declaration: state variables that a
//! composition connects, and the fields of record types, which must be equal where a value of one stands for
//! the other.

use crate::comments;
use crate::occurrence::{self, Occurrence};
use rustc_hash::{FxHashMap, FxHashSet};
use sal_sema::hir::{Claim, Decl};
use sal_sema::{Database, DeclId, DeclKind, File, Origin, Res, StateVar};

/// `file`, and the files that use or are used by it, through any number of steps.
pub(crate) fn related_files(db: &Database, workspace: &[File], file: File) -> Vec<File> {
    let used_by = |file| {
        let named = comments::contexts_named(db, file).into_iter().filter(move |it| *it != file);
        let mut seen = FxHashSet::default();
        named.chain([file]).flat_map(|it| db.files_used_by(it)).filter(|it| seen.insert(*it)).collect::<Vec<File>>()
    };
    let mut files = used_by(file);
    let mut others: Vec<_> = workspace.iter().map(|&it| used_by(it)).collect();
    let mut seen: FxHashSet<File> = files.iter().copied().collect();
    while let Some(index) =
        others.iter().position(|used| used.iter().any(|it| seen.contains(it) && !db.is_library(*it)))
    {
        files.extend(others.remove(index).into_iter().filter(|it| seen.insert(*it)));
    }
    files
}

/// The occurrences in `files` that must be spelt as `start` is.
pub(crate) fn namesakes<'db>(db: &'db Database, files: &[File], start: &Occurrence<'db>) -> Vec<Occurrence<'db>> {
    if let Res::Context(context) = start.res {
        // Others know it by the name of its file.
        let names = [db.context_name(context), db.path(context).file_stem().and_then(|it| it.to_str())];
        let found = files.iter().flat_map(|&file| occurrence::in_file(db, file, |it| names.contains(&Some(it))));
        return found.filter(|it| it.res == start.res).collect();
    }
    let stem = start.stem().0;
    let wanted = |text: &str| text.strip_prefix(stem).is_some_and(|rest| matches!(rest, "" | "dot" | "?"));
    let mut found: Vec<_> = files.iter().flat_map(|&file| occurrence::in_file(db, file, wanted)).collect();
    found.retain(|it| it.stem().0 == stem);
    if matches!(start.res, Res::Builtin(_) | Res::BuiltinType(_)) {
        found.retain(|it| it.res == start.res);
    } else {
        let mut origins: FxHashSet<Origin> = start.origins(db).into_iter().collect();
        if start.state_var(db).is_some() || matches!(start.res, Res::Field(_)) {
            add_connected(db, files, stem, &mut origins);
        }
        found.retain(|it| it.origins(db).iter().any(|origin| origins.contains(origin)));
    }
    found
}

fn decls_with_modules(db: &Database, files: &[File]) -> impl Iterator<Item = DeclId> {
    let decls = files.iter().flat_map(|&file| db.decls(file)).copied();
    decls.filter(|&it| matches!(db.kind_of(it), DeclKind::Module | DeclKind::Assertion))
}

/// Adds the declarations of the variables and fields called `name` that something ties to one of `origins`.
fn add_connected(db: &Database, files: &[File], name: &str, origins: &mut FxHashSet<Origin>) {
    let mut neighbours: FxHashMap<Origin, Vec<Origin>> = FxHashMap::default();
    let mut connect = |group: &[Origin]| {
        for pair in group.windows(2) {
            neighbours.entry(pair[0]).or_default().push(pair[1]);
            neighbours.entry(pair[1]).or_default().push(pair[0]);
        }
    };
    for decl in decls_with_modules(db, files) {
        let (body, checked) = (db.body(decl), db.checked(decl));
        let origins_in =
            |module| checked.interface(module).and_then(|it| it.get(name)).map_or(&[][..], |it| &it.origins);
        body.modules().for_each(|(module, _)| connect(origins_in(module)));
        if let Decl::Assertion { module, claim: Claim::Implements(specification) } = body.decl {
            connect(&[origins_in(module), origins_in(specification)].concat());
        }
    }
    for decl in files.iter().flat_map(|&file| occurrence::all_decls(db, file)) {
        db.checked(decl).field_links().iter().for_each(|pair| connect(pair));
    }
    let mut pending: Vec<Origin> = origins.iter().copied().collect();
    while let Some(origin) = pending.pop() {
        pending.extend(neighbours.remove(&origin).into_iter().flatten().filter(|it| origins.insert(*it)));
    }
}

/// One occurrence of each variable that a `RENAME` has made from one of `namesakes`, or has made one of them from.
pub(crate) fn across_renames<'db>(
    db: &'db Database,
    files: &[File],
    namesakes: &[Occurrence<'db>],
) -> Vec<Occurrence<'db>> {
    let vars: Vec<&StateVar> = namesakes.iter().filter_map(|it| it.state_var(db)).collect();
    if vars.is_empty() {
        return Vec::new();
    }
    let own: FxHashSet<Origin> = vars.iter().flat_map(|it| it.origins.iter().copied()).collect();
    let mut others: FxHashSet<Origin> = FxHashSet::default();
    for decl in decls_with_modules(db, files) {
        let checked = db.checked(decl);
        for var in db.body(decl).modules().filter_map(|(module, _)| checked.interface(module)).flat_map(|it| it.vars())
        {
            if var.renamed_from.iter().any(|it| own.contains(it)) {
                others.extend(var.origins.first());
            } else if !var.renamed_from.is_empty() && var.origins.iter().any(|it| own.contains(it)) {
                others.extend(var.renamed_from.iter());
            }
        }
    }
    let spans = others.difference(&own).map(|&it| db.span_of(it));
    spans.filter_map(|it| occurrence::at(db, it.file, it.range.start())).collect()
}
