//! Hashes the whole build, so that none reads the cache of another.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{fs, io};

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
    let mut sources = vec![PathBuf::from("../../Cargo.lock"), PathBuf::from("../../Cargo.toml")];
    for member in fs::read_dir("..")? {
        let member = member?.path();
        sources.extend(["Cargo.toml", "build.rs", "library", "src"].map(|part| member.join(part)));
    }
    sources.sort();
    for path in sources.iter().filter(|path| path.exists()) {
        println!("cargo::rerun-if-changed={}", path.display());
        hash_tree(path, &mut hasher)?;
    }
    println!("cargo::rustc-env=SALCHECK_BUILD={}+{:016x}", env!("CARGO_PKG_VERSION"), hasher.finish());
    Ok(())
}
