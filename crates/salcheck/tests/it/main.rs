//! Tests of the real binary.

#[cfg(target_os = "linux")]
mod bad_days;
mod cache;
mod check;
mod examples;
mod files;
mod formats;
mod legacy;
mod settings;
mod shards;
mod support;
