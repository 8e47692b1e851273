//! Places in files, as reports and traces give them.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use sal_syntax::TextRange;
use serde::{Deserialize, Serialize, Serializer};

/// A stretch of a file. Lines and columns start at 1, and columns count characters.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Location {
    #[serde(serialize_with = "path_as_text")]
    pub file: PathBuf,
    pub line: u32,
    pub column: u32,
    pub end_line: u32,
    pub end_column: u32,
    /// Byte offsets into the text that was planned.
    #[serde(skip)]
    pub range: TextRange,
    #[serde(skip)]
    pub text: FileText,
}

/// JSON cannot hold a name that is not Unicode, so its other bytes become U+FFFD.
pub(crate) fn path_as_text<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&path.to_string_lossy())
}

pub(crate) fn paths_as_text<S: Serializer>(paths: &[PathBuf], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(paths.iter().map(|path| path.to_string_lossy()))
}

/// The whole text that a [`Location`] refers to, where it is at hand. Comparisons ignore it.
#[derive(Clone, Default, Eq)]
pub struct FileText(pub Option<Arc<str>>);

impl PartialEq for FileText {
    fn eq(&self, _: &FileText) -> bool {
        true
    }
}

impl Hash for FileText {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

impl fmt::Debug for FileText {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("..")
    }
}
