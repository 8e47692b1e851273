//! What is known of an open document.

use std::sync::Arc;

use sal_syntax::{TextRange, TextSize};
use tower_lsp::lsp_types::{Diagnostic, PublishDiagnosticsParams};

use crate::documents::Document;
use crate::proofs::Proofs;
use crate::proofs::sources::Sources;
use crate::protocol::StatusParams;

/// What is known of a document at one revision of the files.
pub struct Analysis {
    pub revision: u64,
    pub document: Document,
    pub sources: Sources,
    /// Those without parameters, with the ranges of their names.
    pub modules: Vec<(String, TextRange)>,
    pub example_instance: Option<Example>,
    pub settings_faults: Arc<[sal_verify::Diagnostic]>,
    /// Those that do not come from `proofs`.
    pub diagnostics: Vec<Diagnostic>,
    pub waivers: crate::waivers::Waivers,
    pub proofs: Proofs,
    /// Only for a large document.
    pub baseline: Option<Arc<crate::patch::Baseline>>,
    pub has_news: bool,
    pub told: Told,
}

#[derive(Default)]
pub struct Told {
    pub diagnostics: Option<PublishDiagnosticsParams>,
    pub status: Option<StatusParams>,
}

/// A parametric context's name, and some actuals for it.
pub struct Example {
    pub header: TextSize,
    pub actuals: String,
}

impl Analysis {
    pub fn new(document: Document, revision: u64, diagnostics: Vec<Diagnostic>) -> Analysis {
        Analysis {
            revision,
            document,
            sources: Sources::default(),
            modules: Vec::new(),
            example_instance: None,
            settings_faults: Arc::default(),
            diagnostics,
            waivers: Default::default(),
            proofs: Proofs::default(),
            baseline: None,
            has_news: true,
            told: Told::default(),
        }
    }
}
