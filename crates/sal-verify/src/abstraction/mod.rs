//! Flows as relations: a whole file as plain SAL, and one flow for the editor.

mod hover;
mod logarithms;
mod relations;
mod rewrite;
mod uses;

pub use hover::{FlowHover, FlowVariant, flow_at};
use sal_ir::HybridOptions;
use sal_sema::{Database, File};

use crate::frontend::Sources;
use crate::outline::Outline;
use crate::{Diagnostic, Request, Severity};

/// The text of `file` with each flow replaced by relations between its two ends. All else stays as written.
pub fn abstraction(db: &Database, file: File, request: &Request) -> Result<String, Box<Diagnostic>> {
    let sources = Sources::new(db, file, request);
    if let Some(error) = first_error(db, file) {
        return Err(Box::new(sources.diagnostic(error)));
    }
    let outline = Outline::new(&sources, &request.settings);
    let uses = uses::Uses::of(&sources, &outline, &rewrite::flow_commands(db, file));
    let body = rewrite::plain_sal(&sources, &uses)?;
    if let Some(error) = first_error(db, db.scratch(file, body.clone())) {
        let message = format!("the abstraction cannot be written as plain SAL: {}", error.message);
        return Err(Box::new(Diagnostic::new(Severity::Error, "unsupported", outline.header, message)));
    }
    Ok(preface(&uses.options()).replace('\n', rewrite::line_break(db.text(file))) + &body)
}

fn first_error(db: &Database, file: File) -> Option<sal_sema::Diagnostic> {
    db.diagnostics(file).into_iter().find(|diagnostic| diagnostic.severity == sal_sema::Severity::Error)
}

fn preface(options: &[&HybridOptions]) -> String {
    if options.is_empty() {
        return String::new();
    }
    let mut text =
        "% A relational abstraction, written by `salcheck abstract`. It has every run of the hybrid model, and more:\n\
        % an invariant that is proved here holds there, but a counterexample may be an artefact.\n"
            .to_owned();
    if options.iter().any(|options| options.opt || options.min_dwell.is_some()) {
        text += "% That is so only under the assumptions that are marked \"Assumed\" below.\n";
    }
    text + "\n"
}
