//! A warning or an `unknown` that has a waiver is only a hint, which gives the reason.

use std::path::PathBuf;

use sal_verify::Gate;
use tower_lsp::lsp_types::{Diagnostic, DiagnosticSeverity, NumberOrString};

#[derive(Default)]
pub struct Waivers {
    pub gate: Gate,
    /// That of the document.
    pub path: PathBuf,
}

impl Waivers {
    pub fn apply(&self, mut diagnostic: Diagnostic) -> Diagnostic {
        if let Some(NumberOrString::String(code)) = &diagnostic.code
            && diagnostic.severity != Some(DiagnosticSeverity::ERROR)
            && let Some(reason) = self.gate.reason(code, (&self.path, diagnostic.range.start.line + 1))
        {
            diagnostic.severity = Some(DiagnosticSeverity::HINT);
            diagnostic.message += &format!("\nwaived: {reason}");
        }
        diagnostic
    }
}
