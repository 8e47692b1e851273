//! From a file and a request to jobs: one for each module, instance and set of options.

mod components;
pub(crate) mod fairness;
mod general;
pub(crate) mod reachable;
mod restated;
mod small;

use std::collections::BTreeSet;

use sal_ir::{Actor, Claim, Constants, Goal, Problem, Role};
use sal_sema::{Database, File};

use crate::job::Job;
use crate::lowering::{self, Lowered, Refusal};
use crate::outline::{Assertion, Outline};
use crate::settings::{Layer, Settings};
use crate::sources::Sources;
use crate::{AssertionResult, Diagnostic, Expectation, Fair, ModuleStatistics, Request, Status};

/// Work that [`crate::Verifier::start`] can do.
#[derive(Clone, Default)]
pub struct Plan {
    /// Those of [`crate::settings_diagnostics`], and errors that only lowering finds.
    pub diagnostics: Vec<Diagnostic>,
    /// In the order of the file, then of the instances. Each is `queued`, or final already.
    pub results: Vec<AssertionResult>,
    /// The names of all the file's assertions.
    pub declared: Vec<String>,
    pub is_parametric: bool,
    pub(crate) jobs: Vec<Job>,
    /// It takes the second reading of a context that has no actuals.
    pub(crate) reads_otherwise: bool,
}

impl From<Vec<Diagnostic>> for Plan {
    fn from(diagnostics: Vec<Diagnostic>) -> Plan {
        Plan { diagnostics, ..Plan::default() }
    }
}

/// An assertion that is to get the result at `result`.
struct Target<'a> {
    assertion: &'a Assertion,
    result: usize,
}

/// Puts `item` into the group of `key`, keeping the order of first appearance.
fn group<K: PartialEq, T>(groups: &mut Vec<(K, Vec<T>)>, key: K, item: T) {
    match groups.iter_mut().rfind(|(other, _)| *other == key) {
        Some((_, items)) => items.push(item),
        None => groups.push((key, vec![item])),
    }
}

/// Plans the assertions of `file`.
pub fn plan(db: &Database, file: File, request: &Request) -> Plan {
    plan_from(&Sources::new(db, file, request), request)
}

pub(crate) fn plan_from(sources: &Sources, request: &Request) -> Plan {
    let outline = Outline::new(sources, &request.settings);
    let mut plan = Plan::of(&outline);
    let file_name = sources.db.path(sources.file).file_name().unwrap_or_default().to_string_lossy();
    let mut modules = Vec::new();
    for assertion in &outline.assertions {
        if !request.assertions.is_empty() && !request.assertions.contains(&assertion.name) {
            continue;
        }
        for instance in outline.instances(&assertion.layer.settings) {
            let work = format!("{file_name}\n{}\n{}", assertion.module, instance.unwrap_or_default().replace(' ', ""));
            if request.shard.is_some_and(|shard| !shard.owns(&work)) {
                continue;
            }
            let result = plan.results.len();
            plan.results.push(AssertionResult {
                location: assertion.location.clone(),
                assertion: assertion.name.clone(),
                module: assertion.module.clone(),
                instance: instance.map(str::to_owned),
                files: sources.files_read(instance),
                expected: assertion.layer.settings.expect.unwrap_or_default(),
                ..AssertionResult::default()
            });
            match invalid_settings(&assertion.layer).or_else(|| lowering::broken(sources, assertion.declaration)) {
                Some(refusal) => plan.refuse(result, refusal),
                None => group(&mut modules, (instance, &assertion.module), Target { assertion, result }),
            }
        }
    }
    for ((instance, _), targets) in &modules {
        let first = plan.jobs.len();
        plan.add_module(sources, &outline, *instance, targets, &request.first);
        plan.add_general(first, |plan| plan.add_module(sources, &outline, None, targets, &[]));
    }
    plan.add_trials(sources, |plan, actuals| {
        for (_, targets) in modules.iter().filter(|((instance, _), _)| instance.is_none()) {
            plan.add_module(sources, &outline, Some(actuals), targets, &[]);
        }
    });
    plan.jobs.iter_mut().for_each(|job| job.whole_module = request.whole_module || request.assertions.is_empty());
    plan.jobs.sort_by_key(|job| !request.first.contains(&job.problem.goals[0].name));
    plan
}

