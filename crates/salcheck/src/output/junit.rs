//! JUnit XML: a suite for each file, and a case for each result and each error in the input.

use std::collections::BTreeMap;

use sal_verify::{Report, Severity};

use super::{describe, describe_with_trace, escape_markup as escape, passes, portable_path, result_code, with_help};

#[derive(Default)]
struct Suite {
    cases: String,
    tests: usize,
    failures: usize,
    errors: usize,
    seconds: f64,
    warnings: String,
}

/// Why a case does not pass.
struct Fault<'a> {
    /// An `error` rather than a `failure`: the check could not be made.
    is_error: bool,
    code: &'a str,
    message: String,
    body: String,
}

impl Suite {
    fn add(&mut self, file: &str, name: &str, seconds: f64, fault: Option<Fault>) {
        let (file, name) = (escape(file), escape(name));
        self.tests += 1;
        self.seconds += seconds;
        self.cases += &format!(r#"    <testcase classname="{file}" name="{name}" time="{seconds:.3}""#);
        let Some(Fault { is_error, code, message, body }) = fault else { return self.cases += "/>\n" };
        let (element, count) = if is_error { ("error", &mut self.errors) } else { ("failure", &mut self.failures) };
        *count += 1;
        let (code, message, body) = (escape(code), escape(&message), escape(&body));
        self.cases +=
            &format!(">\n      <{element} type=\"{code}\" message=\"{message}\">{body}</{element}>\n    </testcase>\n");
    }
}

fn totals<'a>(suites: impl Iterator<Item = &'a Suite> + Clone) -> String {
    let sum = |count: fn(&Suite) -> usize| suites.clone().map(count).sum::<usize>();
    let (tests, failures, errors) = (sum(|suite| suite.tests), sum(|suite| suite.failures), sum(|suite| suite.errors));
    let seconds = suites.fold(0.0, |seconds, suite| seconds + suite.seconds);
    format!(r#"tests="{tests}" failures="{failures}" errors="{errors}" time="{seconds:.3}""#)
}

pub fn render(report: &Report) -> String {
    let mut suites: BTreeMap<String, Suite> = BTreeMap::new();
    for diagnostic in &report.diagnostics {
        let (file, place) = (portable_path(&diagnostic.location.file), &diagnostic.location);
        let name = format!("{} at {}:{}", diagnostic.code, place.line, place.column);
        let suite = suites.entry(file.clone()).or_default();
        if diagnostic.level() == Severity::Error {
            let (message, body) = (diagnostic.message.clone(), with_help(diagnostic));
            suite.add(
                &file,
                &name,
                0.0,
                Some(Fault { is_error: !diagnostic.denied, code: &diagnostic.code, message, body }),
            );
        } else {
            suite.warnings += &format!("{name}: {}\n", with_help(diagnostic));
        }
    }
    for result in &report.results {
        let fault = (!passes(result)).then(|| Fault {
            is_error: result.status == sal_verify::Status::Error,
            code: result_code(result).0,
            message: describe(result),
            body: describe_with_trace(result),
        });
        let file = portable_path(&result.location.file);
        let suite = suites.entry(file.clone()).or_default();
        suite.warnings.extend(result.why_unchecked().map(|why| format!("{}: {why}\n", result.title())));
        suite.warnings.extend(result.is_waived().then(|| describe(result) + "\n"));
        suite.add(&file, &result.title(), result.seconds, fault);
    }
    for message in &report.internal_errors {
        let fault = Fault { is_error: true, code: "internal-error", message: message.clone(), body: message.clone() };
        suites.entry("salcheck".to_owned()).or_default().add("salcheck", "internal error", 0.0, Some(fault));
    }

    let mut text = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    text += &format!("<testsuites name=\"salcheck\" {}>\n", totals(suites.values()));
    for (file, suite) in &suites {
        text += &format!("  <testsuite name=\"{}\" {}>\n{}", escape(file), totals([suite].into_iter()), suite.cases);
        if !suite.warnings.is_empty() {
            text += &format!("    <system-out>{}</system-out>\n", escape(&suite.warnings));
        }
        text += "  </testsuite>\n";
    }
    text + "</testsuites>\n"
}
