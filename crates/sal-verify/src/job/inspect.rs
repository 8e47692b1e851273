//! The checks for hollow proofs, once the verdicts are out.

use std::time::{Duration, Instant};

use sal_analyses::{Brief, Effort, Inspected, Question};
use sal_ir::{Claim, FindingKind, Premise, PremiseKind, Problem, Role, Temporal};
use sal_settings::Deny;
use serde::{Deserialize, Serialize};

use super::present::code;
use super::{Execution, POLL};
use crate::answer::Remark;
use crate::worker::{Failure, News, Order, Reply};
use crate::{Check, Outcome, Update, Vacuity};

/// The checks get as long as the verdicts took, within these bounds, and the engines' first turn a quarter of that.
const IN_ALL: (Duration, Duration) = (Duration::from_secs(2), Duration::from_secs(5));
const MOMENT: (Duration, Duration) = (Duration::from_millis(200), Duration::from_secs(1));

/// A gate should not turn on the speed of the machine.
const FOR_A_GATE: Duration = Duration::from_secs(10);

const LAST_WORDS: Duration = Duration::from_millis(300);

/// The questions about a job, and how far they were answered.
#[derive(Serialize, Deserialize)]
pub(super) struct Inspection {
    proved: Vec<usize>,
    effort: (Effort, Duration),
    /// `None` if the time ran out before they were posed.
    questions: Option<Vec<Question>>,
    outcomes: Vec<(Outcome, Option<Remark>)>,
}

impl Inspection {
    /// Whether one from the cache is as good as a new one.
    fn serves_for(&self, new: &Inspection, goals: usize) -> bool {
        let questions = self.questions.as_deref().unwrap_or_default();
        let is_sound = |(at, it): (usize, &Question)| it.goal < Some(goals) && it.within < Some(at);
        let remarks = self.outcomes.iter().filter_map(|(_, remark)| remark.as_ref());
        let is_settled = self.outcomes.iter().all(|(outcome, _)| *outcome != Outcome::NotSettled);
        self.proved == new.proved
            && (is_settled || (self.effort.0 >= new.effort.0 && self.effort.1 >= new.effort.1))
            && questions.len() == self.outcomes.len()
            && questions.iter().enumerate().all(is_sound)
            && remarks.into_iter().all(|remark| remark.goal < Some(goals))
    }
}

impl Execution {
    pub(super) fn inspect(&mut self, solving_time: Duration) {
        if self.has_no_run() {
            return;
        }
        self.hint_at_inputs();
        let options = &self.job.options;
        let chosen = options.hollow_timeout.or(match options.deny {
            Deny::Nothing => None,
            Deny::Warnings => Some(FOR_A_GATE.min(options.timeout).max(IN_ALL.0)),
            Deny::Unsettled => Some(options.timeout),
        });
        let usual = if self.job.whole_module { Effort::Major } else { Effort::None };
        let effort = chosen.map_or((usual, Duration::ZERO), |limit| (Effort::All, limit));
        let mut inspection = Inspection { proved: self.proved_goals(), effort, questions: None, outcomes: Vec::new() };
        // Who asks about some assertions only has no proof to doubt if they all fail.
        if inspection.proved.is_empty() && effort.0 == Effort::None {
            return;
        }
        match self.recall_inspection().filter(|stored: &Inspection| stored.serves_for(&inspection, self.answers.len()))
        {
            Some(stored) => {
                inspection = stored;
                (0..inspection.outcomes.len()).for_each(|at| self.show_if_outermost(&inspection, at));
            }
            None => {
                let limit = chosen.unwrap_or(solving_time.clamp(IN_ALL.0, IN_ALL.1));
                let (started, moment) = (Instant::now(), (solving_time / 4).clamp(MOMENT.0, MOMENT.1));
                if self.ask_worker(&mut inspection, limit, moment).is_some() {
                    let left = if effort.0 == Effort::None { moment } else { limit.saturating_sub(started.elapsed()) };
                    self.try_instances(&mut inspection, (left, moment));
                    self.remember_inspection(&inspection);
                }
            }
        }
        if !self.is_cancelled() {
            self.show_inner_findings(&inspection);
            self.show_outcomes(&inspection);
        }
    }

