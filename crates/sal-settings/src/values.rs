//! The values of settings, spelt the same on the command line, in directives and in `salcheck.toml`.

use std::fmt::Debug;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::LazyLock;
use std::time::Duration;

use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;
use serde::{Deserialize, Serialize};

/// How many instances one `instance` setting may stand for.
const MAX_SWEEP: usize = 1000;

/// A year: longer limits mean no limit, and would overflow clocks.
const MAX_SECONDS: f64 = 365.0 * 24.0 * 3600.0;

/// What `engine` may name. The default leaves the choice open.
pub trait EngineName: Copy + Debug + Default + PartialEq + 'static {
    fn all() -> impl Iterator<Item = Self>;

    fn name(self) -> &'static str;

    fn names() -> Vec<&'static str> {
        Self::all().map(Self::name).collect()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Expectation {
    #[default]
    Proved,
    Refuted,
    /// The formula is about one state, and some run reaches such a state.
    Reachable,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum VerifyOn {
    #[default]
    Change,
    Save,
    Demand,
}

/// What fails a run besides its verdicts. Each includes those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Deny {
    #[default]
    Nothing,
    Warnings,
    Unsettled,
}

/// The cores that this process may use.
pub fn machine_cores() -> usize {
    static CORES: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(2, usize::from));
    *CORES
}

/// The exact value of a literal such as `3`, `-0.25` or `1/3`.
pub fn parse_rational(text: &str) -> Option<RBig> {
    let decimal = |text: &str| {
        let (whole, fraction) = text.trim().split_once('.').unwrap_or((text.trim(), ""));
        let digits = format!("{whole}{fraction}");
        digits.bytes().all(|byte| byte.is_ascii_digit()).then_some(())?;
        Some(RBig::from_parts(digits.parse::<IBig>().ok()?, UBig::from(10u8).pow(fraction.len())))
    };
    let (negative, text) = text.strip_prefix('-').map_or((false, text), |rest| (true, rest));
    let (numerator, denominator) = text.split_once('/').unwrap_or((text, "1"));
    let number = decimal(numerator)? / decimal(denominator).filter(|denominator| !denominator.is_zero())?;
    Some(if negative { -number } else { number })
}

pub fn parse_positive(text: &str) -> Result<RBig, String> {
    parse_rational(text)
        .filter(|number| *number > RBig::ZERO)
        .ok_or_else(|| format!("expected a positive number such as 0.05 or 1/20, found `{text}`"))
}

pub fn parse_seconds(text: &str) -> Result<Duration, String> {
    let seconds = text.parse::<f64>().ok().filter(|seconds| *seconds > 0.0);
    seconds
        .map(|seconds| Duration::from_secs_f64(seconds.min(MAX_SECONDS)))
        .ok_or_else(|| format!("expected a positive number of seconds, found `{text}`"))
}

pub fn parse_engine<E: EngineName>(text: &str) -> Result<E, String> {
    let engine = E::all().find(|engine| engine.name().eq_ignore_ascii_case(text));
    engine.ok_or_else(|| format!("expected one of {}, found `{text}`", E::names().join(", ")))
}

pub fn parse_whole(text: &str) -> Result<u32, String> {
    text.parse().map_err(|_| format!("expected a whole number from 0, found `{text}`"))
}

pub fn parse_count<N: FromStr + PartialOrd + Default>(text: &str) -> Result<N, String> {
    let number = text.parse().ok().filter(|number| *number > N::default());
    number.ok_or_else(|| format!("expected a whole number from 1, found `{text}`"))
}

pub fn parse_switch(text: &str) -> Result<bool, String> {
    match text.to_ascii_lowercase().as_str() {
        "" | "true" => Ok(true),
        "false" => Ok(false),
        _ => Err(format!("expected true or false, found `{text}`")),
    }
}

pub fn parse_expectation(text: &str) -> Result<Expectation, String> {
    match text.to_ascii_lowercase().as_str() {
        "proved" => Ok(Expectation::Proved),
        "refuted" => Ok(Expectation::Refuted),
        "reachable" => Ok(Expectation::Reachable),
        _ => Err(format!("expected proved, refuted or reachable, found `{text}`")),
    }
}

pub fn parse_verify_on(text: &str) -> Result<VerifyOn, String> {
    match text {
        "change" => Ok(VerifyOn::Change),
        "save" => Ok(VerifyOn::Save),
        "demand" => Ok(VerifyOn::Demand),
        _ => Err(format!("expected change, save or demand, found `{text}`")),
    }
}

