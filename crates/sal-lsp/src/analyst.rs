//! The thread that checks the open documents after each change, and tells the client what is known of them.

use std::sync::Arc;
use std::time::Duration;

use rustc_hash::FxHashSet;
use sal_sema::{DeclKind, hir};
use sal_settings::VerifyOn;
use sal_verify::{Group, Severity};
use tower_lsp::lsp_types::{Diagnostic, PublishDiagnosticsParams, Range};

use crate::analysis::{Analysis, Example};
use crate::diagnostics;
use crate::documents::Document;
use crate::outbox::{Message, Outbox};
use crate::patch::{Baseline, Patch};
use crate::proofs::sources::Sources;
use crate::proofs::{self, Unit};
use crate::protocol::StatusParams;
use crate::state::{Shared, State};
use crate::view::{Interruption, View};

/// From this many bytes on, the diagnostics do not wait for the survey of all the assertions, which takes much longer.
const LARGE: usize = 50_000;

pub fn run(shared: &Arc<Shared>) {
    let mut state = shared.lock();
    loop {
        let is_due = |analysis: &Analysis| analysis.has_news && analysis.revision == state.revision;
        let pause = state.analyses.values().filter(|it| is_due(it)).map(|it| it.proofs.next_report_in()).min();
        let outdated = state.documents.iter().find(|document| !state.is_analysed(&document.uri)).cloned();
        if let Some(document) = outdated {
            let (view, revision) = (state.view(), state.revision);
            let early = state.analyses.get(&document.uri).filter(|it| it.may_tell_early(&document));
            let early = early.map(|it| it.baseline.clone().filter(|_| state.has_only_edits(it, &document)));
            drop(state);
            let view = match early {
                Some(baseline) => tell_early(shared, view, &document, revision, baseline.as_deref()),
                None => Some(view),
            };
            let Some(view) = view else {
                state = shared.lock();
                continue;
            };
            let outcome = match view.read(|view| analyse(view, &document, revision, &|_| true)) {
                Ok(outcome) => Some(outcome),
                Err(Interruption::Panicked(cause)) => Some((failure(document, revision, cause), Vec::new())),
                Err(Interruption::Edited) => None,
            };
            state = shared.lock();
            if let Some((analysis, groups)) = outcome.filter(|_| revision == state.revision) {
                adopt(&mut state, analysis, groups, &shared.outbox);
                shared.analysed.notify_waiters();
                shared.stirred.notify_all();
            }
        } else if pause == Some(Duration::ZERO) {
            let revision = state.revision;
            let current = state.analyses.values_mut().filter(|it| it.revision == revision);
            current.filter(|it| it.proofs.next_report_in().is_zero()).for_each(|it| it.tell(&shared.outbox));
        } else {
            let claims = state.analyses.values().flat_map(|analysis| analysis.proofs.claims());
            shared.outbox.set_open_assertions(claims.filter(|(_, claim)| claim.is_open()).count());
            state = shared.wait(state, pause.unwrap_or(Duration::MAX));
        }
    }
}

/// Publishes the diagnostics, and gives a new view unless an edit has come.
fn tell_early(
    shared: &Shared,
    view: View,
    document: &Document,
    revision: u64,
    baseline: Option<&Baseline>,
) -> Option<View> {
    let lock = || Some(shared.lock()).filter(|state| state.revision == revision);
    let patch = view.read(|view| baseline?.patch(view, document));
    let mut state = lock()?;
    let before = state.analyses.get(&document.uri)?;
    let found = match patch {
        Ok(Some(patch)) => Some(before.patched(patch)),
        _ => {
            let marked = before.proofs.units.iter().filter(|unit| proofs::diagnostics::is_marked(unit));
            let (marked, view) = (marked.map(Unit::findings_alone).collect(), state.view());
            drop(state);
            let found = view.read(|view| diagnostics_with(view, document, revision, marked));
            state = lock()?;
            found.ok()
        }
    };
    if let Some((found, analysis)) = found.zip(state.analyses.get_mut(&document.uri)) {
        let params = PublishDiagnosticsParams::new(document.uri.clone(), found, Some(document.version));
        shared.outbox.post(Message::Diagnostics(analysis.told.diagnostics.insert(params).clone()));
    }
    Some(state.view())
}

/// All of them, if no other units than the `marked` have any.
fn diagnostics_with(view: &View, document: &Document, revision: u64, marked: Vec<Unit>) -> Vec<Diagnostic> {
    let names: FxHashSet<&str> = marked.iter().flat_map(|it| &it.claims).map(|it| &*it.declared.name).collect();
    let (mut analysis, groups) = analyse(view, document, revision, &|name| names.contains(name));
    analysis.proofs.units = marked;
    analysis.proofs.follow(groups, None, false);
    analysis.all_diagnostics()
}

