//! The options of SAL's tools. Short ones have any number of letters and are never bundled, which rules out clap.

use std::ffi::OsString;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use sal_verify::settings::Settings;

use super::layout::Style;
use super::tool::Tool::{self, Atg, Bmc, DeadlockChecker, InfBmc, PathFinder, Smc, Wmc};

/// SAL's tools have no time limit.
const NO_LIMIT: Duration = Duration::from_secs(365 * 24 * 3600);

const ALL: &[Tool] = &Tool::ALL;
const PROVERS: &[Tool] = &[Smc, Wmc, Bmc, InfBmc];
const BOUNDED: &[Tool] = &[Bmc, InfBmc];
const UNROLLERS: &[Tool] = &[Bmc, InfBmc, PathFinder];
const SOLVERS: &[Tool] = &[Smc, Wmc, Bmc, InfBmc, DeadlockChecker, PathFinder, Atg];

/// The short form, the long form, the tools that take it, and its help. A long form with `=` takes a value.
const OPTIONS: &[(&str, &str, &[Tool], &str)] = &[
    ("", "--assertion=NAME", PROVERS, "a qualified assertion, such as 'lock{3}!safe'"),
    ("", "--module=MODULE", &[DeadlockChecker, PathFinder, Atg], "a module expression, such as 'lock{3}!node[1]'"),
    ("-d", "--depth=K", UNROLLERS, "the number of steps (default 10)"),
    ("", "--from=A", BOUNDED, "the least number of steps (default 0)"),
    ("", "--to=B", BOUNDED, "the greatest number of steps"),
    ("-it", "--iterative", BOUNDED, "try each depth in turn, as is always done"),
    ("-i", "--induction", BOUNDED, "k-induction, with k the depth"),
    ("-l", "--lemma=NAME", BOUNDED, "take this invariant on trust in the induction step"),
    ("-ice", "--display-induction-ce", BOUNDED, "print the path that breaks the induction step"),
    ("", "--acyclic", UNROLLERS, "only paths whose states all differ"),
    ("-oi", "--only-invariants", &[Smc], "of a whole context, check only the invariants"),
    ("-u", "--max-deadlocks=N", &[DeadlockChecker], "the most states to print (default 10)"),
    ("-id", "--init-depth=N", &[Atg], "the most steps to a test's first goal (default 8)"),
    ("-ed", "--extend-depth=N", &[Atg], "the most steps to each further goal (default 8; 0 for none)"),
    ("-md", "--min-depth=N", &[Atg], "the least steps to each further goal (default 0)"),
    ("", "--smcinit", &[Atg], "let `-id 0` mean no limit"),
    ("", "--noprune", &[Atg], "discharge one goal with each segment"),
    ("", "--latching", &[Atg], "look for goals only at the end of each segment"),
    ("", "--branch", &[Atg], "extend the first segment again and again, each time as a test of its own"),
    ("", "--testpurpose", &[Atg], "end each segment where all of `purpose-list` holds"),
    ("", "--fullpath", &[Atg], "print all variables, not only the inputs"),
    ("", "--infbmc", &[Atg], "allow infinite state, as is always done"),
    ("", "--disable-counter-examples", PROVERS, "print `invalid.` instead of a trace"),
    ("", "--enable-counter-examples", PROVERS, "print a trace (the default)"),
    ("", "--delta-path", SOLVERS, "list a variable only where it changes"),
    ("", "--hide-locals", SOLVERS, "leave out LOCAL variables"),
    ("", "--disable-traceability", SOLVERS, "leave out which commands fired"),
    ("", "--enable-traceability", SOLVERS, "say which commands fired (the default)"),
    ("", "--timeout=SECONDS", SOLVERS, "give up on a search after this time (not in SAL)"),
    ("", "--memory=MEGABYTES", SOLVERS, "the memory limit of the engines (default 2048; not in SAL)"),
    ("-v", "--verbose=N", ALL, "above 0, say on standard error how the verdict was reached"),
    ("-V", "--version", ALL, "print the version"),
    ("-?", "--help", ALL, "print this text"),
];