pub fn parse_deny(text: &str) -> Result<Deny, String> {
    match text.to_ascii_lowercase().as_str() {
        "nothing" => Ok(Deny::Nothing),
        "warnings" => Ok(Deny::Warnings),
        "unsettled" => Ok(Deny::Unsettled),
        _ => Err(format!("expected nothing, warnings or unsettled, found `{text}`")),
    }
}

/// The codes and the reason in `CODE, CODE: REASON`.
pub fn split_waiver(text: &str) -> Result<(Vec<String>, &str), String> {
    let parts = text.split_once(':').and_then(|(codes, reason)| Some((parse_names(codes).ok()?, reason.trim())));
    let expected = "expected a code and a reason, as in `dead-command: the spare is not fitted`";
    parts.filter(|(_, reason)| !reason.is_empty()).ok_or_else(|| expected.to_owned())
}

pub fn parse_waiver(text: &str) -> Result<Vec<String>, String> {
    split_waiver(text).map(|_| vec![text.to_owned()])
}

pub fn parse_identifiers(text: &str) -> Result<Vec<String>, String> {
    let pieces = text.split(',').map(str::trim).filter(|piece| !piece.is_empty()).map(str::to_owned);
    Some(pieces.collect::<Vec<_>>()).filter(|all| !all.is_empty()).ok_or("expected an ID, such as SYS-12".to_owned())
}

pub fn parse_modules(text: &str) -> Result<Vec<String>, String> {
    let modules: Vec<String> = split_outside_brackets(text).map(str::to_owned).collect();
    if modules.is_empty() { Err("expected the name of a module".to_owned()) } else { Ok(modules) }
}

pub fn parse_actors(text: &str) -> Result<Vec<String>, String> {
    parse_modules(text).map_err(|_| "expected the name of a component or the label of a command".to_owned())
}

pub fn parse_faults(text: &str) -> Result<Vec<String>, String> {
    parse_modules(text).map_err(|_| "expected the name of a Boolean variable".to_owned())
}

/// The pieces between the commas and semicolons that no bracket encloses.
pub fn split_outside_brackets(text: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    let pieces = text.split(move |c: char| {
        depth += i32::from("([{".contains(c)) - i32::from(")]}".contains(c));
        depth == 0 && ",;".contains(c)
    });
    pieces.map(str::trim).filter(|piece| !piece.is_empty())
}

pub fn parse_text(text: &str) -> Result<String, String> {
    if text.trim().is_empty() { Err("expected a value".to_owned()) } else { Ok(text.to_owned()) }
}

pub fn parse_path(path: &Path) -> Result<PathBuf, String> {
    if path.as_os_str().is_empty() { Err("expected a path".to_owned()) } else { Ok(path.to_owned()) }
}

pub fn parse_names(text: &str) -> Result<Vec<String>, String> {
    let names = text.split(|c: char| c == ',' || c.is_whitespace()).filter(|name| !name.is_empty());
    let names: Vec<String> = names.map(str::to_owned).collect();
    if names.is_empty() { Err("expected the name of an assertion".to_owned()) } else { Ok(names) }
}

/// The instances that `actuals` stands for: itself, or one for each value of the bare ranges in it, as in `2..4, 15`.
pub fn expand_instances(actuals: &str) -> Result<Vec<String>, String> {
    let actuals = actuals.trim();
    if actuals.is_empty() {
        return Err("expected the context's parameters, such as `5, 15`".to_owned());
    }
    let mut instances = vec![String::new()];
    for piece in actuals.split_inclusive([',', ';']) {
        let actual = piece.trim_end_matches([',', ';']).trim();
        let actual = actual.rsplit_once('=').map_or(actual, |(_, value)| value.trim());
        let bounds = actual.split_once("..").map(|(low, high)| (low.trim().parse::<i64>(), high.trim().parse::<i64>()));
        let choices: Vec<String> = match bounds {
            Some((Ok(low), Ok(high))) => {
                (low..=high).take(MAX_SWEEP + 1).map(|value| piece.replacen(actual, &value.to_string(), 1)).collect()
            }
            _ => vec![piece.to_owned()],
        };
        if choices.is_empty() || instances.len() * choices.len() > MAX_SWEEP {
            return Err(format!("a sweep must have between 1 and {MAX_SWEEP} instances"));
        }
        instances = instances.iter().flat_map(|start| choices.iter().map(move |end| format!("{start}{end}"))).collect();
    }
    Ok(instances)
}
