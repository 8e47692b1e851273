//! The errors of the models that no editor has open.

use std::sync::Arc;
use std::time::Duration;

use rustc_hash::FxHashMap;
use tower_lsp::lsp_types::{Diagnostic, PublishDiagnosticsParams, Url};

use crate::diagnostics;
use crate::outbox::Message;
use crate::state::Shared;
use crate::view::{Interruption, View};

/// The open documents go first while the user types.
const QUIET: Duration = Duration::from_millis(200);

type Errors = FxHashMap<Url, Vec<Diagnostic>>;

/// Checks them now, and again whenever files may have changed.
pub async fn follow(shared: Arc<Shared>) {
    loop {
        while !check(&shared).await {}
        shared.files_changed.notified().await;
    }
}

/// Tells whether it got through without an edit.
async fn check(shared: &Shared) -> bool {
    let pause = QUIET.saturating_sub(shared.lock().changed_at.elapsed());
    if !pause.is_zero() {
        tokio::time::sleep(pause).await;
        return false;
    }
    let (view, revision) = {
        let state = shared.lock();
        (state.view(), state.revision)
    };
    let now = match tokio::task::spawn_blocking(move || view.read(errors)).await {
        Ok(Ok(errors)) => errors,
        Ok(Err(Interruption::Edited)) => return false,
        Ok(Err(Interruption::Panicked(cause))) => {
            shared.outbox.post(Message::InternalError(cause));
            return true;
        }
        Err(_) => return true,
    };
    let mut state = shared.lock();
    if state.revision != revision {
        return false;
    }
    let told = &state.errors_of_closed;
    let gone = told.keys().filter(|uri| !now.contains_key(uri)).map(|uri| (uri.clone(), Vec::new()));
    let new = now.iter().filter(|(uri, errors)| told.get(uri) != Some(errors)).map(|it| (it.0.clone(), it.1.clone()));
    for (uri, errors) in gone.chain(new) {
        shared.outbox.post(Message::Diagnostics(PublishDiagnosticsParams::new(uri, errors, None)));
    }
    state.errors_of_closed = now;
    true
}

fn errors(view: &View) -> Errors {
    let mut files = view.workspace();
    files.extend(view.documents.iter().flat_map(|it| view.db.files_used_by(it.file)));
    files.retain(|&it| view.documents.of_file(it).is_none() && !view.db.is_library(it));
    let errors = files.into_iter().filter_map(|file| {
        let errors = view.db.diagnostics(file).into_iter().filter(sal_sema::Diagnostic::is_error);
        let errors: Vec<_> = errors.map(|it| diagnostics::of_sema(view, it)).collect();
        Some((view.uri(file)?, errors)).filter(|it| !it.1.is_empty())
    });
    errors.collect()
}
