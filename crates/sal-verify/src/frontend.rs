//! What can be told of a file without lowering it: its diagnostics, its settings and the files that it reads.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::path::PathBuf;

use sal_sema::{Code, Database, File};

use crate::outline::Outline;
use crate::settings::Settings;
use crate::sources::Sources;
use crate::{Diagnostic, Request};

/// The errors and warnings of `file` and of the contexts that it uses.
pub fn front_end_diagnostics(db: &Database, file: File, request: &Request) -> Vec<Diagnostic> {
    let sources = Sources::new(db, file, request);
    let diagnostics = db.files_used_by(file).into_iter().flat_map(|used| db.diagnostics(used));
    let copyguard = LazyCell::new(|| file_settings(db, file, request).copyguard == Some(true));
    let diagnostics = diagnostics.filter(|diagnostic| diagnostic.code != Code::StartOnlyGuard || !*copyguard);
    diagnostics.map(|diagnostic| sources.diagnostic(diagnostic)).collect()
}

/// What is wrong with the directives of `file`, with its instances and with its `salcheck.toml`. It lowers nothing.
pub fn settings_diagnostics(db: &Database, file: File, request: &Request) -> Vec<Diagnostic> {
    let sources = Sources::new(db, file, request);
    let outline = Outline::new(&sources, &request.settings);
    let layers = outline.assertions.iter().map(|assertion| &assertion.layer).chain([&outline.file]);
    let instances: BTreeSet<&str> = layers.flat_map(|layer| outline.instances(&layer.settings)).flatten().collect();
    let faults = instances.into_iter().filter_map(|actuals| db.instance(file, actuals).err());
    outline.diagnostics.iter().cloned().chain(faults.map(|fault| sources.diagnostic(fault))).collect()
}

/// The settings that hold for `file` as a whole.
pub fn file_settings(db: &Database, file: File, request: &Request) -> Settings {
    Outline::new(&Sources::new(db, file, request), &request.settings).file.settings
}

/// Every file that a request about `file` reads, whichever of its instances it is about.
pub fn files_read(db: &Database, file: File, request: &Request) -> BTreeSet<PathBuf> {
    let sources = Sources::new(db, file, request);
    Outline::new(&sources, &request.settings).files_read(&sources)
}
