//! The arguments of `salcheck tests`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::Destination;
use super::flags::{Flags, Simulating};

#[derive(Args)]
pub struct Tests {
    pub file: PathBuf,
    /// A module of the file, or an expression such as 'node[1]'
    #[arg(long, value_name = "NAME")]
    pub module: String,
    /// What to cover in the module's text [default: commands, unless --goal is given]
    #[arg(long, value_enum, value_name = "WHAT")]
    pub cover: Option<Cover>,
    /// Cover the text in each instance of a module, not just in one
    #[arg(long)]
    pub each_instance: bool,
    /// Reach a state, or with next values a step, in which this SAL condition holds (repeatable)
    #[arg(long, value_name = "CONDITION", allow_hyphen_values = true)]
    pub goal: Vec<String>,
    /// Expect the values of local variables too
    #[arg(long)]
    pub locals: bool,
    /// How to write the tests [default: human, or by the extension of --output]
    #[arg(long, value_enum, value_name = "NAME")]
    pub format: Option<TestFormat>,
    #[command(flatten)]
    pub destination: Destination,
    #[command(flatten)]
    pub flags: Flags<Simulating>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Cover {
    /// Each command fires
    Commands,
    /// Also, each branch of an IF is taken, and each condition in a guard is true and is false
    Branches,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum TestFormat {
    Human,
    Json,
    Csv,
}