/// Plans a search for deadlocks in each of `modules`: names, or expressions such as `node[1]`.
pub fn plan_deadlock(db: &Database, file: File, modules: &[String], request: &Request) -> Plan {
    let sources = Sources::new(db, file, request);
    let outline = Outline::new(&sources, &request.settings);
    let settings = &outline.file.settings;
    let mut plan = Plan::of(&outline);
    let add = |plan: &mut Plan, result: usize, instance: Option<&str>| {
        let module = plan.results[result].module.clone();
        match invalid_settings(&outline.file)
            .map_or_else(|| lowering::for_deadlock(&sources, instance, &module, &outline.file.settings), Err)
        {
            Ok(lowered) => {
                let goal = Goal::new(module, Claim::DeadlockFree, Role::Target);
                plan.add_job(&lowered, vec![(goal, Some(result))], settings);
            }
            Err(refusal) => plan.refuse(result, refusal),
        }
    };
    for module in modules {
        for instance in outline.instances(settings) {
            let result = plan.results.len();
            plan.results.push(AssertionResult {
                location: outline.module_location(module),
                assertion: module.clone(),
                deadlock: true,
                module: module.clone(),
                instance: instance.map(str::to_owned),
                files: sources.files_read(instance),
                ..AssertionResult::default()
            });
            add(&mut plan, result, instance);
        }
    }
    let refused: Vec<usize> = (0..plan.results.len()).filter(|&at| plan.results[at].reason.is_some()).collect();
    plan.add_trials(&sources, |plan, actuals| refused.iter().for_each(|&result| add(plan, result, Some(actuals))));
    plan
}

fn invalid_settings(layer: &Layer) -> Option<Refusal> {
    layer.invalid.then(|| Refusal::because("its settings have an error"))
}

impl Plan {
    fn of(outline: &Outline) -> Plan {
        Plan {
            diagnostics: outline.diagnostics.clone(),
            declared: outline.assertions.iter().map(|assertion| assertion.name.clone()).collect(),
            is_parametric: outline.is_parametric,
            ..Plan::default()
        }
    }

    /// Whether any result is not final yet.
    pub fn has_work(&self) -> bool {
        !self.jobs.is_empty()
    }

    fn refuse(&mut self, result: usize, refusal: Refusal) {
        let result = &mut self.results[result];
        result.status = if refusal.reason.is_some() { Status::Unknown } else { Status::Error };
        result.reason = refusal.reason;
        result.detail = Some(refusal.detail);
        self.diagnostics.extend(refusal.diagnostic.map(|boxed| *boxed).filter(|new| !self.diagnostics.contains(new)));
    }

