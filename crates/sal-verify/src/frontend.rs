//! The database's files and diagnostics, in this crate's terms.

use std::cell::{LazyCell, RefCell};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use sal_sema::{Code, Database, File};
use sal_syntax::TextRange;

use crate::outline::Outline;
use crate::settings::{Settings, project_file};
use crate::{Diagnostic, Location, Note, Request, Severity, Source};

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
    let outline = Outline::new(&sources, &request.settings);
    let layers = outline.assertions.iter().map(|assertion| &assertion.layer).chain([&outline.file]);
    let instances: BTreeSet<Option<&str>> = layers.flat_map(|layer| outline.instances(&layer.settings)).collect();
    instances.into_iter().flat_map(|instance| sources.files_read(instance)).collect()
}

/// The files that a request about `file` comes across.
pub(crate) struct Sources<'a> {
    pub db: &'a Database,
    pub file: File,
    pub project_file: Option<PathBuf>,
    shown_as: Option<&'a Path>,
    known: RefCell<FxHashMap<File, Arc<Source>>>,
}

impl<'a> Sources<'a> {
    pub fn new(db: &'a Database, file: File, request: &'a Request) -> Sources<'a> {
        let shown_as = request.shown_as.as_deref().map(|path| path.strip_prefix(".").unwrap_or(path));
        Sources { db, file, project_file: project_file(db.path(file)), shown_as, known: RefCell::default() }
    }

    pub fn get(&self, file: File) -> Arc<Source> {
        let read = || Arc::new(Source::new(self.shown_path(self.db.path(file)), self.db.text(file).into()));
        self.known.borrow_mut().entry(file).or_insert_with(read).clone()
    }

    pub fn location(&self, file: File, range: TextRange) -> Location {
        self.get(file).location(range)
    }

    /// The model, the contexts that it and the actuals of `instance` use, and its `salcheck.toml`.
    pub fn files_read(&self, instance: Option<&str>) -> Vec<PathBuf> {
        let db = self.db;
        let instance = instance.and_then(|actuals| db.instance(self.file, actuals).ok());
        let root = instance.map_or(self.file, |(declaration, _)| db.file_of(declaration));
        let mut contexts = db.files_used_by(root);
        contexts.retain(|&used| used != root && used != self.file && !db.is_library(used));
        let mut paths = vec![self.shown_path(db.path(self.file))];
        paths.extend(contexts.into_iter().map(|used| self.shown_path(db.path(used))));
        paths.extend(self.project_file.as_deref().map(|path| self.shown_path(path)));
        paths
    }

    /// `path` in the manner in which the user named the request's file.
    pub fn shown_path(&self, path: &Path) -> PathBuf {
        let Some(shown) = self.shown_as else { return path.to_owned() };
        let own = self.db.path(self.file);
        if path == own {
            return shown.to_owned();
        }
        let folders = own.ancestors().zip(shown.ancestors()).take_while(|(own, shown)| own.ends_with(shown));
        let mut relative = folders.skip(1).filter_map(|(own, shown)| Some(shown.join(path.strip_prefix(own).ok()?)));
        relative.next().unwrap_or_else(|| path.to_owned())
    }

    pub fn diagnostic(&self, diagnostic: sal_sema::Diagnostic) -> Diagnostic {
        let severity = match diagnostic.severity {
            sal_sema::Severity::Error => Severity::Error,
            sal_sema::Severity::Warning => Severity::Warning,
            sal_sema::Severity::Note => Severity::Note,
        };
        let note =
            |label: sal_sema::Label| Note { location: self.location(label.file, label.range), message: label.message };
        let location = self.location(diagnostic.file, diagnostic.range);
        Diagnostic {
            help: diagnostic.suggestions.into_iter().next().map(|suggestion| suggestion.message),
            related: diagnostic.labels.into_iter().map(note).collect(),
            ..Diagnostic::new(severity, diagnostic.code.name(), location, diagnostic.message)
        }
    }
}
