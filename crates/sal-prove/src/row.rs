//! What the scheduler knows of an engine.

use std::time::Duration;

use sal_ir::{ClaimKind, Options, Problem, Role};
use sal_protocols::FamilyKind;
use sal_search::{Board, Pass};

#[derive(Clone, Copy)]
pub struct Row {
    /// As results name it.
    pub name: &'static str,
    /// The values of `--engine` under which it runs. With none, it runs under all.
    pub chosen_by: &'static [&'static str],
    pub claims: &'static [ClaimKind],
    pub takes: fn(&Situation) -> bool,
    pub passes: &'static [Pass],
    /// It joins sooner if all before it have ended or rest.
    pub joins_after: fn(&Situation) -> Duration,
    /// It is quick, so the others wait for it and for the check of its evidence.
    pub leads: bool,
    /// Its claim on the cores, against the others'.
    pub share: u32,
    /// Whether it may report a search as exhausted, which gives a verdict that nothing has checked.
    pub trusted: bool,
    /// It passes on the proofs of the engines that it asks. They go on until one has been checked, which may be slow.
    pub relays: bool,
    pub run: fn(&Board),
}

impl Row {
    /// An engine for the invariants of any system, which starts at once under `auto`.
    pub const fn new(name: &'static str, run: fn(&Board)) -> Row {
        Row {
            name,
            chosen_by: &["auto"],
            claims: &[ClaimKind::Invariant],
            takes: |_| true,
            passes: &[],
            joins_after: |_| Duration::ZERO,
            leads: false,
            share: 3,
            trusted: false,
            relays: false,
            run,
        }
    }
}

/// A problem, with what most rows ask of it.
pub struct Situation<'a> {
    pub problem: &'a Problem,
    pub options: &'a Options,
    /// It has no flows, and no parameter sizes its types.
    pub is_discrete: bool,
    /// It is discrete, and every variable that is not defined has a finite type.
    pub is_finite: bool,
    /// If it has quantifiers or arrays over types of open size.
    pub family: Option<FamilyKind>,
    pub has_assumptions: bool,
    /// It is an engine's question, whose answer must be of a kind that the engine can carry back.
    pub is_nested: bool,
    /// The number of base modules.
    pub bases: usize,
}

impl<'a> Situation<'a> {
    pub fn new(problem: &'a Problem, options: &'a Options) -> Situation<'a> {
        let system = &problem.system;
        Situation {
            problem,
            options,
            is_discrete: !system.has_flows() && !system.has_elementary() && !system.needs_instance(),
            family: sal_protocols::kind_of_family(problem),
            is_finite: sal_finite::is_finite(system),
            is_nested: false,
            bases: system.process.bases().len(),
            has_assumptions: problem.goals.iter().any(|goal| goal.role == Role::Assumed),
        }
    }

    pub fn is_chosen(&self, engine: &str) -> bool {
        self.options.engine == engine
    }
}
