//! Which `salcheck.toml` governs a model.

use std::path::{Component, Path, PathBuf};

pub use sal_sema::PROJECT_FILE;

/// The `salcheck.toml` that governs `model`: the one in its folder, or else the nearest above.
pub fn project_file(model: &Path) -> Option<PathBuf> {
    let model = model.is_absolute().then(|| normalise(model))?;
    model.ancestors().skip(1).map(|folder| folder.join(PROJECT_FILE)).find(|path| path.is_file())
}

/// Resolves `.` and `..` without asking the file system.
pub(super) fn normalise(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => drop(normal.pop()),
            Component::CurDir => {}
            other => normal.push(other),
        }
    }
    normal
}
