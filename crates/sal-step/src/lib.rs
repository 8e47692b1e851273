//! Steps through a system: what is enabled, why not, and saved runs.

pub mod saved;
