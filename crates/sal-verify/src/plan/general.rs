//! Plans the jobs whose proofs hold for all the parameters of a context, and so count for another job.

use super::Plan;
use super::small::{indices, reopened};
use crate::job::Job;

/// An instance with fewer scalars is quicker to search than its family is to prove.
const LARGE: usize = 48;

impl Plan {
    /// `add` plans some of the results again, with no actuals.
    fn general_jobs(&self, reads_otherwise: bool, add: impl FnOnce(&mut Plan)) -> Vec<Job> {
        let mut plan =
            Plan { results: self.results.iter().map(reopened).collect(), reads_otherwise, ..Plan::default() };
        add(&mut plan);
        plan.jobs.retain(|job| job.problem.system.needs_instance());
        plan.jobs.into_iter().map(|job| Job { is_trial: true, ..job }).collect()
    }

    /// For the jobs from the `first` on, which are of one module in one instance or in none.
    pub(super) fn add_general(&mut self, first: usize, add: impl FnOnce(&mut Plan)) {
        let Some(system) = self.jobs.get(first).map(|job| &job.problem.system).filter(|_| self.is_parametric) else {
            return;
        };
        let is_large =
            self.jobs[first].statistics.instance.is_some() && system.vars.len() >= LARGE && !system.has_flows();
        if !is_large && !system.needs_instance() {
            return;
        }
        let general = self.general_jobs(!is_large, add);
        for job in &mut self.jobs[first..] {
            let own: Vec<usize> = indices(job).collect();
            job.general = general.iter().filter(|it| indices(it).any(|index| own.contains(&index))).cloned().collect();
        }
    }
}
