//! Runs a test on the models of a range of seeds.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use sal_sema::{Database, File};

use crate::generate::Model;

/// A run stops after this many failures.
const MAX_FAILURES: usize = 10;

pub struct Seeds(Range<u64>);

impl Seeds {
    /// Those of `SAL_REFERENCE_SEEDS=FROM..TO`, or else the first `count`.
    pub fn or_first(count: u64) -> Seeds {
        let Ok(range) = std::env::var("SAL_REFERENCE_SEEDS") else { return Seeds(0..count) };
        let parsed = range.split_once("..").and_then(|(from, to)| Some(from.parse().ok()?..to.parse().ok()?));
        Seeds(parsed.expect("SAL_REFERENCE_SEEDS should be FROM..TO"))
    }

    /// `test` says whether it could use the model, and must use at least half of them. The seed and the text of
    /// each model on which it panics are printed.
    pub fn run(self, generate: impl Fn(u64) -> Model, mut test: impl FnMut(u64, &Model) -> bool) {
        let (mut tried, mut used, mut failed) = (0, 0, Vec::new());
        for seed in self.0 {
            let model = generate(seed);
            tried += 1;
            match catch_unwind(AssertUnwindSafe(|| test(seed, &model))) {
                Ok(is_used) => used += usize::from(is_used),
                Err(_) => {
                    eprintln!("seed {seed} failed on\n{model}");
                    failed.push(seed);
                }
            }
            if failed.len() == MAX_FAILURES {
                break;
            }
        }
        println!("{tried} models tried, {used} compared");
        assert!(failed.is_empty(), "the seeds {failed:?} failed");
        assert!(2 * used >= tried, "too few models could be compared");
    }
}

/// A database with the files of the model, and its main file. The model must have no errors.
pub fn load(model: &Model) -> (Database, File) {
    let mut db = Database::new();
    let files: Vec<File> =
        model.files.iter().map(|(name, text)| db.set_text(&Path::new("/generated").join(name), text.clone())).collect();
    for &file in &files {
        if let Some(error) = db.diagnostics(file).iter().find(|diagnostic| diagnostic.is_error()) {
            panic!("{} at `{}`", error.message, &db.text(error.file)[error.range]);
        }
    }
    (db, files[0])
}
