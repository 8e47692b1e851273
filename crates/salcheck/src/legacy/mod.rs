//! Stand-ins for SAL's tools. Scripts read their text, so each verdict line is SAL's own.

mod abstractor;
mod bounded;
mod complete;
mod generator;
mod goals_file;
mod invocation;
mod layout;
mod links;
mod options;
mod target;
mod tool;

use std::ffi::{OsStr, OsString};
use std::path::Path;

use sal_sema::Database;
use sal_verify::{Config, Verifier};

use crate::output::{complain, printable};
use invocation::{Invocation, say, warn};
use options::Options;
use tool::Tool;

/// SAL's exit status for every error, and for `--help`. Any verdict gives 0.
const FAILURE: i32 = 255;

/// The tool that a program of this name stands for.
pub fn tool_called(program: &OsStr) -> Option<OsString> {
    let name = Path::new(program).file_stem()?;
    Tool::is_known(name.to_str()?).then(|| name.to_owned())
}

/// `words` are a tool's name and its arguments. Returns the exit status.
pub fn run(words: &[OsString]) -> i32 {
    dispatch(words).unwrap_or_else(|error| {
        complain(&format!("Error: {}\n", printable(&error)));
        FAILURE
    })
}

fn dispatch(words: &[OsString]) -> Result<i32, String> {
    let (name, words) =
        words.split_first().map_or(("--help".into(), words), |(name, rest)| (name.to_string_lossy(), rest));
    let tool = match (&*name, words) {
        ("--link", [folder]) => return links::create(Path::new(folder)).map(|()| 0),
        ("--help" | "-h" | "--link", _) => return say(&usage()).map(|()| if name == "--link" { FAILURE } else { 0 }),
        _ => Tool::named(&name)?,
    };
    if tool == Tool::Abstractor {
        return abstractor::run(words);
    }
    let options = Options::parse(tool, words)?;
    if options.help {
        return say(&options::help(tool)).map(|()| FAILURE);
    }
    if options.version {
        return say(&version()).map(|()| 0);
    }
    options.operands.iter().try_for_each(|operand| target::refuse_foreign(operand))?;
    let invocation = Invocation { db: Database::new(), verifier: Verifier::new(Config::default()), options };
    if !matches!(tool, Tool::Wfc | Tool::PathFinder) {
        invocation.verifier.warm();
    }
    match tool {
        Tool::Smc => invocation.check_ltl(),
        Tool::Wmc => invocation.check_ctl(),
        Tool::Bmc | Tool::InfBmc => invocation.check_bounded(),
        Tool::DeadlockChecker => invocation.check_deadlock(),
        Tool::PathFinder => invocation.find_path(),
        Tool::Atg => invocation.generate_tests(),
        Tool::Wfc | Tool::Abstractor => check_well_formed(&invocation),
    }
    .map(|()| 0)
}

fn check_well_formed(Invocation { db, options, .. }: &Invocation) -> Result<(), String> {
    let [context] = &options.operands[..] else { return Err("expected one context".to_owned()) };
    target::open(db, context)?.1.iter().for_each(|warning| warn(&layout::message(warning)));
    say("Ok.\n")
}

fn version() -> String {
    format!("salcheck {}, with the command line of SAL 3.3\n", env!("CARGO_PKG_VERSION"))
}

fn usage() -> String {
    format!(
        "Behave as one of SAL's tools\n\n\
         Usage: salcheck legacy TOOL [ARG]...\n       \
         salcheck legacy --link FOLDER\n\n\
         TOOL is one of {}.\n\
         `salcheck legacy TOOL --help` lists its options.\n\
         `--link` puts a link to this program into FOLDER under each of those names.\n",
        Tool::ALL.map(Tool::name).join(", ")
    )
}
