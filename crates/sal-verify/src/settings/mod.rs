//! Settings, in layers: the command line over directives over `salcheck.toml`.

pub(crate) mod directives;
pub(crate) mod project;
mod values;

use std::time::Duration;

use sal_ir::{Engine, HybridOptions, Options, Rational};

pub use project::{PROJECT_FILE, project_file, stale_entries};
pub use sal_syntax::directives::{DIRECTIVES, Directive};
pub use values::{expand_instances, parse_engine, parse_positive, parse_rational, parse_seconds};

use crate::{Diagnostic, Expectation, Location, Severity};

/// The wall time for each assertion when nothing sets it.
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

/// The memory of each worker process when nothing sets it.
pub const DEFAULT_MEGABYTES: u64 = 2048;

/// One layer of settings. What it leaves unset comes from the layer below.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {
    /// Actuals of a parametric context. Several make a sweep.
    pub instances: Vec<String>,
    pub expect: Option<Expectation>,
    pub engine: Option<Engine>,
    pub depth: Option<u32>,
    pub timeout: Option<Duration>,
    pub memory_megabytes: Option<u64>,
    /// Assertions to prove first and then use.
    pub lemmas: Vec<String>,
    pub use_lemmas: Option<bool>,
    /// Assertions to use unproved.
    pub assume: Vec<String>,
    pub jobs: Option<usize>,
    pub cache: Option<bool>,
    pub por: Option<bool>,
    pub hollow_checks: Option<bool>,
    pub infinite_runs: Option<bool>,
    pub copyguard: Option<bool>,
    pub nonlinear: Option<bool>,
    pub timed: Option<Rational>,
    pub min_dwell: Option<Rational>,
    pub time_aware: Option<bool>,
    pub opt: Option<bool>,
    /// The command of an outside solver. No file can set it, since opening a model must run nothing.
    pub solver: Option<String>,
    pub statistics: bool,
}

/// Why a setting was not taken.
#[derive(Debug, PartialEq)]
enum SettingError {
    Unknown,
    Invalid(String),
}

impl Settings {
    /// These settings, completed from `below`. A list that is set replaces the one below.
    pub fn over(&self, below: &Settings) -> Settings {
        let list = |ours: &Vec<String>, theirs: &Vec<String>| if ours.is_empty() { theirs } else { ours }.clone();
        // Forbidding lemmas also withdraws those that a lower layer names.
        let named = |ours: &Vec<String>, theirs| match self.use_lemmas {
            Some(false) => ours.clone(),
            _ => list(ours, theirs),
        };
        Settings {
            instances: list(&self.instances, &below.instances),
            expect: self.expect.or(below.expect),
            engine: self.engine.or(below.engine),
            depth: self.depth.or(below.depth),
            timeout: self.timeout.or(below.timeout),
            memory_megabytes: self.memory_megabytes.or(below.memory_megabytes),
            lemmas: named(&self.lemmas, &below.lemmas),
            use_lemmas: self.use_lemmas.or(below.use_lemmas),
            assume: named(&self.assume, &below.assume),
            jobs: self.jobs.or(below.jobs),
            cache: self.cache.or(below.cache),
            por: self.por.or(below.por),
            hollow_checks: self.hollow_checks.or(below.hollow_checks),
            infinite_runs: self.infinite_runs.or(below.infinite_runs),
            copyguard: self.copyguard.or(below.copyguard),
            nonlinear: self.nonlinear.or(below.nonlinear),
            timed: self.timed.clone().or_else(|| below.timed.clone()),
            min_dwell: self.min_dwell.clone().or_else(|| below.min_dwell.clone()),
            time_aware: self.time_aware.or(below.time_aware),
            opt: self.opt.or(below.opt),
            solver: self.solver.clone().or_else(|| below.solver.clone()),
            statistics: self.statistics || below.statistics,
        }
    }

    pub fn hybrid_options(&self) -> HybridOptions {
        HybridOptions {
            copyguard: self.copyguard.unwrap_or(false),
            nonlinear: self.nonlinear.unwrap_or(false),
            timed: self.timed.clone(),
            min_dwell: self.min_dwell.clone(),
            time_aware: self.time_aware.unwrap_or(false),
            opt: self.opt.unwrap_or(false),
        }
    }

