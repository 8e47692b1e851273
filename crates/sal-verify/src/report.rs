//! Results as plain data with source positions resolved. Their serialised form is the JSON report.

use std::path::PathBuf;

use sal_ir::{Obligation, Reason};
pub use sal_settings::Expectation;
use serde::{Deserialize, Serialize};

use crate::Trace;
use crate::location::{Location, path_as_text, paths_as_text};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
    Note,
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Note => "note",
        }
    }
}

/// A message about the input: from the front end, about settings, or a finding such as a command that never fires.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Diagnostic {
    #[serde(flatten)]
    pub location: Location,
    pub severity: Severity,
    pub code: String,
    pub message: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub related: Vec<Note>,
    /// A run that shows a finding.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trace: Option<Trace>,
}

impl Diagnostic {
    pub fn new(severity: Severity, code: &str, location: Location, message: impl Into<String>) -> Diagnostic {
        let (code, message) = (code.to_owned(), message.into());
        Diagnostic { location, severity, code, message, help: None, related: Vec::new(), trace: None }
    }
}

/// A remark about a place.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Note {
    #[serde(flatten)]
    pub location: Location,
    pub message: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    #[default]
    Queued,
    Running,
    Proved,
    Refuted,
    Conditional,
    Unknown,
    Error,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Status::Queued => "queued",
            Status::Running => "running",
            Status::Proved => "proved",
            Status::Refuted => "refuted",
            Status::Conditional => "conditional",
            Status::Unknown => "unknown",
            Status::Error => "error",
        }
    }

    pub fn is_final(self) -> bool {
        !matches!(self, Status::Queued | Status::Running)
    }
}

/// What is known of one assertion, or of a module's deadlocks, in one instance of its context.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AssertionResult {
    /// The assertion's name, where it is declared.
    #[serde(flatten)]
    pub location: Location,
    pub assertion: String,
    /// The module expression that it is about.
    pub module: String,
    /// The actuals of a parametric context.
    pub instance: Option<String>,
    /// What was read for it: the model, the contexts that it uses and its `salcheck.toml`.
    #[serde(default, serialize_with = "paths_as_text")]
    pub files: Vec<PathBuf>,
    /// The claim is that the module cannot deadlock.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub deadlock: bool,
    /// Runs that end in a deadlock were left out, which can matter to this assertion.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub infinite_runs: bool,
    pub status: Status,
    pub expected: Expectation,
    pub engine: Option<String>,
    pub seconds: f64,
    pub cached: bool,
    /// The depth of an inductive proof.
    pub depth: Option<u32>,
    /// The proved assertions that the proof rests on directly.
    pub lemmas: Vec<String>,
    /// What a conditional result takes on trust.
    pub assumed: Vec<String>,
    /// Why a part of the verdict could not be checked, and what is trusted instead. Empty if all of it was checked.
    #[serde(default)]
    pub unchecked: Vec<String>,
    /// The file that `--certificate` wrote for it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub certificate: Option<String>,
    /// What that file is to hold.
    #[serde(skip)]
    pub certificate_text: Option<String>,
    /// The conjuncts of the auxiliary invariant that was found, in SAL syntax.
    pub invariant: Vec<String>,
    pub reason: Option<Reason>,
    /// A sentence that explains `unknown` or `error`.
    pub detail: Option<String>,
    /// No counterexample has this many steps or fewer. It grows while the status is `running`.
    pub safe_to: Option<u32>,
    /// The counterexample of a refuted assertion.
    pub trace: Option<Trace>,
    /// A path that explains an `unknown`. It is not a violation; its `kind` says what it is.
    pub witness: Option<Trace>,
    /// For a deadlock, why each command cannot fire in the last state.
    pub blocked: Vec<Note>,
    /// The parts of a compositional attempt.
    pub obligations: Vec<Obligation>,
}

impl AssertionResult {
    /// Whether the verdict is the opposite of what was expected.
    pub fn why_unchecked(&self) -> Option<String> {
        (!self.unchecked.is_empty()).then(|| format!("not checked: {}", self.unchecked.join("; ")))
    }

    pub fn contradicts_expectation(&self) -> bool {
        matches!(
            (self.expected, self.status),
            (Expectation::Proved, Status::Refuted) | (Expectation::Refuted, Status::Proved)
        )
    }

    /// The assertion's name, with its instance if it has one: `mutex{5, 15}`.
    pub fn title(&self) -> String {
        match &self.instance {
            Some(instance) => format!("{}{{{instance}}}", self.assertion),
            None => self.assertion.clone(),
        }
    }

    /// What to say after the status, such as `by kind at depth 2, using a, b`. It may be empty.
    pub fn explanation(&self) -> String {
        let mut parts = Vec::new();
        let by = self.engine.as_ref().map(|engine| format!("by {engine}"));
        match self.status {
            Status::Proved | Status::Conditional => {
                let depth = self.depth.map(|depth| format!(" at depth {depth}")).unwrap_or_default();
                parts.extend(by.map(|by| by + &depth));
                parts.extend((!self.lemmas.is_empty()).then(|| format!("using {}", self.lemmas.join(", "))));
                parts.extend(self.infinite_runs.then(|| "on infinite runs only".to_owned()));
                parts.extend((!self.assumed.is_empty()).then(|| format!("assuming {}", self.assumed.join(", "))));
            }
            Status::Refuted => {
                parts.extend(by);
                parts.extend(self.trace.as_ref().map(Trace::length_in_words));
                let stops = !self.deadlock && self.trace.as_ref().is_some_and(|trace| trace.ends_in_deadlock);
                parts.extend(stops.then(|| "ending in a deadlock".to_owned()));
            }
            Status::Queued | Status::Running | Status::Unknown | Status::Error => {
                parts.extend(match (self.reason, &self.detail) {
                    (Some(reason), Some(detail)) => {
                        Some(format!("{}: {}", reason.name(), detail.trim_end_matches('.')))
                    }
                    (reason, detail) => detail.clone().or(reason.map(|reason| reason.name().to_owned())),
                });
                parts.extend(self.safe_to.map(|depth| format!("no counterexample up to depth {depth}")));
            }
        }
        parts.extend(self.why_unchecked());
        parts.join(", ")
    }
}

/// What the work on one module cost.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ModuleStatistics {
    #[serde(serialize_with = "path_as_text")]
    pub file: PathBuf,
    pub module: String,
    pub instance: Option<String>,
    pub variables: usize,
    pub commands: usize,
    pub lowering_seconds: f64,
    pub solving_seconds: f64,
    pub peak_megabytes: Option<u64>,
    pub engines: Vec<sal_ir::Statistics>,
}

/// Everything that a run found.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub diagnostics: Vec<Diagnostic>,
    pub results: Vec<AssertionResult>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub statistics: Vec<ModuleStatistics>,
    /// Faults of this program: evidence that failed its check, engines that disagree, panics.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub internal_errors: Vec<String>,
}

/// A change to the [`Report`] of a run.
#[derive(Clone, Debug)]
pub enum Update {
    /// The new state of the result at `index` of [`crate::Plan::results`].
    Result {
        index: usize,
        result: Box<AssertionResult>,
    },
    /// A warning about a hollow proof, or an error such as a module with no initial state.
    Finding(Box<Diagnostic>),
    Statistics(ModuleStatistics),
    InternalError(String),
    /// The last update of every run, cancelled or not. By now every result is final.
    Finished,
}
