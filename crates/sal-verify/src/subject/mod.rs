//! Exact questions about one assertion or module, as SAL's tools put them.
//!
//! Here the caller says everything: directives, `salcheck.toml` and the cache play no part.

pub(crate) mod fragments;

use std::ops::RangeInclusive;

use sal_ir::{Claim, Control, Goal, Replayer, Role, Term};
use sal_sema::{Database, File};

use crate::answer::NamedTrace;
use crate::lowering::{self, Lowered};
use crate::outline::{Assertion, Outline};
use crate::settings::{Engine, Settings, suggest};
use crate::sources::Sources;
use crate::{AssertionResult, Diagnostic, Location, Plan, Report, Request, Severity, Trace, TraceKind, Verifier};

/// A lowered module, a claim about it, and the invariants to take on trust.
pub struct Subject {
    lowered: Lowered,
    goal: Goal,
    lemmas: Vec<Goal>,
    result: AssertionResult,
    limits: Settings,
}

/// The reachable states that have no successor.
pub struct Deadlocks {
    /// In decimal.
    pub count: String,
    /// Some of them, each as a trace of no steps.
    pub examples: Vec<Trace>,
}

/// The name and place of each assertion of `file`.
pub fn assertions_of(db: &Database, file: File) -> Vec<(String, Location)> {
    let outline = Outline::new(&Sources::new(db, file, &Request::default()), &Settings::default());
    outline.assertions.into_iter().map(|assertion| (assertion.name, assertion.location)).collect()
}

fn error(location: &Location, message: String) -> Box<Diagnostic> {
    Box::new(Diagnostic::new(Severity::Error, "not-checked", location.clone(), message))
}

impl Subject {
    /// Each of `lemmas` must be an invariant of the same module. Of `limits`, only the time and the memory count.
    pub fn assertion(
        db: &Database,
        file: File,
        instance: Option<&str>,
        name: &str,
        lemmas: &[String],
        limits: &Settings,
    ) -> Result<Subject, Box<Diagnostic>> {
        let request = Request { settings: limits.clone(), ..Request::default() };
        let sources = Sources::new(db, file, &request);
        let outline = Outline::new(&sources, &request.settings);
        let find = |name: &str| {
            outline.assertions.iter().find(|assertion| assertion.name == name).ok_or_else(|| {
                let help = suggest(name, outline.assertions.iter().map(|assertion| assertion.name.as_str()));
                Box::new(Diagnostic { help, ..*error(&outline.header, format!("there is no assertion `{name}`")) })
            })
        };
        let target = find(name)?;
        let mut members: Vec<&Assertion> = vec![target];
        for lemma in lemmas {
            let lemma = find(lemma)?;
            if lemma.module != target.module {
                let (ours, theirs) = (&target.module, &lemma.module);
                return Err(error(
                    &lemma.location,
                    format!("lemma `{}` is about `{theirs}`, not `{ours}`", lemma.name),
                ));
            }
            if members.iter().all(|member| member.name != lemma.name) {
                members.push(lemma);
            }
        }
        let (lowered, goals) = lowering::assertions(&sources, instance, &members)
            .map_err(|refusal| refusal.into_error(target.location.clone()))?;
        let (mut goal, mut trusted) = (None, Vec::new());
        for (member, lowered_goal) in members.iter().zip(goals) {
            let own = lowered_goal.map_err(|refusal| refusal.into_error(member.location.clone()))?;
            if lemmas.contains(&member.name) {
                if own.claim.written_invariant(&lowered.system.terms).is_none() {
                    let message = format!("lemma `{}` is not of the form G(p) with p a state formula", member.name);
                    return Err(error(&member.location, message));
                }
                trusted.push(Goal { role: Role::Assumed, ..own.clone() });
            }
            goal.get_or_insert(own);
        }
        let goal = Goal { role: Role::Target, ..goal.expect("the target is a member") };
        Subject::new(lowered, goal, trusted, &target.location, limits)
    }

    /// The claim is that the module, which is an expression over the names of `file`, cannot deadlock.
    pub fn module(db: &Database, file: File, module: &str, limits: &Settings) -> Result<Subject, Box<Diagnostic>> {
        let request = Request::default();
        let sources = Sources::new(db, file, &request);
        let location = Outline::new(&sources, &request.settings).module_location(module);
        let lowered = lowering::module(&sources, None, module, limits).map_err(|it| it.into_error(location.clone()))?;
        Subject::new(lowered, Goal::new(module, Claim::DeadlockFree, Role::Target), Vec::new(), &location, limits)
    }

