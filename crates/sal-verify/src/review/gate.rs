//! Which warnings fail a run, and which warnings and unknowns have been accepted, with a reason.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use sal_ir::Reason;
use sal_sema::hir::Node;
use sal_sema::{Code, DeclId};
use sal_settings::Deny;
use sal_syntax::ast::AstNode;

use super::Extent;
use crate::outline::Outline;
use crate::settings::project::Project;
use crate::settings::waivers::{self, UNKNOWN};
use crate::sources::Sources;
use crate::{Diagnostic, Location, Outcome, Report, Severity, Status, Waiver};

/// Some lines of a file.
type Lines = (PathBuf, RangeInclusive<u32>);

#[derive(Default)]
pub struct Gate {
    /// What is wrong with the waivers in comments.
    pub diagnostics: Vec<Diagnostic>,
    /// The narrowest first. One without lines covers all that checking the model reports.
    waivers: Vec<(Waiver, Option<Lines>)>,
    deny: Deny,
    /// For the assertions that differ from the file.
    deny_within: Vec<(Lines, Deny)>,
}

fn contains((file, lines): &Lines, (path, line): (&Path, u32)) -> bool {
    file == path && lines.contains(&line)
}

fn start(location: &Location) -> (&Path, u32) {
    (&location.file, location.line)
}

impl Gate {
    pub(crate) fn new(sources: &Sources, outline: &Outline, extent: Extent, is_in_run: &dyn Fn(&Path) -> bool) -> Gate {
        let db = sources.db;
        let lines = |declaration: DeclId| {
            let place = sources.location(sources.file, db.range(declaration, Node::Decl));
            (place.file, place.line..=place.end_line)
        };
        let deny = outline.file.settings.deny.unwrap_or_default();
        let own = outline.assertions.iter().map(|it| (it.declaration, it.layer.settings.deny.unwrap_or_default()));
        let deny_within = own.filter(|&(_, own)| own != deny).map(|(it, own)| (lines(it), own)).collect();
        let mut gate = Gate { deny, deny_within, ..Gate::default() };

        let proves_all = extent == Extent::Whole && !(outline.assertions.is_empty() && outline.deadlocks().is_empty());
        let mut add = |waiver: Waiver, lines: Option<Lines>, is_in_run: bool| {
            let needs_proofs = Code::ALL.iter().all(|it| it.name() != waiver.code || it.topic() == "Verification");
            let (due, denied) = (is_in_run && (proves_all || !needs_proofs), deny >= Deny::Warnings);
            gate.waivers.push((Waiver { due, denied, ..waiver }, lines));
        };
        let mut diagnostics = Vec::new();
        for file in db.files_used_by(sources.file).into_iter().filter(|&file| !db.is_library(file)) {
            if !db.text(file).contains('%') {
                continue;
            }
            let (source, is_own) = (sources.get(file), file == sources.file);
            for (waiver, lines) in waivers::in_comments(&source, db.parse(file).tree().syntax(), &mut diagnostics) {
                let lines = lines.or((!is_own).then_some(0..=u32::MAX));
                add(waiver, lines.map(|lines| (source.path.clone(), lines)), is_own);
            }
        }
        for entry in Project::of(sources).waivers.into_iter().rev() {
            let is_in_run = entry.target == db.path(sources.file) || is_in_run(&entry.target);
            match &entry.assertion {
                None => add(entry.waiver, None, is_in_run),
                Some(name) => {
                    for assertion in outline.assertions.iter().filter(|it| it.name == *name) {
                        add(entry.waiver.clone(), Some(lines(assertion.declaration)), is_in_run);
                    }
                }
            }
        }
        gate.waivers.sort_by_key(|(_, lines)| lines.as_ref().map_or(u32::MAX, |(_, it)| it.end() - it.start()));
        Gate { diagnostics, ..gate }
    }

    /// The reason for which a warning with this code, or an `unknown`, is accepted at a line of a file.
    pub fn reason(&self, code: &str, place: (&Path, u32)) -> Option<&str> {
        self.find(code, place).map(|at| self.waivers[at].0.reason.as_str())
    }

    /// For the file as a whole.
    pub fn denies_warnings(&self) -> bool {
        self.deny >= Deny::Warnings
    }

    fn find(&self, code: &str, place: (&Path, u32)) -> Option<usize> {
        let covers = |lines: &Option<Lines>| lines.as_ref().is_none_or(|lines| contains(lines, place));
        self.waivers.iter().position(|(waiver, lines)| waiver.code == code && covers(lines))
    }

    fn deny(&self, location: &Location) -> Deny {
        self.deny_within.iter().find(|(lines, _)| contains(lines, start(location))).map_or(self.deny, |it| it.1)
    }

    /// Marks what is waived and what is denied. It touches only warnings and unknowns.
    pub(super) fn judge(&self, report: &mut Report) {
        let mut waivers: Vec<Waiver> = self.waivers.iter().map(|(waiver, _)| waiver.clone()).collect();
        let mut waive = |code: &str, location: &Location| {
            let waiver = &mut waivers[self.find(code, start(location))?];
            waiver.used = true;
            Some(waiver.reason.clone())
        };
        let mut unsettled = Vec::new();
        for check in report.checks.iter().filter(|check| check.outcome == Outcome::NotSettled) {
            if waive(&check.code, &check.location).is_none() && self.deny(&check.location) == Deny::Unsettled {
                let message = format!("it is not settled whether {}", check.question);
                let warning = Diagnostic::new(Severity::Warning, "not-settled", check.location.clone(), message);
                unsettled.push(warning.found_in(&check.module, check.instance.as_deref()));
            }
        }
        unsettled.iter().for_each(|warning| _ = report.add(warning));
        for warning in report.diagnostics.iter_mut().filter(|it| it.severity == Severity::Warning) {
            warning.waived = waive(&warning.code, &warning.location);
            warning.denied = warning.waived.is_none() && self.deny(&warning.location) >= Deny::Warnings;
        }
        for result in &mut report.results {
            // A run that was cut short or that crashed is nobody's known unknown.
            let is_known = !matches!(result.reason, Some(Reason::Cancelled | Reason::Crash));
            let is_open = result.status == Status::Unknown && is_known;
            result.waived = is_open.then(|| waive(UNKNOWN, &result.location)).flatten();
        }
        if report.results.iter().any(|result| result.status == Status::Error) {
            waivers.iter_mut().for_each(|waiver| waiver.due = false);
        }
        report.waivers = waivers;
    }
}

/// A warning for each waiver that a whole run had no use for. Each waiver must be listed once.
pub fn unused_waivers(waivers: &[Waiver]) -> impl Iterator<Item = Diagnostic> {
    waivers.iter().filter(|waiver| waiver.due && !waiver.used).map(|waiver| {
        let message = match waiver.code.as_str() {
            UNKNOWN => "this waiver covers no `unknown` result".to_owned(),
            code => format!("this waiver covers no `{code}` warning"),
        };
        Diagnostic {
            help: Some("remove it, or put it directly above what it is about".to_owned()),
            denied: waiver.denied,
            ..Diagnostic::new(Severity::Warning, Code::UnusedWaiver.name(), waiver.location.clone(), message)
        }
    })
}
