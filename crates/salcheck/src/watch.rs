//! Notices changes to the files of a run, by looking at them now and then.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use crate::files;

const INTERVAL: Duration = Duration::from_millis(200);

type Stamp = Option<(SystemTime, u64)>;

pub struct Watcher<'a> {
    roots: &'a [PathBuf],
    /// Which files there are: a new one may be a model to check, a missing context or nearer settings.
    present: BTreeSet<PathBuf>,
    stamps: BTreeMap<PathBuf, Stamp>,
    next_look: Instant,
}

fn stamp(path: &Path) -> Stamp {
    let metadata = fs::metadata(path).ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}

/// The models under `roots` with their settings files, and their neighbours.
fn survey(roots: &[PathBuf]) -> (Vec<PathBuf>, BTreeSet<PathBuf>) {
    let models = files::find_models(roots).0;
    let mut inputs: Vec<PathBuf> = models.iter().filter_map(|model| std::path::absolute(model).ok()).collect();
    let folders: BTreeSet<&Path> = inputs.iter().filter_map(|model| model.parent()).collect();
    let entries = folders.into_iter().filter_map(|folder| fs::read_dir(folder).ok()).flatten().flatten();
    let mut present: BTreeSet<PathBuf> =
        entries.map(|entry| entry.path()).filter(|path| files::is_model(path)).collect();
    let settings: BTreeSet<PathBuf> =
        inputs.iter().filter_map(|model| sal_verify::settings::project_file(model)).collect();
    inputs.extend(settings);
    present.extend(inputs.iter().cloned());
    (inputs, present)
}

impl<'a> Watcher<'a> {
    /// Call it before reading the files, or a change in between is missed.
    pub fn new(roots: &'a [PathBuf]) -> Watcher<'a> {
        let (inputs, present) = survey(roots);
        let mut watcher = Watcher { roots, present, stamps: BTreeMap::new(), next_look: Instant::now() + INTERVAL };
        watcher.add(inputs);
        watcher
    }

    pub fn add(&mut self, paths: impl IntoIterator<Item = PathBuf>) {
        for path in paths {
            self.stamps.entry(path).or_insert_with_key(|path| stamp(path));
        }
    }

    pub fn has_changed(&mut self) -> bool {
        let started = Instant::now();
        if started < self.next_look {
            return false;
        }
        let changed = self.stamps.iter().any(|(path, old)| stamp(path) != *old) || survey(self.roots).1 != self.present;
        // A large tree is looked at less often.
        self.next_look = Instant::now() + INTERVAL.max(started.elapsed() * 20);
        changed
    }
}