/// Options that only tune SAL's own algorithms or its printer. Those that end in `=` take a value.
const IGNORED: &str = "--uppercase-keywords --status-messages --preserve-tmp-files --show-var-mapping \
    --inf-loop-threshold= --pp-max-depth= --pp-max-width= --pp-max-ribbon= --pp-num-lines= --full-qualified-names \
    --sal-syntax --lsal-syntax -s= --solver= -sk --skolemize --backward -pt --prioritize-traversal -pts= \
    --pt-strategy= -ptt= --pt-threshold= -dbo --disable-expensive-ba-opt -r= --reorder-method= -io= --input-order= \
    -oo= --output-order= -rp= --reorder-predicate= --static-order= --num-reorders= --dreorder-threshold= \
    --sift-max-var= --sift-max-swap= -m --monolithic --max-cluster-size= --small-cluster-size= \
    --incremental --incrinit --incrext --noslice --innerslice --simplenames \
    -W1= -W2= -W3= -W4= --W1= --W2= --W3= --W4=";

/// Likewise, after `--enable-` or `--disable-`.
const IGNORED_SWITCHES: &str = "cse simp slicer ate fdaf s2b dynamic-reorder def-dyn-reorder bs-dyn-reorder \
    var-group let-bdd-vars finalization";

#[derive(Default)]
pub struct Options {
    pub operands: Vec<PathBuf>,
    /// The value of `--assertion` or `--module`.
    pub qualified: Option<String>,
    pub from: u32,
    pub to: u32,
    pub induction: bool,
    pub lemmas: Vec<String>,
    pub show_failed_induction: bool,
    pub acyclic: bool,
    pub only_invariants: bool,
    pub max_deadlocks: usize,
    pub hide_counterexamples: bool,
    pub generation: Generation,
    pub style: Style,
    pub limits: Settings,
    pub verbose: bool,
    pub version: bool,
    pub help: bool,
}

/// Those of sal-atg.
#[derive(Default)]
pub struct Generation {
    pub goals_file: Option<PathBuf>,
    pub first_depth: u32,
    pub may_be_unbounded: bool,
    pub least_extension: u32,
    pub most_extension: u32,
    pub one_at_a_time: bool,
    pub only_ends: bool,
    pub fans_out: bool,
    pub uses_purposes: bool,
    pub shows_all: bool,
}

impl Options {
    pub fn parse(tool: Tool, words: &[OsString]) -> Result<Options, String> {
        let limits = Settings { timeout: Some(NO_LIMIT), ..Settings::default() };
        let generation = Generation { first_depth: 8, most_extension: 8, ..Generation::default() };
        let mut options = Options { to: 10, max_deadlocks: 10, limits, generation, ..Options::default() };
        let mut words = words.iter();
        while let Some(operand) = words.next() {
            let word = &*operand.to_string_lossy();
            if !word.starts_with('-') {
                match &mut options.generation.goals_file {
                    file @ None if tool == Atg && word.ends_with(".scm") => *file = Some(operand.into()),
                    _ => options.operands.push(operand.into()),
                }
                continue;
            }
            let is_long = word.starts_with("--");
            let (name, attached) = match word.split_once('=').filter(|_| is_long) {
                Some((name, value)) => (name, Some(value)),
                None => (word, None),
            };
            let (long, takes_value) = look_up(tool, name)?;
            let value = match (takes_value, attached) {
                (false, None) => "",
                (false, Some(_)) => return Err(format!("`{name}` takes no value")),
                (true, Some(value)) => value,
                (true, None) if is_long => return Err(format!("`{name}` needs a value, as in `{name}=...`")),
                (true, None) => {
                    words.next().and_then(|value| value.to_str()).ok_or_else(|| format!("`{name}` needs a value"))?
                }
            };
            options.set(long, value).map_err(|expected| format!("invalid value `{value}` for `{name}`: {expected}"))?;
        }
        if options.induction {
            options.from = 0;
        } else if !options.lemmas.is_empty() {
            return Err("lemmas can be used only with `--induction`".to_owned());
        }
        if options.from > options.to {
            return Err(format!("invalid range of depths: [{}, {}]", options.from, options.to));
        }
        Ok(options)
    }

