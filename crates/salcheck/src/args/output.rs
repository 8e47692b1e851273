//! The options that choose how a report is shown.

use std::path::PathBuf;

use clap::builder::{PathBufValueParser, TypedValueParser};
use clap::{Args, ValueEnum};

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

/// In `--report a.sal b.sal` the page's name has been forgotten.
fn report_path() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(|path| match crate::files::is_model(&path) {
        true => Err("this names a model; name the page to write, such as report.html"),
        false => Ok(path),
    })
}
