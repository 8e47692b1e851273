//! SARIF 2.1.0, for code scanning. A counterexample becomes a code flow through the commands that fired.

use std::collections::BTreeSet;
use std::path::Path;

use sal_sema::Code;
use sal_verify::{Location, Report, Severity, Trace};
use serde_json::{Value, json};

use super::{describe, is_notable, result_code, table, with_help};

/// GitHub shows no more steps than this, and rejects the whole upload at ten times as many.
const MOST_STEPS: usize = 1000;

fn uri(path: &Path) -> String {
    let encode = |byte: u8| match byte {
        b':' if path.is_absolute() => ":".to_owned(),
        _ if byte.is_ascii_alphanumeric() || b"-._~/".contains(&byte) => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    let portable = |&byte: &u8| if char::from(byte) == std::path::MAIN_SEPARATOR { b'/' } else { byte };
    let encoded: String = path.as_os_str().as_encoded_bytes().iter().map(portable).map(encode).collect();
    if path.is_absolute() { format!("file:///{}", encoded.trim_start_matches('/')) } else { encoded }
}

/// Braces would be placeholders, and square brackets links.
fn message(text: &str) -> Value {
    json!({"text": text.replace('{', "{{").replace('}', "}}").replace('[', "\\[").replace(']', "\\]")})
}

fn location(place: &Location) -> Value {
    json!({"physicalLocation": {
        "artifactLocation": {"uri": uri(&place.file)},
        "region": {"startLine": place.line, "startColumn": place.column, "endLine": place.end_line, "endColumn": place.end_column},
    }})
}

fn remark(place: &Location, text: &str) -> Value {
    let mut location = location(place);
    location["message"] = message(text);
    location
}

fn code_flow(trace: &Trace, subject: &Location) -> Value {
    let (trace, breach) = (&trace.for_people(false), trace.breach().map(|(step, _)| step));
    let names = table::variable_names(trace);
    let steps = trace.states.iter().zip(table::changes(trace, &names)).enumerate().map(|(step, (state, values))| {
        let changed = names.iter().zip(values).filter(|(_, (_, new))| *new);
        let changed: Vec<String> = changed.map(|(name, (value, _))| format!("{name} = {value}")).collect();
        let title =
            if step == 0 { "initially".to_owned() } else { format!("step {step}, {}", table::step_title(state)) };
        let title = if breach == Some(step) { format!("{title} (it fails here)") } else { title };
        let place = state.commands.first().map_or(subject, |command| &command.location);
        json!({"location": remark(place, &format!("{title}: {}", changed.join(", ")))})
    });
    let (mut steps, mut title): (Vec<Value>, _) = (steps.collect(), trace.kind.title().to_owned());
    if steps.len() > MOST_STEPS {
        let (first, end) = (MOST_STEPS / 2, steps.len() - MOST_STEPS / 2);
        steps.drain(first..end);
        title += &format!(", without steps {first} to {}", end - 1);
    }
    json!({"message": message(&title), "threadFlows": [{"locations": steps}]})
}

/// GitHub requires all three texts.
fn rule(id: &str) -> Value {
    let explanation = match id {
        _ if let Some(code) = Code::ALL.iter().find(|code| code.name() == id) => code.explanation(),
        "refuted" => "The assertion is false. The code flow is a run of the model that breaks it.",
        "unexpectedly-proved" => {
            "The assertion holds, but was expected to be refuted. Mend the model, or its `expect`."
        }
        "conditional" => "The proof rests on a lemma that was assumed. Prove that lemma, or stop assuming it.",
        "unknown" => "The assertion was neither proved nor refuted. The message gives the reason.",
        "unchecked" => "The proof trusts a search that leaves no certificate. The message names it.",
        _ => "salcheck reports a fault of the model. The message says which.",
    };
    let summary = explanation.split_inclusive(". ").next().unwrap_or(explanation).trim_end();
    json!({
        "id": id,
        "shortDescription": {"text": summary},
        "fullDescription": {"text": explanation},
        "help": {"text": explanation, "markdown": explanation},
    })
}

fn finding(code: &str, severity: Severity, place: &Location, text: &str, trace: Option<&Trace>) -> Value {
    let mut finding =
        json!({"ruleId": code, "level": severity.name(), "message": message(text), "locations": [location(place)]});
    if let Some(trace) = trace.filter(|trace| !trace.states.is_empty()) {
        finding["codeFlows"] = json!([code_flow(trace, place)]);
    }
    finding
}

fn suppressed(mut finding: Value, reason: Option<&String>) -> Value {
    if let Some(reason) = reason {
        finding["suppressions"] = json!([{"kind": "inSource", "justification": reason}]);
    }
    finding
}

pub fn render(report: &Report) -> String {
    let mut findings = Vec::new();
    for diagnostic in &report.diagnostics {
        let (code, place) = (&diagnostic.code, &diagnostic.location);
        let mut finding = finding(code, diagnostic.level(), place, &with_help(diagnostic), diagnostic.trace.as_ref());
        let related = diagnostic.related.iter().enumerate().map(|(id, note)| {
            let mut related = remark(&note.location, &note.message);
            related["id"] = id.into();
            related
        });
        finding["relatedLocations"] = related.collect();
        findings.push(suppressed(finding, diagnostic.waived.as_ref()));
    }
    for result in report.results.iter().filter(|result| is_notable(result)) {
        let (code, severity) = result_code(result);
        let mut finding = finding(code, severity, &result.location, &describe(result), result.trace.as_ref());
        if !result.statement.requirements.is_empty() {
            finding["properties"] = json!({"requirements": result.statement.requirements});
        }
        findings.push(suppressed(finding, result.waived.as_ref()));
    }
    let rules: BTreeSet<&str> = findings.iter().filter_map(|finding| finding["ruleId"].as_str()).collect();
    let rules: Vec<Value> = rules.into_iter().map(rule).collect();
    let faults: Vec<Value> =
        report.internal_errors.iter().map(|text| json!({"level": "error", "message": message(text)})).collect();
    let log = json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "salcheck", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "invocations": [{"executionSuccessful": faults.is_empty(), "toolExecutionNotifications": faults}],
            "columnKind": "unicodeCodePoints",
            "results": findings,
        }],
    });
    format!("{log:#}\n")
}
