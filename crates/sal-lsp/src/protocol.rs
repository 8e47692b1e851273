//! The messages beyond the standard ones. `docs/editors.md` describes them.

use sal_verify::AssertionResult;
use serde::{Deserialize, Serialize};
use tower_lsp::lsp_types::notification::Notification;
use tower_lsp::lsp_types::{Position, Range, Url};

pub enum VerificationStatus {}

impl Notification for VerificationStatus {
    type Params = StatusParams;
    const METHOD: &str = "sal/verificationStatus";
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct StatusParams {
    pub uri: Url,
    pub version: i32,
    pub assertions: Vec<AssertionStatus>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct AssertionStatus {
    pub name: String,
    pub range: Range,
    pub status: String,
    pub detail: String,
    pub lemmas: Vec<String>,
    pub has_trace: bool,
    pub expect_refuted: bool,
}

#[derive(Deserialize)]
pub struct ResultParams {
    pub uri: Url,
    pub name: String,
    pub instance: Option<String>,
}

#[derive(Deserialize)]
pub struct InstancesParams {
    pub uri: Url,
    /// Of an assertion.
    pub name: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Instance {
    pub instance: String,
    pub status: Option<sal_verify::Status>,
    pub has_trace: bool,
}

#[derive(Deserialize)]
pub struct PlotsParams {
    pub trace: sal_verify::Trace,
}

#[derive(Deserialize)]
pub struct ReachParams {
    pub margins: Vec<sal_ir::Margin>,
}

#[derive(Deserialize)]
pub struct FindingParams {
    pub uri: Url,
    pub code: String,
    /// Where its diagnostic starts.
    pub position: Position,
}

#[derive(Deserialize)]
pub struct ModuleParams {
    pub uri: Url,
    pub module: String,
    pub instance: Option<String>,
    pub steps: Option<usize>,
    pub seed: Option<u64>,
}

#[derive(Serialize)]
pub struct VersionedResult {
    pub version: i32,
    pub result: AssertionResult,
}

#[derive(Deserialize)]
pub struct AbstractionParams {
    pub uri: Url,
}

#[derive(Serialize)]
pub struct VersionedText {
    pub version: i32,
    pub text: String,
}
