//! The names and the paths in `salcheck.toml`.
//!
//! A parsed table remembers only one of the places where a key is written. So each place where the word stands is
//! marked in turn, and the mark is sought in the table.

use super::{RenameError, Workspace, place, trial};
use crate::occurrence::{self, Occurrence};
use crate::{SymbolKind, TextEdit, comments};
use rustc_hash::{FxHashMap, FxHashSet};
use sal_sema::{Database, File, Origin};
use sal_syntax::{TextRange, TextSize};
use std::path::{Path, PathBuf};
use toml::{Table, Value};

type Edits = Vec<(File, Vec<TextEdit>)>;

/// Goes before a word. It can be part of a bare key.
const MARK: &str = "MARK-0-MARK";

/// Where a word stands.
struct Site {
    range: TextRange,
    /// The keys that lead to it, without the mark.
    keys: Vec<String>,
    /// The last of the keys, or else the string that is their value, and the word's offset in it.
    text: String,
    offset: usize,
    is_key: bool,
}

impl Site {
    /// The file or folder that this entry is about.
    fn target(&self, settings: &Path) -> PathBuf {
        let relative = self.keys.get(1).filter(|_| self.keys[0] == "files").map_or("", String::as_str);
        let mut path = settings.with_file_name("");
        for part in Path::new(relative).components() {
            match part {
                std::path::Component::ParentDir => _ = path.pop(),
                _ => path.push(part),
            }
        }
        path
    }
}

fn sites(db: &Database, settings: File, word: &str) -> Result<Vec<Site>, RenameError> {
    let text = db.text(settings);
    let is_part_of_name = |it: char| it.is_alphanumeric() || "_?".contains(it);
    let starts = text.match_indices(word).map(|it| it.0);
    let starts = starts
        .filter(|&at| !text[..at].ends_with(is_part_of_name) && !text[at + word.len()..].starts_with(is_part_of_name));
    let mut sites = Vec::new();
    for at in starts {
        let range = TextRange::at(TextSize::new(at as u32), TextSize::of(word));
        match [&text[..at], MARK, &text[at..]].concat().parse::<Table>() {
            Ok(table) => sites.extend(find_mark(&Value::Table(table), &mut Vec::new(), range)),
            // The word is part of TOML itself, as `true` is.
            Err(_) if text.parse::<Table>().is_ok() => {}
            Err(_) => return Err(RenameError::Unparsed(place(db, settings, range))),
        }
    }
    Ok(sites)
}

fn find_mark(value: &Value, keys: &mut Vec<String>, range: TextRange) -> Option<Site> {
    let site = |text: &str, keys: &[String], is_key| {
        Some(Site { range, offset: text.find(MARK)?, text: text.replacen(MARK, "", 1), keys: keys.to_vec(), is_key })
    };
    match value {
        Value::String(text) => site(text, keys, false),
        Value::Array(items) => items.iter().find_map(|it| find_mark(it, keys, range)),
        Value::Table(table) => table.iter().find_map(|(key, value)| {
            keys.push(key.replacen(MARK, "", 1));
            let found = site(key, keys, true).or_else(|| find_mark(value, keys, range));
            keys.pop();
            found
        }),
        _ => None,
    }
}

