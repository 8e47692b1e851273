//! The parts of the page that a reviewer signs: requirements, what each result rests on, waivers and provenance.

use sal_verify::{AssertionResult, Check, Outcome, Report, Status, Vacuity, Waiver};

use super::{cells, listing, place};
use crate::exit::Exit;
use crate::output::{checks, escape_markup as escape, passes, portable_path};

fn badge(class: &str, text: &str) -> String {
    format!(r#"<span class="badge {class}">{}</span>"#, escape(text))
}

fn instance(result: &AssertionResult) -> String {
    let named = result.statement.parameters.iter().map(|it| format!("{} = {}", it.name, it.value));
    Some(named.collect::<Vec<_>>().join(", "))
        .filter(|it| !it.is_empty())
        .or(result.instance.clone())
        .unwrap_or_default()
}

fn vacuity(result: &AssertionResult) -> Option<&'static str> {
    let is_proof = matches!(result.status, Status::Proved | Status::Conditional);
    result.vacuity.map(Vacuity::name).or(is_proof.then_some("not checked"))
}

fn assumptions(result: &AssertionResult) -> Vec<String> {
    let of_runs = result.infinite_runs.then(|| "infinite runs only".to_owned());
    result.assumed.iter().cloned().chain(of_runs).collect()
}

/// Puts `R-9` before `R-10`.
fn in_order(id: &str) -> Vec<(usize, &[u8])> {
    let pieces = id.as_bytes().chunk_by(|one, other| one.is_ascii_digit() == other.is_ascii_digit());
    pieces.map(|piece| (if piece[0].is_ascii_digit() { piece.len() } else { 0 }, piece)).collect()
}

/// Whether the run passes, and a row for each requirement and each result that checks it.
pub(super) fn requirements(report: &Report) -> String {
    let gate = match Exit::of(report) {
        Exit::Success => format!("<p>{} The run passes.</p>\n", badge("proved", "pass")),
        exit => format!("<p>{} The run fails, with exit status {}.</p>\n", badge("error", "fail"), exit as u8),
    };
    let mut rows: Vec<(&String, &AssertionResult)> = report
        .results
        .iter()
        .flat_map(|result| result.statement.requirements.iter().map(move |id| (id, result)))
        .collect();
    if rows.is_empty() {
        return gate;
    }
    rows.sort_by_key(|&(id, _)| in_order(id));
    let row = |(id, result): (&String, &AssertionResult)| {
        let verdict = match (result.status, passes(result)) {
            (Status::Proved, true) => badge("proved", "proved"),
            (Status::Unknown, true) => badge("note", "unknown") + " waived",
            (status, true) => badge("note", status.name()) + " as expected",
            (status @ (Status::Unknown | Status::Conditional), false) => badge("warning", status.name()),
            (status, false) => badge("error", status.name()),
        };
        let vacuity = match result.vacuity {
            Some(Vacuity::Vacuous) => badge("warning", "vacuous"),
            _ => vacuity(result).unwrap_or_default().to_owned(),
        };
        let comment = result.statement.comment.clone().unwrap_or_default();
        let before = cells("td", [id.as_str(), &comment, &result.assertion, &instance(result)]);
        let after = cells("td", [assumptions(result).join(", ").as_str()]);
        format!("<tr>{before}<td>{verdict}</td><td>{vacuity}</td>{after}</tr>\n")
    };
    let head = cells("th", ["ID", "requirement", "assertion", "instance", "verdict", "vacuity", "assuming"]);
    let rows: String = rows.into_iter().map(row).collect();
    format!("{gate}<h2>Requirements</h2>\n<div class=\"prose\"><table><tr>{head}</tr>\n{rows}</table></div>\n")
}

