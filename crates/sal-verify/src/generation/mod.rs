//! Test generation: from a module and its goals, through a worker, to a suite.

mod goals;
mod suite;

use std::time::{Duration, Instant};

use sal_analyses::{Fate, Strategy};
use sal_ir::{Claim, Goal, Occasion, Options, Problem, Role, Site, Term};
use sal_lower::{OpenModule, Reach};
use sal_sema::{Database, File};

use crate::answer::NamedTrace;
use crate::lowering::{self, Lowered};
use crate::outline::Outline;
use crate::settings::Settings;
use crate::sources::Sources;
use crate::worker::{Failure, News, Order, Reply};
use crate::{Diagnostic, Location, Request, Severity, TraceKind, Verifier};
pub use suite::{GoalKind, GoalStatus, Test, TestGoal, TestSuite};

const POLL: Duration = Duration::from_millis(15);
/// How long a worker has, once its time is up, to hand over the tests that it has.
const LAST_WORDS: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Criterion {
    Commands,
    /// The commands too.
    Branches,
}

/// What the tests are to reach.
#[derive(Clone, Debug, Default)]
pub struct Aims {
    pub criterion: Option<Criterion>,
    /// The criterion holds for each instance of a module, not for its text.
    pub each_instance: bool,
    /// SAL conditions on a state, or on a step.
    pub named: Vec<String>,
    /// Conditions that hold wherever a test has been steered to a goal.
    pub purposes: Vec<String>,
    pub strategy: Strategy,
}

/// Work that [`Verifier::generate`] can do without the database.
pub struct GenerationPlan {
    lowered: Lowered,
    sites: Vec<Vec<Site>>,
    purpose: Term,
    strategy: Strategy,
    options: Options,
    location: Location,
    suite: TestSuite,
}

/// `module` is a name, or an expression such as `node[1]`. Of a sweep, the first instance is taken.
pub fn plan_generation(
    db: &Database,
    file: File,
    module: &str,
    aims: &Aims,
    request: &Request,
) -> Result<GenerationPlan, Box<Diagnostic>> {
    let sources = Sources::new(db, file, request);
    let outline = Outline::new(&sources, &request.settings);
    let settings = &outline.file.settings;
    GenerationPlan::new(
        &sources,
        outline.module_location(module),
        module,
        outline.instances(settings)[0],
        aims,
        settings,
    )
}

/// [`plan_generation`] as SAL's tools ask for it: directives and `salcheck.toml` play no part.
pub fn plan_plain_generation(
    db: &Database,
    file: File,
    module: &str,
    aims: &Aims,
    limits: &Settings,
) -> Result<GenerationPlan, Box<Diagnostic>> {
    let request = Request::default();
    let sources = Sources::new(db, file, &request);
    let location = Outline::new(&sources, &request.settings).module_location(module);
    GenerationPlan::new(&sources, location, module, None, aims, limits)
}

impl GenerationPlan {
    fn new(
        sources: &Sources,
        location: Location,
        module: &str,
        instance: Option<&str>,
        aims: &Aims,
        settings: &Settings,
    ) -> Result<GenerationPlan, Box<Diagnostic>> {
        let (started, budget) = (Instant::now(), lowering::budget([settings].into_iter()));
        let open =
            if aims.criterion == Some(Criterion::Branches) { OpenModule::with_branches } else { OpenModule::new };
        let mut open = open(sources.db, sources.file, instance, module, budget)
            .map_err(|refusal| lowering::convert(sources, &refusal).into_error(location.clone()))?;
        let mut branches = open.branches();
        let mut conditions: Vec<Term> = branches.iter().map(|branch| branch.site.condition).collect();
        let named = aims.named.iter().map(|text| (text, Reach::Step));
        for (text, reach) in named.chain(aims.purposes.iter().map(|text| (text, Reach::State))) {
            let invalid = |why: String| Diagnostic::new(Severity::Error, "invalid-goal", location.clone(), why);
            conditions.push(open.condition(text, reach).map_err(|error| invalid(error.within(text)))?);
        }
        let (lowered, conditions) = open.lowered(&conditions);
        let (lowered, mut conditions) = (lowering::with_places(sources, lowered, started), conditions.into_iter());
        branches.iter_mut().zip(&mut conditions).for_each(|(branch, condition)| branch.site.condition = condition);

        let mut all =
            aims.criterion.map(|_| goals::of_text(&lowered, &branches, aims.each_instance)).unwrap_or_default();
        for (text, condition) in aims.named.iter().zip(&mut conditions) {
            let goal = goals::goal(location.clone(), GoalKind::Named, text.clone());
            all.push((goal, vec![Site { occasion: Occasion::Any, condition }]));
        }
        let (goals, sites) = all.into_iter().unzip();
        let suite =
            TestSuite { module: module.to_owned(), instance: instance.map(str::to_owned), goals, tests: Vec::new() };
        let (purpose, strategy) = (lowered.system.terms.and(conditions), aims.strategy.clone());
        Ok(GenerationPlan { lowered, sites, purpose, strategy, options: settings.options(), location, suite })
    }

