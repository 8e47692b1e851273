//! Finding models, and replacing files safely.

use std::collections::HashSet;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use sal_verify::{Diagnostic, Location, Severity};

pub fn is_model(path: &Path) -> bool {
    path.extension().is_some_and(|extension| ["sal", "hsal"].iter().any(|ours| extension.eq_ignore_ascii_case(ours)))
}

pub fn error(code: &str, path: &Path, message: impl Into<String>) -> Diagnostic {
    Diagnostic::new(Severity::Error, code, Location::whole(path), message)
}

/// The files named, and the models in the folders named, each once. Hidden files and those that an `.ignore` or
/// `.gitignore` within the folder lists are left out.
pub fn find_models(paths: &[PathBuf]) -> (Vec<PathBuf>, Vec<Diagnostic>) {
    let (mut models, mut errors) = (Vec::new(), Vec::new());
    for path in paths {
        if !path.is_dir() {
            models.push(path.clone());
            continue;
        }
        let before = (models.len(), errors.len());
        let mut walk = ignore::WalkBuilder::new(path);
        walk.parents(false).git_global(false).git_exclude(false).require_git(false).sort_by_file_name(Ord::cmp);
        for entry in walk.build() {
            match entry {
                Ok(entry) if is_model(entry.path()) && !entry.path().is_dir() => models.push(entry.into_path()),
                Ok(_) => {}
                Err(cause) => errors.push(error("unreadable", path, format!("cannot search this folder: {cause}"))),
            }
        }
        if (models.len(), errors.len()) == before {
            errors.push(error("no-models", path, "this folder has no .sal or .hsal file"));
        }
    }
    let mut seen = HashSet::new();
    models.retain(|path| seen.insert(fs::canonicalize(path).unwrap_or_else(|_| path.clone())));
    (models, errors)
}

/// Gives `path` its new content or leaves it as it was. Links and permissions are kept.
pub fn replace(path: &Path, content: &[u8]) -> io::Result<()> {
    let write = || {
        let existing = fs::metadata(path).ok();
        if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
            // Such as /dev/stdout, which must not be replaced.
            return fs::write(path, content);
        }
        if existing.as_ref().is_some_and(|metadata| metadata.permissions().readonly()) {
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, "the file is read-only"));
        }
        let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let folder = target.parent().unwrap_or(&target);
        let mut file = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
        file.as_file_mut().write_all(content)?;
        if let Some(metadata) = existing {
            file.as_file().set_permissions(metadata.permissions())?;
        }
        file.as_file().sync_all()?;
        file.persist(&target).map(drop).map_err(|error| error.error)
    };
    write().map_err(|error| io::Error::new(error.kind(), format!("cannot write {}: {error}", path.display())))
}
