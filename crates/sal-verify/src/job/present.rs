//! Answers become results, and remarks diagnostics.

use sal_ir::FindingKind;

use super::Execution;
use crate::answer::{Conclusion, NamedTrace, Remark};
use crate::{AssertionResult, Diagnostic, Note, Severity, Status, Update};
use crate::{Scope, TraceKind, UsedLemma};

/// The code of each kind of finding.
pub(super) fn code(kind: FindingKind) -> &'static str {
    match kind {
        FindingKind::NoInitialState => "no-initial-state",
        FindingKind::ContradictoryConstants => "contradictory-constants",
        FindingKind::StartUndecided => "initial-state-undecided",
        FindingKind::UnreachablePremise => "unreachable-premise",
        FindingKind::UnmetAssumption => "unmet-assumption",
        FindingKind::Tautology => "tautology",
        FindingKind::MissingAlways => "missing-g",
        FindingKind::TimeStops => "time-stops",
        FindingKind::BetweenSamples => "between-samples",
        FindingKind::ImplementationHalts => "implementation-halts",
        FindingKind::HiddenDeadlock => "hidden-deadlock",
        FindingKind::UndrivenInput => "undriven-input",
        FindingKind::DeadCommand => "dead-command",
        FindingKind::LostStep => "lost-step",
        FindingKind::IndexOutOfRange => "index-out-of-range",
        FindingKind::DivisionByZero => "division-by-zero",
        FindingKind::WrongConstructor => "wrong-constructor",
        FindingKind::CanDeadlock => "can-deadlock",
        FindingKind::BlockedGuard => "blocked-guard",
        FindingKind::ReductionNotApplied => "reduction-not-applied",
    }
}

/// Makes the values that a counterexample gives the context's parameters its instance, if they can be written.
fn name_instance(system: &sal_ir::System, result: &mut AssertionResult) {
    let Some(trace) = result.trace.as_mut().filter(|_| !system.parameters.is_empty()) else { return };
    let names: Vec<&String> = system.parameters.iter().map(|&var| &system.terms.info(var).name).collect();
    let value = |name: &&String| Some(&trace.constants.iter().find(|it| it.0 == **name && !it.1.contains('('))?.1[..]);
    if let Some(values) = names.iter().map(value).collect::<Option<Vec<_>>>() {
        result.instance = Some(values.join(", "));
        trace.constants.retain(|(name, _)| !names.contains(&name));
    }
}

/// For [`crate::Trace::reads`].
fn reads(system: &sal_ir::System, claim: &sal_ir::Claim) -> Vec<String> {
    let sal_ir::Claim::Formula(formula) = *claim else { return Vec::new() };
    let (direct, definitions) = (system.state_vars([formula]), system.expanded_definitions());
    let mut behind = system.state_vars(direct.iter().filter_map(|var| definitions.get(var).copied()));
    behind.retain(|var| direct.binary_search(var).is_err());
    let unknowns = system.undefined_vars();
    let shown = direct.into_iter().chain(behind).filter(|var| !unknowns.contains(var));
    system.entries(&shown.collect::<Vec<_>>()).into_iter().map(|entry| entry.name).collect()
}

impl Execution {
    /// Changes a target's result and announces it. Other goals have none.
    pub(super) fn update(&mut self, goal: usize, change: impl FnOnce(&Self, &mut AssertionResult)) {
        let Some((index, mut result)) = self.job.results[goal].take() else { return };
        change(self, &mut result);
        if !self.job.is_trial {
            (self.around.emit)(Update::Result { index, result: Box::new(result.clone()) });
        }
        self.job.results[goal] = Some((index, result));
    }

    fn seconds(&self) -> f64 {
        self.started.map_or(0.0, |started| (started.elapsed().as_secs_f64() * 1e4).round() / 1e4)
    }

    pub(super) fn mark_open_targets(&mut self, status: Status) {
        for target in self.open_targets() {
            self.update(target, |_, result| result.status = status);
        }
    }

    pub(super) fn show_progress(&mut self, goal: usize, engine: String, safe_to: u32) {
        let deeper = self.job.results[goal].as_ref().is_some_and(|(_, result)| result.safe_to < Some(safe_to));
        if deeper && self.answers[goal].is_none() {
            self.update(goal, |execution, result| {
                (result.engine, result.safe_to, result.seconds) = (Some(engine), Some(safe_to), execution.seconds());
            });
        }
    }