    pub(super) fn proved_goals(&self) -> Vec<usize> {
        let has_proof = |&goal: &usize| self.answers[goal].as_ref().is_some_and(|answer| answer.proof().is_some());
        (0..self.answers.len()).filter(|&goal| self.job.results[goal].is_some()).filter(has_proof).collect()
    }

    fn try_instances(&mut self, Inspection { questions, outcomes, .. }: &mut Inspection, time: (Duration, Duration)) {
        let open = questions.iter().flatten().enumerate().filter(|&(at, _)| outcomes[at].0 == Outcome::NotSettled);
        for at in self.excluded_in_instances(open.collect(), time) {
            outcomes[at].0 = Outcome::Excluded;
        }
    }

    /// The outcomes that the cheap means give, if `proved` were the goals with a proof.
    pub(super) fn glance_at(
        &mut self,
        proved: Vec<usize>,
        limit: Duration,
        moment: Duration,
    ) -> Vec<(Question, Outcome)> {
        let mut inspection =
            Inspection { proved, effort: (Effort::None, limit), questions: None, outcomes: Vec::new() };
        self.ask_worker(&mut inspection, limit, moment);
        inspection.questions.into_iter().flatten().zip(inspection.outcomes.into_iter().map(|it| it.0)).collect()
    }

    /// Each proved goal, with what its proof assumed as one more premise.
    fn problem_to_inspect(&self, proved: &[usize]) -> Problem {
        let mut problem = self.cast(proved, false);
        let (terms, goals) = (&self.job.problem.system.terms, &self.job.problem.goals);
        for &at in proved {
            let (goal, Some(answer)) = (&mut problem.goals[at], &self.answers[at]) else { continue };
            if answer.is_fact() && goal.claim.invariant(terms).is_some() {
                goal.role = Role::Known;
            }
            let names = answer.proof().map_or(&[][..], |proof| &proof.assumed);
            let assumed: Vec<_> =
                goals.iter().filter(|it| it.role == Role::Assumed && names.contains(&it.name)).collect();
            if !assumed.is_empty() {
                let fails = terms.not(terms.and(assumed.iter().map(|it| it.claim.invariant_part(terms))));
                let names: Vec<String> = assumed.iter().map(|it| format!("`{}`", it.name)).collect();
                let (never, kind) =
                    (Some(terms.temporal(Temporal::F, &[fails])), PremiseKind::Assumed(names.join(" and ")));
                goal.premises.push(Premise { never, kind, origin: None, index: None, within: None });
            }
        }
        // A deadlock check that has failed still tells that the job is no more than that.
        for (goal, given) in problem.goals.iter_mut().zip(goals).filter(|(_, it)| it.claim == Claim::DeadlockFree) {
            goal.claim = given.claim.clone();
        }
        problem
    }

    /// Returns `None` unless the worker came to an end.
    fn ask_worker(&mut self, inspection: &mut Inspection, limit: Duration, moment: Duration) -> Option<()> {
        let mut worker = self.take_worker().ok()?;
        let problem = self.problem_to_inspect(&inspection.proved);
        let (proved, effort) = (inspection.proved.clone(), inspection.effort.0);
        let brief = Brief { proved, loses_nothing: self.learnt.loses_nothing, moment, effort };
        let (idle, options) = (self.learnt.idle_on_runs(&problem), self.job.options.clone());
        let deadline = Instant::now() + limit;
        worker.send(&Order::Stop);
        worker.send(&Order::Inspect { problem, idle, brief, options, limit });
        while !self.is_cancelled() && Instant::now() < deadline + LAST_WORDS {
            match worker.receive(POLL) {
                Ok(Some(Reply::Checking(Inspected::Posed(questions)))) => {
                    inspection.outcomes = vec![(Outcome::NotSettled, None); questions.len()];
                    inspection.questions = Some(questions);
                }
                Ok(Some(Reply::Checking(Inspected::Excluded(at)))) => inspection.outcomes[at].0 = Outcome::Excluded,
                Ok(Some(Reply::Checking(Inspected::Found(at, finding)))) => {
                    inspection.outcomes[at] = (Outcome::Found, Some(Remark::new(&self.job.problem.system, finding)));
                    self.show_if_outermost(inspection, at);
                }
                Ok(Some(Reply::Inspecting(News::InternalError { message, .. }))) | Err(Failure::Panic(message)) => {
                    self.internal_error(&message);
                    return None;
                }
                Ok(Some(Reply::Inspected)) => {
                    self.worker = Some(worker);
                    return Some(());
                }
                Ok(_) => {}
                Err(Failure::OutOfMemory | Failure::Crash(_)) => return None,
            }
        }
        None
    }

