//! Trying a rename on a copy of the files, where every name must resolve as before.

use super::{Renaming, place};
use crate::TextEdit;
use crate::occurrence::{self, Occurrence, all_decls};
use rustc_hash::FxHashMap;
use sal_sema::hir::NameId;
use sal_sema::{Database, DeclId, File, Res};
use sal_syntax::TextRange;
use std::path::{Path, PathBuf};

pub(super) fn first_changed_meaning(db: &Database, files: &[File], renaming: &Renaming) -> Option<String> {
    let mut copy = Database::new();
    let directories: Vec<PathBuf> = files.iter().filter_map(|&it| db.path(it).parent().map(Path::to_owned)).collect();
    copy.set_search_path(&[], &directories);
    let mut copies: Vec<File> = files.iter().map(|&it| copy.set_text(db.path(it), db.text(it).to_owned())).collect();
    let before = meanings(&copy, &copies);
    for (&file, copied) in files.iter().zip(&mut copies) {
        let edits = renaming.edits.iter().find(|it| it.0 == file).map_or(&[][..], |it| &it.1);
        let path = renaming.moved.as_ref().filter(|it| it.0 == file).map_or(db.path(file), |it| &it.1);
        *copied = copy.set_text(path, apply(db.text(file), edits));
    }
    let after = meanings(&copy, &copies);
    let changed = (0..before.len().max(after.len()))
        .find(|&it| before.get(it).map(|it| &it.0) != after.get(it).map(|it| &it.0))?;
    let (_, file, range) = after.get(changed).or(after.last())?;
    Some(place(&copy, *file, *range))
}

pub(super) fn apply(text: &str, edits: &[TextEdit]) -> String {
    let (mut result, mut done) = (String::new(), 0);
    for edit in edits {
        result += &text[done..edit.range.start().into()];
        result += &edit.text;
        done = edit.range.end().into();
    }
    result + &text[done..]
}

/// A fact about a model that does not depend on how its names are spelt.
#[derive(PartialEq)]
enum Meaning {
    /// A name's declarations, each by the number of its top-level declaration and its place there.
    Name(std::mem::Discriminant<Res>, Vec<(Option<usize>, NameId)>),
    /// How many variables a module has. It drops when two of them come to be connected.
    Variables(usize),
    Error(sal_sema::Code),
}

fn meanings(db: &Database, files: &[File]) -> Vec<(Meaning, File, TextRange)> {
    let decls: Vec<DeclId> = files.iter().flat_map(|&file| all_decls(db, file)).collect();
    let numbers: FxHashMap<DeclId, usize> = decls.iter().copied().zip(0..).collect();
    let meaning = |name: Occurrence| {
        let origins = name.origins(db).iter().map(|it| (numbers.get(&it.decl).copied(), it.name)).collect();
        (Meaning::Name(std::mem::discriminant(&name.res), origins), name.file, name.range)
    };
    let mut meanings = Vec::new();
    for decl in decls {
        let file = db.file_of(decl);
        meanings.extend(occurrence::in_decl(db, decl, |_| true).map(meaning));
        for (module, _) in db.body(decl).modules() {
            let count = db.checked(decl).interface(module).map_or(0, |it| it.vars().len());
            meanings.push((Meaning::Variables(count), file, db.range(decl, module)));
        }
    }
    meanings.extend(files.iter().flat_map(|&file| occurrence::in_fairness(db, file)).map(meaning));
    let errors = files.iter().flat_map(|&file| db.diagnostics(file)).filter(|it| it.is_error());
    meanings.extend(errors.map(|it| (Meaning::Error(it.code), it.file, it.range)));
    meanings
}
