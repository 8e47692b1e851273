//! Finding models.

use std::collections::{HashSet, VecDeque};
use std::fs;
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
    let (mut models, mut diagnostics) = (Vec::new(), Vec::new());
    for path in paths {
        if path.is_dir() {
            let found = search(path, &mut diagnostics);
            if found.is_empty() && !diagnostics.iter().any(|it| it.location.file == *path) {
                diagnostics.push(error("no-models", path, "this folder has no .sal or .hsal file"));
            }
            models.extend(found);
        } else {
            models.push(path.clone());
        }
    }
    let mut seen = HashSet::new();
    models.retain(|path| seen.insert(real(path)));
    (models, diagnostics)
}

fn real(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}

/// Linked folders come last, so that a model goes by its own path, and has that path's settings, where it can.
fn search(root: &Path, diagnostics: &mut Vec<Diagnostic>) -> Vec<PathBuf> {
    let skipped = |link: &Path, cause| Diagnostic {
        severity: Severity::Warning,
        ..error("skipped-link", link, format!("this link is not followed, because it leads {cause}"))
    };
    let (mut models, mut searched) = (Vec::new(), HashSet::new());
    let mut folders = VecDeque::from([root.to_owned()]);
    while let Some(folder) = folders.pop_front() {
        if searched.contains(&real(&folder)) {
            continue;
        }
        if folder != root && real(root).starts_with(real(&folder)) {
            diagnostics.push(skipped(&folder, "to a folder that holds the one being searched"));
            continue;
        }
        let mut walk = ignore::WalkBuilder::new(&folder);
        walk.parents(false).git_global(false).git_exclude(false).require_git(false).sort_by_file_name(Ord::cmp);
        for entry in walk.build() {
            match entry {
                Ok(entry) if entry.path().is_dir() => match entry.depth() > 0 && entry.path_is_symlink() {
                    true => folders.push_back(entry.into_path()),
                    false => drop(searched.insert(real(entry.path()))),
                },
                Ok(entry) if is_model(entry.path()) => models.push(entry.into_path()),
                Ok(entry) if !entry.path().exists() => diagnostics.push(skipped(entry.path(), "nowhere")),
                Ok(_) => {}
                Err(cause) => {
                    diagnostics.push(error("unreadable", root, format!("cannot search this folder: {cause}")))
                }
            }
        }
    }
    models
}
