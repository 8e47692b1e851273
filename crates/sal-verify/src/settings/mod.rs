//! Where files give settings. The command line beats a directive, which beats `salcheck.toml`.

pub(crate) mod directives;
mod layer;
mod lookup;
pub(crate) mod project;
pub(crate) mod waivers;

pub(crate) use layer::Layer;
pub use layer::{Engine, Settings, suggest};
pub use lookup::{PROJECT_FILE, project_file};
pub use project::stale_entries;
