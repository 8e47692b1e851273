//! The folders in which a project's `salcheck.toml` says that its contexts lie.

use std::path::{Path, PathBuf};

use toml::de::{DeTable, DeValue};

use super::{Db, File, ReadError, normalize};

pub const PROJECT_FILE: &str = "salcheck.toml";
pub const CONTEXT_PATH: &str = "context-path";

/// Those of the nearest project file above `from`. What is wrong with that file is reported with its other settings.
#[salsa::tracked]
pub(super) fn context_path(db: &dyn Db, from: File) -> Vec<PathBuf> {
    let db = db.files();
    let folders = db.path(from).ancestors().skip(1).filter(|folder| folder.is_absolute());
    let mut projects = folders.map(|folder| (folder, db.file(&folder.join(PROJECT_FILE))));
    let Some((folder, project)) = projects.find(|(_, it)| db.read_error(*it) != Some(&ReadError::NotFound)) else {
        return Vec::new();
    };
    let Ok(top) = DeTable::parse(db.text(project)) else { return Vec::new() };
    let entries = match top.get_ref().get(CONTEXT_PATH).map(|value| value.get_ref()) {
        Some(DeValue::Array(entries)) => entries.iter().map(|entry| entry.get_ref()).collect(),
        one => Vec::from_iter(one),
    };
    let relative = entries.into_iter().filter_map(DeValue::as_str).filter(|entry| is_relative_path(entry));
    relative.map(|entry| normalize(&folder.join(entry))).collect()
}

/// Whether joining it to a folder keeps that folder. A drive or a share would not.
pub fn is_relative_path(entry: &str) -> bool {
    use std::path::Component::{Prefix, RootDir};
    !matches!(Path::new(entry).components().next(), None | Some(Prefix(_) | RootDir))
}
