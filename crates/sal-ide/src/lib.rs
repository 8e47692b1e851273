//! Editor features as plain data with byte offsets.
//!
//! Every function takes any text and any offset. Those that look across files take the `workspace`: the files to
//! search besides the given one and those that it uses. All need a stack of [`sal_syntax::STACK_SIZE`].

mod actors;
mod comments;
mod completion;
mod data;
mod fixes;
mod hover;
mod navigation;
mod occurrence;
mod outline;
mod ranges;
mod rename;
mod search;
mod semantic_tokens;
mod signature_help;
mod tree;

pub use completion::completions;
pub use data::*;
pub use fixes::quick_fixes;
pub use hover::hover;
pub use navigation::{definition, highlights, references};
pub use outline::{outline, workspace_symbols};
pub use ranges::{folds, selection_ranges};
pub use rename::{RenameError, Renaming, Workspace, prepare_rename, rename, rename_file};
pub use semantic_tokens::semantic_tokens;
pub use signature_help::signature_help;
