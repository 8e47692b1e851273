//! Tests of the real binary.

mod algorithms;
mod any_length;
#[cfg(target_os = "linux")]
mod bad_days;
mod blocked;
mod cache;
mod causes;
mod check;
mod compositional;
mod debugger;
mod evidence;
mod examples;
mod families;
mod files;
mod finite;
mod finite_runs;
mod flowpipes;
mod flows;
mod formats;
mod gate;
mod generation;
mod generation_random;
mod growth;
mod hollow;
mod hybrid;
mod hybrid_parts;
#[cfg(target_os = "linux")]
mod inputs;
mod language;
mod legacy;
#[cfg(target_os = "linux")]
mod limits;
mod lsp;
mod meaning;
#[cfg(unix)]
mod outputs;
mod pictures;
mod plots;
mod questions;
mod questions_random;
mod random_flows;
mod reference;
mod released;
mod requirements;
mod settings;
mod shards;
mod stuck;
mod support;
mod switching;
mod unusual;
mod vacuity;
mod verdicts;
