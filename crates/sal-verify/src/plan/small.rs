//! Plans small instances, on which to try what has no instance and cannot be proved for all.

use std::time::{Duration, Instant};

use sal_ir::{Claim, Goal, Options, Problem, Process, Reason, Role, System, Term, Terms};

use super::Plan;
use crate::job::Job;
use crate::sources::Sources;
use crate::{AssertionResult, Status};

/// Once lowering has taken this long, further instances are not small.
const LONGEST: Duration = Duration::from_secs(1);

pub(super) fn indices(job: &Job) -> impl Iterator<Item = usize> {
    job.results.iter().flatten().map(|(index, _)| *index)
}

pub(super) fn reopened(result: &AssertionResult) -> AssertionResult {
    AssertionResult { status: Status::Queued, reason: None, detail: None, ..result.clone() }
}

impl Plan {
    /// `add` plans, for the given actuals, the results that have no instance.
    pub(super) fn add_trials(&mut self, sources: &Sources, add: impl Fn(&mut Plan, &str)) {
        if !self.is_parametric || self.results.iter().all(|result| result.instance.is_some()) {
            return;
        }
        let (started, mut trials) = (Instant::now(), Vec::new());
        for actuals in sal_lower::small_instances(sources.db, sources.file) {
            let of_instance = |result| AssertionResult { instance: Some(actuals.clone()), ..reopened(result) };
            let mut plan = Plan { results: self.results.iter().map(of_instance).collect(), ..Plan::default() };
            add(&mut plan, &actuals);
            trials.extend(plan.jobs.into_iter().map(|job| Job { is_trial: true, ..job }));
            if started.elapsed() > LONGEST {
                break;
            }
        }
        trials.iter().for_each(|trial| self.reopen_refused(trial));
        for job in &mut self.jobs {
            let own: Vec<usize> = indices(job).collect();
            job.trials = trials.iter().filter(|it| indices(it).any(|index| own.contains(&index))).cloned().collect();
            job.is_known_to_start = job.trials.iter().any(|trial| trial.problem.system.has_obvious_start());
        }
    }

    /// Adds a job with no module for the results of `trial` that could not be lowered without an instance.
    fn reopen_refused(&mut self, trial: &Job) {
        let refused = indices(trial).filter(|&index| self.results[index].reason == Some(Reason::NeedsInstance));
        let results: Vec<_> = refused.map(|index| Some((index, self.results[index].clone()))).collect();
        let mut goals = Vec::new();
        for (index, result) in results.iter().flatten() {
            self.results[*index] = reopened(result);
            goals.push(Goal::new(&result.assertion, Claim::Formula(Term::FALSE), Role::Target));
        }
        if !goals.is_empty() {
            self.jobs.push(Job {
                problem: Problem { system: System::new(Terms::new(), Process::Sync(Vec::new())), goals },
                options: Options { hollow_checks: false, statistics: false, ..trial.options.clone() },
                use_cache: false,
                is_trial: false,
                results,
                ..trial.clone()
            });
        }
    }
}
