//! What this crate asks of `sal-lower`, and why it may be refused.

use std::sync::Arc;
use std::time::Instant;

use sal_ir::{Goal, Reason, System};
use sal_lower::{Budget, Lowering, RefusalKind};
use sal_sema::DeclId;

use crate::outline::Assertion;
use crate::places::Places;
use crate::settings::Settings;
use crate::sources::Sources;
use crate::{Diagnostic, Location, Severity};

pub(crate) struct Lowered {
    pub system: System,
    pub places: Arc<Places>,
    pub seconds: f64,
    pub component_lemmas: Vec<sal_lower::ComponentLemma>,
}

/// Why there is nothing to hand to a worker.
#[derive(Clone)]
pub(crate) struct Refusal {
    /// With a reason the result is `unknown`, and without one `error`.
    pub reason: Option<Reason>,
    pub detail: String,
    /// What the front end has not reported.
    pub diagnostic: Option<Box<Diagnostic>>,
}

impl Refusal {
    pub fn because(detail: impl Into<String>) -> Refusal {
        Refusal { reason: None, detail: detail.into(), diagnostic: None }
    }

    /// For commands that have no result to carry it.
    pub fn into_error(self, location: Location) -> Box<Diagnostic> {
        let code = self.reason.map_or("not-checked", Reason::name);
        let location = self.diagnostic.map_or(location, |diagnostic| diagnostic.location);
        Box::new(Diagnostic::new(Severity::Error, code, location, self.detail))
    }
}

/// Refuses a declaration that has an error, or uses one that has.
pub(crate) fn broken(sources: &Sources, declaration: DeclId) -> Option<Refusal> {
    let culprit = sources.db.broken_dependency(declaration)?;
    Some(Refusal::because(match sources.db.name_of(culprit) {
        _ if culprit == declaration => "it has an error".to_owned(),
        "" => "its context has an error".to_owned(),
        name => format!("it uses `{name}`, which has an error"),
    }))
}

/// The module that `assertions` are all about, and a goal for each.
pub(crate) fn assertions(
    sources: &Sources,
    instance: Option<&str>,
    assertions: &[&Assertion],
) -> Result<(Lowered, Vec<Result<Goal, Refusal>>), Refusal> {
    lower_by(sources, assertions, |all, budget| {
        sal_lower::lower_assertions(sources.db, sources.file, instance, all, budget)
    })
}

/// [`assertions`], with those of `lemmas` that are about components, and with value parameters left open.
pub(crate) fn for_proof(
    sources: &Sources,
    (instance, reads_otherwise): (Option<&str>, bool),
    assertions: &[&Assertion],
    lemmas: &[DeclId],
) -> Result<(Lowered, Vec<Result<Goal, Refusal>>), Refusal> {
    let context = (sources.file, instance);
    lower_by(sources, assertions, |all, budget| {
        sal_lower::lower_for_proof(sources.db, context, (reads_otherwise, sources.variation), all, lemmas, budget)
    })
}

/// [`module`], with value parameters left open.
pub(crate) fn for_deadlock(
    sources: &Sources,
    instance: Option<&str>,
    expression: &str,
    settings: &Settings,
) -> Result<Lowered, Refusal> {
    let (started, budget) = (Instant::now(), budget([settings].into_iter()));
    let lowered = sal_lower::lower_for_deadlock(sources.db, (sources.file, instance), expression, budget);
    lowered.map(|lowered| with_places(sources, lowered, started)).map_err(|refusal| convert(sources, &refusal))
}

fn lower_by(
    sources: &Sources,
    assertions: &[&Assertion],
    lower: impl FnOnce(&[DeclId], Budget) -> Lowering,
) -> Result<(Lowered, Vec<Result<Goal, Refusal>>), Refusal> {
    let started = Instant::now();
    let declarations: Vec<DeclId> = assertions.iter().map(|assertion| assertion.declaration).collect();
    let Lowering { problems, refused } = lower(&declarations, budget(assertions.iter().map(|it| &it.layer.settings)));
    let refusal = |declaration: DeclId| match refused.iter().find(|(refused, _)| *refused == declaration) {
        Some((_, refusal)) => convert(sources, refusal),
        None => Refusal {
            reason: Some(Reason::Unsupported),
            ..Refusal::because("its module is spelt like that of an earlier assertion, but is another")
        },
    };
    let lowered = problems.into_iter().next().ok_or_else(|| refusal(declarations[0]))?;
    let goal = |&declaration: &DeclId| {
        let position = lowered.assertions.iter().position(|&lowered| lowered == declaration);
        position.map(|position| lowered.problem.goals[position].clone()).ok_or_else(|| refusal(declaration))
    };
    let goal = |assertion: &&Assertion| {
        let is_about_start = assertion.layer.settings.initially == Some(true);
        goal(&assertion.declaration).map(|goal| Goal { is_about_start, ..goal })
    };
    let goals = assertions.iter().map(goal).collect();
    Ok((with_places(sources, lowered, started), goals))
}

