//! The command line.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueEnum, ValueHint};
use sal_ir::{Engine, Rational};
use sal_verify::settings::{self, Settings};
use sal_verify::{Config, ExportFormat};

use sal_verify::Shard;

const EXIT_STATUSES: &str = "Exit status, the first that applies:
  4  internal error
  2  bad usage, or an error in the input
  1  a result contradicts its expectation
  3  something is unknown or conditional
  0  otherwise";

/// Proves and refutes the assertions of SAL and HybridSAL models
#[derive(Parser)]
#[command(name = "salcheck", version, after_help = EXIT_STATUSES)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true, arg_required_else_help = true)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub check: Check,
}

#[derive(Subcommand)]
pub enum Command {
    /// Verify every assertion in files and folders (the default)
    #[command(after_help = EXIT_STATUSES)]
    Check(Check),
    /// Parse, resolve and type-check, without a solver
    Lint(Lint),
    /// Prove that a module never gets stuck, or show how it does
    Deadlock(Deadlock),
    /// Print a random run of a module
    Simulate(Simulate),
    /// Print the relational abstraction of a HybridSAL model as plain SAL
    Abstract(Abstract),
    /// Translate an assertion and its module for another checker
    Export(Export),
    /// Format files in place
    Fmt(Fmt),
    /// Combine JSON reports, such as those of shards
    Merge(Merge),
    /// Behave as one of SAL's tools
    #[command(disable_help_flag = true)]
    Legacy {
        /// The tool, such as sal-smc, and its arguments; or --link FOLDER, to create links under the tools' names
        #[arg(value_name = "TOOL ARG", trailing_var_arg = true, allow_hyphen_values = true)]
        words: Vec<OsString>,
    },
    /// Run the language server on standard input and output
    Lsp {
        /// Accepted because many clients pass it
        #[arg(long, hide = true)]
        stdio: bool,
    },
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the manual page, or write the pages of all commands
    Man {
        /// Write one page for each command into this folder
        #[arg(long, value_name = "FOLDER", value_hint = ValueHint::DirPath)]
        output: Option<PathBuf>,
    },
}

#[derive(Args)]
pub struct Check {
    /// Models, and folders to search for .sal and .hsal files
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Check only this assertion (repeatable); others still serve as lemmas once proved
    #[arg(long, value_name = "NAME")]
    pub assertion: Vec<String>,
    /// Check only the I-th of N parts of the work
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,
    /// Check again whenever a model or its settings change
    #[arg(long)]
    pub watch: bool,
    #[command(flatten)]
    pub model: Model,
    #[command(flatten)]
    pub proof: Proof,
    #[command(flatten)]
    pub output: Output,
}

#[derive(Args)]
pub struct Lint {
    /// Models, and folders to search for .sal and .hsal files
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Lint again whenever a model or its settings change
    #[arg(long)]
    pub watch: bool,
    #[command(flatten)]
    pub model: Model,
    #[command(flatten)]
    pub output: Output,
}

#[derive(Args)]
pub struct Deadlock {
    pub file: PathBuf,
    /// A module of the file, or an expression such as 'node[1]' (repeatable)
    #[arg(long, required = true, value_name = "NAME")]
    pub module: Vec<String>,
    #[command(flatten)]
    pub model: Model,
    #[command(flatten)]
    pub proof: Proof,
    #[command(flatten)]
    pub output: Output,
}

#[derive(Args)]
pub struct Simulate {
    pub file: PathBuf,
    /// A module of the file, or an expression such as 'node[1]'
    #[arg(long, value_name = "NAME")]
    pub module: String,
    /// The length of the run; it is shorter if the module gets stuck
    #[arg(long, value_name = "N", default_value_t = 10)]
    pub steps: usize,
    /// The same seed gives the same run
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// Wall time for the run [default: 60]
    #[arg(long, value_name = "SECONDS", value_parser = settings::parse_seconds)]
    pub timeout: Option<Duration>,
    /// What to print on standard output
    #[arg(long, value_enum, value_name = "NAME", default_value_t = TraceFormat::Human)]
    pub format: TraceFormat,
    #[command(flatten)]
    pub model: Model,
}

#[derive(Args)]
pub struct Abstract {
    pub file: PathBuf,
    /// Write to this file instead of standard output
    #[arg(long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub model: Model,
}

#[derive(Args)]
pub struct Export {
    pub file: PathBuf,
    #[arg(long, value_name = "NAME")]
    pub assertion: String,
    #[arg(long, value_name = "FORMAT", value_parser = export_formats())]
    pub to: ExportFormat,
    /// Write to this file instead of standard output
    #[arg(long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub model: Model,
}

#[derive(Args)]
pub struct Fmt {
    /// Models, and folders to search for .sal and .hsal files
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Change nothing; list the files that would change, and exit with 1 if there are any
    #[arg(long)]
    pub check: bool,
}

#[derive(Args)]
pub struct Merge {
    /// Reports written by --format json
    #[arg(required = true, value_name = "REPORT")]
    pub reports: Vec<PathBuf>,
    #[command(flatten)]
    pub output: Output,
}

#[derive(Args)]
#[command(next_help_heading = "Reading the model")]
pub struct Model {
    /// The parameters of a parametric context, as between its braces; repeat it, or use 2..5, for a sweep
    #[arg(long, value_name = "ACTUALS", allow_hyphen_values = true, value_parser = settings::expand_instances)]
    instance: Vec<std::vec::Vec<String>>,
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
    /// Use this outside SMT-LIB solver, such as 'yices-smt2 --incremental'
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
    #[arg(long, value_name = "FILE.html")]
    pub report: Option<PathBuf>,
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

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum TraceFormat {
    Human,
    Json,
}

fn engines() -> impl TypedValueParser<Value = Engine> {
    PossibleValuesParser::new(Engine::ALL.map(Engine::name)).try_map(|name| settings::parse_engine(&name))
}

fn export_formats() -> impl TypedValueParser<Value = ExportFormat> {
    PossibleValuesParser::new(["smv", "promela", "chc"]).map(|name| match name.as_str() {
        "smv" => ExportFormat::Smv,
        "promela" => ExportFormat::Promela,
        _ => ExportFormat::Chc,
    })
}

/// Rewrites the options of SRI's abstractor, several of which have one dash and many letters.
pub fn respell_abstractor_option(word: OsString) -> OsString {
    match word.to_str() {
        Some("-c") => "--copyguard".into(),
        Some("-n") => "--nonlinear".into(),
        Some("-t") => "--timed".into(),
        Some("-o") => "--opt".into(),
        Some("-mdt" | "--mindwelltime") => "--min-dwell".into(),
        Some("-ta" | "--timeaware") => "--time-aware".into(),
        _ => word,
    }
}

impl Model {
    pub fn settings(&self) -> Settings {
        Settings {
            instances: self.instance.concat(),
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
