//! Results as plain data with source positions resolved. Their serialised form is the JSON report.

mod assurance;
mod scope;

use std::path::PathBuf;

use sal_ir::{Obligation, Reason};
pub use sal_settings::Expectation;
use serde::{Deserialize, Serialize};

use crate::location::{Location, path_as_text, paths_as_text};
use crate::{Advice, Trace};
pub use assurance::{Check, Input, Outcome, Parameter, Statement, Tool, Vacuity, Waiver, natural_key};
pub use scope::{Fair, Scope, UsedLemma};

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
    /// The module in which it was found.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub module: Option<String>,
    /// The instances in which it was found. The message and the run are those of the first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub instances: Vec<String>,
    /// The reason of the waiver that accepts this warning.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub waived: Option<String>,
    /// This warning fails the run.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub denied: bool,
}

impl Diagnostic {
    pub fn new(severity: Severity, code: &str, location: Location, message: impl Into<String>) -> Diagnostic {
        let (code, message) = (code.to_owned(), message.into());
        let (help, related, trace, module, instances, waived, denied) = Default::default();
        Diagnostic { location, severity, code, message, help, related, trace, module, instances, waived, denied }
    }

    pub(crate) fn found_in(mut self, module: &str, instance: Option<&str>) -> Diagnostic {
        (self.module, self.instances) = (Some(module.to_owned()), Vec::from_iter(instance.map(str::to_owned)));
        self.say_where();
        self
    }

    fn say_where(&mut self) {
        const MOST_NAMED: usize = 8;
        let named: Vec<String> = self.instances.iter().take(MOST_NAMED).map(|it| format!("{{{it}}}")).collect();
        let instances = match (self.instances.len(), named.join(", ")) {
            (0, _) => String::new(),
            (1, one) => format!(" of instance {one}"),
            (..=MOST_NAMED, all) => format!(" of instances {all}"),
            (count, some) => format!(" of instances {some} and {} more", count - MOST_NAMED),
        };
        self.help = self.module.as_ref().map(|module| format!("found in module `{module}`{instances}"));
    }

    /// Equal for two that are to be shown as one: the same words, or the same finding in the instances of a sweep.
    pub fn identity(&self) -> (&Location, &str, Option<&str>) {
        match self.instances.is_empty() {
            true => (&self.location, &self.message, self.help.as_deref()),
            false => (&self.location, &self.code, self.module.as_deref()),
        }
    }

    /// Takes in one with the same [`Diagnostic::identity`], and returns whether that changed anything.
    pub fn absorb(&mut self, other: &Diagnostic) -> bool {
        let mut instances = self.instances.clone();
        for new in &other.instances {
            let key = natural_key(new);
            if let Err(at) = instances.binary_search_by(|known| natural_key(known).cmp(&key)) {
                instances.insert(at, new.clone());
            }
        }
        let is_denied_now = other.denied && !self.denied;
        if is_denied_now {
            (self.waived, self.denied) = (None, true);
        }
        if instances.len() == self.instances.len() {
            return is_denied_now;
        }
        if instances.first() != self.instances.first() {
            (self.message, self.trace) = (other.message.clone(), other.trace.clone());
        }
        self.instances = instances;
        self.say_where();
        true
    }

    /// Its severity once the gate has judged it.
    pub fn level(&self) -> Severity {
        match self.waived {
            _ if self.denied => Severity::Error,
            Some(_) => Severity::Note,
            None => self.severity,
        }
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
    /// Other assertions that it proved again and rests on, each with the options that are not that one's own, such as
    /// `timed 1`. Their own results say nothing here.
    #[serde(default, skip_serializing_if = "Vec::is_empty", with = "crate::trace::ordered_map")]
    pub proved_again: Vec<(String, String)>,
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
    /// How near a flowpipe comes to the bounds of the assertion.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub margins: Vec<sal_ir::Margin>,
    /// The quantities whose fall proves a liveness claim, the weightiest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub decreases: Vec<String>,
    /// The proof of this instance holds for all the context's parameters.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub for_all_sizes: bool,
    pub reason: Option<Reason>,
    /// A sentence that explains `unknown` or `error`.
    pub detail: Option<String>,
    /// No counterexample has this many steps or fewer. It grows while the status is `running`.
    pub safe_to: Option<u32>,
    /// For `unknown`, what each engine that ran made of it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub efforts: Vec<sal_ir::Effort>,
    /// The counterexample of a refuted assertion.
    pub trace: Option<Trace>,
    /// The same in the terms of its problem, if a question has asked for that.
    #[serde(skip)]
    pub run: Option<std::sync::Arc<sal_ir::Trace>>,
    /// A path that explains an `unknown`. It is not a violation; its `kind` says what it is.
    pub witness: Option<Trace>,
    /// Help with a witness that is a counterexample to induction.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub advice: Option<Advice>,
    /// For a deadlock, why each command cannot fire in the last state.
    pub blocked: Vec<Note>,
    /// For an IMPLEMENTS, the places in the specification that refuse the end of the trace.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub refusals: Vec<Note>,
    /// The parts of a compositional attempt.
    pub obligations: Vec<Obligation>,
    /// For a proof, once its checks have ended.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub vacuity: Option<Vacuity>,
    /// The reason of the waiver that accepts this `unknown`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub waived: Option<String>,
    #[serde(flatten)]
    pub statement: Statement,
    #[serde(flatten)]
    pub scope: Scope,
}

impl AssertionResult {
    /// Whether the verdict is the opposite of what was expected.
    pub fn why_unchecked(&self) -> Option<String> {
        (!self.unchecked.is_empty()).then(|| format!("not checked: {}", self.unchecked.join("; ")))
    }

