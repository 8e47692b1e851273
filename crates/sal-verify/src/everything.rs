//! A file's assertions, and the deadlock checks that its settings ask for.

use sal_sema::{Database, File};

use crate::job::Job;
use crate::outline::Outline;
use crate::sources::Sources;
use crate::{Plan, Request, plan, plan_deadlock};

/// A request that names assertions gets only those.
pub fn plan_with_deadlocks(db: &Database, file: File, request: &Request) -> Plan {
    let mut plan = plan(db, file, request);
    if !request.assertions.is_empty() {
        return plan;
    }
    let mut modules = Outline::new(&Sources::new(db, file, request), &request.settings).deadlocks();
    let file_name = db.path(file).file_name().unwrap_or_default().to_string_lossy();
    modules.retain(|module| request.shard.is_none_or(|shard| shard.owns(&format!("{file_name}\n{module}"))));
    if !modules.is_empty() {
        let Plan { mut diagnostics, results, mut jobs, .. } = plan_deadlock(db, file, &modules, request);
        diagnostics.retain(|new| !plan.diagnostics.contains(new));
        jobs.iter_mut().for_each(|job| renumber(job, plan.results.len()));
        plan.diagnostics.extend(diagnostics);
        plan.results.extend(results);
        plan.jobs.extend(jobs);
    }
    plan
}

fn renumber(job: &mut Job, first: usize) {
    job.results.iter_mut().flatten().for_each(|(index, _)| *index += first);
    job.trials.iter_mut().for_each(|trial| renumber(trial, first));
}