    pub(super) fn publish(&mut self, goal: usize) {
        if self.awaits_trials(goal) || self.awaits_advice(goal) {
            return;
        }
        self.update(goal, |execution, result| {
            let Some(answer) = &execution.answers[goal] else { return };
            let (problem, places) = (&execution.job.problem, &execution.job.places);
            let searched = result.safe_to;
            *result = AssertionResult {
                location: result.location.clone(),
                assertion: result.assertion.clone(),
                module: result.module.clone(),
                instance: result.instance.clone(),
                files: std::mem::take(&mut result.files),
                deadlock: result.deadlock,
                expected: result.expected,
                scope: Scope { fairness: std::mem::take(&mut result.scope.fairness), ..Scope::default() }
                    .reading(&problem.system, &execution.job.options.hybrid),
                blocked: std::mem::take(&mut result.blocked),
                engine: answer.engine.clone().or(result.engine.take()),
                seconds: execution.seconds(),
                cached: answer.is_cached,
                unchecked: answer.unchecked.clone(),
                certificate_text: answer.certificate.clone(),
                infinite_runs: execution.job.options.infinite_runs
                    && problem.goals[goal].claim.depends_on_halting_runs(&problem.system.terms),
                run: answer.run.clone(),
                obligations: answer.obligations.clone(),
                ..AssertionResult::default()
            };
            match &answer.conclusion {
                Conclusion::Proved(proof) => {
                    result.status = if proof.assumed.is_empty() { Status::Proved } else { Status::Conditional };
                    result.depth = proof.depth;
                    for name in proof.lemmas.iter().map(|&lemma| &problem.goals[lemma].name) {
                        match execution.job.restated.iter().find(|(lemma, _)| lemma == name) {
                            Some(again) => result.proved_again.push(again.clone()),
                            None if result.lemmas.contains(name) => {}
                            None => result.lemmas.push(name.clone()),
                        }
                    }
                    for (lemma, component) in execution.job.components.iter().filter(|it| proof.lemmas.contains(&it.0))
                    {
                        let (lemma, component) = (problem.goals[*lemma].name.clone(), component.clone());
                        result.scope.component_lemmas.push(UsedLemma { lemma, component });
                    }
                    let system = &problem.system;
                    result.scope.for_all =
                        system.parameters.iter().map(|&it| system.terms.info(it).name.clone()).collect();
                    let named = proof.witness.clone().map(|run| NamedTrace::new(system, run, TraceKind::Example));
                    result.witness = named.map(|run| places.trace(system, &run));
                    result.assumed = proof.assumed.clone();
                    result.invariant = proof.invariant.clone();
                    result.margins = proof.margins.clone();
                    result.decreases = proof.decreases.clone();
                }
                Conclusion::Refuted(trace) => {
                    result.status = Status::Refuted;
                    let note = |(origin, message): &sal_ir::Objection| {
                        let location = origin.and_then(|origin| places.location(origin));
                        Note { location: location.unwrap_or_else(|| result.location.clone()), message: message.clone() }
                    };
                    result.refusals = answer.objections.iter().map(note).collect();
                    result.safe_to = searched.filter(|&depth| (depth as usize) + 1 < trace.fired.len());
                    result.trace = Some(places.trace(&problem.system, trace));
                }
                Conclusion::Flawed { detail, origin, trace } => {
                    let place = origin.and_then(|origin| places.location(origin)).map(|at| {
                        match at.file == result.location.file {
                            true => format!(" (line {})", at.line),
                            false => format!(" ({}:{})", at.file.display(), at.line),
                        }
                    });
                    (result.status, result.engine) = (Status::Error, None);
                    result.detail = Some(format!("{detail}{}", place.unwrap_or_default()));
                    result.trace = trace.as_ref().map(|trace| places.trace(&problem.system, trace));
                }
                Conclusion::Unknown { reason, detail, safe_to, witness, efforts } => {
                    result.efforts = efforts.clone();
                    result.status = Status::Unknown;
                    result.reason = Some(*reason);
                    result.detail = Some(detail.clone()).filter(|detail| !detail.is_empty());
                    result.safe_to = searched.max(*safe_to);
                    result.witness = witness.as_ref().map(|witness| places.trace(&problem.system, witness));
                    execution.present_advice(goal, result);
                }
            }
            name_instance(&problem.system, result);
            for trace in result.trace.iter_mut().chain(&mut result.witness) {
                trace.reads = reads(&problem.system, &problem.goals[goal].claim);
            }
        });
    }

    /// Without an origin, the name of the goal's assertion, or of the job's first.
    pub(super) fn place_of(&self, goal: Option<usize>, origin: Option<sal_ir::Origin>) -> crate::Location {
        let results = &self.job.results;
        let assertion = goal.map_or_else(|| results.iter().flatten().next(), |goal| results[goal].as_ref());
        let location = origin.and_then(|origin| self.job.places.location(origin));
        location.or(assertion.map(|(_, result)| result.location.clone())).unwrap_or_default()
    }

    pub(super) fn show_remark(&mut self, remark: &Remark) {
        let Remark { kind, goal, origin, message, trace } = remark;
        let results = &self.job.results;
        if goal.is_some_and(|goal| results[goal].is_none()) {
            return;
        }
        let target = goal.or_else(|| results.iter().position(Option::is_some));
        let location = self.place_of(*goal, *origin);
        self.learnt.ignores_deadlock.extend(goal.filter(|_| *kind == FindingKind::CanDeadlock));
        let severity = match kind {
            FindingKind::BlockedGuard => {
                let note = Note { location, message: message.clone() };
                return target
                    .into_iter()
                    .for_each(|goal| self.update(goal, |_, result| result.blocked.push(note.clone())));
            }
            _ if self.job.is_trial => return,
            FindingKind::NoInitialState | FindingKind::ContradictoryConstants => Severity::Error,
            FindingKind::UndrivenInput | FindingKind::BetweenSamples => Severity::Note,
            _ => Severity::Warning,
        };
        let statistics = &self.job.statistics;
        let finding = Diagnostic {
            trace: trace.as_ref().map(|trace| self.job.places.trace(&self.job.problem.system, trace)),
            ..Diagnostic::new(severity, code(*kind), location, message)
        };
        let finding = finding.found_in(&statistics.module, statistics.instance.as_deref());
        (self.around.emit)(Update::Finding(Box::new(finding)));
    }
}
