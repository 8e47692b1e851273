//! One assertion, and how far its verification has come.

use std::sync::Arc;
use std::time::Duration;

use sal_verify::{AssertionResult, Basis, Declared, Status};

const LONGER: u32 = 4;
const LONGEST: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Clone)]
pub struct Claim {
    pub declared: Declared,
    pub stage: Stage,
    /// The time limit of the last attempt.
    pub tried_for: Option<Duration>,
}

#[derive(Clone)]
pub enum Stage {
    Untried,
    /// An edit withdrew its verdict.
    Outdated,
    /// It waits for the planner. The time limit beats every setting.
    Wanted {
        timeout: Option<Duration>,
    },
    Cancelled,
    /// One result for each instance, from the run's result `first` on, with places in the text of `basis`.
    Planned {
        run: u64,
        first: usize,
        results: Vec<AssertionResult>,
        basis: Arc<Basis>,
    },
    /// Planning it met an internal error.
    Failed(String),
}

/// The result that speaks for all instances. It is `proved` only if they all are.
pub fn most_telling(results: &[AssertionResult]) -> Option<&AssertionResult> {
    results.iter().min_by_key(|result| match result.status {
        Status::Refuted => 0,
        Status::Error => 1,
        Status::Running => 2,
        Status::Queued => 3,
        Status::Unknown => 4,
        Status::Conditional => 5,
        Status::Proved => 6,
    })
}

impl Claim {
    pub fn matches(&self, name: Option<&str>) -> bool {
        name.is_none_or(|name| self.declared.name == name)
    }

    pub fn results(&self) -> &[AssertionResult] {
        if let Stage::Planned { results, .. } = &self.stage { results } else { &[] }
    }

    pub fn run(&self) -> Option<u64> {
        if let Stage::Planned { run, .. } = self.stage { Some(run) } else { None }
    }

    pub fn is_stale(&self) -> bool {
        matches!(self.stage, Stage::Untried | Stage::Outdated)
    }

    pub fn is_open(&self) -> bool {
        matches!(self.stage, Stage::Wanted { .. }) || self.results().iter().any(|result| !result.status.is_final())
    }

    pub fn telling_result(&self) -> Option<&AssertionResult> {
        most_telling(self.results())
    }

    /// `None` stands for `stale`.
    pub fn status(&self) -> Option<Status> {
        match self.stage {
            Stage::Untried | Stage::Outdated => None,
            Stage::Wanted { .. } => Some(Status::Queued),
            Stage::Cancelled | Stage::Failed(_) => Some(Status::Unknown),
            Stage::Planned { .. } => self.telling_result().map(|result| result.status),
        }
    }

    pub fn status_name(&self) -> &'static str {
        self.status().map_or("stale", Status::name)
    }

    /// One line, to follow the status.
    pub fn detail(&self) -> String {
        let detail = match (&self.stage, self.telling_result()) {
            (Stage::Untried, _) => "not verified yet".to_owned(),
            (Stage::Outdated, _) => "changed since it was verified".to_owned(),
            (Stage::Cancelled, _) => "cancelled".to_owned(),
            (Stage::Failed(cause), _) => cause.clone(),
            (_, Some(result)) => match (&result.instance, self.results().len()) {
                (_, count @ 2..) if result.status == Status::Proved => format!("in all {count} instances"),
                (Some(actuals), _) => format!("{} for {{{actuals}}}", result.explanation()),
                (None, _) => result.explanation(),
            },
            (_, None) => String::new(),
        };
        detail.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    pub fn has_trace(&self) -> bool {
        self.telling_result().is_some_and(|result| result.trace.is_some() || result.witness.is_some())
    }

    pub fn longer_timeout(&self) -> Option<Duration> {
        self.tried_for.map(|time| time.saturating_mul(LONGER).min(LONGEST).max(time))
    }
}