    fn show_if_outermost(&mut self, inspection: &Inspection, at: usize) {
        let is_outermost = inspection.questions.as_ref().is_some_and(|all| all[at].within.is_none());
        inspection.outcomes[at].1.iter().filter(|_| is_outermost).for_each(|remark| self.show_remark(remark));
    }

    /// Those that no other finding explains. The indices for which one premise is never true make one warning.
    fn show_inner_findings(&mut self, Inspection { questions, outcomes, .. }: &Inspection) {
        const MOST_NAMED: usize = 8;
        let questions = questions.as_deref().unwrap_or_default();
        let is_explained = |at: usize| {
            let mut around = std::iter::successors(questions[at].within, |&outer| questions[outer].within);
            around.any(|outer| outcomes[outer].0 == Outcome::Found)
        };
        let due = (0..questions.len()).filter(|&at| questions[at].within.is_some() && !is_explained(at));
        let found: Vec<_> = due.filter_map(|at| Some((&questions[at], outcomes[at].1.as_ref()?))).collect();
        for same in found
            .chunk_by(|(one, _), (other, _)| one.index.is_some() && other.index.is_some() && one.within == other.within)
        {
            let mut remark = same[0].1.clone();
            let indices: Vec<&str> = same.iter().filter_map(|(question, _)| question.index.as_deref()).collect();
            if !indices.is_empty() {
                remark.message += &format!(" for {}", indices[..indices.len().min(MOST_NAMED)].join(", "));
            }
            if indices.len() > MOST_NAMED {
                remark.message += &format!(" and {} more", indices.len() - MOST_NAMED);
            }
            self.show_remark(&remark);
        }
    }

    fn show_outcomes(&mut self, Inspection { proved, questions, outcomes, .. }: &Inspection) {
        let check = |goal: Option<usize>, origin, code: &str, question: &str, outcome| Check {
            location: self.place_of(goal, origin),
            code: code.to_owned(),
            question: question.to_owned(),
            outcome,
            module: self.job.statistics.module.clone(),
            instance: self.job.statistics.instance.clone(),
            assertion: goal.and_then(|goal| Some(self.job.results[goal].as_ref()?.1.assertion.clone())),
        };
        let (mut checks, mut worst) = (Vec::new(), vec![Outcome::Excluded; self.answers.len()]);
        let mut between = vec![Outcome::NotSettled; self.answers.len()];
        for (question, (outcome, remark)) in questions.iter().flatten().zip(outcomes) {
            let origin = remark.as_ref().map_or(question.origin, |remark| remark.origin);
            checks.push(check(question.goal, origin, code(question.kind), &question.text, *outcome));
            match (question.goal, question.kind) {
                (None, _) => {}
                (_, FindingKind::DivisionByZero | FindingKind::IndexOutOfRange | FindingKind::WrongConstructor) => {}
                (Some(goal), FindingKind::BetweenSamples) => between[goal] = *outcome,
                (Some(goal), _) => worst[goal] = worst[goal].max(*outcome),
            }
        }
        if questions.is_none() && self.job.results.iter().any(Option::is_some) {
            checks.push(check(
                None,
                None,
                "not-settled",
                "any check for a hollow proof would find one",
                Outcome::NotSettled,
            ));
            worst.fill(Outcome::NotSettled);
        }
        for &goal in proved {
            let vacuity = match worst[goal] {
                _ if self.learnt.ignores_deadlock.contains(&goal) && self.job.options.infinite_runs => Vacuity::Vacuous,
                Outcome::Found => Vacuity::Vacuous,
                Outcome::NotSettled => Vacuity::NotSettled,
                Outcome::Excluded => Vacuity::NotVacuous,
            };
            let holds_between = (between[goal] != Outcome::NotSettled).then_some(between[goal] == Outcome::Excluded);
            self.update(goal, |_, result| {
                (result.vacuity, result.scope.holds_between_samples) = (Some(vacuity), holds_between)
            });
        }
        // A small instance may have taken over every result.
        if self.job.results.iter().any(Option::is_some) {
            (self.around.emit)(Update::Checks(checks));
        }
    }
}
