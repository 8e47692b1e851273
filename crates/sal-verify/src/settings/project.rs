//! Settings in `salcheck.toml`.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use sal_sema::{CONTEXT_PATH, Database, DeclKind, File};
use sal_syntax::{TextRange, TextSize};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::lookup::{PROJECT_FILE, normalise, project_file};
use super::{Layer, suggest, waivers};
use crate::source::Source;
use crate::sources::Sources;
use crate::{Diagnostic, Location, Severity, Waiver};

/// What the nearest `salcheck.toml` says about one model.
#[derive(Default)]
pub(crate) struct Project {
    pub file: Layer,
    pub assertions: FxHashMap<String, Layer>,
    pub diagnostics: Vec<Diagnostic>,
    /// The widest first.
    pub waivers: Vec<ProjectWaiver>,
}

pub(crate) struct ProjectWaiver {
    pub waiver: Waiver,
    /// The folder or the model that its table is about, as an absolute path.
    pub target: PathBuf,
    pub assertion: Option<String>,
}

/// Warnings about the entries of the `salcheck.toml` at `path` that apply to nothing. Unlike the check of one model,
/// this looks at all those that `models_in` finds in a folder.
pub fn stale_entries(db: &Database, path: &Path, models_in: impl Fn(&Path) -> Vec<PathBuf>) -> Vec<Diagnostic> {
    let (Ok(text), Ok(absolute)) = (sal_sema::read_text(path), std::path::absolute(path)) else { return Vec::new() };
    let Ok(top) = DeTable::parse(&text) else { return Vec::new() };
    let (folder, mut project) = (normalise(&absolute).with_file_name(""), Project::default());
    let mut reader = Reader { source: Source::new(path.to_owned(), text.as_str().into()), project: &mut project };
    for (name, section) in reader.sections(top.get_ref(), "files") {
        let target = normalise(&folder.join(name.get_ref()));
        if reader.check_target(&folder, &name)
            && ["assertions", "lemma", "assume"].iter().any(|key| section.contains_key(*key))
        {
            let models: Vec<File> = models_in(&target).iter().map(|model| db.file(model)).collect();
            reader.check_assertions(db, &models, name.get_ref(), section);
        }
    }
    project.diagnostics.retain(|diagnostic| diagnostic.severity == Severity::Warning);
    project.diagnostics
}

