//! Settles checks of a proof for all parameters on small instances: what happens in one of them does happen.

use std::time::{Duration, Instant};

use sal_analyses::Question;
use sal_ir::FindingKind::{self, DeadCommand, Tautology, UnmetAssumption, UnreachablePremise};

use super::Execution;
use crate::{Location, Outcome};

/// What a question is in every instance.
type Subject = (FindingKind, Location, String);

impl Execution {
    fn subject(&self, question: &Question) -> Option<Subject> {
        let is_absence = matches!(question.kind, DeadCommand | Tautology | UnmetAssumption | UnreachablePremise);
        (is_absence && question.index.is_none())
            .then(|| (question.kind, self.place_of(question.goal, question.origin), question.text.clone()))
    }

    /// Those of the `open` questions that a run of some small instance excludes.
    pub(super) fn excluded_in_instances(
        &mut self,
        open: Vec<(usize, &Question)>,
        (limit, moment): (Duration, Duration),
    ) -> Vec<usize> {
        let mut open: Vec<(usize, Subject)> =
            open.into_iter().filter_map(|(at, question)| Some((at, self.subject(question)?))).collect();
        let (deadline, proved, mut excluded) = (Instant::now() + limit, self.proved_results(), Vec::new());
        for job in std::mem::take(&mut self.instances) {
            let left = deadline.saturating_duration_since(Instant::now());
            if open.is_empty() || left.is_zero() || self.is_cancelled() || self.job.results.iter().all(Option::is_none)
            {
                break;
            }
            let is_proved = |&goal: &usize| job.results[goal].as_ref().is_some_and(|it| proved.contains(&it.0));
            let goals = (0..job.results.len()).filter(is_proved).collect();
            let mut trial = Execution::new(job, self.around.clone());
            trial.worker = self.worker.take();
            let answers = trial.glance_at(goals, left, moment);
            self.worker = trial.worker.take();
            let answers: Vec<_> =
                answers.iter().filter_map(|(it, outcome)| Some((trial.subject(it)?, outcome))).collect();
            let is_excluded = |(_, subject): &mut (usize, Subject)| {
                let outcomes = answers.iter().filter(|it| it.0 == *subject).map(|it| *it.1);
                outcomes.max() == Some(Outcome::Excluded)
            };
            excluded.extend(open.extract_if(.., is_excluded).map(|(at, _)| at));
        }
        excluded
    }

    fn proved_results(&self) -> Vec<usize> {
        self.proved_goals().into_iter().filter_map(|goal| Some(self.job.results[goal].as_ref()?.0)).collect()
    }
}
