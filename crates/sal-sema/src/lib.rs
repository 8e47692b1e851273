//! Contexts, name resolution, types and diagnostics, on an incremental database.
//!
//! A [`Database`] holds files. Each declaration of a file has a [`DeclId`], a [`hir::Body`] without positions, and a
//! [`Checked`] that tells what its names mean and what types its expressions have. Declarations see each other only
//! through their [`Signature`]s, so an edit inside one checks only that one again.

mod actuals;
mod check;
mod checked;
mod codes;
mod diagnostic;
mod files;
pub mod hir;
mod interface;
mod lint;
mod outline;
mod prelude;
mod queries;
mod resolve;
mod scope;
mod scripts;
mod signature;
mod symbol;
mod ty;
mod unknown;
mod value;
mod visible;

pub use checked::{Checked, Instance, Res, StateVarId};
pub use codes::{Code, Severity};
pub use diagnostic::{Diagnostic, Edit, Label, Span, Suggestion, closest_name};
pub use files::context_path::{CONTEXT_PATH, PROJECT_FILE, is_relative_path};
pub use files::{Cancelled, Database, File, ReadError, cancellable, decode, read_text};
pub use interface::{Interface, StateVar};
pub use line_index::LineIndex;
pub use outline::{DeclId, DeclKind};
pub use prelude::{Builtin, BuiltinType};
pub use scope::Namespace;
pub use scripts::{Mention, ProofScript};
pub use signature::{Logic, Param, Signature};
pub use symbol::{Origin, Part, Symbol};
pub use ty::{Arg, Field, Ty, TyKind};
pub use value::Value;
pub use visible::{Meaning, Visible};
