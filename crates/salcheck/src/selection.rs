//! A run that checks nothing, or less than was asked, must not pass.

use std::collections::BTreeSet;
use std::path::Path;

use sal_verify::settings::suggest;
use sal_verify::{Diagnostic, Plan, Request, Severity};

use crate::files;

/// What the files of a run have to offer.
#[derive(Default)]
pub struct Selection {
    declared: BTreeSet<String>,
    any_results: bool,
    any_parametric: bool,
    any_errors: bool,
}

impl Selection {
    pub fn note(&mut self, plan: &Plan) {
        self.declared.extend(plan.declared.iter().cloned());
        self.any_results |= !plan.results.is_empty();
        self.any_parametric |= plan.is_parametric;
        self.any_errors |= plan.diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error);
    }

    pub fn complaints(&self, request: &Request, root: &Path) -> Vec<Diagnostic> {
        let mut complaints = Vec::new();
        let settings = &request.settings;
        for (option, names) in
            [("assertion", &request.assertions), ("lemma", &settings.lemmas), ("assume", &settings.assume)]
        {
            for name in names.iter().filter(|&name| !self.declared.contains(name)) {
                complaints.push(Diagnostic {
                    help: suggest(name, self.declared.iter().map(String::as_str)),
                    ..files::error("no-such-assertion", root, format!("`--{option} {name}` matches no assertion"))
                });
            }
        }
        if !settings.instances.is_empty() && !self.any_parametric && !self.any_errors {
            complaints.push(files::error(
                "unused-instance",
                root,
                "`--instance` was given, but no context has parameters",
            ));
        }
        if self.declared.is_empty() && !self.any_results && !self.any_errors && complaints.is_empty() {
            complaints.push(Diagnostic {
                help: Some("`salcheck lint` checks a model without proving anything".to_owned()),
                severity: Severity::Warning,
                ..files::error("no-assertions", root, "there is no THEOREM, LEMMA, CLAIM or OBLIGATION to check")
            });
        }
        complaints
    }
}
