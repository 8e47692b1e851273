//! Renaming that is whole and cannot change what a model means, or else refuses.

mod doubts;
mod project;
mod trial;

use crate::occurrence::{self, Occurrence};
use crate::{TextEdit, search};
use sal_sema::{Database, File, Res};
use sal_syntax::{TextRange, TextSize, is_identifier};
use std::fmt;
use std::path::{Path, PathBuf};

/// Why a name cannot be renamed. `Display` gives a message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RenameError {
    NoName,
    BuiltIn,
    InvalidName(String),
    /// A context's file would take the name of this one.
    FileExists(String),
    /// The old name stands in a file that could not be parsed, at this place.
    Unparsed(String),
    /// An error at this place leaves it open whether some name is the one to rename.
    Unresolved(String),
    /// The setting at this place also stands for a name in this other model.
    SharedSetting(String, String),
    /// The fairness at this place also goes to another command or module of that name.
    SharedFairness(String),
    /// The new name would change a meaning at this place.
    Conflict(String),
}

impl fmt::Display for RenameError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NoName => f.write_str("there is no declared name here"),
            Self::BuiltIn => f.write_str("a built-in name cannot be renamed"),
            Self::InvalidName(name) => write!(f, "`{name}` is a keyword, or not a name"),
            Self::FileExists(path) => write!(f, "a context is found by the name of its file, and {path} exists"),
            Self::Unparsed(place) => write!(f, "a syntax error hides a use of this name at {place}; mend it first"),
            Self::Unresolved(place) => write!(f, "the error at {place} may hide a use of this name; mend it first"),
            Self::SharedSetting(place, other) => {
                write!(f, "the setting at {place} also applies to that name in {other}; give each file its own first")
            }
            Self::SharedFairness(place) => {
                write!(
                    f,
                    "the fairness at {place} also goes to another of that name; write `module.label` for each first"
                )
            }
            Self::Conflict(place) => {
                write!(f, "the new name would clash with another, or change a meaning, at {place}")
            }
        }
    }
}

impl std::error::Error for RenameError {}

/// Where a rename looks for uses.
pub struct Workspace<'a> {
    pub models: &'a [File],
    /// The `salcheck.toml` that governs a model.
    pub settings_of: &'a dyn Fn(&Path) -> Option<PathBuf>,
}

#[derive(Debug, Default)]
pub struct Renaming {
    /// Those of each file are in the order of its text.
    pub edits: Vec<(File, Vec<TextEdit>)>,
    /// A context's file, and its path after the edits.
    pub moved: Option<(File, PathBuf)>,
}

/// The part of the name at `offset` that a rename replaces.
pub fn prepare_rename(db: &Database, file: File, offset: TextSize) -> Result<TextRange, RenameError> {
    Ok(renamable(db, file, offset)?.stem().1)
}

fn renamable(db: &Database, file: File, offset: TextSize) -> Result<Occurrence<'_>, RenameError> {
    let start = occurrence::at(db, file, offset).ok_or(RenameError::NoName)?;
    match (start.res, start.origins(db).first()) {
        (Res::Builtin(_) | Res::BuiltinType(_), _) => Err(RenameError::BuiltIn),
        (_, Some(origin)) if db.is_library(db.file_of(origin.decl)) => Err(RenameError::BuiltIn),
        (_, None) => Err(RenameError::NoName),
        _ => Ok(start),
    }
}

/// Renames what the name at `offset` stands for, in code, proof scripts, directives and `salcheck.toml`.
///
/// A state variable is renamed in all modules that it connects, with its derivative; a constructor with its
/// recognizer; a context with its file.
pub fn rename(
    db: &Database,
    workspace: &Workspace,
    file: File,
    offset: TextSize,
    new_name: &str,
) -> Result<Renaming, RenameError> {
    let start = renamable(db, file, offset)?;
    let moved = match start.res {
        // A document that is not on disk has a path that no context can have.
        Res::Context(file) if is_identifier(stem(db.path(file))) || db.path(file).exists() => {
            let extension = db.path(file).extension().unwrap_or_default().display();
            Some((file, db.path(file).with_file_name(format!("{new_name}.{extension}"))))
        }
        _ => None,
    };
    rename_from(db, workspace, &start, new_name, moved.filter(|(file, path)| db.path(*file) != path))
}

