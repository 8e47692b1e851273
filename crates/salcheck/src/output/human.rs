//! The report for people.

use annotate_snippets::renderer::{AnsiColor, Style};
use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use sal_ir::Obligation;
use sal_verify::{AssertionResult, Diagnostic, Location, ModuleStatistics, Note, Report, Severity, Status, Trace};

use super::{checks, passes, printable, table};

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();

/// Of a long list, such as the obligations of a thousand components, only `--verbose` shows more than this.
const SHOWN: usize = 12;

/// Each method gives whole lines with ANSI styles, which the output stream removes where they are not wanted.
#[derive(Default)]
pub struct Human {
    pub quiet: bool,
    pub verbose: bool,
    pub show_invariant: bool,
}

impl Human {
    pub fn diagnostic(&self, diagnostic: &Diagnostic) -> String {
        let Diagnostic { location, code, message, help, related, trace, .. } = diagnostic;
        let severity = diagnostic.level();
        if self.quiet {
            let line = printable(&format!("{}: error[{code}]: {message}", place(location)));
            return if severity == Severity::Error { line + "\n" } else { String::new() };
        }
        if let Some(reason) = diagnostic.waived.as_ref().filter(|_| !self.verbose) {
            let (text, place) = (printable(&format!("{code}: {reason}")), printable(&place(location)));
            return format!("{DIM}{:<11}{DIM:#} {text} {DIM}({place}){DIM:#}\n", "waived");
        }
        let level = match severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Note => Level::NOTE,
        };
        let mut group = excerpt(Group::with_title(level.primary_title(printable(message)).id(code)), location, None);
        for note in related {
            group = excerpt(group, &note.location, Some(&note.message));
        }
        group = group.elements(help.iter().map(|help| Level::HELP.message(printable(help))));
        group = group.elements(super::gate_remark(diagnostic).map(|remark| Level::NOTE.message(printable(&remark))));
        let shown = trace.as_ref().map(|trace| self.shorten_run(self.trace(trace)));
        format!("{}\n{}\n", Renderer::styled().render(&[group]), shown.unwrap_or_default())
    }

    pub fn result(&self, result: &AssertionResult) -> String {
        if self.quiet {
            return if passes(result) { String::new() } else { headline(result) };
        }
        let mut details = String::new();
        if result.contradicts_expectation() {
            let title = Level::ERROR.primary_title(printable(&super::describe(result)));
            let group = excerpt(Group::with_title(title), &result.location, None);
            details += &format!("\n{}\n", Renderer::styled().render(&[group]));
        }
        if self.verbose || !passes(result) {
            let traces = result.trace.iter().chain(&result.witness).map(|trace| self.trace(trace));
            details.extend(traces.map(|run| if result.status == Status::Error { self.shorten_run(run) } else { run }));
            details.extend(result.advice.iter().map(|advice| self.advice(result, advice)));
            let notes = |notes: &[Note]| self.shorten(note_lines(notes, result));
            details += &section("No command can fire in the last state", notes(&result.blocked));
            details += &section("The specification refuses this", notes(&result.refusals));
        } else if result.status == Status::Proved {
            details.extend(result.witness.iter().map(|run| self.shorten_run(self.trace(run))));
        }
        if !result.obligations.is_empty() {
            let lines = bounds_lemma(result);
            details += &section("Inferred, as a lemma", if self.show_invariant { lines } else { self.shorten(lines) });
        } else if self.verbose || self.show_invariant {
            let conjunct = |(index, text)| format!("{}{text}", if index == 0 { "" } else { "AND " });
            details += &section("Invariant found", invariant_conjuncts(result).enumerate().map(conjunct).collect());
        }
        details += &section("Margin", result.margins.iter().map(ToString::to_string).collect());
        if self.verbose {
            details += &section("Engines that ran", result.efforts.iter().map(ToString::to_string).collect());
        }
        details += &section("Obligations", self.shorten(obligation_lines(&result.obligations)));
        let gap = if details.is_empty() { "" } else { "\n" };
        format!("{}{details}{gap}", headline(result))
    }

    pub fn trace(&self, trace: &Trace) -> String {
        section(trace.kind.title(), table::lines_within(trace, section_width(), self.verbose))
    }

    fn advice(&self, result: &AssertionResult, advice: &sal_verify::Advice) -> String {
        let summary = table::paragraph(&advice.summary(), section_width().unwrap_or(usize::MAX));
        let mut text = section("About this path", summary);
        text.extend(advice.refutation.iter().chain(&advice.run).take(1).map(|run| self.trace(run)));
        text + &section("Lemmas that exclude its first state", super::advice::lemma_lines(result, advice))
    }

    /// The run behind a finding may have thousands of steps, of which the first and the last tell the story.
    fn shorten_run(&self, text: String) -> String {
        let lines: Vec<&str> = text.lines().collect();
        if self.verbose || lines.len() <= 5 * SHOWN {
            return text;
        }
        let (head, tail) = (lines[..SHOWN].join("\n"), lines[lines.len() - SHOWN..].join("\n"));
        format!("{head}\n    ... {} more lines, which --verbose shows\n{tail}\n", lines.len() - 2 * SHOWN)
    }

    fn shorten(&self, mut lines: Vec<String>) -> Vec<String> {
        if !self.verbose && lines.len() > 2 * SHOWN {
            let hidden = lines.split_off(SHOWN).len();
            lines.push(format!("and {hidden} more lines, which --verbose shows"));
        }
        lines
    }

    /// The statistics and the totals.
    pub fn ending(&self, report: &Report, summary: &str) -> String {
        let statistics: String = report.statistics.iter().map(statistics).collect();
        let checks = section(&checks::totals(&report.checks), self.shorten(checks::lines(report, self.verbose)));
        let checks = if report.checks.is_empty() { "" } else { &checks };
        if self.quiet { statistics } else { format!("{statistics}{checks}\n{BOLD}{summary}{BOLD:#}\n") }
    }
}

