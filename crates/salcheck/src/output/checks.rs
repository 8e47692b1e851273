//! The checks for hollow proofs, in words.

use std::collections::BTreeMap;

use sal_verify::{Check, Outcome, Report, Vacuity};

/// Of the names on one line, only `--verbose` shows more than this.
const MOST_NAMED: usize = 6;

/// Such as `Checks for hollow proofs (1 found, 7 excluded)`.
pub fn totals(checks: &[Check]) -> String {
    let count = |outcome: Outcome| (checks.iter().filter(|check| check.outcome == outcome).count(), outcome.name());
    let counts = [Outcome::Found, Outcome::Excluded, Outcome::NotSettled].map(count);
    let counts: Vec<String> =
        counts.iter().filter(|it| it.0 > 0).map(|(count, name)| format!("{count} {name}")).collect();
    format!("Checks for hollow proofs ({})", counts.join(", "))
}

/// The module that a check is about, with its instance.
pub fn subject(check: &Check) -> String {
    check.module.clone() + &check.instance.as_ref().map(|actuals| format!("{{{actuals}}}")).unwrap_or_default()
}

/// Which proofs are vacuous, what is excluded, and each check that is not settled. `in_full` has a line for every check.
pub fn lines(report: &Report, in_full: bool) -> Vec<String> {
    let line = |label: &str, mut names: Vec<String>| {
        if !in_full && names.len() > MOST_NAMED + 1 {
            let more = names.split_off(MOST_NAMED).len();
            names.push(format!("and {more} more"));
        }
        (!names.is_empty()).then(|| format!("{label:<12} {}", names.join(", ")))
    };
    let mut lines = Vec::new();
    for vacuity in [Vacuity::Vacuous, Vacuity::NotVacuous] {
        let results = report.results.iter().filter(|result| result.vacuity == Some(vacuity));
        lines.extend(line(vacuity.name(), results.map(|result| result.title()).collect()));
    }
    let mut excluded: BTreeMap<&str, Vec<&Check>> = BTreeMap::new();
    for check in report.checks.iter().filter(|check| !in_full && check.outcome == Outcome::Excluded) {
        excluded.entry(&check.code).or_default().push(check);
    }
    let kinds = excluded.into_iter().map(|(code, checks)| match checks[..] {
        [one] => format!("{code} in {}", one.assertion.clone().unwrap_or_else(|| subject(one))),
        _ => format!("{code} ({})", checks.len()),
    });
    lines.extend(line(Outcome::Excluded.name(), kinds.collect()));
    for check in report.checks.iter().filter(|check| in_full || check.outcome == Outcome::NotSettled) {
        let (outcome, file, line) = (check.outcome.name(), check.location.file.display(), check.location.line);
        lines.push(format!("{outcome:<12} {}: {} ({}, {file}:{line})", check.code, check.question, subject(check)));
    }
    lines
}
