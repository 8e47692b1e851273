mod diagnostics;
mod incremental;
mod manual;

use sal_sema::{Database, File};
use std::path::Path;

/// A database that sees only these files, and the first of them.
fn open(mut db: Database, files: &[(&str, &str)]) -> (Database, File) {
    db.set_search_path(&[], &[]);
    let files: Vec<File> = files.iter().map(|(name, text)| db.set_text(&path(name), text.to_string())).collect();
    (db, files[0])
}

fn path(name: &str) -> std::path::PathBuf {
    Path::new("no such folder").join(name)
}