pub fn note_lines(notes: &[Note], result: &AssertionResult) -> Vec<String> {
    let line = |Note { location, message }: &Note| match location.file == result.location.file {
        true => format!("line {}: {message}", location.line),
        false => format!("{}: {message}", place(location)),
    };
    notes.iter().map(line).collect()
}

/// What a compositional proof inferred, as a declaration to paste into the model.
fn bounds_lemma(result: &AssertionResult) -> Vec<String> {
    let conjunct = |(index, text)| format!("  {}{text}", if index == 0 { "" } else { "AND " });
    let mut lines: Vec<String> = invariant_conjuncts(result).enumerate().map(conjunct).collect();
    if let Some(last) = lines.last_mut() {
        *last += ");";
        lines.insert(0, format!("{}_bounds: LEMMA {} |- G(", result.assertion, result.module));
        lines.splice(0..0, result.instance.iter().map(|actuals| format!("% salcheck: instance {actuals}")));
    }
    lines
}

/// In brackets where there are several, since a conjunct may bind more loosely than AND.
pub fn invariant_conjuncts(result: &AssertionResult) -> impl Iterator<Item = String> {
    result.invariant.iter().map(|text| if result.invariant.len() > 1 { format!("({text})") } else { text.clone() })
}

fn excerpt<'a>(group: Group<'a>, location: &Location, label: Option<&str>) -> Group<'a> {
    let path = printable(&location.file.to_string_lossy());
    let (start, end) = (usize::from(location.range.start()), usize::from(location.range.end()));
    let text = location.text.0.as_ref().filter(|text| end > 0 && text.get(start..end).is_some());
    let Some(text) = text else {
        let origin = Origin::path(path);
        let is_whole_file = (location.end_line, location.end_column) == (1, 1);
        let origin = match is_whole_file {
            true => origin,
            false => origin.line(location.line as usize).char_column(location.column as usize),
        };
        return group.element(origin).elements(label.map(|label| Level::NOTE.message(printable(label))));
    };
    // Only the lines concerned: the renderer's time grows with the text that it is given.
    let first = text[..start].rfind(['\n', '\r']).map_or(0, |newline| newline + 1);
    let last = text[end..].find(['\n', '\r']).map_or(text.len(), |newline| end + newline);
    let kind = if label.is_some() { AnnotationKind::Context } else { AnnotationKind::Primary };
    let annotation = kind.span(start - first..end - first).label(label.map(printable));
    let snippet = Snippet::source(text[first..last].to_owned()).line_start(location.line as usize).path(path);
    group.element(snippet.annotation(annotation))
}

fn place(location: &Location) -> String {
    format!("{}:{}:{}", location.file.display(), location.line, location.column)
}

