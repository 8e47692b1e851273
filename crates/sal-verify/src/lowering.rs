//! What this crate asks of `sal-lower`, and why it may be refused.

use std::sync::Arc;

use sal_ir::{Goal, Reason, System};
use sal_sema::DeclId;

use crate::frontend::Sources;
use crate::outline::Assertion;
use crate::places::Places;
use crate::{Diagnostic, Location, Severity};

pub(crate) struct Lowered {
    pub system: System,
    pub places: Arc<Places>,
    pub seconds: f64,
}

/// Why there is nothing to hand to a worker.
#[derive(Clone)]
pub(crate) struct Refusal {
    /// With a reason the result is `unknown`, and without one `error`.
    pub reason: Option<Reason>,
    pub detail: String,
    /// An error that the front end has not reported.
    pub diagnostic: Option<Box<Diagnostic>>,
}

impl Refusal {
    pub fn because(detail: impl Into<String>) -> Refusal {
        Refusal { reason: None, detail: detail.into(), diagnostic: None }
    }

    /// For commands that have no result to carry it.
    pub fn into_error(self, location: Location) -> Box<Diagnostic> {
        let code = self.reason.map_or("not-checked", Reason::name);
        self.diagnostic.unwrap_or_else(|| Box::new(Diagnostic::new(Severity::Error, code, location, self.detail)))
    }
}

/// Refuses a declaration that has an error, or uses one that has.
pub(crate) fn broken(sources: &Sources, declaration: DeclId) -> Option<Refusal> {
    let culprit = sources.db.broken_dependency(declaration)?;
    Some(Refusal::because(match sources.db.name_of(culprit) {
        _ if culprit == declaration => "it has an error".to_owned(),
        "" => "its context has an error".to_owned(),
        name => format!("it uses `{name}`, which has an error"),
    }))
}

/// The module that `assertions` are all about, and a goal for each.
pub(crate) fn assertions(
    _sources: &Sources,
    _instance: Option<&str>,
    _assertions: &[&Assertion],
) -> Result<(Lowered, Vec<Result<Goal, Refusal>>), Refusal> {
    Err(Refusal { reason: Some(Reason::Unsupported), ..Refusal::because("this build cannot flatten modules") })
}

pub(crate) fn module(_sources: &Sources, _instance: Option<&str>, _expression: &str) -> Result<Lowered, Refusal> {
    Err(Refusal { reason: Some(Reason::Unsupported), ..Refusal::because("this build cannot flatten modules") })
}
