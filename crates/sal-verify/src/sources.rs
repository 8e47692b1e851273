//! The database's files and places, in this crate's terms.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use sal_sema::{Database, File};
use sal_syntax::TextRange;

use crate::settings::project_file;
use crate::{Diagnostic, Location, Note, Request, Severity, Source};

/// The files that a request about `file` comes across.
pub(crate) struct Sources<'a> {
    pub db: &'a Database,
    pub file: File,
    pub project_file: Option<PathBuf>,
    /// How its assertions are to be lowered.
    pub variation: sal_lower::Variation,
    shown_as: Option<&'a Path>,
    known: RefCell<FxHashMap<File, Arc<Source>>>,
}

impl<'a> Sources<'a> {
    pub fn new(db: &'a Database, file: File, request: &'a Request) -> Sources<'a> {
        let shown_as = request.shown_as.as_deref().map(|path| path.strip_prefix(".").unwrap_or(path));
        Sources {
            db,
            file,
            project_file: project_file(db.path(file)),
            variation: Default::default(),
            shown_as,
            known: RefCell::default(),
        }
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