    fn new(
        lowered: Lowered,
        goal: Goal,
        lemmas: Vec<Goal>,
        location: &Location,
        limits: &Settings,
    ) -> Result<Subject, Box<Diagnostic>> {
        if lowered.system.has_flows() {
            let advice = "this module has differential equations: use `salcheck check`, or abstract it with hsal2hasal";
            return Err(error(location, advice.to_owned()));
        }
        let result =
            AssertionResult { location: location.clone(), assertion: goal.name.clone(), ..AssertionResult::default() };
        let limits = Settings {
            timeout: limits.timeout,
            memory_megabytes: limits.memory_megabytes,
            cache: Some(false),
            hollow_checks: Some(false),
            infinite_runs: Some(true),
            ..Settings::default()
        };
        Ok(Subject { lowered, goal, lemmas, result, limits })
    }

    pub fn is_invariant(&self) -> bool {
        self.invariant().is_some()
    }

    /// Whether every violation shows after finitely many steps, as far as the operators tell.
    pub fn is_safety(&self) -> bool {
        matches!(self.goal.claim, Claim::Formula(formula) if fragments::is_safety(&self.lowered.system.terms, formula))
    }

    /// Drops the `A`s of a CTL claim. Returns false, and changes nothing, if that would change its meaning.
    pub fn read_as_ltl(&mut self) -> bool {
        let Claim::Formula(formula) = &mut self.goal.claim else { return false };
        fragments::as_ltl(&self.lowered.system.terms, *formula).map(|linear| *formula = linear).is_some()
    }

    /// A report with one result, from all engines. The lemmas are taken on trust.
    pub fn decide(&self, verifier: &Verifier) -> Report {
        self.run(verifier, &self.goal, &self.lemmas, &self.limits)
    }

    /// A report with one result, from a search for a shortest counterexample with so many steps.
    pub fn search(&self, verifier: &Verifier, steps: RangeInclusive<u32>, acyclic: bool) -> Report {
        self.run(verifier, &self.goal, &[], &self.bounded("bmc", steps, acyclic))
    }

    /// A report with one result, from k-induction up to `depth`. The lemmas are taken on trust.
    pub fn induct(&self, verifier: &Verifier, depth: u32, acyclic: bool) -> Report {
        self.run(verifier, &self.goal, &self.lemmas, &self.bounded("kind", 0..=depth, acyclic))
    }

    /// A report with one result, whose counterexample is any run of exactly `steps` steps.
    pub fn run_of(&self, verifier: &Verifier, steps: u32, acyclic: bool) -> Report {
        let no_state = Goal::invariant(&self.lowered.system.terms, &self.goal.name, Term::FALSE, Role::Target);
        self.run(verifier, &no_state, &[], &self.bounded("bmc", steps..=steps, acyclic))
    }

    fn bounded(&self, engine: &'static str, steps: RangeInclusive<u32>, acyclic: bool) -> Settings {
        let (engine, (least, most)) = (Some(Engine(engine)), steps.into_inner());
        Settings { engine, least_depth: Some(least), depth: Some(most), acyclic: Some(acyclic), ..self.limits.clone() }
    }

    fn run(&self, verifier: &Verifier, goal: &Goal, lemmas: &[Goal], settings: &Settings) -> Report {
        let mut plan = Plan { results: vec![self.result.clone()], ..Plan::default() };
        let lemmas = lemmas.iter().map(|lemma| (lemma.clone(), None));
        plan.add_job(&self.lowered, [(goal.clone(), Some(0))].into_iter().chain(lemmas).collect(), settings);
        plan.jobs[0].is_vetted = false;
        verifier.start(plan, drop).wait()
    }

    /// Lists at most `most` of them.
    pub fn deadlocks(&self, most: usize) -> Result<Deadlocks, String> {
        let system = &self.lowered.system;
        if !sal_finite::is_finite(system) {
            return Err("the module is not finite".to_owned());
        }
        let options = self.limits.options();
        let found = sal_finite::count_deadlocks(system, most, &options, &Control::new(options.timeout))?;
        let present = |mut trace| {
            Replayer::new(system).path(&mut trace).map_err(|error| error.to_string())?;
            Ok(self.present(trace, TraceKind::Example))
        };
        let examples = found.examples.into_iter().map(present).collect::<Result<_, String>>()?;
        Ok(Deadlocks { count: found.count, examples })
    }

    fn invariant(&self) -> Option<Term> {
        self.goal.claim.written_invariant(&self.lowered.system.terms)
    }

    fn present(&self, trace: sal_ir::Trace, kind: TraceKind) -> Trace {
        let Lowered { system, places, .. } = &self.lowered;
        places.trace(system, &NamedTrace::new(system, trace, kind))
    }
}
