//! What a report holds for a reviewer, beside verdicts and diagnostics.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::location::{Location, path_as_text};

/// One question about whether proofs are hollow, and its own result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Check {
    #[serde(flatten)]
    pub location: Location,
    /// That of the warning, if it is found.
    pub code: String,
    /// What would be wrong, as a clause: "the command `reset` can never fire".
    pub question: String,
    pub outcome: Outcome,
    pub module: String,
    pub instance: Option<String>,
    /// Unless it concerns the module whatever is asserted of it.
    pub assertion: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Excluded,
    NotSettled,
    Found,
}

impl Outcome {
    pub fn name(self) -> &'static str {
        match self {
            Outcome::Excluded => "excluded",
            Outcome::NotSettled => "not settled",
            Outcome::Found => "found",
        }
    }
}

/// The worst outcome among the checks that ask whether one proof holds for no good reason.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Vacuity {
    NotVacuous,
    NotSettled,
    Vacuous,
}

impl Vacuity {
    pub fn name(self) -> &'static str {
        match self {
            Vacuity::NotVacuous => "not vacuous",
            Vacuity::NotSettled => "not settled",
            Vacuity::Vacuous => "vacuous",
        }
    }
}

/// An assertion as its author gave it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Statement {
    /// The IDs of `% salcheck: requirement`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub requirements: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub comment: Option<String>,
    /// With its module, as in `m |- G(p)`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub formula: Option<String>,
    /// The instance, by the names of the context's parameters.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub parameters: Vec<Parameter>,
    /// Those that were set for it, wherever that was.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub settings: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Parameter {
    pub name: String,
    pub value: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Waiver {
    #[serde(flatten)]
    pub location: Location,
    /// That of a warning, or `unknown`.
    pub code: String,
    pub reason: String,
    pub used: bool,
    /// The run, with its other shards, checks all that it covers.
    pub due: bool,
    /// Its being due and not used fails the run.
    pub denied: bool,
}

/// A file that was read.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Input {
    #[serde(serialize_with = "path_as_text")]
    pub file: PathBuf,
    /// `None` if it could not be read, or changed while it was.
    pub sha256: Option<String>,
}

/// One run of this program. A merged report has several.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Tool {
    pub version: String,
    /// The version, and a hash of the sources.
    pub build: String,
    pub z3: String,
    pub arguments: Vec<String>,
}

impl Tool {
    pub fn this_run() -> Tool {
        Tool {
            version: env!("CARGO_PKG_VERSION").to_owned(),
            build: env!("SALCHECK_BUILD").to_owned(),
            z3: sal_solver::z3_version().to_owned(),
            arguments: std::env::args_os().skip(1).map(|argument| argument.to_string_lossy().into_owned()).collect(),
        }
    }
}

/// Puts the instance `9, 1` before `10, 1`.
pub fn natural_key(actuals: &str) -> Vec<(Option<i64>, String)> {
    actuals.split([',', ';']).map(|actual| (actual.trim().parse().ok(), actual.trim().to_owned())).collect()
}
