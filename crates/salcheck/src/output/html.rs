//! One self-contained page, with no scripts.

mod assurance;

use std::collections::HashMap;

use sal_verify::{AssertionResult, Check, Diagnostic, Location, Report, Trace};

use assurance::{check_table, facts, provenance, requirements};

use super::human::{invariant_conjuncts, obligation_title};
use super::{describe, escape_markup as escape, passes, plot, portable_path, result_code, summary, table, with_help};

/// An invariant with more characters than this is folded.
const LONGEST_UNFOLDED: usize = 400;

const STYLE: &str = include_str!("report.css");

pub fn render(report: &Report) -> String {
    let summary = escape(&summary(report));
    let mut body = format!("<h1>salcheck</h1>\n<p>{summary}</p>\n");
    for message in &report.internal_errors {
        body += &format!("<p class=\"error\">Internal error: {}</p>\n", escape(message));
    }
    body += &requirements(report);
    let mut checks: HashMap<_, Vec<&Check>> = HashMap::new();
    report.checks.iter().for_each(|it| checks.entry((&it.assertion, &it.module, &it.instance)).or_default().push(it));
    for results in report.results.chunk_by(|a, b| a.location.file == b.location.file) {
        body += &format!("<h2>{}</h2>\n", escape(&portable_path(&results[0].location.file)));
        for it in results {
            let name = Some(it.assertion.clone());
            let own = checks.get(&(&name, &it.module, &it.instance)).into_iter().flatten().copied();
            body += &result(it, own.filter(|check| check.location.file == it.location.file).collect());
        }
    }
    if !report.diagnostics.is_empty() {
        body += "<h2>Diagnostics</h2>\n";
        body.extend(report.diagnostics.iter().map(diagnostic));
    }
    body += &provenance(report);
    format!(
        r#"<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"/>
<meta name="viewport" content="width=device-width, initial-scale=1"/>
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'"/>
<title>salcheck: {summary}</title>
<style>{STYLE}</style></head>
<body>
{body}</body></html>
"#
    )
}

fn place(location: &Location) -> String {
    format!("{}:{}", portable_path(&location.file), location.line)
}

/// A line that unfolds if there are details.
fn entry(class: &str, badge: &str, name: &str, text: &str, aside: &str, details: &str, open: bool) -> String {
    let (name, text, aside) = (escape(name), escape(text), escape(aside));
    let line =
        format!(r#"<span class="badge {class}">{badge}</span> <code>{name}</code> {text} <small>{aside}</small>"#);
    match (details.is_empty(), open) {
        (true, _) => format!("<div class=\"entry\">{line}</div>\n"),
        (false, true) => format!("<details class=\"entry\" open=\"\"><summary>{line}</summary>\n{details}</details>\n"),
        (false, false) => format!("<details class=\"entry\"><summary>{line}</summary>\n{details}</details>\n"),
    }
}

fn diagnostic(diagnostic: &Diagnostic) -> String {
    let (severity, details) = (diagnostic.level().name(), diagnostic.trace.iter().map(trace).collect::<String>());
    let badge = if diagnostic.denied {
        "denied"
    } else if diagnostic.waived.is_some() {
        "waived"
    } else {
        severity
    };
    entry(severity, badge, &diagnostic.code, &with_help(diagnostic), &place(&diagnostic.location), &details, false)
}

fn result(result: &AssertionResult, checks: Vec<&Check>) -> String {
    let mut details = facts(result) + &check_table("Checks for a hollow proof", &checks);
    if result.contradicts_expectation() && result.trace.is_none() {
        details += &format!("<p>{}</p>\n", escape(&describe(result)));
    }
    details.extend(result.trace.iter().chain(&result.witness).map(trace));
    let blocked = result.blocked.iter().map(|note| vec![place(&note.location), note.message.clone()]);
    details += &listing("No command can fire in the last state", &["command", "why"], blocked.collect());
    if !result.margins.is_empty() {
        details += "<h3>Reachable set</h3>\n";
        let sal_verify::Reach { margins, tubes } = sal_verify::Reach::new(&result.margins);
        details.extend(margins.iter().map(|margin| format!("<p>{}.</p>\n", escape(margin))));
        // Of the planes, only the first.
        let figures: String = tubes.iter().take(margins.len() + 1).map(plot::tube).collect();
        details += &format!("<div class=\"plots\">{figures}</div>\n");
    }
    if !result.invariant.is_empty() {
        let invariant = invariant_conjuncts(result).collect::<Vec<_>>().join("\nAND ");
        let (length, text) = (invariant.chars().count(), format!("<pre>{}</pre>", escape(&invariant)));
        details += &match length > LONGEST_UNFOLDED {
            true => format!(
                "<details class=\"fold\"><summary>Invariant found ({length} characters)</summary>{text}</details>\n"
            ),
            false => format!("<h3>Invariant found</h3>\n{text}\n"),
        };
    }
    let obligations = result.obligations.iter().map(|obligation| {
        let (status, seconds) =
            (if obligation.proved { "proved" } else { "open" }, format!("{:.2} s", obligation.seconds));
        vec![
            obligation_title(obligation),
            obligation.claim.clone(),
            obligation.assumptions.join("\n"),
            status.into(),
            seconds,
        ]
    });
    details += &listing("Obligations", &["component", "shows", "assuming", "status", "time"], obligations.collect());

    let (class, text) = match result.status.name() {
        "refuted" if passes(result) => ("note", format!("as expected, {}", result.explanation())),
        _ if result.is_waived() => ("note", result.explanation()),
        status if passes(result) => (status, result.explanation()),
        _ => (result_code(result).1.name(), result.explanation()),
    };
    let cost = if result.cached { "cached".to_owned() } else { format!("{:.2} s", result.seconds) };
    let aside = format!("line {}, {cost}", result.location.line);
    let title = if result.deadlock { format!("no deadlock in {}", result.title()) } else { result.title() };
    // What is to be signed must be on the page when it is printed.
    let is_open = !passes(result)
        || !result.statement.requirements.is_empty()
        || result.vacuity == Some(sal_verify::Vacuity::Vacuous);
    entry(class, result.status.name(), &title, &text, &aside, &details, is_open)
}

fn cells<'a>(tag: &str, texts: impl IntoIterator<Item = &'a str>) -> String {
    texts.into_iter().map(|text| format!("<{tag}>{}</{tag}>", escape(text))).collect()
}