fn analyse(
    view: &View,
    document: &Document,
    revision: u64,
    is_wanted: &dyn Fn(&str) -> bool,
) -> (Analysis, Vec<Group>) {
    let (db, file) = (&view.db, document.file);
    // This checks the declarations in an order that needs no deep recursion.
    let mut diagnostics = diagnostics::of_front_end(view, document);
    let survey = sal_verify::survey(db, file, is_wanted);
    if survey.settings.copyguard == Some(true) {
        diagnostics.retain(|it| !diagnostics::has_code(it, sal_sema::Code::StartOnlyGuard));
    }
    let faults: Vec<_> = survey.diagnostics.iter().map(|it| diagnostics::of_settings(view, document, it)).collect();
    let baseline = (document.lines.text().len() >= LARGE).then(|| Baseline::new(db, document, &diagnostics, &faults));
    diagnostics.extend(faults);
    let modules = db.decls(file).iter().copied().filter(|&decl| {
        db.kind_of(decl) == DeclKind::Module
            && matches!(&db.body(decl).decl, hir::Decl::Module { params, .. } if params.is_empty())
    });
    let header = db.name_range(db.header(file)).start();
    let analysis = Analysis {
        sources: Sources::new(view, db.files_used_by(file)),
        modules: modules.map(|decl| (db.name_of(decl).to_owned(), db.name_range(decl))).collect(),
        example_instance: db.example_instance(file).map(|actuals| Example { header, actuals }),
        baseline: baseline.map(Arc::new),
        settings_faults: survey.diagnostics.into(),
        waivers: crate::waivers::Waivers { gate: survey.gate, path: db.path(file).to_owned() },
        ..Analysis::new(document.clone(), revision, diagnostics)
    };
    (analysis, survey.groups)
}

fn failure(document: Document, revision: u64, cause: String) -> Analysis {
    let error = diagnostics::new(Severity::Error, "internal-error", Range::default(), cause, Vec::new());
    Analysis::new(document, revision, vec![error])
}

fn adopt(state: &mut State, mut analysis: Analysis, groups: Vec<Group>, outbox: &Outbox) {
    let previous = state.analyses.remove(&analysis.document.uri);
    let verify = match state.settings.verify_on.unwrap_or_default() {
        VerifyOn::Change => true,
        VerifyOn::Save => previous.is_none(),
        VerifyOn::Demand => false,
    };
    if let Some(previous) = previous {
        (analysis.proofs, analysis.told) = (previous.proofs, previous.told);
    }
    analysis.proofs.follow(groups, analysis.document.cursor, verify);
    analysis.tell(outbox);
    state.analyses.insert(analysis.document.uri.clone(), analysis);
}

impl Analysis {
    /// Whether `edited` is a large new version.
    fn may_tell_early(&self, edited: &Document) -> bool {
        edited.lines.text().len() >= LARGE
            && self.told.diagnostics.as_ref().is_some_and(|it| it.version != Some(edited.version))
    }

    fn patched(&self, patch: Patch) -> Vec<Diagnostic> {
        let stands = |unit: &Unit| !unit.claims.iter().any(|it| patch.assertions.contains(&it.declared.name));
        let old = patch.kept().chain(proofs::diagnostics::all(self, &stands));
        let old = old.map(|it| patch.moved(self.waivers.apply(it)));
        patch.found.iter().map(|it| self.waivers.apply(it.clone())).chain(old).collect()
    }

    fn all_diagnostics(&self) -> Vec<Diagnostic> {
        let diagnostics = self.diagnostics.iter().cloned().chain(proofs::diagnostics::all(self, &|_| true));
        diagnostics.map(|diagnostic| self.waivers.apply(diagnostic)).collect()
    }

    /// Sends what differs from what the client was last told.
    pub fn tell(&mut self, outbox: &Outbox) {
        if !std::mem::take(&mut self.has_news) {
            return;
        }
        self.proofs.note_report();
        let Document { uri, version, .. } = self.document.clone();
        let diagnostics = PublishDiagnosticsParams::new(uri.clone(), self.all_diagnostics(), Some(version));
        if self.told.diagnostics.as_ref() != Some(&diagnostics) {
            outbox.post(Message::Diagnostics(self.told.diagnostics.insert(diagnostics).clone()));
        }
        let status = StatusParams { uri, version, assertions: proofs::annotations::statuses(self) };
        if self.told.status.as_ref() != Some(&status) {
            outbox.post(Message::Status(self.told.status.insert(status).clone()));
        }
    }
}
