//! The places that results point at, as they are in the editor now.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use sal_sema::File;
use sal_syntax::TextRange;
use sal_verify::{AssertionResult, Diagnostic, FileText, Location, Source, Trace};
use tower_lsp::lsp_types::{self as lsp, Url};

use crate::documents::path_of;
use crate::lines::Lines;
use crate::view::View;

fn places_of_trace(trace: &mut Trace) -> impl Iterator<Item = &mut Location> {
    let commands = trace.states.iter_mut().flat_map(|state| &mut state.commands).chain(&mut trace.loop_commands);
    commands.map(|command| &mut command.location)
}

pub fn places_of_result(result: &mut AssertionResult) -> impl Iterator<Item = &mut Location> {
    let advised = result.advice.iter_mut().flat_map(|advice| advice.run.iter_mut().chain(&mut advice.refutation));
    let commands = result.trace.iter_mut().chain(&mut result.witness).chain(advised).flat_map(places_of_trace);
    let notes = result.blocked.iter_mut().chain(&mut result.refusals).map(|note| &mut note.location);
    commands.chain(notes).chain([&mut result.location])
}

pub fn places_of_finding(finding: &mut Diagnostic) -> impl Iterator<Item = &mut Location> {
    let notes = finding.related.iter_mut().map(|note| &mut note.location);
    finding.trace.iter_mut().flat_map(places_of_trace).chain(notes).chain([&mut finding.location])
}

/// A result outlives many versions of its file, and must not keep them.
pub fn forget_text(location: &mut Location) {
    location.text = FileText::default();
}

/// The texts of some files at one revision.
#[derive(Default)]
pub struct Sources(FxHashMap<PathBuf, (Url, Arc<Lines>)>);

impl Sources {
    pub fn new(view: &View, files: impl IntoIterator<Item = File>) -> Sources {
        let entry = |file| Some((view.db.path(file).to_owned(), (view.uri(file)?, view.lines(file))));
        Sources(files.into_iter().filter_map(entry).collect())
    }

    pub fn location(&self, path: &Path, range: TextRange) -> Option<lsp::Location> {
        self.0.get(path).map(|(uri, lines)| lsp::Location::new(uri.clone(), lines.range(range)))
    }

    /// `result` for a client, with each place where `moved` says. A document that is not on disk is named by its URI.
    pub fn export(&self, result: &AssertionResult, moved: impl Fn(&Location) -> Option<TextRange>) -> AssertionResult {
        let mut result = result.clone();
        self.export_places(places_of_result(&mut result), moved);
        result
    }

    pub fn paths(&self) -> Vec<PathBuf> {
        let mut paths: Vec<PathBuf> = self.0.values().filter_map(|(uri, _)| path_of(uri)).collect();
        paths.sort();
        paths
    }

    pub fn export_places<'a>(
        &self,
        places: impl Iterator<Item = &'a mut Location>,
        moved: impl Fn(&Location) -> Option<TextRange>,
    ) {
        let mut sources = FxHashMap::default();
        for place in places {
            let (Some((uri, lines)), Some(range)) = (self.0.get(&place.file), moved(place)) else { continue };
            let name = || path_of(uri).unwrap_or_else(|| uri.as_str().into());
            *place = sources.entry(uri).or_insert_with(|| Source::new(name(), lines.text().into())).location(range);
        }
    }
}
