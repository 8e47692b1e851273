//! Holds a proof back until the module is known to have a run, and no type to hide a violation.

use std::time::{Duration, Instant};

use sal_analyses::Standing;
use sal_ir::{FindingKind, Reason, Role, Start, Term};

use super::{Execution, POLL};
use crate::TraceKind;
use crate::answer::{Answer, Conclusion, NamedTrace, Remark};
use crate::worker::Order;

/// The least time for a query about proofs that took next to none.
const PATIENCE: Duration = Duration::from_secs(1);

/// The state of one attempt.
#[derive(Default)]
pub(super) struct Vetting {
    /// Each proof with its goal and the time of its arrival.
    held: Vec<(usize, Answer, Instant)>,
    has_order_out: bool,
    pub is_start_open: bool,
}

impl Vetting {
    pub fn held(&self, goal: usize) -> Option<&Answer> {
        self.held.iter().find(|held| held.0 == goal).map(|held| &held.1)
    }

    pub fn order_is_done(&mut self) {
        self.has_order_out = false;
    }
}

impl Execution {
    fn needs_vetting(&self, goal: usize) -> bool {
        let (system, claim) = (&self.job.problem.system, &self.job.problem.goals[goal].claim);
        let may_be_hidden = || !system.equations.is_empty() && claim.invariant_part(&system.terms) != Term::TRUE;
        self.vetting.is_start_open || (self.job.is_vetted && may_be_hidden())
    }

    /// Takes what an engine answered.
    pub(super) fn consider(&mut self, goal: usize, answer: Answer) {
        let earlier = self.answers[goal].as_ref();
        let is_flawed = earlier.is_some_and(|it| matches!(it.conclusion, Conclusion::Flawed { .. }));
        let is_open = self.job.results[goal].is_some() && !earlier.is_some_and(Answer::is_decided);
        let is_held = self.vetting.held(goal).is_some();
        match &answer.conclusion {
            Conclusion::Refuted(_) if is_held => self.discredit(goal, "it was both proved and refuted"),
            _ if is_held || is_flawed => {}
            Conclusion::Proved(_) if is_open && self.needs_vetting(goal) => {
                self.vetting.held.push((goal, answer, Instant::now()));
            }
            _ => self.accept(goal, answer),
        }
    }

    /// The next order about held proofs, if one is due. Proofs that come in quick succession share it.
    pub(super) fn vetting_order(&mut self, open: &[usize], spent: Duration, left: Duration) -> Option<Order> {
        let (_, first, since) = self.vetting.held.first().filter(|_| !self.vetting.has_order_out)?;
        if since.elapsed() < 2 * POLL && open.iter().any(|&goal| self.vetting.held(goal).is_none()) {
            return None;
        }
        // The proofs of one order serve each other as facts, so they must take the same on trust.
        let assumed = |answer: &Answer| answer.proof().map(|proof| proof.assumed.clone()).unwrap_or_default();
        let trusted = assumed(first);
        let batch = self.vetting.held.iter().filter(|held| assumed(&held.1) == trusted);
        let batch: Vec<usize> = batch.map(|held| held.0).collect();
        let mut problem = self.cast(&batch, false);
        for goal in problem.goals.iter_mut().filter(|it| it.role == Role::Assumed && !trusted.contains(&it.name)) {
            goal.role = Role::Helper;
        }
        self.vetting.has_order_out = true;
        Some(Order::Vet {
            idle: self.learnt.idle_in(&problem),
            problem,
            options: self.job.options.clone(),
            limit: left,
            patience: PATIENCE.max(2 * spent),
            asks_start: self.vetting.is_start_open,
        })
    }

    pub(super) fn hear_standing(&mut self, goal: usize, standing: Standing) {
        let Some((_, proof, _)) = self.vetting.held.extract_if(.., |held| held.0 == goal).next() else { return };
        let answer = match standing {
            Standing::Firm => proof,
            Standing::NothingIsLost => {
                self.learnt.loses_nothing = true;
                proof
            }
            Standing::Broken(loss) => {
                let state = if loss.trace.states.len() > 1 { "step" } else { "initial state" };
                let detail = format!("it holds only because a type discards the {state} in which {}", loss.values);
                let trace = Some(NamedTrace::new(&self.job.problem.system, loss.trace, TraceKind::Example));
                Answer::new_flawed(detail, loss.origin, trace)
            }
            Standing::Undecided(reason) => {
                let reason = if reason == Reason::Cancelled { Reason::Timeout } else { reason };
                Answer::unknown(reason, "it holds, but perhaps only because a type discards the step that breaks it")
            }
        };
        self.accept(goal, answer);
    }

    /// The worker tries briefly before it solves, and again for the first proof if that did not settle it.
    pub(super) fn hear_start(&mut self, start: Start) {
        let was_open = std::mem::take(&mut self.vetting.is_start_open);
        let system = &self.job.problem.system;
        let (kind, message, origin) = match start {
            Start::Exists => return,
            Start::Undecided if !was_open => return self.vetting.is_start_open = true,
            Start::Undecided => {
                let message = "the solver cannot tell whether the module has an initial state; \
                               if it has none, what is proved of it says nothing";
                (FindingKind::StartUndecided, message, None)
            }
            Start::NoState if system.needs_instance() => {
                (FindingKind::NoInitialState, "the module has no initial state in any instance", None)
            }
            Start::NoState => (FindingKind::NoInitialState, "the module has no initial state", None),
            Start::NoConstants => {
                let origin = system.axioms.last().and_then(|axiom| axiom.origin);
                (FindingKind::ContradictoryConstants, "no values satisfy the types of the constants", origin)
            }
        };
        let remark = Remark { kind, goal: None, origin, message: message.to_owned(), trace: None };
        self.show_remark(&remark);
        if start != Start::Undecided {
            self.vetting.held.clear();
            for goal in 0..self.answers.len() {
                self.answers[goal] = Some(Answer::new_flawed(message.to_owned(), None, None));
                self.publish(goal);
            }
        }
    }

    pub(super) fn has_no_run(&self) -> bool {
        self.answers.iter().flatten().any(|answer| matches!(answer.conclusion, Conclusion::Flawed { trace: None, .. }))
    }
}
