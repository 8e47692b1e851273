//! Hashes the code that verdicts depend on, so that no build trusts the cached verdicts of a different one.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::{fs, io};

const CRATES: [&str; 8] = ["settings", "ir", "solver", "finite", "engines", "compose", "hybrid", "verify"];

fn hash_tree(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if path.is_file() {
        fs::read(path)?.hash(hasher);
        return Ok(());
    }
    let mut entries = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    entries.sort();
    entries.iter().try_for_each(|entry| hash_tree(entry, hasher))
}

fn main() -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    for name in CRATES {
        let sources = format!("../sal-{name}/src");
        println!("cargo::rerun-if-changed={sources}");
        hash_tree(Path::new(&sources), &mut hasher)?;
    }
    println!("cargo::rustc-env=SALCHECK_BUILD={}+{:016x}", env!("CARGO_PKG_VERSION"), hasher.finish());
    Ok(())
}