/// Nothing, if there are no rows.
fn listing(title: &str, columns: &[&str], rows: Vec<Vec<String>>) -> String {
    let rows: String =
        rows.iter().map(|row| format!("<tr>{}</tr>\n", cells("td", row.iter().map(String::as_str)))).collect();
    let head = cells("th", columns.iter().copied());
    match rows.is_empty() {
        true => rows,
        false => format!("<h3>{title}</h3>\n<div class=\"scroll\"><table><tr>{head}</tr>\n{rows}</table></div>\n"),
    }
}

fn trace(trace: &Trace) -> String {
    let trace = &trace.for_people(false);
    let names = table::variable_names(trace);
    let mut text = format!("<h3>{}</h3>\n", escape(trace.kind.title()));
    if !trace.constants.is_empty() {
        let constants: Vec<String> = trace.constants.iter().map(|(name, value)| format!("{name} = {value}")).collect();
        text += &format!("<p>Constants: <code>{}</code></p>\n", escape(&constants.join(", ")));
    }
    text.extend(trace.undefined.iter().map(|it| format!("<p>{}</p>\n", escape(&it.to_string()))));
    let head = cells("th", ["step", "command"].into_iter().chain(names.iter().copied()));
    text += &format!("<div class=\"scroll\"><table><tr>{head}</tr>\n");
    let approximate = trace.states.iter().any(|state| state.flow.as_ref().is_some_and(|flow| flow.approximate));
    for (step, values) in table::changes(trace, &names).into_iter().enumerate() {
        let class = if trace.loop_to.is_some_and(|start| step >= start) { " class=\"loop\"" } else { "" };
        text += &format!("<tr{class}><td>{step}</td><td>{}</td>", escape(&table::step_title(&trace.states[step])));
        for (name, (value, new)) in names.iter().zip(values) {
            let class = if step == 0 {
                ""
            } else if new {
                " class=\"new\""
            } else {
                " class=\"old\""
            };
            text += &format!(
                "<td{class}>{}</td>",
                escape(&table::value_of(name, value, &trace.states[step].rounded, approximate))
            );
        }
        text += "</tr>\n";
    }
    text += "</table></div>\n";
    text.extend(trace.loop_to.map(|step| format!("<p>Then back to step {step}, forever.</p>\n")));
    text.extend(trace.sequel().map(|sequel| format!("<p>And {}.</p>\n", escape(&sequel))));
    text.extend(trace.unfairness().iter().map(|why| format!("<p>Note that {}.</p>\n", escape(why))));
    text.extend(trace.breach().map(|(_, why)| format!("<p>Note that {}.</p>\n", escape(&why))));
    text.extend(table::violation(trace).map(|parts| format!("<p>Note that {}.</p>\n", escape(&parts.join(", ")))));
    text.extend(trace.ends_in_deadlock.then_some("<p>Then no step is possible: the run ends in a deadlock.</p>\n"));
    text + &format!("<div class=\"plots\">{}</div>\n", plot::plots(trace))
}