/// The edits for the settings that name one of `namesakes`.
pub(super) fn name_edits(
    db: &Database,
    workspace: &Workspace,
    namesakes: &[Occurrence],
    new_name: &str,
) -> Result<Edits, RenameError> {
    let origins: FxHashSet<Origin> = namesakes.iter().flat_map(|it| it.origins(db)).collect();
    let mut words: Vec<&str> = namesakes.iter().map(|it| it.stem().0).collect();
    let mut models: Vec<File> = workspace.models.iter().copied().chain(namesakes.iter().map(|it| it.file)).collect();
    words.sort();
    words.dedup();
    models.sort();
    models.dedup();
    let mut governed: FxHashMap<PathBuf, Vec<File>> = FxHashMap::default();
    for model in models {
        (workspace.settings_of)(db.path(model)).into_iter().for_each(|it| governed.entry(it).or_default().push(model));
    }
    let is_actor =
        |it: &Occurrence| matches!(occurrence::kind_of(db, it.file, it.res), None | Some(SymbolKind::Module));
    let has_actor = !words.contains(&new_name) && namesakes.iter().all(is_actor);
    let mut all = Vec::new();
    for (path, models) in governed {
        let (settings, mut edits) = (db.file(&path), Vec::new());
        let is_near = |model: &File| namesakes.iter().any(|it| it.file == *model);
        // Fairness goes by spelling, so it would come to a command or module that took a name from it.
        let users = models.iter().filter(|it| has_actor && db.files_used_by(**it).iter().any(is_near));
        for site in sites(db, settings, new_name).unwrap_or_default() {
            let is_fairness = site.keys.last().is_some_and(|it| !site.is_key && comments::takes_actors(it));
            if is_fairness && users.clone().any(|it| db.path(*it).starts_with(site.target(&path))) {
                return Err(RenameError::Conflict(place(db, settings, site.range)));
            }
        }
        for word in &words {
            let sites = match sites(db, settings, word) {
                Err(_) if !models.iter().any(is_near) => continue,
                sites => sites?,
            };
            for site in sites {
                let target = site.target(&path);
                let models = models.iter().filter(|it| db.path(**it).starts_with(&target));
                let meanings = models.map(|&model| (model, meaning(db, model, &site))).filter(|it| !it.1.is_empty());
                let (ours, others): (Vec<_>, Vec<_>) =
                    meanings.partition(|it| it.1.iter().any(|it| origins.contains(it)));
                if let (Some(_), Some(&(other, _))) = (ours.first(), others.first()) {
                    let other = db.path(other).file_name().unwrap_or_default().display().to_string();
                    return Err(RenameError::SharedSetting(place(db, settings, site.range), other));
                }
                if ours.iter().any(|it| it.1.iter().any(|it| !origins.contains(it))) {
                    return Err(RenameError::SharedFairness(place(db, settings, site.range)));
                }
                let is_bare = site.is_key && !db.text(settings)[..site.range.start().into()].ends_with(['"', '\'']);
                let needs_quotes = is_bare && !new_name.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'_');
                let text = if needs_quotes { format!("\"{new_name}\"") } else { new_name.to_owned() };
                edits.extend((!ours.is_empty()).then_some(TextEdit { range: site.range, text }));
            }
        }
        all.extend(checked(db, settings, edits)?);
    }
    Ok(all)
}

/// The declarations of what the word at `site` names in `model`.
fn meaning(db: &Database, model: File, site: &Site) -> Vec<Origin> {
    let keys: Vec<&str> = site.keys.iter().map(String::as_str).collect();
    let (setting, subject) = match (site.is_key, &keys[..]) {
        (true, ["files", _, "assertions", _]) => ("lemma", None),
        (false, ["files", _, "assertions", subject, setting]) => (*setting, Some(*subject)),
        (false, [.., setting]) => (*setting, None),
        _ => return Vec::new(),
    };
    let subject = match subject.map(|it| db.member(model, sal_sema::Namespace::Assertion, it)) {
        Some(None) => return Vec::new(),
        subject => subject.flatten().map(|it| it.decl),
    };
    let named = comments::names_in_setting(db, model, subject, setting, &site.text);
    let named = occurrence::mentioned(model, &site.text, named).into_iter();
    named.filter(|it| usize::from(it.range.start()) == site.offset).flat_map(|it| it.origins(db)).collect()
}

/// The edits for the tables `[files."NAME"]` of a model that becomes `to`.
pub(super) fn key_edits(db: &Database, workspace: &Workspace, model: File, to: &Path) -> Result<Edits, RenameError> {
    let Some(path) = (workspace.settings_of)(db.path(model)) else { return Ok(Vec::new()) };
    let [old, new] = [db.path(model), to].map(|it| it.file_name().unwrap_or_default().to_string_lossy());
    let settings = db.file(&path);
    let sites = sites(db, settings, &old)?.into_iter();
    let keys = sites.filter(|it| it.is_key && it.keys.len() == 2 && it.target(&path) == db.path(model));
    let edits = keys.map(|it| TextEdit { range: it.range, text: new.to_string() }).collect();
    Ok(checked(db, settings, edits)?.into_iter().collect())
}

/// Refuses edits that give two tables one name.
fn checked(
    db: &Database,
    settings: File,
    mut edits: Vec<TextEdit>,
) -> Result<Option<(File, Vec<TextEdit>)>, RenameError> {
    edits.sort_by_key(|it| it.range.start());
    match edits.first() {
        Some(first) if trial::apply(db.text(settings), &edits).parse::<Table>().is_err() => {
            Err(RenameError::Conflict(place(db, settings, first.range)))
        }
        first => Ok(first.is_some().then_some((settings, edits))),
    }
}
