//! Hands results over: no trace leaves this crate before it has been replayed.

use sal_ir::{Claim, Control, Event, Finding, FindingKind, Outcome, Problem, Proof, Reason, ReplayError, Replayer};
use sal_ir::{Role, System, Trace, Unknown, Verdict};
use sal_solver::decide_closed;

/// Why an engine gives no verdict.
#[derive(Clone, Debug)]
pub struct Refusal {
    pub reason: Reason,
    pub detail: String,
}

impl Refusal {
    pub fn new(reason: Reason, detail: impl Into<String>) -> Refusal {
        Refusal { reason, detail: detail.into() }
    }

    pub fn unsupported(detail: impl Into<String>) -> Refusal {
        Refusal::new(Reason::Unsupported, detail)
    }
}

#[derive(Clone, Copy)]
pub struct Reporter<'a> {
    pub engine: &'static str,
    pub problem: &'a Problem,
    pub control: &'a Control,
}

impl Reporter<'_> {
    pub fn open_targets(&self) -> Vec<usize> {
        let is_open = |&goal: &usize| self.problem.goals[goal].role == Role::Target && !self.control.is_settled(goal);
        (0..self.problem.goals.len()).filter(is_open).collect()
    }

    pub fn conclude(&self, goal: usize, verdict: Verdict) {
        if !self.control.is_settled(goal) {
            self.control.conclude(goal, Outcome::new(self.engine, verdict));
        }
    }

    pub fn prove(&self, goal: usize) {
        self.conclude(goal, Verdict::Proved(Proof::default()));
    }

    pub fn refute(&self, goal: usize, mut trace: Trace) {
        let (system, claim) = (&self.problem.system, &self.problem.goals[goal].claim);
        let decide = |formula| decide_closed(&system.terms, formula, self.control);
        match Replayer::new(system).deciding_with(&decide).counterexample(claim, &mut trace) {
            Ok(()) => {
                if matches!(claim, Claim::DeadlockFree) && !self.control.is_settled(goal) {
                    for finding in blocked_guards(system, &trace) {
                        self.control.emit(Event::Finding(Finding { goal: Some(goal), ..finding }));
                    }
                }
                self.conclude(goal, Verdict::Refuted(trace));
            }
            Err(error @ ReplayError::Undecided) => {
                self.give_up(goal, &Refusal::new(Reason::Incomplete, error.to_string()), None);
            }
            Err(error) => self.fail(goal, &format!("its trace does not replay: {error}")),
        }
    }

    pub fn fail(&self, goal: usize, fault: &str) {
        let message = format!("the {} engine failed: {fault}", self.engine);
        self.control.emit(Event::InternalError { goal: Some(goal), message: message.clone() });
        self.give_up(goal, &Refusal::new(Reason::Crash, message), None);
    }

    pub fn give_up(&self, goal: usize, refusal: &Refusal, safe_to: Option<u32>) {
        let Refusal { reason, detail } = refusal.clone();
        self.conclude(goal, Verdict::Unknown(Unknown { reason, detail, safe_to, witness: None }));
    }

    pub fn give_up_all(&self, refusal: &Refusal) {
        self.open_targets().into_iter().for_each(|goal| self.give_up(goal, refusal, None));
    }

    pub fn warn_of_deadlock(&self, goal: usize) {
        let message = "the module can deadlock, and with `infinite-runs` a run that stops does not count against a liveness property";
        self.note(FindingKind::CanDeadlock, goal, message.into());
    }

    pub fn explain_no_reduction(&self, goal: usize, why: &str) {
        self.note(FindingKind::ReductionNotApplied, goal, format!("partial-order reduction was not applied: {why}"));
    }

    fn note(&self, kind: FindingKind, goal: usize, message: String) {
        self.control.emit(Event::Finding(Finding { kind, goal: Some(goal), origin: None, message, trace: None }));
    }
}

/// Says of each command why it cannot fire in the last state of a replayed trace to a deadlock.
fn blocked_guards(system: &System, trace: &Trace) -> Vec<Finding> {
    let terms = &system.terms;
    let Some(last) = trace.states.last() else { return Vec::new() };
    let mut evaluator = Replayer::new(system).evaluator(&trace.rigid, &[&last.values]);
    let mut findings = Vec::new();
    for base in system.process.bases() {
        for command in base.commands.iter().filter(|command| command.origin.is_some() || command.label.is_some()) {
            let failing = terms.conjuncts(command.guard).into_iter().find(|&part| evaluator.holds(part) == Ok(false));
            let why = match failing {
                Some(_) if command.is_else => "another guard holds".into(),
                Some(part) => format!("`{}` is false", terms.show(part)),
                None if evaluator.holds(command.guard) == Ok(true) => {
                    "its guard holds, but it leads to no state, or a synchronous partner is stuck".into()
                }
                None => "no choice or next state satisfies its guard and its assignments".into(),
            };
            let label = command.label.as_ref().map_or("this command".into(), |label| format!("`{label}`"));
            let instance = if command.instance.is_empty() { String::new() } else { format!(" ({})", command.instance) };
            let message = format!("{label}{instance} of `{}` is blocked: {why}", base.name);
            findings.push(Finding {
                kind: FindingKind::BlockedGuard,
                goal: None,
                origin: command.origin,
                message,
                trace: None,
            });
        }
    }
    findings
}