fn headline(result: &AssertionResult) -> String {
    let style = BOLD.fg_color(Some(
        match result.status {
            _ if result.contradicts_expectation() => AnsiColor::Red,
            Status::Proved => AnsiColor::Green,
            Status::Refuted => AnsiColor::Cyan,
            Status::Error => AnsiColor::Red,
            _ => AnsiColor::Yellow,
        }
        .into(),
    ));
    let expected = match (result.status, passes(result)) {
        (Status::Refuted, true) => Some("as expected".to_owned()),
        (Status::Proved, false) => Some("unexpectedly".to_owned()),
        _ => None,
    };
    let remarks: Vec<String> =
        expected.into_iter().chain([result.explanation()]).filter(|text| !text.is_empty()).collect();
    let remarks = if remarks.is_empty() { String::new() } else { format!(" {}", printable(&remarks.join(", "))) };
    let cost = if result.cached { "cached".to_owned() } else { format!("{:.2} s", result.seconds) };
    let (status, title) = (result.status.name(), printable(&result.title()));
    let title = if result.deadlock { format!("no deadlock in {title}") } else { title };
    let ids = &result.statement.requirements;
    let title = if ids.is_empty() { title } else { format!("{title} [{}]", printable(&ids.join(", "))) };
    let place = printable(&format!("{}:{}", result.location.file.display(), result.location.line));
    format!("{style}{status:<11}{style:#} {BOLD}{title}{BOLD:#}{remarks} {DIM}({place}, {cost}){DIM:#}\n")
}

/// What a terminal leaves for the lines of a [`section`].
pub fn section_width() -> Option<usize> {
    table::terminal_width().map(|width| width.saturating_sub(4))
}

/// Nothing, if there are no lines.
pub fn section(title: &str, lines: Vec<String>) -> String {
    let body: String = lines.iter().map(|line| format!("    {}\n", printable(line))).collect();
    if body.is_empty() { body } else { format!("\n  {BOLD}{}:{BOLD:#}\n{body}", printable(title)) }
}

/// A component, and how many more its proof covers.
pub fn obligation_title(obligation: &Obligation) -> String {
    match obligation.also_covers.as_slice() {
        [] => obligation.component.clone(),
        [other] => format!("{} and {other}", obligation.component),
        others => format!("{} and {} like it", obligation.component, others.len()),
    }
}

fn obligation_lines(obligations: &[Obligation]) -> Vec<String> {
    let lines = |obligation: &Obligation| {
        let status = if obligation.proved { "proved" } else { "open" };
        let head = format!("{status:<7}{} ({:.2} s)", obligation_title(obligation), obligation.seconds);
        let assumptions = obligation.assumptions.iter().map(|assumption| format!("         assuming {assumption}"));
        [head, format!("         shows    {}", obligation.claim)].into_iter().chain(assumptions).collect::<Vec<_>>()
    };
    obligations.iter().flat_map(lines).collect()
}

fn statistics(statistics: &ModuleStatistics) -> String {
    let mut rows = vec![
        vec!["state variables".to_owned(), statistics.variables.to_string()],
        vec!["commands".to_owned(), statistics.commands.to_string()],
        vec!["flattening".to_owned(), format!("{:.3} s", statistics.lowering_seconds)],
        vec!["solving".to_owned(), format!("{:.3} s", statistics.solving_seconds)],
    ];
    for sal_ir::Statistics { engine, reachable_states, bdd_nodes, phases, .. } in &statistics.engines {
        rows.extend(reachable_states.iter().map(|count| vec![format!("{engine}: reachable states"), count.clone()]));
        rows.extend(bdd_nodes.map(|count| vec![format!("{engine}: BDD nodes"), count.to_string()]));
        rows.extend(
            phases.iter().map(|(phase, seconds)| vec![format!("{engine}: {phase}"), format!("{seconds:.3} s")]),
        );
    }
    rows.extend(statistics.peak_megabytes.map(|peak| vec!["peak memory".to_owned(), format!("{peak} MB")]));
    let instance = statistics.instance.as_ref().map(|actuals| format!("{{{actuals}}}")).unwrap_or_default();
    section(
        &format!("Statistics of {}{instance} in {}", statistics.module, statistics.file.display()),
        table::align(&rows),
    )
}
