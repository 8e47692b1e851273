//! `workspace/executeCommand`, and the requests beyond the standard ones.

use sal_verify::{AssertionResult, Plots, Report, Request, Severity, Simulation, Status, Update};
use serde_json::{Value, json};
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::{ExecuteCommandParams, Location, MessageType, Url};

use crate::diagnostics;
use crate::features::asking::ASK;
use crate::proofs::findings;
use crate::proofs::sources::Sources;
use crate::proofs::steps::steps;
use crate::protocol::{
    AbstractionParams, FindingParams, Instance, InstancesParams, ModuleParams, PlotsParams, ReachParams, ResultParams,
    VersionedResult, VersionedText,
};
use crate::server::Server;
use crate::state::refusal;

pub const VERIFY: &str = "sal.verify";
pub const CANCEL: &str = "sal.cancel";
pub const TRY_LONGER: &str = "sal.tryLonger";
pub const DEADLOCK: &str = "sal.deadlock";
pub const TESTS: &str = "sal.tests";
pub const PICTURE: &str = "sal.picture";
pub const NAMES: [&str; 7] = [TESTS, VERIFY, CANCEL, TRY_LONGER, DEADLOCK, PICTURE, ASK];

const DEFAULT_STEPS: usize = 10;
const MAX_STEPS: usize = 100_000;

/// A search for deadlocks, with places in the texts that it started from.
struct Search {
    revision: u64,
    version: i32,
    sources: Sources,
    result: AssertionResult,
}

fn request_for(instance: Option<&str>) -> Request {
    let mut request = Request::default();
    request.settings.instances.extend(instance.map(str::to_owned));
    request
}

impl Server {
    pub async fn command(&self, params: ExecuteCommandParams) -> Result<Option<Value>> {
        match &*params.command {
            ASK => self.ask(&params.arguments).await.map(Some),
            PICTURE => self.picture(&params.arguments).await.map(Some),
            _ => self.execute(params).await.map(|()| None),
        }
    }

    async fn execute(&self, params: ExecuteCommandParams) -> Result<()> {
        let argument = |at: usize| params.arguments.get(at).and_then(Value::as_str);
        let uri = argument(0).and_then(|uri| Url::parse(uri).ok());
        let uri = uri.ok_or_else(|| Error::invalid_params("the first argument must be the document's URI"))?;
        let name = argument(1);
        if let (TESTS, Some(module)) = (&*params.command, name) {
            return self.show_tests(&uri, module).await;
        }
        if let (DEADLOCK, Some(module)) = (&*params.command, name) {
            return self.show_deadlock(&uri, module).await;
        }
        let outcome = self.shared.with_analysis(&uri, |analysis| {
            let proofs = &mut analysis.proofs;
            match (&*params.command, name) {
                (_, Some(name)) if proofs.find(name).is_none() => {
                    return Err(refusal(format!("there is no assertion `{name}`")));
                }
                (VERIFY, _) => proofs.verify(name),
                (CANCEL, _) => proofs.cancel(name),
                (TRY_LONGER, Some(name)) => proofs.try_longer(name),
                (other, _) => return Err(Error::invalid_params(format!("`{other}` is unknown, or needs a name"))),
            }
            analysis.has_news = true;
            analysis.tell(&self.shared.outbox);
            Ok(())
        });
        outcome.await?
    }

    pub async fn result(&self, params: ResultParams) -> Result<Option<VersionedResult>> {
        let result = self.shared.with_analysis(&params.uri, |analysis| {
            let (unit, claim) = analysis.proofs.find(&params.name)?;
            let result = match &params.instance {
                Some(_) => claim.results().iter().find(|result| result.instance == params.instance),
                None => claim.telling_result(),
            };
            let result = analysis.sources.export(result?, |place| unit.relocate(claim, place));
            Some(VersionedResult { version: analysis.document.version, result })
        });
        result.await
    }