/// What was asked, and what the answer rests on.
pub(super) fn facts(result: &AssertionResult) -> String {
    let statement = &result.statement;
    let is_proof = matches!(result.status, Status::Proved | Status::Conditional);
    let assumed = Some(assumptions(result).join(", ")).filter(|it| !it.is_empty());
    let certificate = match (&result.certificate, result.why_unchecked()) {
        (Some(path), _) => Some(path.clone()),
        (None, Some(why)) => Some(format!("none, since it was {why}")),
        (None, None) => is_proof.then(|| "none was written; --certificate asks for one".to_owned()),
    };
    let facts = [
        ("Requirement", Some(statement.requirements.join(", "))),
        ("Comment", statement.comment.clone()),
        ("Formula", statement.formula.clone()),
        ("Instance", Some(instance(result))),
        ("Assuming", assumed.or(is_proof.then(|| "nothing".to_owned()))),
        ("Lemmas", Some(result.lemmas.join(", "))),
        ("Settings", Some(statement.settings.join("; "))),
        ("Vacuity", vacuity(result).map(str::to_owned)),
        ("Certificate", certificate),
        ("Waived", result.waived.clone()),
    ];
    definitions(facts.into_iter().filter_map(|(name, text)| Some((name, text?))))
}

fn definitions<'a>(facts: impl Iterator<Item = (&'a str, String)>) -> String {
    let entry = |(name, text): (&str, String)| match name {
        "Formula" | "Command" => format!("<dt>{name}</dt><dd><code>{}</code></dd>\n", escape(&text)),
        _ => format!("<dt>{name}</dt><dd>{}</dd>\n", escape(&text)),
    };
    let entries: String = facts.filter(|(_, text)| !text.is_empty()).map(entry).collect();
    if entries.is_empty() { entries } else { format!("<dl>{entries}</dl>\n") }
}

fn prose(table: String) -> String {
    table.replacen(r#"<div class="scroll">"#, r#"<div class="prose">"#, 1)
}

pub(super) fn check_table(title: &str, checks: &[&Check]) -> String {
    let row = |check: &&Check| {
        let outcome = check.outcome.name().to_owned();
        vec![outcome, check.code.clone(), check.question.clone(), checks::subject(check), place(&check.location)]
    };
    prose(listing(title, &["outcome", "check", "whether", "module", "place"], checks.iter().map(row).collect()))
}

/// The checks of the modules, the waivers, and what ran on which files.
pub(super) fn provenance(report: &Report) -> String {
    let mut page = String::new();
    if !report.checks.is_empty() {
        let of_modules = report.checks.iter().filter(|check| check.assertion.is_none());
        let (excluded, open): (Vec<_>, Vec<_>) = of_modules.partition(|check| check.outcome == Outcome::Excluded);
        page += &format!("<h2>{}</h2>\n", checks::totals(&report.checks));
        page += "<p>Those of one assertion are listed with its result.</p>\n";
        page += &check_table("Of the modules, found or not settled", &open);
        if !excluded.is_empty() {
            let (count, table) = (excluded.len(), check_table("Of the modules, excluded", &excluded));
            page += &format!("<details class=\"fold\"><summary>{count} excluded</summary>{table}</details>\n");
        }
    }
    let waiver = |waiver: &Waiver| {
        let used = if waiver.used {
            "used"
        } else if waiver.due {
            "unused"
        } else {
            "not used in this run"
        };
        vec![waiver.code.clone(), waiver.reason.clone(), place(&waiver.location), used.to_owned()]
    };
    let waivers = report.waivers.iter().map(waiver).collect();
    let mut record = prose(listing("Waivers", &["for", "reason", "place", "use"], waivers));
    for run in &report.runs {
        let is_plain =
            |word: &str| !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_./=".contains(c));
        let quote =
            |word: &String| if is_plain(word) { word.clone() } else { format!("'{}'", word.replace('\'', "'\\''")) };
        let command = run.arguments.iter().map(|word| format!(" {}", quote(word))).collect::<String>();
        let version = format!("salcheck {}, build {}, with Z3 {}", run.version, run.build, run.z3);
        record += &definitions([("Version", version), ("Command", format!("salcheck{command}"))].into_iter());
    }
    let inputs = report.inputs.iter().map(|input| {
        vec![portable_path(&input.file), input.sha256.clone().unwrap_or("it could not be read, or it changed".into())]
    });
    record += &prose(listing("Inputs", &["file", "SHA-256"], inputs.collect()));
    if record.is_empty() { page } else { format!("{page}<h2>Record of the run</h2>\n{record}") }
}
