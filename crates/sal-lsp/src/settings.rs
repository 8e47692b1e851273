//! The editor's settings.

use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum VerifyOn {
    #[default]
    Change,
    Save,
    Demand,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Settings {
    pub verify_on: VerifyOn,
    timeout: Option<f64>,
}

impl Settings {
    /// From the section `salcheck`, or from an object that holds it.
    pub fn read(value: &Value) -> Result<Settings, String> {
        Settings::deserialize(value.get("salcheck").unwrap_or(value))
            .map_err(|error| format!("salcheck ignores its settings: {error}"))
    }

    /// For assertions whose file sets none.
    pub fn timeout(&self) -> Option<Duration> {
        sal_verify::settings::parse_seconds(&self.timeout?.to_string()).ok()
    }
}
