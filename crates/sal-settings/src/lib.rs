//! The table of settings. Flags, directives, `salcheck.toml`, the editor's settings and the manual all read it.
//!
//! [`Settings`] is one layer, in which anything may be unset. [`Options`] is what the layers and the defaults leave for
//! the engines. Both take the type of the engines' names from their user, as an [`EngineName`].

pub mod directive;
mod field;
mod macros;
mod row;
mod table;
mod values;

pub use row::{Argument, Place, Row, SettingError, Spelling, Topic};
pub use table::{DEFAULT_TIMEOUT, HybridOptions, Options, ROWS, Settings};
pub use values::{
    Deny, EngineName, Expectation, VerifyOn, machine_cores, parse_names, parse_positive, parse_rational, parse_seconds,
    split_outside_brackets, split_waiver,
};
