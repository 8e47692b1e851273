//! What the questions share: plans that vary the model, the wait for their verdicts, and what those rest on.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use sal_lower::Variation;
use sal_sema::{Database, File};
use serde::Serialize;

use crate::outline::{Assertion, Outline};
use crate::plan::plan_from;
use crate::settings::suggest;
use crate::sources::Sources;
use crate::{AssertionResult, Diagnostic, Expectation, Location, Plan, Request, Run, Severity, Status};
use crate::{Update, Verifier};

const POLL: Duration = Duration::from_millis(15);

pub(super) type Result<T> = std::result::Result<T, Box<Diagnostic>>;

/// Asks questions about a file. Each blocks until it has its answer, or the caller `is_cancelled`.
#[derive(Clone, Copy)]
pub struct Asker<'a> {
    pub db: &'a Database,
    pub file: File,
    pub request: &'a Request,
    pub verifier: &'a Verifier,
    pub is_cancelled: &'a (dyn Fn() -> bool + Sync),
}

/// What the verdicts behind an answer rest on.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Grounds {
    pub verdicts: usize,
    pub assumed: Vec<String>,
    pub unchecked: Vec<String>,
}

impl Grounds {
    pub(super) fn add(&mut self, result: &AssertionResult) {
        self.verdicts += 1;
        for (all, new) in [(&mut self.assumed, &result.assumed), (&mut self.unchecked, &result.unchecked)] {
            all.extend(new.iter().cloned());
            all.sort();
            all.dedup();
        }
    }

    /// A line for each reservation.
    pub fn reservations(&self) -> Vec<String> {
        let assumed = (!self.assumed.is_empty()).then(|| format!("assuming {}", self.assumed.join(", ")));
        assumed.into_iter().chain(self.unchecked.iter().map(|why| format!("not checked: {why}"))).collect()
    }
}

pub(super) fn invalid(location: &Location, message: impl Into<String>) -> Box<Diagnostic> {
    Box::new(Diagnostic::new(Severity::Error, "invalid-question", location.clone(), message))
}

/// Why a result is neither a proof nor a counterexample.
pub(super) fn obstacle(result: &AssertionResult) -> String {
    let reason = result.reason.map(|reason| reason.name().to_owned());
    reason.into_iter().chain(result.detail.clone()).collect::<Vec<_>>().join(": ")
}

pub(super) fn holds(result: &AssertionResult) -> bool {
    matches!(result.status, Status::Proved | Status::Conditional)
}

/// `result` is for a value to which a counterexample was found to extend.
pub(super) fn confirm_failure(result: &AssertionResult) -> Result<()> {
    let message = format!("{}: at the boundary, it was both proved and refuted", result.assertion);
    let error = Diagnostic::new(Severity::Error, "internal-error", result.location.clone(), message);
    if result.status == Status::Proved { Err(error.into()) } else { Ok(()) }
}

/// The part of an [`Asker`] that needs no database, and so can go to another thread.
#[derive(Clone, Copy)]
pub(super) struct Prover<'a> {
    verifier: &'a Verifier,
    is_cancelled: &'a (dyn Fn() -> bool + Sync),
}

pub(super) struct Pending {
    run: Run,
    finished: Receiver<()>,
}

impl Prover<'_> {
    pub fn start(&self, plan: Plan) -> Pending {
        let (sender, finished) = mpsc::channel();
        let tell = move |update| _ = matches!(update, Update::Finished).then(|| sender.send(()));
        Pending { run: self.verifier.start(plan, tell), finished }
    }

    pub fn wait(&self, Pending { run, finished }: Pending) -> Result<Vec<AssertionResult>> {
        while !(self.is_cancelled)() && finished.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {}
        run.cancel();
        let report = run.wait();
        let location = report.results.first().map(|result| result.location.clone()).unwrap_or_default();
        let fail = |code, message: &str| Err(Box::new(Diagnostic::new(Severity::Error, code, location, message)));
        match report.internal_errors.first() {
            Some(message) => fail("internal-error", message),
            None if (self.is_cancelled)() => fail("cancelled", "the question was cancelled"),
            None => Ok(report.results),
        }
    }

    /// The verdict of a plan that has one result.
    pub fn decide(&self, mut plan: Plan, time: Duration, grounds: &mut Grounds) -> Result<AssertionResult> {
        for job in &mut plan.jobs {
            (job.options.timeout, job.keeps_runs) = (time, true);
        }
        let result = self.wait(self.start(plan))?.remove(0);
        grounds.add(&result);
        Ok(result)
    }
}

impl<'a> Asker<'a> {
    pub(super) fn prover(&self) -> Prover<'a> {
        Prover { verifier: self.verifier, is_cancelled: self.is_cancelled }
    }

    pub(super) fn sources(&self) -> Sources<'a> {
        Sources::new(self.db, self.file, self.request)
    }

    pub(super) fn outline(&self) -> Outline {
        Outline::new(&self.sources(), &self.request.settings)
    }

    /// Refuses an instance of the request that is wrong, or that the context has no use for.
    pub(super) fn check_instances(&self, outline: &Outline) -> Result<()> {
        for actuals in &self.request.settings.instances {
            if !outline.is_parametric {
                return Err(invalid(&outline.header, "an instance is given, but the context has no parameters"));
            }
            self.db.instance(self.file, actuals).map_err(|fault| self.sources().diagnostic(fault))?;
        }
        Ok(())
    }

    /// The assertions that the request names, or else all that claim something of every run.
    pub(super) fn chosen<'o>(&self, outline: &'o Outline) -> Result<Vec<&'o Assertion>> {
        let is_claim = |it: &&Assertion| it.layer.settings.expect != Some(Expectation::Reachable);
        for name in &self.request.assertions {
            match outline.assertions.iter().find(|it| it.name == *name) {
                Some(assertion) if is_claim(&assertion) => {}
                Some(assertion) => {
                    let message = format!("`{name}` is expected to be reachable, so no run is a counterexample to it");
                    return Err(invalid(&assertion.location, message));
                }
                None => {
                    let mut error = invalid(&outline.header, format!("the file has no assertion `{name}`"));
                    error.help = suggest(name, outline.assertions.iter().map(|it| it.name.as_str()));
                    return Err(error);
                }
            }
        }
        let names = &self.request.assertions;
        let chosen =
            outline.assertions.iter().filter(is_claim).filter(|it| names.is_empty() || names.contains(&it.name));
        let chosen: Vec<_> = chosen.collect();
        if chosen.is_empty() {
            Err(invalid(&outline.header, "the file has no assertion to ask about"))
        } else {
            Ok(chosen)
        }
    }

    /// Without an `instance`, each assertion has those of its settings.
    pub(super) fn plan(&self, assertions: Vec<String>, instance: Option<&str>, variation: Variation) -> Plan {
        let mut request = Request { assertions, ..self.request.clone() };
        request.settings.hollow_checks = Some(false);
        if let Some(instance) = instance {
            request.settings.instances = vec![instance.to_owned()];
        }
        let mut sources = Sources::new(self.db, self.file, &request);
        sources.variation = variation;
        plan_from(&sources, &request)
    }
}