pub(crate) fn module(
    sources: &Sources,
    instance: Option<&str>,
    expression: &str,
    settings: &Settings,
) -> Result<Lowered, Refusal> {
    let started = Instant::now();
    let lowered =
        sal_lower::lower_module(sources.db, sources.file, instance, expression, budget([settings].into_iter()));
    lowered.map(|lowered| with_places(sources, lowered, started)).map_err(|refusal| convert(sources, &refusal))
}

/// A module, and a Boolean term over it for each of `conditions`. The system has the undefined values that they read.
#[allow(dead_code)]
pub(crate) fn module_with_conditions(
    sources: &Sources,
    instance: Option<&str>,
    expression: &str,
    settings: &Settings,
    conditions: &[&str],
    reach: sal_lower::Reach,
) -> Result<(Lowered, Vec<sal_ir::Term>), Refusal> {
    let (started, budget) = (Instant::now(), budget([settings].into_iter()));
    let module = sal_lower::OpenModule::new(sources.db, sources.file, instance, expression, budget);
    let mut module = module.map_err(|refusal| convert(sources, &refusal))?;
    let condition = |text: &&str| module.condition(text, reach).map_err(|error| Refusal::because(error.within(text)));
    let conditions = conditions.iter().map(condition).collect::<Result<Vec<_>, _>>()?;
    let (lowered, conditions) = module.lowered(&conditions);
    Ok((with_places(sources, lowered, started), conditions))
}

/// A module that stays open for expressions. It has the constants that `assertions` read too.
pub(crate) fn open_module<'db>(
    sources: &Sources<'db>,
    instance: Option<&str>,
    expression: &str,
    settings: &Settings,
    assertions: &[DeclId],
) -> Result<(sal_lower::OpenModule<'db>, Lowered), Refusal> {
    let (started, budget) = (Instant::now(), budget([settings].into_iter()));
    let module = sal_lower::OpenModule::new(sources.db, sources.file, instance, expression, budget);
    let mut module = module.map_err(|refusal| convert(sources, &refusal))?;
    assertions.iter().for_each(|&assertion| module.add_constants_of(assertion));
    let lowered = with_places(sources, module.lowered(&[]).0, started);
    Ok((module, lowered))
}

/// For what is printed rather than solved: the problem without the undefined values that cannot matter.
pub(crate) fn simplified(problem: &sal_ir::Problem) -> sal_ir::Problem {
    sal_analyses::simplified(problem, &sal_ir::Control::new(std::time::Duration::MAX)).into_owned()
}

/// The most that any of `settings` allows.
pub(crate) fn budget<'a>(settings: impl Iterator<Item = &'a Settings>) -> Budget {
    let limits = settings.map(Settings::options).map(|options| (options.timeout, options.memory_megabytes));
    let most = limits.reduce(|one, other| (one.0.max(other.0), one.1.max(other.1)));
    most.map_or_else(Budget::default, |(time, megabytes)| Budget { time, megabytes })
}

pub(crate) fn with_places(sources: &Sources, lowered: sal_lower::Lowered, started: Instant) -> Lowered {
    let places = lowered.source_map.spans().iter().map(|span| (sources.get(span.file), span.range));
    let places = Arc::new(Places(places.collect()));
    let (seconds, component_lemmas) = (started.elapsed().as_secs_f64(), lowered.component_lemmas);
    Lowered { system: lowered.problem.system, places, seconds, component_lemmas }
}

pub(crate) fn convert(sources: &Sources, refusal: &sal_lower::Refusal) -> Refusal {
    let because = Refusal::because(&refusal.message);
    match refusal.kind {
        RefusalKind::Error => because,
        RefusalKind::NoValue => {
            let location = sources.location(refusal.span.file, refusal.span.range);
            let diagnostic = Diagnostic::new(Severity::Error, "no-value", location, &refusal.message);
            Refusal { diagnostic: Some(Box::new(diagnostic)), ..because }
        }
        RefusalKind::Timeout => Refusal { reason: Some(Reason::Timeout), ..because },
        RefusalKind::Memory => Refusal { reason: Some(Reason::Memory), ..because },
        RefusalKind::NeedsInstance => Refusal { reason: Some(Reason::NeedsInstance), ..because },
        RefusalKind::Unsupported => {
            let location = sources.location(refusal.span.file, refusal.span.range);
            let diagnostic = Diagnostic::new(Severity::Warning, "unsupported", location, &refusal.message);
            Refusal { reason: Some(Reason::Unsupported), diagnostic: Some(Box::new(diagnostic)), ..because }
        }
    }
}
