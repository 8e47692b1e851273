//! Go to definition, references and highlights.

use crate::occurrence::{self, Occurrence};
use crate::{Location, Reference, search};
use rustc_hash::FxHashSet;
use sal_sema::{Database, File, Res};
use sal_syntax::TextSize;

/// Where the name at `offset` is declared.
///
/// A state variable has a declaration in each module that it connects: its writer's comes first, and those of what
/// was renamed to it come last. Built-in names have none.
pub fn definition(db: &Database, file: File, offset: TextSize) -> Vec<Location> {
    let Some(start) = occurrence::at(db, file, offset) else { return Vec::new() };
    let mut origins = start.origins(db);
    origins.extend(start.state_var(db).iter().flat_map(|it| it.renamed_from.iter()));
    if let Res::Symbol(symbol, _) = start.res {
        origins.extend(db.origin_of(symbol));
    }
    let mut seen = FxHashSet::default();
    let spans = origins.into_iter().map(|it| db.span_of(it));
    let mut spans: Vec<_> = spans.filter(|it| !db.is_library(it.file) && seen.insert(*it)).collect();
    if spans.len() > 1 {
        spans.retain(|it| (it.file, it.range) != (file, start.range));
    }
    spans
}

/// Every occurrence of what the name at `offset` stands for, also under the names that `RENAME` gives it.
pub fn references(db: &Database, workspace: &[File], file: File, offset: TextSize) -> Vec<Reference> {
    let Some(start) = occurrence::at(db, file, offset) else { return Vec::new() };
    let files = search::related_files(db, workspace, file);
    let mut found = search::namesakes(db, &files, &start);
    let mut seen: FxHashSet<_> = found.iter().map(|it| (it.file, it.range)).collect();
    for other in search::across_renames(db, &files, &found) {
        if !seen.contains(&(other.file, other.range)) {
            found.extend(
                search::namesakes(db, &files, &other).into_iter().filter(|it| seen.insert((it.file, it.range))),
            );
        }
    }
    found.retain(|it| !db.is_library(it.file));
    found.sort_by_key(|it| (db.path(it.file), it.range.start()));
    found.iter().map(|it| reference(db, it)).collect()
}

/// The occurrences in `file` of the name at `offset`.
pub fn highlights(db: &Database, file: File, offset: TextSize) -> Vec<Reference> {
    let Some(start) = occurrence::at(db, file, offset) else { return Vec::new() };
    search::namesakes(db, &[file], &start).iter().map(|it| reference(db, it)).collect()
}

fn reference(db: &Database, occurrence: &Occurrence) -> Reference {
    Reference { location: Location { file: occurrence.file, range: occurrence.range }, access: occurrence.access(db) }
}
