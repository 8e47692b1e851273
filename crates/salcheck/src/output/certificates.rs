//! `--certificate`: one file for each proof.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;

use sal_verify::AssertionResult;

use crate::door::{Door, Kind, seal};

/// The most characters of a file's stem.
const LONGEST: usize = 120;

/// Writes the certificates of `results` into `folder`, and tells each result where its own is.
pub fn write(folder: &Path, results: &mut [AssertionResult], door: &Door) -> io::Result<()> {
    std::fs::create_dir_all(folder)
        .map_err(|error| io::Error::new(error.kind(), format!("cannot write {}: {error}", folder.display())))?;
    let mut taken = BTreeSet::new();
    for result in results {
        let Some(text) = result.certificate_text.take() else { continue };
        let stem = stem(result);
        let mut names = (1..).map(|number| if number == 1 { stem.clone() } else { format!("{stem}.{number}") });
        // Some file systems take no notice of case.
        let name = names.find(|name| taken.insert(name.to_lowercase())).expect("there are only so many results");
        let path = folder.join(name + ".smt2");
        door.open(&path)?.write(seal(Kind::SmtLib, &text).as_bytes())?;
        result.certificate = Some(path.to_string_lossy().into_owned());
    }
    Ok(())
}

/// Such as `lock.mutex`, or `lock.3_5.mutex` for the instance `3, 5`.
fn stem(result: &AssertionResult) -> String {
    let context = result.location.file.file_stem().unwrap_or_default().to_string_lossy();
    let parts = [Some(&*context), result.instance.as_deref(), Some(&result.assertion)].into_iter().flatten();
    let plain = |part: &str| {
        let words = part.split(|it: char| !it.is_ascii_alphanumeric() && it != '-').filter(|word| !word.is_empty());
        words.collect::<Vec<_>>().join("_")
    };
    let stem: String = parts.map(plain).collect::<Vec<_>>().join(".").chars().take(LONGEST).collect();
    stem.trim_start_matches(['.', '-']).to_owned()
}
