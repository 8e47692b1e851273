//! The arguments of `cutsets`, `bound` and `coverage`.

use std::path::PathBuf;

use clap::{ArgGroup, Args};
use sal_verify::Rational;

use super::TraceFormat;
use super::flags::{Asking, Flags};

#[derive(Args)]
pub struct Question {
    pub file: PathBuf,
    /// Ask only about this assertion (repeatable)
    #[arg(long, value_name = "NAME")]
    pub assertion: Vec<String>,
    /// How to print the answer
    #[arg(long, value_enum, value_name = "NAME", default_value = "human")]
    pub format: TraceFormat,
    /// Leave out the traces, and the parts that proofs need
    #[arg(long, short)]
    pub quiet: bool,
    #[command(flatten)]
    pub flags: Flags<Asking>,
}

#[derive(Args)]
pub struct Cutsets {
    /// Boolean variables or constants that stand for faults, or arrays of them [default: the file's `fault` setting]
    #[arg(long, value_name = "NAMES")]
    pub fault: Vec<String>,
    /// The most faults in a set [default: any number]
    #[arg(long, value_name = "N")]
    pub order: Option<usize>,
    #[command(flatten)]
    pub question: Question,
}

#[derive(Args)]
#[command(group(ArgGroup::new("subject").required(true).args(["parameter", "greatest", "least"])))]
pub struct Bound {
    /// Find the values of this parameter of the context for which each assertion holds
    #[arg(long, value_name = "NAME")]
    pub parameter: Option<String>,
    /// Consider no value of the parameter below this
    #[arg(long, value_name = "NUMBER", conflicts_with = "module", allow_hyphen_values = true, value_parser = number)]
    pub from: Option<Rational>,
    /// Consider no value of the parameter above this
    #[arg(long, value_name = "NUMBER", conflicts_with = "module", allow_hyphen_values = true, value_parser = number)]
    pub to: Option<Rational>,
    /// Find the greatest value of this expression over all runs of --module
    #[arg(long, value_name = "EXPRESSION", requires = "module", allow_hyphen_values = true)]
    pub greatest: Option<String>,
    /// Find the least value of this expression over all runs of --module
    #[arg(long, value_name = "EXPRESSION", requires = "module", allow_hyphen_values = true)]
    pub least: Option<String>,
    /// A module of the file, or an expression such as 'node[1]'
    #[arg(long, value_name = "NAME", conflicts_with_all = ["parameter", "assertion"])]
    pub module: Option<String>,
    #[command(flatten)]
    pub question: Question,
}

fn number(text: &str) -> Result<Rational, String> {
    sal_settings::parse_rational(text).ok_or_else(|| "expected a number, such as `-2`, `0.05` or `1/20`".to_owned())
}
