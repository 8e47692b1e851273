//! Test generation: a request for clients with a coverage view, and a command for all.

use std::sync::Arc;

use sal_verify::{Aims, Criterion, GoalStatus, Request, Severity, TestSuite};
use serde::{Deserialize, Serialize};
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::{Location, MessageType, Url};

use crate::diagnostics;
use crate::proofs::sources::Sources;
use crate::server::Server;
use crate::state::refusal;

const CODE: &str = "uncovered";

#[derive(Deserialize)]
pub struct TestsParams {
    pub uri: Url,
    pub module: String,
    pub cover: Option<Criterion>,
    #[serde(default)]
    pub goals: Vec<String>,
}

#[derive(Serialize)]
pub struct Generated {
    version: i32,
    /// No file has changed since the search began.
    current: bool,
    summary: String,
    goals: Vec<PlacedGoal>,
    tests: Vec<NamedTest>,
    /// The tests as the files that `salcheck tests` writes.
    json: String,
    csv: String,
}

#[derive(Serialize)]
struct PlacedGoal {
    location: Option<Location>,
    kind: sal_verify::GoalKind,
    text: String,
    status: GoalStatus,
    detail: String,
}

#[derive(Serialize)]
struct NamedTest {
    name: String,
    steps: usize,
    /// Indices of goals.
    covers: Vec<usize>,
}

impl Server {
    /// Cancelling the request ends the search.
    pub async fn tests(&self, params: TestsParams) -> Result<Generated> {
        let (revision, editors) = {
            let state = self.shared.lock();
            (state.revision, state.settings.timeout)
        };
        let TestsParams { uri, module, cover, goals: named } = params;
        let aims =
            Aims { criterion: cover.or(named.is_empty().then_some(Criterion::Branches)), named, ..Aims::default() };
        let planned = self.shared.read(&uri, move |view, document| {
            let (db, file, mut request) = (&view.db, document.file, Request::default());
            request.settings.timeout = sal_verify::file_settings(db, file, &request).timeout.or(editors);
            let plan = sal_verify::plan_generation(db, file, &module, &aims, &request);
            (document.version, Sources::new(view, db.files_used_by(file)), db.path(file).to_owned(), plan)
        });
        let (version, sources, path, plan) = planned.await?;
        let (plan, verifier) = (plan.map_err(|fault| refusal(fault.message))?, self.shared.foreground.clone());
        let waiting = Arc::new(());
        let asker = Arc::downgrade(&waiting);
        let suite = tokio::task::spawn_blocking(move || verifier.generate(plan, &|| asker.strong_count() == 0));
        let suite: TestSuite = suite.await.map_err(|_| Error::internal_error())?.map_err(|it| refusal(it.message))?;
        let goal = |goal: &sal_verify::TestGoal| PlacedGoal {
            location: sources.location(&goal.location.file, goal.location.range),
            kind: goal.kind,
            text: goal.text.clone(),
            status: goal.status,
            detail: goal.explanation(),
        };
        let test = |test: &sal_verify::Test| NamedTest {
            name: test.name.clone(),
            steps: test.trace.states.len() - 1,
            covers: test.covers.clone(),
        };
        let model = path.file_name().map(|name| name.to_string_lossy().into_owned());
        Ok(Generated {
            version,
            current: self.shared.lock().revision == revision,
            summary: suite.summary(),
            goals: suite.goals.iter().map(goal).collect(),
            tests: suite.tests.iter().map(test).collect(),
            json: suite.runs(model, false).to_json(),
            csv: suite.csv(false),
        })
    }

    /// Reports in a message. Each goal that no test covers also becomes a diagnostic, until the next edit.
    pub async fn show_tests(&self, uri: &Url, module: &str) -> Result<()> {
        let revision = self.shared.lock().revision;
        let params = TestsParams { uri: uri.clone(), module: module.to_owned(), cover: None, goals: Vec::new() };
        let Generated { summary, goals, .. } = self.tests(params).await?;
        let uncovered = goals.into_iter().filter(|goal| goal.status != GoalStatus::Covered).filter_map(|goal| {
            let range = goal.location.filter(|location| location.uri == *uri)?.range;
            let verdict = if goal.status == GoalStatus::Unreachable { "no run of" } else { "no test of" };
            let detail = if goal.detail.is_empty() { goal.detail } else { format!(" ({})", goal.detail) };
            let message = format!("{verdict} `{module}` reaches this: {}{detail}", goal.text);
            Some(diagnostics::new(Severity::Note, CODE, range, message, Vec::new()))
        });
        let shown = self.shared.with_analysis(uri, |analysis| {
            if analysis.revision == revision {
                let code = Some(tower_lsp::lsp_types::NumberOrString::String(CODE.to_owned()));
                analysis.diagnostics.retain(|known| known.code != code);
                analysis.diagnostics.extend(uncovered);
                analysis.has_news = true;
            }
        });
        shown.await?;
        self.client.show_message(MessageType::INFO, format!("`{module}`: {summary}")).await;
        Ok(())
    }
}
