//! What the fields of the table have in common, whatever their types.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use crate::values::EngineName;

/// A field of one layer.
pub trait Field: Clone {
    type Value;
    fn is_set(&self) -> bool;
    /// A later value replaces an earlier one, or adds to a list.
    fn put(&mut self, value: Self::Value);
}

impl<T: Clone> Field for Option<T> {
    type Value = T;

    fn is_set(&self) -> bool {
        self.is_some()
    }

    fn put(&mut self, value: T) {
        *self = Some(value);
    }
}

impl Field for Vec<String> {
    type Value = Vec<String>;

    fn is_set(&self) -> bool {
        !self.is_empty()
    }

    fn put(&mut self, values: Vec<String>) {
        self.extend(values);
    }
}

/// How a value that is set reaches the engines.
pub trait Resolve<T> {
    fn resolve(self) -> T;
}

impl<T> Resolve<T> for T {
    fn resolve(self) -> T {
        self
    }
}

impl<T> Resolve<Option<T>> for T {
    fn resolve(self) -> Option<T> {
        Some(self)
    }
}

impl<E: EngineName> Resolve<String> for E {
    fn resolve(self) -> String {
        self.name().to_owned()
    }
}

/// A worker writes no file, so it learns only that a folder was named.
impl Resolve<bool> for PathBuf {
    fn resolve(self) -> bool {
        true
    }
}

/// What a parser reads: text, or a path, which need not be Unicode.
pub trait Input {
    fn of(argument: &OsStr) -> Result<&Self, String>;
}

impl Input for str {
    fn of(argument: &OsStr) -> Result<&str, String> {
        argument.to_str().ok_or_else(|| "expected text in UTF-8".to_owned())
    }
}

impl Input for Path {
    fn of(argument: &OsStr) -> Result<&Path, String> {
        Ok(Path::new(argument))
    }
}