    fn add_module<'a>(
        &mut self,
        sources: &Sources,
        outline: &'a Outline,
        instance: Option<&str>,
        targets: &[Target],
        first: &[String],
    ) {
        let is_wanted = |other: &&Assertion| {
            let wants = |target: &Target| std::ptr::eq(target.assertion, *other) || target.assertion.may_use(other);
            other.module == targets[0].assertion.module
                && targets.iter().any(wants)
                && lowering::broken(sources, other.declaration).is_none()
        };
        let members: Vec<&Assertion> = outline.assertions.iter().filter(is_wanted).collect();
        let may_serve = |other: &&Assertion| {
            other.module != targets[0].assertion.module
                && other.layer.settings.expect != Some(Expectation::Reachable)
                && targets.iter().any(|target| target.assertion.may_use(other))
                && lowering::broken(sources, other.declaration).is_none()
        };
        let elsewhere: Vec<_> = outline.assertions.iter().filter(may_serve).map(|it| it.declaration).collect();
        let (lowered, goals) =
            match lowering::for_proof(sources, (instance, self.reads_otherwise), &members, &elsewhere) {
                Ok(lowered) => lowered,
                Err(refusal) => return targets.iter().for_each(|target| self.refuse(target.result, refusal.clone())),
            };
        let as_asked = |(member, goal): (&'a Assertion, Result<Goal, Refusal>)| match member.layer.settings.expect {
            Some(Expectation::Reachable) => (member, goal.and_then(|it| reachable::never(&lowered.system.terms, it))),
            _ => (member, goal),
        };
        let members: Vec<(&Assertion, Result<Goal, Refusal>)> = members.into_iter().zip(goals).map(as_asked).collect();
        let is_invariant = |goal: &Goal| goal.claim.invariant(&lowered.system.terms).is_some();
        let lemmas = || {
            members
                .iter()
                .filter_map(|(member, goal)| Some((*member, goal.as_ref().ok().filter(|goal| is_invariant(goal))?)))
        };

        let constants = Constants::of(&lowered.system);
        let mut jobs = Vec::new();
        for target in targets {
            let (assertion, settings) = (target.assertion, &target.assertion.layer.settings);
            match members.iter().find(|(member, _)| std::ptr::eq(*member, assertion)).map(|(_, goal)| goal) {
                Some(Ok(goal)) => {
                    self.check_named_lemmas(outline, assertion, &lowered.component_lemmas);
                    let actors = match fairness::actors(sources, outline, assertion, (&lowered.system, goal)) {
                        Ok(actors) => actors,
                        Err(refusal) => {
                            self.refuse(target.result, refusal);
                            continue;
                        }
                    };
                    let fair = |(actor, strength): &(Actor, _)| Fair {
                        name: actor.name(&lowered.system),
                        strength: *strength,
                    };
                    self.results[target.result].scope.fairness = actors.iter().map(fair).collect();
                    // Nothing may assume itself.
                    let assumed = lemmas().map(|(lemma, _)| &lemma.name);
                    let assumed: Vec<&String> =
                        assumed.filter(|&name| settings.assume.contains(name) && *name != assertion.name).collect();
                    // A hard constant of one assertion must not cost another its verdict.
                    let is_named = |name| assumed.contains(&name) || assertion.lemma_hints().any(|it| it == name);
                    let named = lemmas().filter(|(lemma, _)| is_named(&lemma.name)).map(|(_, goal)| goal);
                    let of_components = lowered.component_lemmas.iter().map(|it| &it.goal);
                    let named =
                        named.chain(of_components.filter(|it| assertion.lemma_hints().any(|name| *name == it.name)));
                    let burden: BTreeSet<_> = named.chain([goal]).flat_map(|it| constants.burden(&it.claim)).collect();
                    group(&mut jobs, (settings.options(), settings.cache, assumed, burden, actors), (target, goal));
                }
                Some(Err(refusal)) => self.refuse(target.result, refusal.clone()),
                None => unreachable!("each target is a member"),
            }
        }
        for ((_, _, assumed, burden, actors), mut own) in jobs {
            own.sort_by_key(|(target, _)| !first.contains(&target.assertion.name));
            let mut chosen: Vec<_> =
                own.iter().map(|&(target, goal)| (target.assertion, goal, Some(target.result))).collect();
            let is_own = |lemma: &Assertion| own.iter().any(|(target, _)| std::ptr::eq(target.assertion, lemma));
            let others = lemmas()
                .filter(|(lemma, _)| !is_own(lemma) && own.iter().any(|(target, _)| target.assertion.may_use(lemma)))
                .filter(|(_, goal)| constants.burden(&goal.claim).is_subset(&burden));
            chosen.extend(others.map(|(lemma, goal)| (lemma, goal, None)));
            let position =
                |name: &String| chosen.iter().position(|(other, goal, _)| other.name == *name && is_invariant(goal));
            let goals = chosen.iter().map(|&(assertion, goal, result)| {
                let role = match result {
                    Some(_) => Role::Target,
                    None if assumed.contains(&&assertion.name) => Role::Assumed,
                    None => Role::Helper,
                };
                let hints = assertion.lemma_hints().filter(|&name| *name != assertion.name && !assumed.contains(&name));
                let lemma_hints = hints.filter_map(position).collect();
                (Goal { role, lemma_hints, depth_hint: assertion.depth_hint, ..goal.clone() }, result)
            });
            let settings = &own[0].0.assertion.layer.settings;
            let (mut goals, users): (Vec<_>, Vec<_>) = (goals.collect(), own.iter().map(|it| it.0.assertion).collect());
            let light =
                lowered.component_lemmas.iter().filter(|it| constants.burden(&it.goal.claim).is_subset(&burden));
            let components = components::add_helpers(&mut goals, outline, &users, &light.collect::<Vec<_>>());
            self.add_job(&lowered, goals, settings);
            let job = self.jobs.last_mut().expect("it was just added");
            job.components = components;
            fairness::restrict(&mut job.problem, &actors);
            let restated = chosen.iter().filter_map(|(lemma, ..)| {
                let instances = outline.instances(&lemma.layer.settings);
                let instance = instance.filter(|&actuals| !restated::is_among(actuals, &instances));
                let has_flows = lowered.system.has_flows();
                Some((lemma.name.clone(), restated::difference(settings, &lemma.layer.settings, instance, has_flows)?))
            });
            job.restated = restated.collect();
        }
    }

    /// The first goal must have a result.
    pub(crate) fn add_job(&mut self, lowered: &Lowered, goals: Vec<(Goal, Option<usize>)>, settings: &Settings) {
        let results: Vec<_> =
            goals.iter().map(|(_, result)| result.map(|index| (index, self.results[index].clone()))).collect();
        let Some((_, first)) = &results[0] else { unreachable!("targets come first") };
        let statistics = ModuleStatistics {
            file: first.location.file.clone(),
            module: first.module.clone(),
            instance: first.instance.clone(),
            variables: lowered.system.vars.len(),
            commands: lowered.system.commands().count(),
            lowering_seconds: lowered.seconds,
            ..ModuleStatistics::default()
        };
        self.jobs.push(Job {
            whole_module: false,
            is_vetted: true,
            is_known_to_start: false,
            trials: Vec::new(),
            general: Vec::new(),
            restated: Vec::new(),
            components: Vec::new(),
            is_trial: false,
            keeps_runs: false,
            problem: Problem {
                system: lowered.system.clone(),
                goals: goals.into_iter().map(|(goal, _)| goal).collect(),
            },
            options: settings.options(),
            use_cache: settings.cache.unwrap_or(true),
            results,
            places: lowered.places.clone(),
            statistics,
        });
    }
}

impl Assertion {
    /// Whether this assertion's proof may use `other`. One that is expected to be false is used only if it is named.
    fn may_use(&self, other: &Assertion) -> bool {
        let settings = &self.layer.settings;
        let is_named = settings.lemmas.contains(&other.name) || settings.assume.contains(&other.name);
        is_named
            || (settings.use_lemmas != Some(false)
                && other.layer.settings.expect.unwrap_or_default() == Expectation::Proved)
    }

    /// The lemmas of the settings, and then those of a proof script unless lemmas are forbidden.
    fn lemma_hints(&self) -> impl Iterator<Item = &String> {
        let settings = &self.layer.settings;
        let scripted = self
            .script_lemmas
            .iter()
            .filter(|name| settings.use_lemmas != Some(false) && !settings.lemmas.contains(name));
        settings.lemmas.iter().chain(scripted)
    }
}