    fn set(&mut self, long: &str, value: &str) -> Result<(), String> {
        match long {
            "--assertion" | "--module" => self.qualified = Some(value.to_owned()),
            "--depth" => (self.from, self.to) = (0, whole(value)?),
            "--from" => self.from = whole(value)?,
            "--to" => self.to = whole(value)?,
            "--induction" => self.induction = true,
            "--lemma" => self.lemmas.push(value.to_owned()),
            "--display-induction-ce" => self.show_failed_induction = true,
            "--acyclic" => self.acyclic = true,
            "--only-invariants" => self.only_invariants = true,
            "--max-deadlocks" => self.max_deadlocks = whole(value)?,
            "--init-depth" => self.generation.first_depth = whole(value)?,
            "--extend-depth" => self.generation.most_extension = whole(value)?,
            "--min-depth" => self.generation.least_extension = whole(value)?,
            "--smcinit" => self.generation.may_be_unbounded = true,
            "--noprune" => self.generation.one_at_a_time = true,
            "--latching" => self.generation.only_ends = true,
            "--branch" => self.generation.fans_out = true,
            "--testpurpose" => self.generation.uses_purposes = true,
            "--fullpath" => self.generation.shows_all = true,
            "--disable-counter-examples" => self.hide_counterexamples = true,
            "--enable-counter-examples" => self.hide_counterexamples = false,
            "--delta-path" => self.style.only_changes = true,
            "--hide-locals" => self.style.hide_locals = true,
            "--disable-traceability" => self.style.hide_commands = true,
            "--enable-traceability" => self.style.hide_commands = false,
            "--timeout" => self.limits.timeout = Some(sal_settings::parse_seconds(value)?),
            "--memory" => self.limits.memory_megabytes = Some(whole(value)?),
            "--verbose" => self.verbose = whole::<u32>(value)? > 0,
            "--version" => self.version = true,
            "--help" => self.help = true,
            _ => {}
        }
        Ok(())
    }
}

fn whole<T: FromStr>(value: &str) -> Result<T, String> {
    value.parse().map_err(|_| "expected a whole number".to_owned())
}

/// The option's long name, which is empty if it is ignored, and whether it takes a value.
fn look_up(tool: Tool, name: &str) -> Result<(&'static str, bool), String> {
    for &(short, usage, tools, _) in OPTIONS {
        let long = usage.split('=').next().unwrap_or(usage);
        if (name == short || name == long) && tools.contains(&tool) {
            return Ok((long, long != usage));
        }
    }
    if let Some(ignored) = IGNORED.split(' ').find(|ignored| ignored.trim_end_matches('=') == name) {
        return Ok(("", ignored.ends_with('=')));
    }
    match name.strip_prefix("--enable-").or(name.strip_prefix("--disable-")) {
        Some(switch) if IGNORED_SWITCHES.split(' ').any(|ignored| ignored == switch) => Ok(("", false)),
        _ if name == "--abs-vars" => {
            Err("`--abs-vars` is not supported: declare those variables as inputs instead".to_owned())
        }
        _ => Err(format!("unknown option `{name}`; try `{} --help`", tool.name())),
    }
}

pub fn help(tool: Tool) -> String {
    let mut text = format!("Usage: {} [OPTION]... {}\n\n", tool.name(), tool.operands());
    for (short, usage, _, help) in OPTIONS.iter().filter(|(_, _, tools, _)| tools.contains(&tool)) {
        text += &format!("  {short:<5}{usage:<28}{help}\n");
    }
    text + "\nThis is salcheck. It accepts and ignores the options that tune SAL's own algorithms.\n"
}
