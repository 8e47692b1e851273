//! The command line.

mod flags;
mod generation;
mod output;
mod questions;

use std::ffi::OsString;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, CommandFactory, Parser, Subcommand, ValueEnum, ValueHint};
use sal_verify::{ExportFormat, Shard, settings};

use flags::{Flags, Proving, Reading, Simulating};
pub use generation::{Cover, TestFormat, Tests};
pub use output::{Format, Output};
pub use questions::{Bound, Cutsets, Question};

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
    /// Print a random run of a module, or step through it
    Simulate(Simulate),
    /// Follow saved runs on a model, and say where each first departs
    Replay(Replay),
    /// Generate runs that cover a module, and prove that none covers the rest
    Tests(Tests),
    /// Find the minimal sets of faults that break each assertion, and prove that there are no others
    Cutsets(Cutsets),
    /// Find the values of a parameter for which an assertion holds, or the extreme of an expression
    Bound(Bound),
    /// Tell which guards and assignments each proof needs, and which none does
    Coverage(Question),
    /// Print the relational abstraction of a HybridSAL model as plain SAL
    Abstract(Abstract),
    /// Translate an assertion and its module for another checker
    Export(Export),
    /// Draw a module's components, or the state machine of one of its variables
    Picture(Draw),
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
    /// Run the debug adapter on standard input and output
    Dap,
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the manual page, or write the pages of all commands
    Man {
        /// Write one page for each command into this folder
        #[arg(long, value_name = "FOLDER", value_hint = ValueHint::DirPath)]
        output: Option<PathBuf>,
        /// Let --output replace files that salcheck did not write
        #[arg(long)]
        force: bool,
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
    pub flags: Flags<Proving>,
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
    pub flags: Flags<flags::Linting>,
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
    pub flags: Flags<Proving>,
    #[command(flatten)]
    pub output: Output,
}

#[derive(Args)]
pub struct Simulate {
    pub file: PathBuf,
    /// A module of the file, or an expression such as 'node[1]'
    #[arg(long, value_name = "NAME", default_value = "", hide_default_value = true)]
    #[arg(required_unless_present_any = ["assertion", "run"])]
    pub module: String,
    /// Step through the module by commands from standard input; `help` lists them
    #[arg(long, conflicts_with_all = ["steps", "format"])]
    pub interactive: bool,
    /// With --interactive, start on this assertion's counterexample
    #[arg(long, value_name = "NAME", requires = "interactive", conflicts_with = "module")]
    pub assertion: Option<String>,
    /// With --interactive, start on the first run of this file
    #[arg(long, value_name = "FILE", requires = "interactive")]
    pub run: Option<PathBuf>,
    /// The length of the run; it is shorter if the module gets stuck
    #[arg(long, value_name = "N", default_value_t = 10)]
    pub steps: usize,
    /// The same seed gives the same run
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// What to print on standard output
    #[arg(long, value_enum, value_name = "NAME", default_value_t = TraceFormat::Human)]
    pub format: TraceFormat,
    #[command(flatten)]
    pub flags: Flags<Simulating>,
}

#[derive(Args)]
pub struct Replay {
    /// Files of saved runs or tests, and the model if it is not the one that they name
    #[arg(required = true, value_name = "FILE")]
    pub paths: Vec<PathBuf>,
    /// The module, if it is not the one that the runs name
    #[arg(long, value_name = "NAME")]
    pub module: Option<String>,
    /// What to print on standard output
    #[arg(long, value_enum, value_name = "NAME", default_value_t = TraceFormat::Human)]
    pub format: TraceFormat,
    #[command(flatten)]
    pub flags: Flags<Simulating>,
}

#[derive(Args)]
pub struct Abstract {
    pub file: PathBuf,
    #[command(flatten)]
    pub destination: Destination,
    #[command(flatten)]
    pub flags: Flags<Reading>,
}

#[derive(Args)]
pub struct Export {
    pub file: PathBuf,
    #[arg(long, value_name = "NAME")]
    pub assertion: String,
    #[arg(long, value_name = "FORMAT", value_parser = export_formats())]
    pub to: ExportFormat,
    #[command(flatten)]
    pub destination: Destination,
    #[command(flatten)]
    pub flags: Flags<Reading>,
}

#[derive(Args)]
pub struct Draw {
    pub file: PathBuf,
    /// A module of the file, or an expression such as 'node[1]'
    #[arg(long, value_name = "NAME")]
    pub module: String,
    /// Draw the state machine of this variable, such as 'pc[1]'
    #[arg(long, value_name = "NAME")]
    pub variable: Option<String>,
    /// Graphviz's language, or JSON with places in the source
    #[arg(long, value_enum, value_name = "NAME", default_value_t = PictureFormat::Dot)]
    pub format: PictureFormat,
    #[command(flatten)]
    pub destination: Destination,
    #[command(flatten)]
    pub flags: Flags<Simulating>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum PictureFormat {
    Dot,
    Json,
}

#[derive(Args)]
pub struct Destination {
    /// Write to this file instead of standard output
    #[arg(long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Let --output replace a file that salcheck did not write
    #[arg(long)]
    pub force: bool,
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

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum TraceFormat {
    Human,
    Json,
}

impl Cli {
    /// A command that is misspelt, or follows an option, has been read as a path.
    pub fn stray_command(&self) -> Option<String> {
        let word = self.check.paths.first().filter(|path| !path.exists() && path.extension().is_none())?.to_str()?;
        let cli = Cli::command();
        let hint = match cli.find_subcommand(word) {
            Some(_) => "a command must come before the options".to_owned(),
            None => settings::suggest(word, cli.get_subcommands().map(clap::Command::get_name))?,
        };
        Some(format!("there is no file `{word}`; {hint}"))
    }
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
