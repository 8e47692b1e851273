//! Errors that may hide a use of the name that is being renamed.

use super::{RenameError, place, stem};
use crate::occurrence::{self, Occurrence, all_decls};
use rustc_hash::FxHashSet;
use sal_sema::{Database, DeclKind, File, Res};
use sal_syntax::{SyntaxKind as K, TextRange, tokenize};

/// `related` are the files in which `namesakes` were sought.
pub(super) fn check(
    db: &Database,
    workspace: &[File],
    related: &[File],
    start: &Occurrence,
    namesakes: &[Occurrence],
) -> Result<(), RenameError> {
    let (name, found) = (start.stem().0, namesakes.iter().map(|it| (it.file, it.range)).collect::<FxHashSet<_>>());
    let is_spelt_so = |text: &str| text == name || namesakes.first().is_some_and(|it| it.text == text);
    // No other declaration can see a bound variable or a label.
    let is_local = matches!(start.res, Res::Local(_) | Res::None);
    let reach = start.place.filter(|_| is_local).map(|it| db.range(it.decl, sal_sema::hir::Node::Decl));
    let is_left = |file: File, range: TextRange| {
        !found.contains(&(file, range)) && reach.is_none_or(|it| file == start.file && it.contains_range(range))
    };

    // A syntax error may also hide that a file uses one of these contexts.
    let contexts: FxHashSet<&str> = related.iter().map(|&it| stem(db.path(it))).collect();
    let others = workspace.iter().filter(|&&it| db.text(it).contains(name) && !related.contains(&it));
    let others = others.filter(|&&it| words(db, it).any(|range| contexts.contains(&db.text(it)[range])));
    for &file in related.iter().chain(others).filter(|&&it| !db.parse(it).errors().is_empty()) {
        if let Some(range) = words(db, file).find(|&it| is_spelt_so(&db.text(file)[it]) && is_left(file, it)) {
            return Err(RenameError::Unparsed(place(db, file, range)));
        }
    }

    let mut left: Vec<_> = related.iter().flat_map(|&file| occurrence::in_file(db, file, is_spelt_so)).collect();
    left.retain(|it| is_left(it.file, it.range));
    if let Some(unknown) = left.iter().find(|it| it.res == Res::None && it.origins(db).is_empty()) {
        return Err(RenameError::Unresolved(place(db, unknown.file, unknown.range)));
    }

    // A composition or an expression with an error may have been meant to tie two of these together.
    let is_field = |it: &Occurrence| matches!(it.res, Res::Field(_));
    let can_be_tied = |it: &Occurrence| is_field(it) || it.state_var(db).is_some();
    if can_be_tied(start) && left.iter().any(can_be_tied) {
        let can_tie = |kind| is_field(start) || matches!(kind, DeclKind::Module | DeclKind::Assertion);
        let mut decls = related.iter().flat_map(|&file| all_decls(db, file));
        if let Some(broken) = decls.find(|&it| can_tie(db.kind_of(it)) && db.checked(it).has_error()) {
            return Err(RenameError::Unresolved(place(db, db.file_of(broken), db.name_range(broken))));
        }
    }
    Ok(())
}

fn words(db: &Database, file: File) -> impl Iterator<Item = TextRange> {
    tokenize(db.text(file)).filter(|it| it.0 == K::Ident).map(|it| it.1)
}