    /// The conditions travel as goals, so that whatever simplifies the system does the same to them.
    fn order(&self) -> Order {
        let conditions = self.sites.iter().flatten().map(|site| site.condition).chain([self.purpose]);
        let goals = conditions.map(|condition| Goal::new("", Claim::Formula(condition), Role::Target)).collect();
        Order::Cover {
            problem: Problem { system: self.lowered.system.clone(), goals },
            occasions: self.sites.iter().map(|sites| sites.iter().map(|site| site.occasion).collect()).collect(),
            strategy: self.strategy.clone(),
            options: self.options.clone(),
        }
    }

    fn present(self, found: sal_analyses::Suite) -> TestSuite {
        let GenerationPlan { lowered: Lowered { system, places, .. }, mut suite, .. } = self;
        for (goal, fate) in suite.goals.iter_mut().zip(found.fates) {
            match fate {
                Fate::Covered => goal.status = GoalStatus::Covered,
                Fate::Unreachable { assumed, unchecked } => {
                    (goal.status, goal.assumed, goal.unchecked) = (GoalStatus::Unreachable, assumed, unchecked)
                }
                Fate::Open(reason) => goal.reason = Some(reason),
            }
        }
        for (mut test, number) in found.tests.into_iter().zip(1..) {
            let name = format!("test {number}");
            test.reaches.sort_by_key(|&(goal, step)| (step, goal));
            for &(goal, step) in &test.reaches {
                suite.goals[goal].test.get_or_insert_with(|| name.clone());
                suite.goals[goal].step.get_or_insert(step);
            }
            let trace = places.trace(&system, &NamedTrace::new(&system, test.run, TraceKind::Example));
            suite.tests.push(Test { name, covers: test.reaches.iter().map(|it| it.0).collect(), trace });
        }
        suite
    }
}

impl Verifier {
    /// Blocks for about the plan's time limit at most, or until the caller `is_cancelled`.
    pub fn generate(
        &self,
        plan: GenerationPlan,
        is_cancelled: &dyn Fn() -> bool,
    ) -> Result<TestSuite, Box<Diagnostic>> {
        let location = plan.location.clone();
        let fail = |code, cause: &str| {
            Box::new(Diagnostic::new(
                Severity::Error,
                code,
                location.clone(),
                format!("cannot generate tests: {cause}"),
            ))
        };
        let lost = |failure| match failure {
            Failure::OutOfMemory => fail("generation-failed", "the worker ran out of memory"),
            Failure::Crash(cause) => fail("generation-failed", &cause),
            Failure::Panic(cause) => fail("internal-error", &cause),
        };
        let mut worker = self.pool.take(plan.options.memory_megabytes).map_err(lost)?;
        let deadline = Instant::now() + plan.options.timeout + LAST_WORDS;
        worker.send(&plan.order());
        while Instant::now() < deadline && !is_cancelled() {
            match worker.receive(POLL).map_err(lost)? {
                Some(Reply::Covered(found)) => {
                    self.pool.give_back(worker);
                    return Ok(plan.present(found.map_err(|cause| fail("generation-failed", &cause))?));
                }
                Some(Reply::Inspecting(News::InternalError { message, .. })) => {
                    return Err(fail("internal-error", &message));
                }
                _ => {}
            }
        }
        Err(fail("generation-failed", if is_cancelled() { "it was cancelled" } else { "the time is up" }))
    }
}
