//! Generated tests as users see them.

use sal_ir::Reason;
use serde::Serialize;

use crate::{Location, RunFile, SavedRun, Trace};

#[derive(Clone, Debug, Default, Serialize)]
pub struct TestSuite {
    pub module: String,
    pub instance: Option<String>,
    /// In the order of the text, and then those that the user named.
    pub goals: Vec<TestGoal>,
    pub tests: Vec<Test>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Test {
    pub name: String,
    /// Indices of goals, in the order in which it reaches them.
    pub covers: Vec<usize>,
    pub trace: Trace,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum GoalKind {
    /// A command fires.
    Command,
    /// A conditional takes one of its branches.
    Branch,
    /// A condition in a guard is true, or false.
    True,
    False,
    /// The user's own expression.
    Named,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum GoalStatus {
    Covered,
    Unreachable,
    Unknown,
}

#[derive(Clone, Debug, Serialize)]
pub struct TestGoal {
    /// That of the module, for a goal that the user named.
    #[serde(flatten)]
    pub location: Location,
    pub kind: GoalKind,
    /// Such as ``command `enter` `` or `` `x > 0` is false``.
    pub text: String,
    pub status: GoalStatus,
    /// The first test that covers it, and the step at which it does.
    pub test: Option<String>,
    pub step: Option<usize>,
    pub reason: Option<Reason>,
    /// As in the result of an assertion.
    pub assumed: Vec<String>,
    pub unchecked: Vec<String>,
}

impl TestGoal {
    pub fn title(&self) -> String {
        match self.kind {
            GoalKind::Named => self.text.clone(),
            _ => format!("{} (line {})", self.text, self.location.line),
        }
    }

    /// What to say after its status. It may be empty.
    pub fn explanation(&self) -> String {
        let covered = self.test.as_ref().zip(self.step).map(|(test, step)| format!("by {test}, at step {step}"));
        let assumed = (!self.assumed.is_empty()).then(|| format!("assuming {}", self.assumed.join(", ")));
        let unchecked = (!self.unchecked.is_empty()).then(|| format!("not checked: {}", self.unchecked.join("; ")));
        let parts = [covered, self.reason.map(|reason| reason.name().to_owned()), assumed, unchecked];
        parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }
}

impl GoalStatus {
    pub fn name(self) -> &'static str {
        match self {
            GoalStatus::Covered => "covered",
            GoalStatus::Unreachable => "unreachable",
            GoalStatus::Unknown => "unknown",
        }
    }
}

impl TestSuite {
    /// Each goal is covered, or unreachable with nothing assumed.
    pub fn is_complete(&self) -> bool {
        self.goals.iter().all(|goal| goal.status != GoalStatus::Unknown && goal.assumed.is_empty())
    }

    pub fn steps(&self) -> usize {
        self.tests.iter().map(|test| test.trace.states.len() - 1).sum()
    }

    /// Such as `2 tests, 9 steps in all: 7 of 8 goals covered, 1 unreachable`.
    pub fn summary(&self) -> String {
        let counted = |count: usize, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
        let count = |status| self.goals.iter().filter(|goal| goal.status == status).count();
        let rest = [GoalStatus::Unreachable, GoalStatus::Unknown].into_iter().filter(|&status| count(status) > 0);
        let rest: String = rest.map(|status| format!(", {} {}", count(status), status.name())).collect();
        let [tests, steps, goals] = [(self.tests.len(), "test"), (self.steps(), "step"), (self.goals.len(), "goal")]
            .map(|(count, noun)| counted(count, noun));
        format!("{tests}, {steps} in all: {} of {goals} covered{rest}", count(GoalStatus::Covered))
    }

    /// What `salcheck replay` reads. Local variables are expected only `with_locals`, or if there are no others.
    pub fn runs(&self, model: Option<String>, with_locals: bool) -> RunFile {
        let run = |test: &Test| {
            let mut run = test.trace.saved(&test.name);
            let locals: rustc_hash::FxHashSet<&String> = test.trace.locals.iter().collect();
            if !with_locals && run.steps[0].values.iter().any(|(name, _)| !locals.contains(name)) {
                run.steps.iter_mut().for_each(|step| step.values.retain(|(name, _)| !locals.contains(name)));
            }
            SavedRun { covers: test.covers.iter().map(|&goal| self.goals[goal].title()).collect(), ..run }
        };
        let runs = self.tests.iter().map(run).collect();
        RunFile { model, module: self.module.clone(), instance: self.instance.clone(), runs }
    }

    /// One record for each state of each test.
    pub fn csv(&self, with_locals: bool) -> String {
        let runs = self.runs(None, with_locals).runs;
        let is_timed = runs.iter().flat_map(|run| &run.steps).any(|step| step.duration.is_some());
        let mut header: Vec<String> = ["test", "step", "commands"].map(str::to_owned).into();
        header.extend(is_timed.then(|| "duration".to_owned()));
        for run in runs.iter().take(1) {
            let groups =
                [("constant", &run.constants), ("input", &run.steps[0].inputs), ("expect", &run.steps[0].values)];
            header.extend(
                groups.iter().flat_map(|(role, values)| values.iter().map(move |it| format!("{role} {}", it.0))),
            );
        }
        let mut records = vec![header];
        for (run, test) in runs.iter().zip(&self.tests) {
            for (number, (step, state)) in run.steps.iter().zip(&test.trace.states).enumerate() {
                let commands: Vec<String> = state.commands.iter().map(crate::Command::title).collect();
                let mut record = vec![run.name.clone(), number.to_string(), commands.join("; ")];
                record.extend(is_timed.then(|| step.duration.clone().unwrap_or_default()));
                record.extend(run.constants.iter().chain(&step.inputs).chain(&step.values).map(|it| it.1.clone()));
                records.push(record);
            }
        }
        let field = |text: &String| match text.contains(['"', ',', '\r', '\n']) {
            true => format!("\"{}\"", text.replace('"', "\"\"")),
            false => text.clone(),
        };
        records.iter().map(|record| record.iter().map(field).collect::<Vec<_>>().join(",") + "\r\n").collect()
    }
}