    /// Whether it is an `unknown` that a waiver accepts.
    pub fn is_waived(&self) -> bool {
        self.status == Status::Unknown && self.waived.is_some()
    }

    pub fn contradicts_expectation(&self) -> bool {
        matches!(
            (self.expected, self.status),
            (Expectation::Proved | Expectation::Reachable, Status::Refuted) | (Expectation::Refuted, Status::Proved)
        )
    }

    /// The assertion's name, with its instance if it has one: `mutex{5, 15}`.
    pub fn title(&self) -> String {
        match &self.instance {
            Some(instance) => format!("{}{{{instance}}}", self.assertion),
            None => self.assertion.clone(),
        }
    }

    /// The lines that declare `conjuncts` as a lemma about its module, in its instance.
    pub fn lemma_lines(&self, name: &str, conjuncts: &[String]) -> Vec<String> {
        const ONE_LINE: usize = 90;
        let head = format!("{name}: LEMMA {} |-", self.module);
        let mut lines = match conjuncts {
            [only] if head.len() + only.len() < ONE_LINE => vec![format!("{head} G({only}")],
            [only] => vec![head, format!("  G({only}")],
            _ => {
                let line = |(at, it)| format!("{}({it})", if at == 0 { "  G(" } else { "    AND " });
                [head].into_iter().chain(conjuncts.iter().enumerate().map(line)).collect()
            }
        };
        lines.last_mut().into_iter().for_each(|last| *last += ");");
        lines.splice(0..0, self.instance.iter().map(|actuals| format!("% salcheck: instance {actuals}")));
        lines
    }

    /// What to say after the status, such as `by kind at depth 2, using a, b`. It may be empty.
    pub fn explanation(&self) -> String {
        let mut parts = Vec::new();
        let by = self.engine.as_ref().map(|engine| format!("by {engine}"));
        match self.status {
            Status::Proved if self.expected == Expectation::Reachable => {
                parts.extend(by);
                parts.extend(self.witness.as_ref().map(|run| format!("reachable {}", run.length_in_words())));
            }
            Status::Refuted if self.expected == Expectation::Reachable => {
                parts.extend(by);
                parts.push("the state is proved unreachable".to_owned());
            }
            Status::Proved | Status::Conditional => {
                let depth = self.depth.map(|depth| format!(" at depth {depth}")).unwrap_or_default();
                parts.extend(by.map(|by| by + &depth));
                parts.extend((!self.decreases.is_empty()).then(|| format!("decreases: {}", self.decreases.join("; "))));
                parts.extend(self.for_all_sizes.then(|| "for all sizes".to_owned()));
                parts.extend(self.witness.as_ref().map(|run| format!("reachable {}", run.length_in_words())));
                let Scope { for_all, .. } = &self.scope;
                parts.extend((!for_all.is_empty()).then(|| format!("for all values of {}", for_all.join(", "))));
                let lemmas: Vec<String> = self.lemmas.iter().map(|it| self.scope.lemma_in_words(it)).collect();
                parts.extend((!lemmas.is_empty()).then(|| format!("using {}", lemmas.join(", "))));
                let again = |(name, options): &(String, String)| format!("having proved {name} again under {options}");
                parts.extend(self.proved_again.iter().map(again));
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
        parts.extend(self.scope.fairness_in_words());
        parts.extend(
            self.scope
                .flows_in_words()
                .into_iter()
                .filter(|_| matches!(self.status, Status::Proved | Status::Conditional | Status::Refuted)),
        );
        parts.extend(self.why_unchecked());
        parts.extend(self.waived.as_ref().map(|reason| format!("waived: {reason}")));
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
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<Check>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub waivers: Vec<Waiver>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub inputs: Vec<Input>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub runs: Vec<Tool>,
}

impl Report {
    /// Returns whether it was news.
    pub(crate) fn add(&mut self, new: &Diagnostic) -> bool {
        match self.diagnostics.iter_mut().find(|known| known.identity() == new.identity()) {
            Some(known) => known.absorb(new),
            None => {
                self.diagnostics.push(new.clone());
                true
            }
        }
    }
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
    /// The checks for hollow proofs of one module, once they have ended.
    Checks(Vec<Check>),
    Statistics(ModuleStatistics),
    InternalError(String),
    /// The last update of every run, cancelled or not. By now every result is final.
    Finished,
}