    pub async fn instances(&self, params: InstancesParams) -> Result<Vec<Instance>> {
        let Some(name) = params.name else {
            let modules = self.shared.read(&params.uri, |view, it| sal_verify::modules(&view.db, it.file)).await?;
            let untried = |instance| Instance { instance, status: None, has_trace: false };
            return Ok(modules.instances.into_iter().map(untried).collect());
        };
        let instance = |result: &AssertionResult| {
            let has_trace = result.trace.is_some() || result.witness.is_some();
            Some(Instance { instance: result.instance.clone()?, status: Some(result.status), has_trace })
        };
        let instances = self.shared.with_analysis(&params.uri, |analysis| {
            analysis.proofs.find(&name).iter().flat_map(|(_, claim)| claim.results()).filter_map(instance).collect()
        });
        instances.await
    }

    pub async fn plots(&self, params: PlotsParams) -> Result<Plots> {
        tokio::task::spawn_blocking(move || Plots::new(&params.trace)).await.map_err(|_| Error::internal_error())
    }

    pub async fn reach(&self, params: ReachParams) -> Result<sal_verify::Reach> {
        let reach = move || sal_verify::Reach::new(&params.margins);
        tokio::task::spawn_blocking(reach).await.map_err(|_| Error::internal_error())
    }

    pub async fn finding(&self, params: FindingParams) -> Result<Option<VersionedResult>> {
        let finding = self.shared.with_analysis(&params.uri, |analysis| {
            let mut traced = findings::shown(analysis).into_iter().filter(|it| it.finding.trace.is_some());
            let asked = traced.find(|it| it.range.start == params.position && it.finding.code == params.code)?;
            Some(VersionedResult { version: analysis.document.version, result: asked.export() })
        });
        finding.await
    }

    /// Cancelling the request ends the simulation.
    pub async fn simulate(&self, params: ModuleParams) -> Result<VersionedResult> {
        let (module, instance) = (params.module.clone(), params.instance.clone());
        let planned = self.shared.read(&params.uri, move |view, document| {
            let (db, file) = (&view.db, document.file);
            let plan = sal_verify::plan_simulation(db, file, &module, &request_for(instance.as_deref()));
            let instance = instance.clone().or_else(|| sal_verify::modules(db, file).instances.into_iter().next());
            (document.version, Sources::new(view, db.files_used_by(file)), plan, instance)
        });
        let (version, sources, plan, instance) = planned.await?;
        let (plan, verifier) = (plan.map_err(|fault| refusal(fault.message))?, self.shared.foreground.clone());
        let (steps, _interest) = (params.steps.unwrap_or(DEFAULT_STEPS).min(MAX_STEPS), plan.interest());
        let run = tokio::task::spawn_blocking(move || verifier.simulate(plan, steps, params.seed.unwrap_or(0)));
        let run = run.await.map_err(|_| Error::internal_error())?;
        let Simulation { trace, blocked } = run.map_err(|fault| refusal(fault.message))?;
        let is_cut_short = trace.states.len() <= steps && !trace.ends_in_deadlock;
        let result = AssertionResult {
            assertion: params.module.clone(),
            module: params.module,
            instance,
            files: sources.paths(),
            status: Status::Unknown,
            detail: is_cut_short.then(|| "No further step was found in time, but there may be one.".to_owned()),
            trace: Some(trace),
            blocked,
            ..AssertionResult::default()
        };
        Ok(VersionedResult { version, result: sources.export(&result, |place| Some(place.range)) })
    }

    /// Cancelling the request ends the search for the state machine.
    async fn picture(&self, arguments: &[Value]) -> Result<Value> {
        let [uri, module, variable, instance] =
            [0, 1, 2, 3].map(|at| arguments.get(at).and_then(Value::as_str).map(str::to_owned));
        let subject = uri.and_then(|uri| Url::parse(&uri).ok()).zip(module);
        let (uri, module) = subject.ok_or_else(|| Error::invalid_params("expected a document's URI and a module"))?;
        let editors = self.shared.lock().settings.timeout;
        let planned = self.shared.read(&uri, move |view, document| {
            let (db, file, mut request) = (&view.db, document.file, request_for(instance.as_deref()));
            request.settings.timeout = sal_verify::file_settings(db, file, &request).timeout.or(editors);
            let plan = sal_verify::plan_picture(db, file, (&module, variable.as_deref()), &request);
            (document.version, Sources::new(view, db.files_used_by(file)), plan)
        });
        let (version, sources, plan) = planned.await?;
        let (plan, verifier) = (plan.map_err(|fault| refusal(fault.message))?, self.shared.foreground.clone());
        let _interest = plan.interest();
        let picture = tokio::task::spawn_blocking(move || verifier.picture(plan));
        let mut picture =
            picture.await.map_err(|_| Error::internal_error())?.map_err(|fault| refusal(fault.message))?;
        sources.export_places(picture.locations_mut(), |place| Some(place.range));
        let files: Vec<_> = sources.paths().iter().map(|path| path.to_string_lossy().into_owned()).collect();
        Ok(json!({"version": version, "files": files, "dot": picture.dot(), "picture": picture}))
    }

