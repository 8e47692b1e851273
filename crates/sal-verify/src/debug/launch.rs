//! Where a session starts: in an initial state, on a counterexample, or on a saved run.

use sal_sema::{Database, File};
use sal_step::Run;

use super::remote::Interrupter;
use super::replay::with_instance;
use super::session::Session;
use super::subject::Subject;
use crate::outline::Outline;
use crate::sources::Sources;
use crate::{AssertionResult, Diagnostic, Plan, Request, RunFile, Severity, Status, Verifier};

#[derive(Clone, Debug)]
pub enum Beginning {
    /// A random initial state.
    Module(String),
    /// The end of its counterexample. If it has none, an initial state of its module.
    Assertion(String),
    /// The end of a run of this module to a deadlock, if there is one.
    Deadlock(String),
    /// The first of these runs, as far as the model takes it. An assertion gives the settings.
    Saved { runs: RunFile, assertion: Option<String> },
}

#[derive(Clone)]
pub struct Launch {
    pub beginning: Beginning,
    /// The step to show first, if not the last.
    pub step: Option<usize>,
    pub seed: u64,
    pub verifier: Verifier,
    pub interrupter: Interrupter,
}

impl Launch {
    /// With what the user should be told.
    pub fn start<'db>(
        &self,
        db: &'db Database,
        file: File,
        request: &'db Request,
    ) -> Result<(Session<'db>, Vec<String>), Box<Diagnostic>> {
        let sources = Sources::new(db, file, request);
        let outline = match &self.beginning {
            Beginning::Saved { runs, .. } => Outline::new(&sources, &with_instance(request, runs)),
            _ => Outline::new(&sources, &request.settings),
        };
        let fail = |location: &crate::Location, message: String| {
            Box::new(Diagnostic::new(Severity::Error, "simulation-failed", location.clone(), message))
        };
        let assertion = |name: &str| outline.assertions.iter().find(|assertion| assertion.name == name);
        let (mut notes, file_settings) = (Vec::new(), &outline.file.settings);
        let (module, mut settings, result) = match &self.beginning {
            Beginning::Module(module) => (module, file_settings.clone(), None),
            Beginning::Saved { runs, assertion: name } => {
                let settings = name.as_deref().and_then(assertion).map_or(file_settings, |it| &it.layer.settings);
                (&runs.module, settings.clone(), None)
            }
            Beginning::Deadlock(module) => {
                let plan = crate::plan_deadlock(db, file, std::slice::from_ref(module), request);
                (module, file_settings.clone(), self.verify(plan))
            }
            Beginning::Assertion(name) => {
                let found = assertion(name).ok_or_else(|| {
                    let help = crate::settings::suggest(name, outline.assertions.iter().map(|it| it.name.as_str()));
                    Box::new(Diagnostic { help, ..*fail(&outline.header, format!("there is no assertion `{name}`")) })
                })?;
                let request = Request { assertions: vec![name.clone()], ..request.clone() };
                (&found.module, found.layer.settings.clone(), self.verify(crate::plan(db, file, &request)))
            }
        };
        if let Some(instance) = result.as_ref().and_then(|result| result.instance.clone()) {
            settings.instances = vec![instance];
        }
        let has_claim = matches!(self.beginning, Beginning::Assertion(_) | Beginning::Saved { assertion: Some(_), .. });
        let mut subject =
            Subject::new((&sources, &outline), (module, &settings, has_claim), &self.verifier, &self.interrupter)?;
        let saved = match (&self.beginning, &result) {
            (Beginning::Saved { runs, .. }, _) => runs.runs.first().cloned(),
            (_, Some(result)) => {
                notes.extend(summary(result));
                result.trace.as_ref().map(|trace| trace.saved(""))
            }
            _ => None,
        };
        let mut run = Run::default();
        if let Some(saved) = saved {
            let replayed;
            (run, replayed) = subject.replay(&saved);
            let closes = saved.loop_to.filter(|_| replayed.departure.is_none());
            notes
                .extend(closes.map(|to| format!("Step {} is step {to} again: the run loops forever.", replayed.steps)));
            notes.extend(replayed.departure.map(|departure| format!("The run {}.", departure.describe())));
            notes.extend(replayed.notes.iter().map(|note| format!("Note: {note}.")));
        }
        let location = subject.location.clone();
        let session = Session::new(subject, run, self.step.unwrap_or(usize::MAX), self.seed);
        let mut session = session.map_err(|why| fail(&location, format!("cannot step through this module: {why}")))?;
        session.inputs = crate::files_read(db, file, request);
        Ok((session, notes))
    }

    /// Of several instances, one that has a trace.
    fn verify(&self, plan: Plan) -> Option<AssertionResult> {
        let (done, finished) = std::sync::mpsc::channel();
        let run = self.verifier.start(plan, move |update| {
            if matches!(update, crate::Update::Finished) {
                let _ = done.send(());
            }
        });
        while finished.recv_timeout(std::time::Duration::from_millis(25))
            == Err(std::sync::mpsc::RecvTimeoutError::Timeout)
        {
            if self.interrupter.is_set() {
                run.cancel();
            }
        }
        run.wait().results.into_iter().min_by_key(|result| result.trace.is_none())
    }
}

fn summary(result: &AssertionResult) -> Vec<String> {
    let claim = if result.deadlock { "Freedom from deadlock".to_owned() } else { format!("`{}`", result.assertion) };
    let Some(trace) = &result.trace else {
        let status = if result.status == Status::Error { "in error" } else { result.status.name() };
        return vec![format!("{claim} is {status}, with no counterexample, so this is an initial state.")];
    };
    let outcome = if result.status == Status::Refuted { "is refuted" } else { "has an error that shows" };
    let instant = trace.violation().map(|it| {
        let time = crate::approximate(&it.time).unwrap_or_default();
        format!("It fails {time} into that flow; `duration {time}` goes there.")
    });
    [format!("{claim} {outcome} {}.", trace.length_in_words())].into_iter().chain(instant).collect()
}
