//! Runs as a file. They hold names and SAL literals but no positions, so that they outlive edits to the model.
//!
//! A step says only what it insists on: any of its commands, inputs and values may be left out. Unknown fields are
//! ignored.

use std::path::Path;

use serde::{Deserialize, Serialize};

const FORMAT: &str = "salcheck-runs";
const VERSION: u64 = 1;

/// Each leaf of a variable, such as `pc[1]`, and its value as a SAL literal.
pub type Values = Vec<(String, String)>;

/// Runs of one module.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RunFile {
    /// The model's path, from the folder of this file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// A name, or an expression such as `node[1]`.
    pub module: String,
    /// The actuals of a parametric context, as between its braces.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub instance: Option<String>,
    pub runs: Vec<SavedRun>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SavedRun {
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub name: String,
    /// What the run is for, such as the goals of a test. Replay does not read it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub covers: Vec<String>,
    /// The uninterpreted constants.
    #[serde(default, skip_serializing_if = "Vec::is_empty", with = "values")]
    pub constants: Values,
    /// The first is the initial state.
    pub steps: Vec<SavedStep>,
    /// For a lasso, the index of the state that follows the last.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub loop_to: Option<usize>,
}

/// A state, and how it is reached.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SavedStep {
    /// Commands that fire in the step that leads here.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub commands: Vec<SavedCommand>,
    /// If that step is a flow, how long it takes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub duration: Option<String>,
    /// The duration and the flowing values are close to the true ones, not exact.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub approximate: bool,
    /// What the environment gives in this state.
    #[serde(default, skip_serializing_if = "Vec::is_empty", with = "values")]
    pub inputs: Values,
    /// What is expected of the other variables in this state.
    #[serde(default, skip_serializing_if = "Vec::is_empty", with = "values")]
    pub values: Values,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SavedCommand {
    /// The instance of the base module, such as `process[2]`. If empty, any.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub module: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// For a command with no label, the text of its guard, or `ELSE`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub guard: Option<String>,
    /// The values of a multi-command's indices, such as `i = 2`. If empty, any.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub indices: String,
}

#[derive(Serialize)]
struct Stamped<'a> {
    format: &'a str,
    version: u64,
    #[serde(flatten)]
    file: &'a RunFile,
}

#[derive(Deserialize)]
struct Stamp {
    format: Option<String>,
    version: Option<u64>,
}

impl RunFile {
    pub fn to_json(&self) -> String {
        let stamped = Stamped { format: FORMAT, version: VERSION, file: self };
        serde_json::to_string_pretty(&stamped).expect("runs are plain data") + "\n"
    }

    /// An error in the JSON comes with its line and column.
    pub fn from_json(text: &str) -> Result<RunFile, String> {
        let text = text.trim_start_matches('\u{feff}');
        match serde_json::from_str(text).map_err(|error| error.to_string())? {
            Stamp { format: Some(format), version: Some(VERSION) } if format == FORMAT => {}
            Stamp { format: Some(format), version: Some(version) } if format == FORMAT => {
                return Err(format!("these runs are in version {version} of the format, and salcheck reads {VERSION}"));
            }
            _ => return Err(format!("a file of runs has \"format\": \"{FORMAT}\" and \"version\": {VERSION}")),
        }
        let file: RunFile = serde_json::from_str(text).map_err(|error| error.to_string())?;
        for (number, run) in (1..).zip(&file.runs) {
            if run.steps.is_empty() {
                return Err(format!("run {number} has no steps, not even an initial state"));
            }
            if !run.steps[0].commands.is_empty() || run.steps[0].duration.is_some() {
                return Err(format!("run {number} starts with a command, but its first step is the initial state"));
            }
            if run.loop_to.is_some_and(|to| to >= run.steps.len()) {
                return Err(format!("run {number} loops to a step that it does not have"));
            }
        }
        Ok(file)
    }

    /// [`RunFile::model`] for a file in `folder`.
    pub fn path_from(folder: &Path, model: &Path) -> String {
        let real = |path: &Path| Path::new(".").join(path).canonicalize().unwrap_or_else(|_| path.to_owned());
        // A model that is a link keeps its name, by which its neighbours are found.
        let model = real(model.parent().unwrap_or(model)).join(model.file_name().unwrap_or_default());
        let folder = real(folder);
        let mut above = folder.ancestors().enumerate();
        let relative = above.find_map(|(up, common)| Some(("../".repeat(up), model.strip_prefix(common).ok()?)));
        let (up, down) = relative.unwrap_or((String::new(), &model));
        up + &down.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
    }
}

/// Pairs as a JSON object that keeps their order. A Boolean or an integer need not be in a string.
mod values {
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};
    use serde_json::{Map, Value};

    pub fn serialize<S: Serializer>(pairs: &[(String, String)], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(pairs.iter().map(|(name, value)| (name, value)))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<super::Values, D::Error> {
        let pair = |(name, value)| match value {
            Value::String(value) => Ok((name, value)),
            Value::Bool(value) => Ok((name, value.to_string().to_uppercase())),
            Value::Number(value) if !value.is_f64() => Ok((name, value.to_string())),
            _ => Err(D::Error::custom(format!("the value of `{name}` must be a SAL literal in a string"))),
        };
        Map::deserialize(deserializer)?.into_iter().map(pair).collect()
    }
}
