//! What a caller asks about a file.

use std::path::PathBuf;

use crate::Shard;
use crate::settings::Settings;

#[derive(Clone, Debug, Default)]
pub struct Request {
    /// These beat the file's directives and its `salcheck.toml`.
    pub settings: Settings,
    /// The assertions that get a result; if empty, all.
    pub assertions: Vec<String>,
    /// Give the checks for hollow proofs their usual time even if `assertions` names only some.
    pub whole_module: bool,
    /// Assertions to start with, such as the one last edited.
    pub first: Vec<String>,
    pub shard: Option<Shard>,
    /// The file's path as the user wrote it, which locations then follow. Otherwise they have the database's paths.
    pub shown_as: Option<PathBuf>,
}