impl Project {
    pub fn of(sources: &Sources) -> Project {
        let mut project = Project::default();
        let Some(path) = &sources.project_file else { return project };
        let (shown, folder) = (sources.shown_path(path), path.with_file_name(""));
        match sal_sema::read_text(path) {
            Ok(text) => {
                Reader { source: Source::new(shown, text.into()), project: &mut project }.read(&folder, sources)
            }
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

    fn read(&mut self, folder: &Path, sources: &Sources) {
        let model = sources.db.path(sources.file);
        let text = self.source.text.clone();
        let mut top = match DeTable::parse(&text) {
            Ok(top) => top.into_inner(),
            Err(error) => return self.fail(error.span().unwrap_or_default(), error.message().trim()),
        };
        top.remove(CONTEXT_PATH).inspect(|value| self.check_context_path(folder, value));
        self.read_waivers(&top, folder, None);
        self.project.file = self.layer(&top, "files").over(&self.project.file);
        let mut sections: Vec<_> = self.sections(&top, "files");
        // A file's own section beats that of its folder.
        sections.sort_by_key(|(name, _)| normalise(&folder.join(name.get_ref())).components().count());
        for (name, section) in sections {
            let path = normalise(&folder.join(name.get_ref()));
            self.check_target(folder, &name);
            if path == model {
                self.check_assertions(sources.db, &[sources.file], name.get_ref(), section);
            }
            if !model.starts_with(&path) {
                continue;
            }
            self.read_waivers(section, &path, None);
            self.project.file = self.layer(section, "assertions").over(&self.project.file);
            for (assertion, section) in self.sections(section, "assertions") {
                self.read_waivers(section, &path, Some(assertion.get_ref()));
                let layer = self.layer(section, "");
                let below = self.project.assertions.entry(assertion.into_inner().to_owned()).or_default();
                *below = layer.over(below);
            }
        }
    }

    /// The front end has followed it already.
    fn check_context_path(&mut self, folder: &Path, value: &Spanned<DeValue>) {
        for item in items(value) {
            match item.get_ref().as_str().filter(|entry| sal_sema::is_relative_path(entry)) {
                Some(entry) if folder.join(entry).is_dir() => {}
                Some(entry) => self.warn(item.span(), format!("there is no folder `{entry}` beside this file"), None),
                None => self.fail(item.span(), "invalid `context-path`: expected a folder, relative to this file"),
            }
        }
    }

    fn read_waivers(&mut self, table: &DeTable, target: &Path, assertion: Option<&str>) {
        for item in table.get("waive").into_iter().flat_map(items) {
            match waivers::read(item.get_ref().as_str().unwrap_or_default(), "setting", self.location(item.span())) {
                Ok(waivers) => self.project.waivers.extend(waivers.into_iter().map(|waiver| ProjectWaiver {
                    waiver,
                    target: target.to_owned(),
                    assertion: assertion.map(str::to_owned),
                })),
                Err(fault) => self.project.diagnostics.push(*fault),
            }
        }
    }

    fn warn(&mut self, span: std::ops::Range<usize>, message: String, help: Option<String>) {
        let warning = Diagnostic::new(Severity::Warning, "unknown-setting", self.location(span), message);
        self.project.diagnostics.push(Diagnostic { help, ..warning });
    }

    /// Whether `[files.NAME]` names something that this file, which is in `folder`, governs.
    fn check_target(&mut self, folder: &Path, name: &Spanned<&str>) -> bool {
        let (path, text) = (normalise(&folder.join(name.get_ref())), name.get_ref());
        let message = if !path.exists() {
            format!("there is no file or folder `{text}` beside this file")
        } else if !folder.starts_with(&path) && project_file(&path.join("any")) != Some(folder.join(PROJECT_FILE)) {
            format!("`{text}` does not take its settings from this file, but from the nearest one above it")
        } else {
            return true;
        };
        self.warn(name.span(), message, None);
        false
    }

    /// `models` are all that the `section` for the path `target` applies to.
    fn check_assertions(&mut self, db: &Database, models: &[File], target: &str, section: &DeTable) {
        let declarations = models.iter().flat_map(|&model| db.decls(model));
        let declared: Vec<&str> =
            declarations.filter(|&&it| db.kind_of(it) == DeclKind::Assertion).map(|&it| db.name_of(it)).collect();
        let entries = section.get("assertions").and_then(|value| value.get_ref().as_table());
        let entries = entries.into_iter().flat_map(|entries| entries.keys());
        let mut names: Vec<_> = entries.map(|key| (key.get_ref().to_string(), key.span())).collect();
        for (key, value) in section.iter().filter(|(key, _)| ["lemma", "assume"].contains(&key.get_ref().as_ref())) {
            let texts = items(value).into_iter().filter_map(|item| item.get_ref().as_str());
            names.extend(texts.flat_map(sal_settings::parse_names).flatten().map(|name| (name, key.span())));
        }
        for (name, span) in names.into_iter().filter(|(name, _)| !declared.contains(&name.as_str())) {
            let help = suggest(&name, declared.iter().copied());
            self.warn(span, format!("`{target}` has no assertion `{name}`"), help);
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
        for (key, value) in table.iter().filter(|(key, _)| key.get_ref() != nested && key.get_ref() != "waive") {
            for value in items(value) {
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

/// A setting may have one value or a list.
fn items<'t, 'i>(value: &'t Spanned<DeValue<'i>>) -> Vec<&'t Spanned<DeValue<'i>>> {
    match value.get_ref() {
        DeValue::Array(items) => items.iter().collect(),
        _ => vec![value],
    }
}