/// The edits that keep every model as it is when `file` gets the name `to`, in the same folder.
pub fn rename_file(db: &Database, workspace: &Workspace, file: File, to: &Path) -> Result<Renaming, RenameError> {
    let moved = Some((file, to.to_owned()));
    if stem(to) == stem(db.path(file)) {
        let renaming = Renaming { edits: project::key_edits(db, workspace, file, to)?, moved };
        let files = models(db, workspace, file);
        // Only HybridSAL can use HybridSAL. The file itself may change its meaning: that is what it is renamed for.
        let user = files.iter().find(|&&it| !db.is_hybrid(it) && it != file && db.files_used_by(it).contains(&file));
        return match user.filter(|_| to.extension().is_none_or(|it| it != "sal")) {
            Some(&user) => Err(RenameError::Conflict(place(db, user, db.name_range(db.header(user))))),
            None => Ok(renaming),
        };
    }
    let start = occurrence::at(db, file, db.name_range(db.header(file)).start());
    let start = start.filter(|it| it.res == Res::Context(file)).ok_or(RenameError::NoName)?;
    rename_from(db, workspace, &start, stem(to), moved)
}

fn stem(path: &Path) -> &str {
    path.file_stem().and_then(|it| it.to_str()).unwrap_or_default()
}

fn models(db: &Database, workspace: &Workspace, file: File) -> Vec<File> {
    let mut files = search::related_files(db, workspace.models, file);
    files.retain(|it| !db.is_library(*it));
    files
}

fn rename_from(
    db: &Database,
    workspace: &Workspace,
    start: &Occurrence,
    new_name: &str,
    moved: Option<(File, PathBuf)>,
) -> Result<Renaming, RenameError> {
    if !is_identifier(new_name) || moved.is_some() && !new_name.starts_with(|it: char| it.is_alphabetic() || it == '_')
    {
        return Err(RenameError::InvalidName(new_name.to_owned()));
    }
    let home = start.origins(db).first().map_or(start.file, |it| db.file_of(it.decl));
    let mut files = models(db, workspace, start.file);
    files.extend(models(db, workspace, home).into_iter().filter(|it| !files.contains(it)).collect::<Vec<_>>());
    if let Some((file, _)) = moved {
        let rivals = files.iter().filter_map(|&it| db.find_context(it, new_name));
        let hybrid = db.file(&db.path(file).with_file_name(format!("{new_name}.hsal")));
        let mut rivals = rivals.chain(db.read_error(hybrid).is_none().then_some(hybrid));
        // Some file systems find the file itself under a name that differs in case.
        let is_itself =
            |it: File| it == file || new_name.eq_ignore_ascii_case(stem(db.path(file))) && db.text(it) == db.text(file);
        if let Some(rival) = rivals.find(|it| !is_itself(*it)) {
            return Err(RenameError::FileExists(db.path(rival).display().to_string()));
        }
    }
    let namesakes = search::namesakes(db, &files, start);
    doubts::check(db, workspace.models, &files, start, &namesakes)?;
    check_fairness(db, &files, &namesakes)?;
    let edit = |it: &Occurrence| TextEdit { range: it.stem().1, text: new_name.to_owned() };
    let edits = namesakes.chunk_by(|a, b| a.file == b.file).map(|it| (it[0].file, it.iter().map(edit).collect()));
    let mut renaming = Renaming { edits: edits.collect(), moved };
    if let Some(place) = trial::first_changed_meaning(db, &files, &renaming) {
        return Err(RenameError::Conflict(place));
    }
    let mut settings = project::name_edits(db, workspace, &namesakes, new_name)?;
    if let Some((file, to)) = &renaming.moved {
        settings.extend(project::key_edits(db, workspace, *file, to)?);
    }
    for (file, edits) in settings {
        match renaming.edits.iter_mut().find(|it| it.0 == file) {
            Some((_, known)) => known.extend(edits),
            None => renaming.edits.push((file, edits)),
        }
    }
    renaming.edits.iter_mut().for_each(|(_, edits)| edits.sort_by_key(|it| it.range.start()));
    Ok(renaming)
}

/// Refuses if a word of a directive stands for one of `namesakes`, and for something else too.
fn check_fairness(db: &Database, files: &[File], namesakes: &[Occurrence]) -> Result<(), RenameError> {
    let origins: Vec<_> = namesakes.iter().flat_map(|it| it.origins(db)).collect();
    let is_renamed = |it: &Occurrence| it.origins(db).iter().any(|origin| origins.contains(origin));
    let named: Vec<_> = files.iter().flat_map(|&file| occurrence::in_fairness(db, file)).collect();
    let mut words = named.chunk_by(|a, b| (a.file, a.range) == (b.file, b.range));
    match words.find(|word| word.iter().any(is_renamed) && !word.iter().all(is_renamed)) {
        Some(word) => Err(RenameError::SharedFairness(place(db, word[0].file, word[0].range))),
        None => Ok(()),
    }
}

fn place(db: &Database, file: File, range: TextRange) -> String {
    let line = db.line_index(file).line_col(range.start()).line + 1;
    format!("{}:{line}", db.path(file).file_name().unwrap_or_default().display())
}
