//! GitHub's workflow commands, which become annotations on a pull request.

use sal_verify::{Location, Report, Severity};

use super::{describe_with_trace, is_notable, result_code, summary};

fn escape_data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn escape_property(text: &str) -> String {
    escape_data(text).replace(':', "%3A").replace(',', "%2C")
}

fn annotation(severity: Severity, location: &Location, title: &str, message: &str) -> String {
    let Location { file, line, column, end_line, end_column, .. } = location;
    let level = if severity == Severity::Note { "notice" } else { severity.name() };
    let file = escape_property(&super::portable_path(file));
    // GitHub rejects columns on a range of several lines.
    let columns = if line == end_line { format!(",col={column},endColumn={end_column}") } else { String::new() };
    let (title, message) = (escape_property(title), escape_data(message));
    format!("::{level} file={file},line={line},endLine={end_line}{columns},title={title}::{message}\n")
}

pub fn render(report: &Report) -> String {
    let mut text = String::new();
    for diagnostic in &report.diagnostics {
        text += &annotation(diagnostic.level(), &diagnostic.location, &diagnostic.code, &super::with_help(diagnostic));
    }
    for result in report.results.iter().filter(|result| is_notable(result)) {
        let (code, severity) = result_code(result);
        text += &annotation(severity, &result.location, code, &describe_with_trace(result));
    }
    for message in &report.internal_errors {
        text += &format!("::error title=internal-error::{}\n", escape_data(message));
    }
    text + &summary(report) + "\n"
}
