//! What the runs found beside verdicts, such as a hollow proof, at its place in the text as it is now.

use sal_syntax::TextRange;
use sal_verify::{AssertionResult, Basis, Diagnostic, Location, Status};
use tower_lsp::lsp_types::{self as lsp, Range};

use super::Unit;
use super::steps::steps;
use crate::analysis::Analysis;
use crate::diagnostics::{new, with_help};

pub struct Shown<'a> {
    analysis: &'a Analysis,
    pub unit: &'a Unit,
    /// The places of `finding` are in its text.
    basis: &'a Basis,
    pub finding: &'a Diagnostic,
    /// One that is in another file is shown on the first assertion about its module.
    pub range: Range,
}

/// In the order of the text.
pub fn shown(analysis: &Analysis) -> Vec<Shown<'_>> {
    let units = analysis.proofs.units.iter();
    let findings = units.flat_map(|unit| unit.findings.iter().map(move |finding| (unit, finding)));
    let placed = findings.map(|(unit, (finding, basis))| {
        let range = analysis.document.lines.range(unit.claims[0].declared.name_range);
        let shown = Shown { analysis, unit, basis, finding, range };
        let own = shown.locate(&finding.location).filter(|place| place.uri == analysis.document.uri);
        Shown { range: own.map_or(range, |place| place.range), ..shown }
    });
    let mut all: Vec<_> = placed.collect();
    all.sort_by_key(Shown::identity);
    // Several modules may run into one fault of a declaration that they share.
    all.dedup_by_key(|shown| shown.identity());
    all
}

impl<'a> Shown<'a> {
    fn identity(&self) -> (lsp::Position, &'a str, Option<&'a str>) {
        (self.range.start, &self.finding.message, self.finding.help.as_deref())
    }

    fn relocate(&self, place: &Location) -> Option<TextRange> {
        self.basis.relocate(&self.unit.basis, &place.file, place.range)
    }

    fn locate(&self, place: &Location) -> Option<lsp::Location> {
        self.analysis.sources.location(&place.file, self.relocate(place)?)
    }

    pub fn diagnostic(&self) -> lsp::Diagnostic {
        let Diagnostic { location, severity, code, message, help, related, trace, .. } = self.finding;
        let here = lsp::Location::new(self.analysis.document.uri.clone(), self.range);
        let elsewhere = self.locate(location).filter(|place| place.uri != here.uri);
        let mut notes = Vec::from_iter(elsewhere.map(|place| (place, "it is here".to_owned())));
        notes.extend(related.iter().filter_map(|note| Some((self.locate(&note.location)?, note.message.clone()))));
        notes.extend(trace.iter().flat_map(|trace| steps(trace, &here, |place| self.locate(place))));
        new(*severity, code, self.range, with_help(message, help.as_ref()), notes)
    }

    /// The finding in the shape in which clients get every trace.
    pub fn export(&self) -> AssertionResult {
        let result = AssertionResult {
            location: self.finding.location.clone(),
            assertion: self.finding.code.clone(),
            files: self.analysis.sources.paths(),
            status: Status::Unknown,
            detail: Some(self.finding.message.clone()),
            trace: self.finding.trace.clone(),
            ..AssertionResult::default()
        };
        self.analysis.sources.export(&result, |place| self.relocate(place))
    }
}
