//! What a reviewer needs beside verdicts: the gate, what each assertion says, and what the run read.

mod gate;
mod statements;

use std::path::Path;

use sal_sema::{Database, File};
use sha2::{Digest, Sha256};

use crate::outline::Outline;
use crate::sources::Sources;
use crate::{Input, Report, Request};
pub use gate::{Gate, unused_waivers};
use statements::Statements;

/// How much of the work on a file a run does, which tells whether a waiver that it does not use is needless.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    FrontEnd,
    Part,
    Whole,
}

/// Completes the report about one file.
pub struct Review {
    pub gate: Gate,
    statements: Statements,
    inputs: Vec<Input>,
}

impl Review {
    /// `is_in_run` tells whether the run takes in every model at or below an absolute path.
    pub fn new(
        db: &Database,
        file: File,
        request: &Request,
        extent: Extent,
        is_in_run: &dyn Fn(&Path) -> bool,
    ) -> Review {
        let sources = Sources::new(db, file, request);
        let outline = Outline::new(&sources, &request.settings);
        let gate = Gate::new(&sources, &outline, extent, is_in_run);
        if extent == Extent::FrontEnd {
            return Review { gate, statements: Statements::default(), inputs: Vec::new() };
        }
        let inputs = outline.files_read(&sources).into_iter().map(|path| Input { sha256: hash(db, &path), file: path });
        Review { gate, statements: Statements::new(&sources, &outline), inputs: inputs.collect() }
    }

    /// It can be called again as the report grows.
    pub fn complete(&self, report: &mut Report) {
        report.results.iter_mut().for_each(|result| self.statements.describe(result));
        report.inputs.clone_from(&self.inputs);
        self.gate.judge(report);
    }
}

/// Of the bytes on disk, provided that they are still the text that is being checked.
fn hash(db: &Database, path: &Path) -> Option<String> {
    let file = db.file(path);
    let bytes = (db.read_error(file).is_none() && path.is_file()).then(|| std::fs::read(path).ok())??;
    (sal_sema::decode(&bytes) == db.text(file))
        .then(|| Sha256::digest(&bytes).iter().map(|byte| format!("{byte:02x}")).collect())
}
