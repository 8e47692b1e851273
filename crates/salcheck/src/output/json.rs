//! The JSON report.

use sal_verify::Report;
use serde::{Deserialize, Serialize};

use sal_verify::Shard;

pub const SCHEMA: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Document<R> {
    pub schema: u32,
    /// Lets `merge` notice a shard that is missing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
    #[serde(flatten)]
    pub content: R,
}

pub fn render<R: Serialize>(content: R, shard: Option<Shard>) -> String {
    let document = Document { schema: SCHEMA, shard, content };
    serde_json::to_string_pretty(&document).expect("reports are plain data") + "\n"
}

pub fn parse(text: &str) -> Result<Document<Report>, String> {
    let document: Document<Report> =
        serde_json::from_str(text).map_err(|error| format!("not a JSON report: {error}"))?;
    if document.schema == SCHEMA {
        Ok(document)
    } else {
        Err(format!("its schema is {}, not {SCHEMA}", document.schema))
    }
}
