//! Everything that changes, behind one lock.

use std::path::PathBuf;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;
use sal_sema::Database;
use sal_verify::settings::Settings;
use sal_verify::{Config, Verifier};
use tokio::sync::Notify;
use tower_lsp::jsonrpc::{Error, ErrorCode, Result};
use tower_lsp::lsp_types::{Diagnostic, RenameFile, Url};

use crate::analysis::Analysis;
use crate::capabilities::Abilities;
use crate::documents::{Document, Documents};
use crate::outbox::Outbox;
use crate::view::{Interruption, View};

const REQUEST_FAILED: i64 = -32803;

/// A database never forgets a declaration or a file, and each key typed into a name makes a new one.
const CHANGES_PER_DATABASE: u64 = 2000;

pub struct State {
    pub db: Database,
    pub documents: Documents,
    pub folders: Vec<PathBuf>,
    /// The editor's own.
    pub settings: Settings,
    /// The `initializationOptions`, which hold where later settings are silent.
    pub initial_options: serde_json::Map<String, serde_json::Value>,
    pub abilities: Abilities,
    /// Counts the changes to any file. Only an analysis of this revision may be shown.
    pub revision: u64,
    pub changed_at: Instant,
    pub analyses: FxHashMap<Url, Analysis>,
    /// As the client was last told them.
    pub errors_of_closed: FxHashMap<Url, Vec<Diagnostic>>,
    /// The file that the last rename of a context moves, and the revision then. Its edits must not be made twice.
    pub planned_move: Option<(RenameFile, u64)>,
}

impl State {
    pub fn view(&self) -> View {
        View::new(self.db.snapshot(), self.documents.clone(), self.folders.clone())
    }

    /// Whether the database is that of `analysis`, and has had no change since but the edits that made `document`.
    pub fn has_only_edits(&self, analysis: &Analysis, document: &Document) -> bool {
        self.revision / CHANGES_PER_DATABASE == analysis.revision / CHANGES_PER_DATABASE
            && document.edits.checked_sub(analysis.document.edits) == Some(self.revision - analysis.revision)
    }

    pub fn is_analysed(&self, uri: &Url) -> bool {
        self.analyses.get(uri).is_some_and(|analysis| analysis.revision == self.revision)
    }
}

pub struct Shared {
    state: Mutex<State>,
    /// Wakes the analyst and the planner.
    pub stirred: Condvar,
    /// Wakes requests that wait for an analysis.
    pub analysed: Notify,
    /// Wakes the check of the closed files.
    pub files_changed: Notify,
    pub outbox: Outbox,
    /// For what the user is working on. It never queues behind the rest.
    pub foreground: Verifier,
    pub background: Verifier,
}

pub fn refusal(message: impl Into<String>) -> Error {
    Error { code: ErrorCode::ServerError(REQUEST_FAILED), message: message.into().into(), data: None }
}

fn not_open(uri: &Url) -> Error {
    refusal(format!("{uri} is not open"))
}

impl Shared {
    pub fn new(outbox: Outbox) -> Arc<Shared> {
        let state = State {
            db: Database::new(),
            documents: Documents::default(),
            folders: Vec::new(),
            settings: Settings::default(),
            abilities: Abilities::default(),
            revision: 0,
            changed_at: Instant::now(),
            analyses: FxHashMap::default(),
            initial_options: Default::default(),
            errors_of_closed: FxHashMap::default(),
            planned_move: None,
        };
        let background = Verifier::new(Config::default());
        Arc::new(Shared {
            state: Mutex::new(state),
            stirred: Condvar::new(),
            analysed: Notify::new(),
            files_changed: Notify::new(),
            outbox,
            foreground: background.urgent(),
            background,
        })
    }

