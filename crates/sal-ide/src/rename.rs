//! Renaming that cannot change what a model means: it is tried on a copy, where every name must resolve as before.

use crate::occurrence::{self, Occurrence, all_decls};
use crate::{TextEdit, search};
use rustc_hash::FxHashMap;
use sal_sema::hir::NameId;
use sal_sema::{Database, DeclId, File, Res};
use sal_syntax::{SyntaxKind as K, TextRange, TextSize, is_identifier};
use std::fmt;
use std::path::{Path, PathBuf};

/// Why a name cannot be renamed. `Display` gives a message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RenameError {
    NoName,
    BuiltIn,
    Context,
    InvalidName(String),
    /// The old name stands in text that could not be parsed, at this place.
    Unparsed(String),
    /// The new name would change a meaning at this place.
    Conflict(String),
}

impl fmt::Display for RenameError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NoName => f.write_str("there is no declared name here"),
            Self::BuiltIn => f.write_str("a built-in name cannot be renamed"),
            Self::Context => f.write_str("a context is found by the name of its file, so rename both by hand"),
            Self::InvalidName(name) => write!(f, "`{name}` is a keyword, or not a name"),
            Self::Unparsed(place) => write!(f, "a syntax error hides a use of this name at {place}; mend it first"),
            Self::Conflict(place) => {
                write!(f, "the new name would clash with another, or change a meaning, at {place}")
            }
        }
    }
}

impl std::error::Error for RenameError {}

/// The part of the name at `offset` that a rename replaces.
pub fn prepare_rename(db: &Database, file: File, offset: TextSize) -> Result<TextRange, RenameError> {
    Ok(renamable(db, file, offset)?.stem().1)
}

fn renamable(db: &Database, file: File, offset: TextSize) -> Result<Occurrence<'_>, RenameError> {
    let start = occurrence::at(db, file, offset).ok_or(RenameError::NoName)?;
    match (start.res, start.origins(db).first()) {
        (Res::Builtin(_) | Res::BuiltinType(_), _) => Err(RenameError::BuiltIn),
        (_, Some(origin)) if db.is_library(db.file_of(origin.decl)) => Err(RenameError::BuiltIn),
        (Res::Context(_), _) => Err(RenameError::Context),
        (_, None) => Err(RenameError::NoName),
        _ => Ok(start),
    }
}

/// The edits, in the order of the text, that rename what the name at `offset` stands for.
///
/// A state variable is renamed in all modules that it connects, with its derivative; a constructor with its
/// recognizer; an assertion also in proof scripts and directives.
pub fn rename(
    db: &Database,
    workspace: &[File],
    file: File,
    offset: TextSize,
    new_name: &str,
) -> Result<Vec<(File, Vec<TextEdit>)>, RenameError> {
    let start = renamable(db, file, offset)?;
    if !is_identifier(new_name) {
        return Err(RenameError::InvalidName(new_name.to_owned()));
    }
    let mut files = search::related_files(db, workspace, file);
    files.retain(|it| !db.is_library(*it));
    if let Some(place) = files.iter().find_map(|&file| unparsed_use(db, file, start.stem().0)) {
        return Err(RenameError::Unparsed(place));
    }
    let edit = |it: &Occurrence| TextEdit { range: it.stem().1, text: new_name.to_owned() };
    let namesakes = search::namesakes(db, &files, &start);
    let edits: Vec<_> =
        namesakes.chunk_by(|a, b| a.file == b.file).map(|it| (it[0].file, it.iter().map(edit).collect())).collect();
    match first_changed_meaning(db, &files, &edits) {
        Some(place) => Err(RenameError::Conflict(place)),
        None => Ok(edits),
    }
}

fn unparsed_use(db: &Database, file: File, name: &str) -> Option<String> {
    let skipped = db.parse(file).syntax().descendants().filter(|it| it.kind() == K::Error);
    let mut tokens = skipped.flat_map(|it| it.children_with_tokens()).filter_map(|it| it.into_token());
    tokens.find(|it| it.text() == name).map(|it| place(db, file, it.text_range()))
}

fn place(db: &Database, file: File, range: TextRange) -> String {
    let line = db.line_index(file).line_col(range.start()).line + 1;
    format!("{}:{line}", db.path(file).file_name().unwrap_or_default().display())
}

fn first_changed_meaning(db: &Database, files: &[File], edits: &[(File, Vec<TextEdit>)]) -> Option<String> {
    let mut copy = Database::new();
    let directories: Vec<PathBuf> = files.iter().filter_map(|&it| db.path(it).parent().map(Path::to_owned)).collect();
    copy.set_search_path(&[], &directories);
    let copies: Vec<File> = files.iter().map(|&it| copy.set_text(db.path(it), db.text(it).to_owned())).collect();
    let before = meanings(&copy, &copies);
    for (file, edits) in edits {
        copy.set_text(db.path(*file), apply(db.text(*file), edits));
    }
    let after = meanings(&copy, &copies);
    let changed = (0..before.len().max(after.len()))
        .find(|&it| before.get(it).map(|it| &it.0) != after.get(it).map(|it| &it.0))?;
    let (_, file, range) = after.get(changed).or(after.last())?;
    Some(place(&copy, *file, *range))
}

fn apply(text: &str, edits: &[TextEdit]) -> String {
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
    let mut meanings = Vec::new();
    for decl in decls {
        let file = db.file_of(decl);
        for name in occurrence::in_decl(db, decl, |_| true) {
            let origins = name.origins(db).iter().map(|it| (numbers.get(&it.decl).copied(), it.name)).collect();
            meanings.push((Meaning::Name(std::mem::discriminant(&name.res), origins), file, name.range));
        }
        for (module, _) in db.body(decl).modules() {
            let count = db.checked(decl).interface(module).map_or(0, |it| it.vars().len());
            meanings.push((Meaning::Variables(count), file, db.range(decl, module)));
        }
    }
    let errors = files.iter().flat_map(|&file| db.diagnostics(file)).filter(|it| it.is_error());
    meanings.extend(errors.map(|it| (Meaning::Error(it.code), it.file, it.range)));
    meanings
}
