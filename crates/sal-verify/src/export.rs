//! An assertion and its module, in the language of another checker.

use sal_ir::{Goal, Problem, Role};
use sal_sema::{Database, File};

use crate::outline::Outline;
use crate::plan::{fairness, reachable};
use crate::settings::suggest;
use crate::sources::Sources;
use crate::{Diagnostic, Request, Severity, lowering};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExportFormat {
    Smv,
    Promela,
    /// Constrained Horn clauses in SMT-LIB.
    Chc,
}

pub struct Exported {
    pub text: String,
    /// For SMV, the content of a variable order file.
    pub variable_order: Option<String>,
}

/// Of a sweep, the first instance is taken.
pub fn export(
    db: &Database,
    file: File,
    name: &str,
    format: ExportFormat,
    request: &Request,
) -> Result<Exported, Box<Diagnostic>> {
    let sources = Sources::new(db, file, request);
    let outline = Outline::new(&sources, &request.settings);
    let Some(assertion) = outline.assertions.iter().find(|assertion| assertion.name == name) else {
        let message = format!("`--assertion {name}` matches no assertion");
        return Err(Box::new(Diagnostic {
            help: suggest(name, outline.assertions.iter().map(|assertion| assertion.name.as_str())),
            ..Diagnostic::new(Severity::Error, "no-such-assertion", outline.header, message)
        }));
    };
    let instance = outline.instances(&assertion.layer.settings)[0];
    let lowered = lowering::assertions(&sources, instance, &[assertion]).and_then(|(lowered, mut goals)| {
        let mut goal = Goal { role: Role::Target, ..goals.remove(0)? };
        if assertion.layer.settings.expect == Some(crate::Expectation::Reachable) {
            goal = Goal { name: name.to_owned(), ..reachable::never(&lowered.system.terms, goal)? };
        }
        let actors = fairness::actors(&sources, &outline, assertion, (&lowered.system, &goal))?;
        let mut problem = Problem { system: lowered.system, goals: vec![goal] };
        fairness::restrict(&mut problem, &actors);
        Ok(problem)
    });
    let problem = lowered.map_err(|refusal| refusal.into_error(assertion.location.clone()))?;
    let infinite_runs = assertion.layer.settings.options().infinite_runs;
    translate(&lowering::simplified(&problem), format, infinite_runs).map_err(|cause| {
        let message = format!("cannot export `{name}`: {cause}");
        Box::new(Diagnostic::new(Severity::Error, "cannot-export", assertion.location.clone(), message))
    })
}

fn translate(problem: &Problem, format: ExportFormat, infinite_runs: bool) -> Result<Exported, String> {
    if problem.system.has_flows() {
        return Err("its module has flows; export the output of `salcheck abstract` instead".to_owned());
    }
    if problem.system.needs_instance() {
        return Err("its context needs an instance".to_owned());
    }
    let plain = |text| Exported { text, variable_order: None };
    match format {
        ExportFormat::Smv => sal_finite::export_smv(problem, infinite_runs)
            .map(|smv| Exported { text: smv.model, variable_order: Some(smv.order) }),
        ExportFormat::Promela => sal_finite::export_promela(problem, infinite_runs).map(plain),
        ExportFormat::Chc => sal_smt::export_chc(problem).map(plain),
    }
}
