//! A snapshot of the workspace, read for the sake of one document.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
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

    /// The open documents, and the models in the workspace's folders that are neither hidden nor ignored.
    pub fn workspace(&self) -> Vec<File> {
        self.models(self.folders.iter().map(ignore::Walk::new))
    }

    /// Every model in the workspace's folders, and wherever `file` and the contexts that it uses look for contexts.
    pub fn possible_users(&self, file: File) -> Vec<File> {
        let walk = |folder: &Path, depth| {
            let mut walk = ignore::WalkBuilder::new(folder);
            walk.standard_filters(false).max_depth(depth).filter_entry(|it| it.file_name() != ".git").build()
        };
        let used = self.db.files_used_by(file).into_iter().filter(|it| !self.db.is_library(*it));
        let nearby: BTreeSet<&Path> = used.flat_map(|it| self.db.context_folders(it)).collect();
        let nearby = nearby.into_iter().map(|it| walk(it, Some(1)));
        self.models(self.folders.iter().map(|it| walk(it, None)).chain(nearby))
    }

    fn models(&self, walks: impl Iterator<Item = ignore::Walk>) -> Vec<File> {
        let entries = walks.flatten().flatten().inspect(|_| self.db.stop_if_cancelled());
        let models = entries.map(ignore::DirEntry::into_path).filter(|path| is_model(path) && path.is_file());
        let mut files: Vec<File> = models.map(|path| self.db.file(&path)).collect();
        files.extend(self.documents.iter().map(|document| document.file));
        files.sort_by_key(|&file| self.db.path(file));
        files.dedup();
        files
    }
}

pub fn is_model(path: &Path) -> bool {
    path.extension().is_some_and(|it| it.eq_ignore_ascii_case("sal") || it.eq_ignore_ascii_case("hsal"))
}
