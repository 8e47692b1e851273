//! A snapshot of the workspace, read for the sake of one document.

use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use sal_sema::{Database, File};
use sal_syntax::TextRange;
use tower_lsp::lsp_types::{Location, Url};

use crate::documents::Documents;
use crate::lines::Lines;

/// An edit waits until every view is dropped, so whoever holds one must not wait for the state's lock.
pub struct View {
    pub db: Database,
    pub documents: Documents,
    folders: Vec<PathBuf>,
    closed: RefCell<FxHashMap<File, Arc<Lines>>>,
}

/// Why a view gave no answer.
pub enum Interruption {
    Edited,
    Panicked(String),
}

impl View {
    pub fn new(db: Database, documents: Documents, folders: Vec<PathBuf>) -> View {
        View { db, documents, folders, closed: RefCell::default() }
    }

    /// Uses the view up.
    pub fn read<T>(self, query: impl FnOnce(&View) -> T) -> Result<T, Interruption> {
        match panic::catch_unwind(AssertUnwindSafe(|| sal_sema::cancellable(|| query(&self)))) {
            Ok(answer) => answer.map_err(|_| Interruption::Edited),
            Err(cause) => {
                let message = cause.downcast_ref::<String>().map(String::as_str).or(cause.downcast_ref().copied());
                Err(Interruption::Panicked(format!("internal error: {}", message.unwrap_or("a panic"))))
            }
        }
    }

    pub fn lines(&self, file: File) -> Arc<Lines> {
        if let Some(document) = self.documents.of_file(file) {
            return document.lines.clone();
        }
        let read = || Arc::new(Lines::new(self.db.text(file).to_owned()));
        self.closed.borrow_mut().entry(file).or_insert_with(read).clone()
    }

    /// A built-in context has none.
    pub fn uri(&self, file: File) -> Option<Url> {
        let open = self.documents.of_file(file).map(|document| document.uri.clone());
        open.or_else(|| Url::from_file_path(self.db.path(file)).ok())
    }

    pub fn location(&self, file: File, range: TextRange) -> Option<Location> {
        Some(Location::new(self.uri(file)?, self.lines(file).range(range)))
    }

    /// The open documents, and the models in the workspace's folders that no ignore file lists.
    pub fn workspace(&self) -> Vec<File> {
        let entries =
            self.folders.iter().flat_map(ignore::Walk::new).flatten().inspect(|_| self.db.stop_if_cancelled());
        let models = entries.map(ignore::DirEntry::into_path).filter(|path| {
            let extension = path.extension().unwrap_or_default();
            (extension.eq_ignore_ascii_case("sal") || extension.eq_ignore_ascii_case("hsal")) && path.is_file()
        });
        let mut files: Vec<File> = models.map(|path| self.db.file(&path)).collect();
        files.extend(self.documents.iter().map(|document| document.file));
        files.sort_by_key(|&file| self.db.path(file));
        files.dedup();
        files
    }
}