    pub fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn wait<'a>(&self, state: MutexGuard<'a, State>, at_most: Duration) -> MutexGuard<'a, State> {
        self.stirred.wait_timeout(state, at_most).unwrap_or_else(PoisonError::into_inner).0
    }

    /// Changes files. Nothing that was found before is shown again until it has been checked against the change.
    pub fn change(&self, change: impl FnOnce(&mut State)) {
        let mut state = self.lock();
        change(&mut state);
        if state.revision % CHANGES_PER_DATABASE == CHANGES_PER_DATABASE - 1 {
            let old = std::mem::take(&mut state.db);
            let State { db, documents, .. } = &mut *state;
            documents.move_to(&old, db);
        }
        state.revision += 1;
        state.changed_at = Instant::now();
        self.stirred.notify_all();
        self.analysed.notify_waiters();
    }

    /// Likewise after reading the files on disk again.
    pub fn reload(&self, change: impl FnOnce(&mut State)) {
        self.change(|state| {
            state.db.reload_all();
            change(state);
        });
        self.files_changed.notify_one();
    }

    /// Reads the files on disk again, and disturbs nothing if they are the same.
    pub fn refresh(&self) {
        let mut state = self.lock();
        if state.db.reload_all() {
            state.revision += 1;
            self.stirred.notify_all();
            self.files_changed.notify_one();
        }
    }

    /// Answers from a snapshot, on another thread. It starts over if a file changes meanwhile.
    pub async fn read_workspace<T: Send + 'static>(
        &self,
        query: impl Fn(&View) -> T + Send + Sync + 'static,
    ) -> Result<T> {
        let query = Arc::new(query);
        loop {
            let (view, query) = (self.lock().view(), query.clone());
            match tokio::task::spawn_blocking(move || view.read(&*query)).await.map_err(|_| Error::internal_error())? {
                Ok(answer) => return Ok(answer),
                Err(Interruption::Edited) => {}
                Err(Interruption::Panicked(cause)) => {
                    return Err(Error { message: cause.into(), ..Error::internal_error() });
                }
            }
        }
    }

    /// Likewise for the document as it is now. It fails if an edit of that document overtakes it.
    pub async fn read<T: Send + 'static>(
        &self,
        uri: &Url,
        query: impl Fn(&View, &Document) -> T + Send + Sync + 'static,
    ) -> Result<T> {
        let asked = self.lock().documents.get(uri).cloned().ok_or_else(|| not_open(uri))?;
        let answer = self.read_workspace(move |view| {
            let document = view.documents.get(&asked.uri).filter(|now| Arc::ptr_eq(&now.lines, &asked.lines));
            document.map(|document| query(view, document))
        });
        answer.await?.ok_or_else(Error::content_modified)
    }

    /// Waits until the analysis of the document is current.
    pub async fn with_analysis<T>(&self, uri: &Url, action: impl FnOnce(&mut Analysis) -> T) -> Result<T> {
        loop {
            let analysed = self.analysed.notified();
            {
                let mut state = self.lock();
                let revision = state.revision;
                state.documents.get(uri).ok_or_else(|| not_open(uri))?;
                if let Some(analysis) = state.analyses.get_mut(uri).filter(|it| it.revision == revision) {
                    self.stirred.notify_all();
                    return Ok(action(analysis));
                }
            }
            analysed.await;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::server::Server;

    #[tokio::test]
    async fn a_request_that_panics_fails_alone() {
        let server = |client: tower_lsp::Client| Server { shared: Shared::new(Outbox::new(client.clone())), client };
        let (service, _socket) = tower_lsp::LspService::new(server);
        let shared = &service.inner().shared;
        let failure = shared.read_workspace::<()>(|_| panic!("out of bounds")).await.unwrap_err();
        assert_eq!(failure.message, "internal error: out of bounds");

        // This would wait for ever if the snapshot had been left behind.
        shared.change(|state| _ = state.db.set_text("new.sal".as_ref(), String::new()));
        assert_eq!(shared.read_workspace(|view| view.db.known_files().len()).await, Ok(1));
    }
}