    pub async fn deadlock(&self, params: ModuleParams) -> Result<VersionedResult> {
        let Search { version, sources, result, .. } = self.search(&params.uri, &params.module, params.instance).await?;
        Ok(VersionedResult { version, result: sources.export(&result, |place| Some(place.range)) })
    }

    pub async fn abstraction(&self, params: AbstractionParams) -> Result<VersionedText> {
        let abstraction = self.shared.read(&params.uri, |view, document| {
            let text = sal_verify::abstraction(&view.db, document.file, &Request::default(), sal_verify::Keep::Sound);
            text.map(|it| VersionedText { version: document.version, text: it.text })
        });
        abstraction.await?.map_err(|fault| refusal(fault.message))
    }

    /// Cancelling the request ends the search.
    async fn search(&self, uri: &Url, module: &str, instance: Option<String>) -> Result<Search> {
        let (revision, editors) = {
            let state = self.shared.lock();
            (state.revision, state.settings.timeout)
        };
        let modules = [module.to_owned()];
        let planned = self.shared.read(uri, move |view, document| {
            let (db, file, mut request) = (&view.db, document.file, request_for(instance.as_deref()));
            request.settings.timeout = sal_verify::file_settings(db, file, &request).timeout.or(editors);
            let plan = sal_verify::plan_deadlock(db, file, &modules, &request);
            (document.version, Sources::new(view, db.files_used_by(file)), plan)
        });
        let (version, sources, plan) = planned.await?;
        let mut report = Report { results: plan.results.clone(), ..Report::default() };
        let (sender, mut updates) = tokio::sync::mpsc::unbounded_channel();
        let _run = self.shared.foreground.start(plan, move |update| drop(sender.send(update)));
        while let Some(update) = updates.recv().await.filter(|update| !matches!(update, Update::Finished)) {
            report.apply(&update);
        }
        let result = crate::proofs::most_telling(&report.results).ok_or_else(Error::internal_error)?.clone();
        Ok(Search { revision, version, sources, result })
    }

    /// Reports in a message. A deadlock also becomes a diagnostic with its steps, until the next edit.
    async fn show_deadlock(&self, uri: &Url, module: &str) -> Result<()> {
        let Search { revision, sources, result, .. } = self.search(uri, module, None).await?;
        let (kind, verdict) = match result.status {
            Status::Proved => (MessageType::INFO, "cannot deadlock: proved"),
            Status::Refuted => (MessageType::WARNING, "can deadlock: found"),
            _ => (MessageType::INFO, "was not shown free of deadlocks:"),
        };
        let message = format!("`{}` {verdict} {}", result.title(), result.explanation());
        let locate = |place: &sal_verify::Location| sources.location(&place.file, place.range);
        if let (Some(trace), Some(subject @ Location { range, .. })) = (&result.trace, locate(&result.location)) {
            let mut notes = steps(trace, &subject, locate);
            notes.extend(result.blocked.iter().filter_map(|it| Some((locate(&it.location)?, it.message.clone()))));
            let diagnostic = diagnostics::new(Severity::Warning, "deadlock", range, message.clone(), notes);
            let shown = self.shared.with_analysis(uri, |analysis| {
                if analysis.revision == revision {
                    analysis.diagnostics.retain(|known| (known.range, &known.code) != (range, &diagnostic.code));
                    analysis.diagnostics.push(diagnostic);
                    analysis.has_news = true;
                }
            });
            shown.await?;
        }
        self.client.show_message(kind, message).await;
        Ok(())
    }
}
