//! Settings in `salcheck.toml`.

use std::path::{Component, Path, PathBuf};

use rustc_hash::FxHashMap;
use sal_syntax::{TextRange, TextSize};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::Layer;
use crate::frontend::Sources;
use crate::source::Source;
use crate::{Diagnostic, Location, Severity};

pub const PROJECT_FILE: &str = "salcheck.toml";

/// What the nearest `salcheck.toml` says about one model.
#[derive(Default)]
pub(crate) struct Project {
    pub file: Layer,
    pub assertions: FxHashMap<String, Layer>,
    pub diagnostics: Vec<Diagnostic>,
}

/// The `salcheck.toml` that governs `model`: the one in its folder, or else the nearest above.
pub fn project_file(model: &Path) -> Option<PathBuf> {
    let model = model.is_absolute().then(|| normalise(model))?;
    model.ancestors().skip(1).map(|folder| folder.join(PROJECT_FILE)).find(|path| path.is_file())
}

/// Resolves `.` and `..` without asking the file system.
fn normalise(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => drop(normal.pop()),
            Component::CurDir => {}
            other => normal.push(other),
        }
    }
    normal
}

impl Project {
    pub fn of(sources: &Sources) -> Project {
        let model = sources.db.path(sources.file);
        let mut project = Project::default();
        let Some(path) = project_file(model) else { return project };
        let (shown, folder) = (sources.shown_path(&path), path.with_file_name(""));
        match sal_sema::read_text(&path) {
            Ok(text) => Reader { source: Source::new(shown, text.into()), project: &mut project }.read(&folder, model),
            Err(error) => project.fail(Location::whole(shown), &format!("cannot read this file: {error}")),
        }
        project
    }

    fn fail(&mut self, location: Location, message: &str) {
        self.file.invalid = true;
        self.diagnostics.push(Diagnostic::new(Severity::Error, "invalid-setting", location, message));
    }
}

struct Reader<'a> {
    source: Source,
    project: &'a mut Project,
}

impl Reader<'_> {
    fn location(&self, span: std::ops::Range<usize>) -> Location {
        self.source.location(TextRange::new(TextSize::new(span.start as u32), TextSize::new(span.end as u32)))
    }

    fn fail(&mut self, span: std::ops::Range<usize>, message: &str) {
        let location = self.location(span);
        self.project.fail(location, message);
    }

    fn read(&mut self, folder: &Path, model: &Path) {
        let text = self.source.text.clone();
        let top = match DeTable::parse(&text) {
            Ok(top) => top.into_inner(),
            Err(error) => return self.fail(error.span().unwrap_or_default(), error.message().trim()),
        };
        self.project.file = self.layer(&top, "files").over(&self.project.file);
        let mut sections: Vec<_> = self.sections(&top, "files");
        // A file's own section beats that of its folder.
        sections.sort_by_key(|(name, _)| normalise(&folder.join(name.get_ref())).components().count());
        for (name, section) in sections {
            let path = normalise(&folder.join(name.get_ref()));
            if !path.exists() {
                let message = format!("there is no file or folder `{}` beside this file", name.get_ref());
                let warning =
                    Diagnostic::new(Severity::Warning, "unknown-setting", self.location(name.span()), message);
                self.project.diagnostics.push(warning);
            }
            if !model.starts_with(path) {
                continue;
            }
            self.project.file = self.layer(section, "assertions").over(&self.project.file);
            for (assertion, section) in self.sections(section, "assertions") {
                let layer = self.layer(section, "");
                let below = self.project.assertions.entry(assertion.into_inner().to_owned()).or_default();
                *below = layer.over(below);
            }
        }
    }

    /// The tables `[key.NAME]`, with their names.
    fn sections<'t, 'i>(&mut self, table: &'t DeTable<'i>, key: &str) -> Vec<(Spanned<&'t str>, &'t DeTable<'i>)> {
        let Some(value) = table.get(key) else { return Vec::new() };
        let section = |(name, section): (&'t Spanned<toml::de::DeString>, &'t Spanned<DeValue<'i>>)| {
            Some((Spanned::new(name.span(), name.get_ref().as_ref()), section.get_ref().as_table()?))
        };
        let sections = value.get_ref().as_table().and_then(|table| table.iter().map(section).collect());
        if sections.is_none() {
            self.fail(value.span(), &format!("expected tables such as [{key}.\"NAME\"]"));
        }
        sections.unwrap_or_default()
    }

    fn layer(&mut self, table: &DeTable, nested: &str) -> Layer {
        let mut layer = Layer::default();
        for (key, value) in table.iter().filter(|(key, _)| key.get_ref() != nested) {
            let values = match value.get_ref() {
                DeValue::Array(items) => items.iter().collect(),
                _ => vec![value],
            };
            for value in values {
                let text = match value.get_ref() {
                    DeValue::String(text) => text.trim().to_owned(),
                    DeValue::Integer(_) | DeValue::Float(_) => self.source.text[value.span()].replace('_', ""),
                    _ => self.source.text[value.span()].to_owned(),
                };
                let problem = layer.set(key.get_ref(), &text, "setting", || self.location(key.span()));
                self.project.diagnostics.extend(problem);
            }
        }
        layer
    }
}
