//! Flows as relations: a whole file as plain SAL, and one flow for the editor.

mod enclosed;
mod hover;
mod logarithms;
mod names;
mod relations;
mod rewrite;
mod uses;

pub use hover::{FlowHover, FlowVariant, flow_at};
use sal_ir::HybridOptions;
use sal_sema::{Database, File};

use crate::outline::Outline;
use crate::sources::Sources;
use crate::{Diagnostic, Request, Severity};

/// A hybrid model as plain SAL.
pub struct Abstraction {
    pub text: String,
    /// One for each assertion that is left out.
    pub warnings: Vec<Diagnostic>,
}

/// Which assertions an abstraction keeps.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keep {
    /// Those that hold of the model if they hold of the abstraction.
    Sound,
    /// As SRI's abstractor does.
    All,
}

/// The text of `file` with each flow replaced by relations between its two ends.
pub fn abstraction(db: &Database, file: File, request: &Request, keep: Keep) -> Result<Abstraction, Box<Diagnostic>> {
    let sources = Sources::new(db, file, request);
    if let Some(error) = first_error(db, file) {
        return Err(Box::new(sources.diagnostic(error)));
    }
    let outline = Outline::new(&sources, &request.settings);
    let uses = uses::Uses::of(&sources, &outline, &rewrite::flow_commands(db, file));
    let (mut left_out, mut warnings) = (Vec::new(), Vec::new());
    if keep == Keep::Sound {
        let unnamed = (!rewrite::names_its_instance(&sources, &uses))
            .then(|| "the relations hold for one instance of the context, and cannot name it".to_owned());
        let doubts = uses.doubts(&outline);
        for assertion in &outline.assertions {
            let doubt = doubts.iter().find(|(decl, _)| *decl == assertion.declaration).map(|(_, why)| why);
            let Some(why) = doubt.or(unnamed.as_ref()) else { continue };
            let message = format!("`{}` is left out of the abstraction: {why}", assertion.name);
            warnings.push(Diagnostic::new(Severity::Warning, "left-out", assertion.location.clone(), message));
            left_out.push((assertion.declaration, why.clone()));
        }
    }
    let body = rewrite::plain_sal(&sources, &uses, &left_out)?;
    if let Some(error) = first_error(db, db.scratch(file, body.clone())) {
        let message = format!("the abstraction cannot be written as plain SAL: {}", error.message);
        return Err(Box::new(Diagnostic::new(Severity::Error, "unsupported", outline.header, message)));
    }
    let text = preface(&uses.options(), keep).replace('\n', rewrite::line_break(db.text(file))) + &body;
    Ok(Abstraction { text, warnings })
}

fn first_error(db: &Database, file: File) -> Option<sal_sema::Diagnostic> {
    db.diagnostics(file).into_iter().find(|diagnostic| diagnostic.severity == sal_sema::Severity::Error)
}

fn preface(options: &[&HybridOptions], keep: Keep) -> String {
    if options.is_empty() {
        return String::new();
    }
    let mut text =
        "% A relational abstraction, written by `salcheck abstract`. It has every run of the hybrid model, and more:\n"
            .to_owned();
    text += match keep {
        Keep::Sound => "% an assertion that is proved here holds there, but a counterexample may be an artefact.\n",
        Keep::All => {
            "% an invariant that is proved here holds there between steps, but a counterexample may be an artefact.\n"
        }
    };
    if options.iter().any(|options| options.opt || options.min_dwell.is_some()) {
        text += "% That is so only under the assumptions that are marked \"Assumed\" below.\n";
    }
    text + "\n"
}
