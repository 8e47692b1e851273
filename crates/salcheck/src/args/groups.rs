//! The options that several commands share.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{PathBufValueParser, PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum, ValueHint};
use sal_ir::{Engine, Rational};
use sal_verify::Config;
use sal_verify::settings::{self, Settings};

#[derive(Args)]
#[command(next_help_heading = "Reading the model")]
pub struct Model {
    /// The parameters of a parametric context, as between its braces; repeat it, or use 2..5, for a sweep
    #[arg(long, value_name = "ACTUALS", allow_hyphen_values = true, value_parser = settings::expand_instances)]
    instance: Vec<std::vec::Vec<String>>,
    /// Leave out runs that end in a deadlock, as SAL does
    #[arg(long)]
    infinite_runs: bool,
    /// Read the unprimed conjuncts of a flow's guard as its mode invariant
    #[arg(long)]
    copyguard: bool,
    /// Allow nonlinear relations in the abstraction of flows
    #[arg(long)]
    nonlinear: bool,
    /// Let every flow last exactly T
    #[arg(long, value_name = "T", value_parser = settings::parse_positive)]
    timed: Option<Rational>,
    /// Assume that every flow lasts at least T; a proof is then conditional
    #[arg(long, value_name = "T", value_parser = settings::parse_positive)]
    min_dwell: Option<Rational>,
    /// Relate the variables of a flow through its duration
    #[arg(long)]
    time_aware: bool,
    /// Assume that damped oscillations have died out; a proof is then conditional
    #[arg(long)]
    opt: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Proving")]
pub struct Proof {
    /// The method of proof [default: auto]
    #[arg(long, value_name = "NAME", value_parser = engines())]
    engine: Option<Engine>,
    /// The bound for bmc and kind; without it they deepen until the time is up
    #[arg(long, value_name = "N")]
    depth: Option<u32>,
    /// Prove this assertion first, then use it (repeatable)
    #[arg(long, value_name = "NAME")]
    lemma: Vec<String>,
    /// Use none of the file's other assertions
    #[arg(long)]
    no_lemmas: bool,
    /// Use this assertion unproved; the result is conditional at best (repeatable)
    #[arg(long, value_name = "NAME")]
    assume: Vec<String>,
    /// Wall time for each assertion, its lemmas included [default: 60]
    #[arg(long, value_name = "SECONDS", value_parser = settings::parse_seconds)]
    timeout: Option<Duration>,
    /// The memory limit of each worker process [default: 2048]
    #[arg(long, value_name = "MEGABYTES", value_parser = clap::value_parser!(u64).range(1..))]
    memory: Option<u64>,
    /// The cores to keep busy [default: all]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Neither read nor write cached verdicts
    #[arg(long)]
    no_cache: bool,
    /// Keep cached verdicts here [default: $SALCHECK_CACHE_DIR, or the user's cache folder]
    #[arg(long, value_name = "FOLDER", value_hint = ValueHint::DirPath)]
    cache_dir: Option<PathBuf>,
    /// Use partial-order reduction, or say why it does not apply
    #[arg(long, overrides_with = "no_por")]
    por: bool,
    /// Do not use partial-order reduction
    #[arg(long)]
    no_por: bool,
    /// Do not look for dead commands, unreachable premises and the like
    #[arg(long)]
    no_hollow_checks: bool,
    /// Use this outside SMT-LIB solver, such as yices-smt2
    #[arg(long, value_name = "COMMAND")]
    solver: Option<String>,
    /// Report reachable states, BDD nodes, time in each phase and peak memory
    #[arg(long)]
    stats: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct Output {
    /// What to print on standard output
    #[arg(long, value_enum, value_name = "NAME", default_value_t = Format::Human)]
    pub format: Format,
    /// Also write one self-contained page with the results, traces and plots
    #[arg(long, value_name = "FILE.html", value_parser = report_path())]
    pub report: Option<PathBuf>,
    /// Let --report replace a file that salcheck did not write
    #[arg(long)]
    pub force: bool,
    /// Show the auxiliary invariant that each proof found
    #[arg(long)]
    pub show_invariant: bool,
    /// Show only errors and results that fail the run, one line each
    #[arg(long, short, conflicts_with = "verbose")]
    pub quiet: bool,
    /// Also show expected counterexamples, the runs behind warnings, invariants and all obligations
    #[arg(long, short)]
    pub verbose: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Human,
    Json,
    Sarif,
    Junit,
    Github,
}

fn engines() -> impl TypedValueParser<Value = Engine> {
    PossibleValuesParser::new(Engine::ALL.map(Engine::name)).try_map(|name| settings::parse_engine(&name))
}

/// In `--report a.sal b.sal` the page's name has been forgotten.
fn report_path() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(|path| match crate::files::is_model(&path) {
        true => Err("this names a model; name the page to write, such as report.html"),
        false => Ok(path),
    })
}

impl Model {
    pub fn settings(&self) -> Settings {
        Settings {
            instances: self.instance.concat(),
            infinite_runs: self.infinite_runs.then_some(true),
            copyguard: self.copyguard.then_some(true),
            nonlinear: self.nonlinear.then_some(true),
            timed: self.timed.clone(),
            min_dwell: self.min_dwell.clone(),
            time_aware: self.time_aware.then_some(true),
            opt: self.opt.then_some(true),
            ..Settings::default()
        }
    }
}

impl Proof {
    pub fn settings(&self, model: &Model) -> Settings {
        Settings {
            engine: self.engine,
            depth: self.depth,
            timeout: self.timeout,
            memory_megabytes: self.memory,
            lemmas: self.lemma.clone(),
            use_lemmas: self.no_lemmas.then_some(false),
            assume: self.assume.clone(),
            jobs: self.jobs.map(usize::from),
            cache: self.no_cache.then_some(false),
            por: self.por.then_some(true).or(self.no_por.then_some(false)),
            hollow_checks: self.no_hollow_checks.then_some(false),
            solver: self.solver.clone(),
            statistics: self.stats,
            ..model.settings()
        }
    }

    pub fn config(&self) -> Config {
        let default = Config::default();
        Config {
            jobs: self.jobs.map_or(default.jobs, usize::from),
            cache_directory: self.cache_dir.clone().or(default.cache_directory),
            ..default
        }
    }
}
