//! The answers of `sal-ide`, in the protocol's terms.

pub mod asking;
pub mod completion;
pub mod editing;
pub mod hover;
pub mod navigation;
pub mod renaming;
pub mod structure;
pub mod tokens;