    /// The options for the engines. `jobs` is only an upper bound, which the scheduler lowers.
    pub(crate) fn options(&self) -> Options {
        Options {
            engine: self.engine.unwrap_or_default(),
            depth: self.depth,
            timeout: self.timeout.unwrap_or(DEFAULT_TIMEOUT),
            use_lemmas: self.use_lemmas.unwrap_or(true),
            jobs: self.jobs.unwrap_or(usize::MAX),
            memory_megabytes: self.memory_megabytes.unwrap_or(DEFAULT_MEGABYTES),
            por: self.por,
            solver: self.solver.clone(),
            hollow_checks: self.hollow_checks.unwrap_or(true),
            statistics: self.statistics,
            infinite_runs: self.infinite_runs.unwrap_or(false),
            hybrid: self.hybrid_options(),
        }
    }

    /// Applies one of [`DIRECTIVES`]. A switch takes nothing, `true` or `false`.
    fn set(&mut self, name: &str, value: &str) -> Result<(), SettingError> {
        let invalid = |expected: String| SettingError::Invalid(format!("invalid `{name}`: {expected}"));
        let switch = || values::parse_switch(value).map(Some).map_err(invalid);
        let negated = || Ok(switch()?.map(|on| !on));
        match name {
            "instance" => self.instances.extend(expand_instances(value).map_err(invalid)?),
            "expect" => self.expect = Some(values::parse_expectation(value).map_err(invalid)?),
            "engine" => self.engine = Some(parse_engine(value).map_err(invalid)?),
            "depth" => self.depth = Some(values::parse_whole(value, 0).map_err(invalid)?),
            "timeout" => self.timeout = Some(parse_seconds(value).map_err(invalid)?),
            "memory" => self.memory_megabytes = Some(values::parse_whole(value, 1).map_err(invalid)?),
            "lemma" => self.lemmas.extend(values::parse_names(value).map_err(invalid)?),
            "no-lemmas" => self.use_lemmas = negated()?,
            "assume" => self.assume.extend(values::parse_names(value).map_err(invalid)?),
            "jobs" => self.jobs = Some(values::parse_whole(value, 1).map_err(invalid)?),
            "no-cache" => self.cache = negated()?,
            "por" => self.por = switch()?,
            "no-por" => self.por = negated()?,
            "no-hollow-checks" => self.hollow_checks = negated()?,
            "infinite-runs" => self.infinite_runs = switch()?,
            "copyguard" => self.copyguard = switch()?,
            "nonlinear" => self.nonlinear = switch()?,
            "timed" => self.timed = Some(parse_positive(value).map_err(invalid)?),
            "min-dwell" => self.min_dwell = Some(parse_positive(value).map_err(invalid)?),
            "time-aware" => self.time_aware = switch()?,
            "opt" => self.opt = switch()?,
            _ => return Err(SettingError::Unknown),
        }
        Ok(())
    }
}

/// Advice for a misspelt `name`, if one of `candidates` is close to it.
pub fn suggest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<String> {
    sal_sema::closest_name(name, candidates).map(|closest| format!("did you mean `{closest}`?"))
}

/// Settings as a file gives them.
#[derive(Clone, Default)]
pub(crate) struct Layer {
    pub settings: Settings,
    /// One of them could not be read, so a verdict might answer another question than was meant.
    pub invalid: bool,
}

impl Layer {
    pub fn over(&self, below: &Layer) -> Layer {
        Layer { settings: self.settings.over(&below.settings), invalid: self.invalid || below.invalid }
    }

    /// `noun` is what the file calls a setting.
    fn set(&mut self, name: &str, value: &str, noun: &str, place: impl FnOnce() -> Location) -> Option<Diagnostic> {
        let name = name.to_ascii_lowercase().replace('_', "-");
        Some(match self.settings.set(&name, value).err()? {
            SettingError::Unknown => Diagnostic {
                help: match name.as_str() {
                    "solver" | "cache-dir" | "format" | "assertion" => {
                        Some(format!("only the command line can give `--{name}`"))
                    }
                    _ => suggest(&name, DIRECTIVES.iter().map(|directive| directive.name)),
                },
                ..Diagnostic::new(
                    Severity::Warning,
                    &format!("unknown-{noun}"),
                    place(),
                    format!("unknown {noun} `{name}`"),
                )
            },
            SettingError::Invalid(message) => {
                self.invalid = true;
                Diagnostic::new(Severity::Error, &format!("invalid-{noun}"), place(), message)
            }
        })
    }
}
