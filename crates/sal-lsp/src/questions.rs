//! Cut sets, bounds and coverage: the command that asks, and the diagnostics that answer.

use std::sync::{Arc, Mutex, PoisonError};

use sal_verify::{Asker, Coverage, Grounds, Location, PartStatus, Question, Request, Severity, Trace};
use serde::Serialize;
use serde_json::{Value, json};
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::{self as lsp, Diagnostic, MessageType, NumberOrString, Url};

use crate::diagnostics;
use crate::proofs::sources::Sources;
use crate::proofs::steps::steps;
use crate::server::Server;
use crate::state::refusal;

/// The message names so many answers. The diagnostics have them all.
const MOST_TOLD: usize = 3;

/// The answers to one question, as the editor shows them.
struct Reply<'a> {
    sources: Sources,
    uri: &'a Url,
    code: &'static str,
    lines: Vec<String>,
    diagnostics: Vec<Diagnostic>,
    answers: Vec<Value>,
}

impl Reply<'_> {
    fn locate(&self, place: &Location) -> Option<lsp::Location> {
        self.sources.location(&place.file, place.range)
    }

    fn mark(&mut self, place: &Location, message: String, trace: Option<&Trace>, notes: Vec<(lsp::Location, String)>) {
        if let Some(subject) = self.locate(place).filter(|subject| subject.uri == *self.uri) {
            let notes = trace.map_or(notes, |trace| steps(trace, &subject, |it| self.locate(it)));
            self.diagnostics.push(diagnostics::new(Severity::Note, self.code, subject.range, message, notes));
        }
    }

    /// Returns the line for the answer.
    fn tell(&mut self, answer: &impl Serialize, summary: String, grounds: &Grounds) -> String {
        let line = [vec![summary], grounds.reservations()].concat().join("; ");
        self.answers.push(json!(answer));
        self.lines.push(line.clone());
        line
    }

    fn gather(&mut self, asker: Asker, question: &Question) -> std::result::Result<(), Box<sal_verify::Diagnostic>> {
        match question {
            Question::Cutsets { .. } => {
                for it in asker.cut_sets(None)? {
                    let line = self.tell(&it, titled(&it.assertion, &it.instance, it.summary()), &it.grounds);
                    self.mark(&it.location, line, None, Vec::new());
                    for set in &it.cut_sets {
                        let message = titled(&it.assertion, &it.instance, format!("cut set {}", set.name()));
                        self.mark(&it.location, message, Some(&set.trace), Vec::new());
                    }
                }
            }
            Question::Bound { parameter, .. } => {
                for it in asker.bound(parameter, &[None, None])? {
                    let line = self.tell(&it, titled(&it.assertion, &it.instance, it.summary()), &it.grounds);
                    self.mark(&it.location, line, None, Vec::new());
                    for boundary in &it.boundaries {
                        let message = format!("a counterexample at {parameter} = {}", boundary.value);
                        let message = titled(&it.assertion, &it.instance, message);
                        self.mark(&it.location, message, Some(&boundary.trace), Vec::new());
                    }
                }
            }
            Question::Extreme { module, expression, direction } => {
                let it = asker.extreme(module, expression, *direction)?;
                let line = self.tell(&it, titled(&it.module, &it.instance, it.summary()), &it.grounds);
                self.mark(&it.location, line, it.trace.as_ref(), Vec::new());
            }
            Question::Coverage { assertion } => self.coverage(&asker.coverage()?, assertion.is_none()),
        }
        Ok(())
    }

    /// That one assertion has no need of a part is no news, so only the question about all marks such parts.
    fn coverage(&mut self, coverage: &Coverage, is_about_all: bool) {
        self.tell(coverage, coverage.summary(), &coverage.grounds);
        for it in &coverage.assertions {
            let parts = it.needs.iter().map(|&part| &coverage.parts[part]);
            let notes = parts.filter_map(|part| Some((self.locate(&part.location)?, part.title()))).collect();
            let message = match it.takes_part() {
                true => format!("needs {} of {} parts", it.needs.len(), coverage.parts.len()),
                false => format!("left out of the coverage, since it is {}", it.status.name()),
            };
            self.mark(&it.location, titled(&it.assertion, &it.instance, message), None, notes);
        }
        for part in &coverage.parts {
            if part.status == PartStatus::Unconstrained && is_about_all {
                self.mark(&part.location, format!("no proof needs this {}", part.kind), None, Vec::new());
            }
            for open in &part.not_settled_for {
                let message = format!("it is not settled whether `{}` needs this {}", open.assertion, part.kind);
                self.mark(&part.location, message, None, Vec::new());
            }
        }
    }
}

fn titled(name: &str, instance: &Option<String>, text: String) -> String {
    format!("`{name}{}`: {text}", instance.as_ref().map(|it| format!("{{{it}}}")).unwrap_or_default())
}

impl Server {
    /// An edit of the document, or cancelling the request, ends the search. The answer stays until the next edit.
    pub async fn ask(&self, arguments: &[Value]) -> Result<Value> {
        let (uri, question): (Url, Question) = serde_json::from_value(json!(arguments))
            .map_err(|error| Error::invalid_params(format!("expected a document's URI and a question: {error}")))?;
        let (revision, editors) = {
            let state = self.shared.lock();
            (state.revision, state.settings.timeout)
        };
        let code = match question {
            Question::Cutsets { .. } => "cut-sets",
            Question::Bound { .. } | Question::Extreme { .. } => "bound",
            Question::Coverage { .. } => "coverage",
        };
        let (waiting, verifier) = (Arc::new(()), self.shared.foreground.clone());
        let client = Arc::downgrade(&waiting);
        let asked = self.shared.read(&uri, move |view, document| {
            let (db, file) = (&view.db, document.file);
            let mut request =
                Request { assertions: Vec::from_iter(question.assertion().cloned()), ..Request::default() };
            request.settings.timeout = sal_verify::file_settings(db, file, &request).timeout.or(editors);
            // An edit waits for this view, so the search has to notice it.
            let snapshot = Mutex::new(db.snapshot());
            let is_cancelled = || {
                let db = snapshot.lock().unwrap_or_else(PoisonError::into_inner);
                client.strong_count() == 0 || sal_sema::cancellable(|| db.stop_if_cancelled()).is_err()
            };
            let (sources, uri) = (Sources::new(view, db.files_used_by(file)), &document.uri);
            let mut reply =
                Reply { sources, uri, code, lines: Vec::new(), diagnostics: Vec::new(), answers: Vec::new() };
            let asker = Asker { db, file, request: &request, verifier: &verifier, is_cancelled: &is_cancelled };
            let outcome = reply.gather(asker, &question);
            db.stop_if_cancelled();
            outcome.map(|()| (document.version, reply.lines, reply.diagnostics, reply.answers))
        });
        let refused = |it: Box<sal_verify::Diagnostic>| refusal(diagnostics::with_help(&it.message, it.help.as_ref()));
        let (version, mut lines, marks, answers) = asked.await?.map_err(refused)?;
        let shown = self.shared.with_analysis(&uri, |analysis| {
            if analysis.revision == revision {
                analysis.diagnostics.retain(|known| known.code != Some(NumberOrString::String(code.to_owned())));
                analysis.diagnostics.extend(marks);
                analysis.has_news = true;
            }
        });
        shown.await?;
        if lines.len() > MOST_TOLD {
            lines = vec![format!("{} answers are shown at their assertions", lines.len())];
        }
        self.client.show_message(MessageType::INFO, lines.join("\n")).await;
        Ok(json!({"version": version, "answers": answers}))
    }
}
