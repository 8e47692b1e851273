//! What workers answer, in the model's names but still without positions.

use rustc_hash::FxHashMap;
use sal_ir::{Compound, FindingKind, Fired, Obligation, Reason, System, Unknown, Value, VarId, WitnessKind};
use sal_prove::Proof;
use serde::{Deserialize, Serialize};

use crate::worker::Checked;
use crate::{Flow, FlowInstant, Sample, Starved, State, Trace, TraceKind};

#[derive(Clone, Debug)]
pub(crate) struct Answer {
    pub engine: Option<String>,
    pub conclusion: Conclusion,
    pub obligations: Vec<Obligation>,
    pub unchecked: Vec<String>,
    pub certificate: Option<String>,
    pub is_cached: bool,
    /// The counterexample as the checker gave it, if the job keeps that.
    pub run: Option<std::sync::Arc<sal_ir::Trace>>,
    /// What the specification has against the counterexample to an IMPLEMENTS.
    pub objections: Vec<sal_ir::Objection>,
}

#[derive(Clone, Debug)]
pub(crate) enum Conclusion {
    Proved(Proof),
    Refuted(NamedTrace),
    /// True for a reason that makes it an error. With no trace to a lost state, the module has no run.
    Flawed {
        detail: String,
        origin: Option<sal_ir::Origin>,
        trace: Option<NamedTrace>,
    },
    Unknown {
        reason: Reason,
        detail: String,
        safe_to: Option<u32>,
        witness: Option<NamedTrace>,
        efforts: Vec<sal_ir::Effort>,
    },
}

/// A trace whose commands have yet to be given their places.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct NamedTrace {
    pub trace: Trace,
    /// For each state.
    pub fired: Vec<Vec<Fired>>,
    pub loop_fired: Vec<Fired>,
    /// For each state of a family, the literals of the choices that leave it.
    pub choices: Vec<Vec<(VarId, String)>>,
}

/// A [`sal_ir::Finding`] with its trace named.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Remark {
    pub kind: FindingKind,
    pub goal: Option<usize>,
    pub origin: Option<sal_ir::Origin>,
    pub message: String,
    pub trace: Option<NamedTrace>,
}

impl Answer {
    fn new(conclusion: Conclusion) -> Answer {
        let (engine, obligations, unchecked, certificate, is_cached, objections) = Default::default();
        Answer { engine, conclusion, obligations, unchecked, certificate, is_cached, run: None, objections }
    }

    pub fn by(self, engine: String, obligations: Vec<Obligation>) -> Answer {
        Answer { engine: Some(engine).filter(|engine| !engine.is_empty()), obligations, ..self }
    }

    /// The only way to an answer that is proved or refuted.
    pub fn decided(system: &System, goal: &sal_ir::Goal, checked: Checked) -> Answer {
        let (claim, mut objections) = (&goal.claim, Vec::new());
        let conclusion = match checked.conclusion {
            Ok(proof) => Conclusion::Proved(proof),
            Err(trace) => {
                let undefined = undefined_values(system, &trace, Some(claim));
                let breach = sal_ir::Replayer::new(system).breach(claim, &trace);
                objections.extend(goal.specification.iter().flat_map(|it| it.objections(&trace)));
                let starved = system.starved(&trace);
                let mut named = NamedTrace::new(system, trace, TraceKind::Counterexample);
                let describe =
                    |(actor, throughout): (sal_ir::Actor, _)| Starved { name: actor.name(system), throughout };
                named.trace.starved = starved.into_iter().map(describe).collect();
                (named.trace.undefined, named.trace.fails_at, named.trace.fails_from) =
                    (undefined, breach.at, breach.from);
                Conclusion::Refuted(named)
            }
        };
        Answer { unchecked: checked.unchecked, certificate: checked.certificate, objections, ..Answer::new(conclusion) }
    }

    pub fn undecided(system: &System, Unknown { reason, detail, safe_to, witness, efforts }: Unknown) -> Answer {
        if let (Reason::OutsideDomain, Some(run)) = (reason, &witness) {
            let trace = NamedTrace::new(system, run.trace.clone(), TraceKind::Example);
            return Answer::new_flawed(detail, None, Some(trace));
        }
        let witness = witness.map(|witness| {
            let kind = match witness.kind {
                WitnessKind::Induction => TraceKind::Induction,
                WitnessKind::Abstract => TraceKind::Abstract,
                WitnessKind::Local => TraceKind::Local,
            };
            NamedTrace::new(system, witness.trace, kind)
        });
        // A worker is stopped only when its time is up; a cancelled one is killed.
        let reason = if reason == Reason::Cancelled { Reason::Timeout } else { reason };
        Answer::new(Conclusion::Unknown { reason, detail, safe_to, witness, efforts })
    }

    pub fn unknown(reason: Reason, detail: impl Into<String>) -> Answer {
        let conclusion =
            Conclusion::Unknown { reason, detail: detail.into(), safe_to: None, witness: None, efforts: Vec::new() };
        Answer::new(conclusion)
    }

    pub fn new_flawed(detail: String, origin: Option<sal_ir::Origin>, trace: Option<NamedTrace>) -> Answer {
        Answer::new(Conclusion::Flawed { detail, origin, trace })
    }

    pub fn proof(&self) -> Option<&Proof> {
        if let Conclusion::Proved(proof) = &self.conclusion { Some(proof) } else { None }
    }

    pub fn is_decided(&self) -> bool {
        !matches!(self.conclusion, Conclusion::Unknown { .. })
    }

    /// Proved with nothing assumed, so that other proofs may rest on it.
    pub fn is_fact(&self) -> bool {
        self.proof().is_some_and(|proof| proof.assumed.is_empty())
    }
}

impl Remark {
    pub fn new(system: &System, finding: sal_ir::Finding) -> Remark {
        let sal_ir::Finding { kind, goal, origin, message, trace } = finding;
        Remark { kind, goal, origin, message, trace: trace.map(|t| NamedTrace::new(system, t, TraceKind::Example)) }
    }
}

fn undefined_values(
    system: &System,
    trace: &sal_ir::Trace,
    claim: Option<&sal_ir::Claim>,
) -> Vec<crate::UndefinedValue> {
    let named = |(step, var): (usize, VarId)| {
        let value = system.terms.show_value(trace.states[step].values.get(&var).or(trace.rigid.get(&var))?);
        Some(crate::UndefinedValue { step, operation: system.terms.info(var).name.clone(), value })
    };
    system.undefined_in(trace, claim).into_iter().filter_map(named).collect()
}

impl NamedTrace {
    pub fn new(system: &System, trace: sal_ir::Trace, kind: TraceKind) -> NamedTrace {
        let terms = &system.terms;
        let name = |var: &VarId| terms.info(*var).name.clone();
        let unknowns = system.undefined_vars();
        let entries = |vars: &[VarId]| {
            system.entries(
                &vars
                    .iter()
                    .copied()
                    .filter(|var| !unknowns.contains(var) && !system.watchers.contains(var))
                    .collect::<Vec<_>>(),
            )
        };
        let (variables, constants) = (entries(&system.vars), entries(&system.rigid));
        let values = |entries: &[Compound], assignment: &sal_ir::Assignment| -> Vec<(String, String)> {
            entries.iter().flat_map(|entry| system.cells(entry, &trace.rigid, assignment)).collect()
        };
        let names = |vars: &[VarId]| match (&system.family, trace.states.first()) {
            (Some(_), Some(state)) => values(&entries(vars), &state.values).into_iter().map(|cell| cell.0).collect(),
            _ => entries(vars).into_iter().map(|entry| entry.name).collect(),
        };
        let universe = |domain: &sal_ir::Domain| {
            let size = terms.universe(&trace.rigid, terms.info(domain.element).sort)?;
            Some(crate::trace::Universe { name: domain.name.clone()?, size })
        };
        let indices = system.commands().flat_map(|command| &command.choices).filter(|_| system.family.is_some());
        let indices: rustc_hash::FxHashSet<&VarId> = indices.collect();
        let choices = |state: &sal_ir::State| {
            let own = state.values.iter().filter(|(var, _)| indices.contains(var));
            own.map(|(&var, value)| (var, terms.show_value(value))).collect()
        };
        let labels: FxHashMap<VarId, &String> = system.spelling.labels.iter().map(|(var, it)| (*var, it)).collect();
        let label = |entry: &Compound| Some((entry.name.clone(), labels.get(entry.leaves.first()?)?.to_string()));
        // A run of a derived system also has variables that only its worker knows.
        let own: rustc_hash::FxHashSet<VarId> = system.vars.iter().copied().collect();
        let own_names = |vars: &[VarId]| vars.iter().filter(|var| own.contains(var)).map(name).collect();
        let own_columns = |vars: &[VarId], values: &[f64]| {
            vars.iter().zip(values).filter(|(var, _)| own.contains(var)).map(|(_, &value)| value).collect()
        };
        let flow = |step: &sal_ir::FlowStep| Flow {
            duration: terms.show_value(&Value::Num(step.duration.clone())),
            approximate: step.approximate,
            variables: own_names(&step.vars),
            // JSON has no infinity.
            samples: (step.samples.iter())
                .filter(|(time, values)| values.iter().chain([time]).all(|number| number.is_finite()))
                .map(|(time, values)| Sample { time: *time, values: own_columns(&step.vars, values) })
                .collect(),
            violation: step.violation.as_ref().map(|instant| FlowInstant {
                rounded: own_names(&instant.rounded),
                time: terms.show_value(&Value::Num(instant.time.clone())),
                values: values(&variables, &instant.values),
            }),
        };
        let states = trace.states.iter().map(|state| State {
            values: values(&variables, &state.values),
            commands: Vec::new(),
            flow: state.flow.as_ref().map(flow),
            rounded: own_names(&state.rounded),
        });
        NamedTrace {
            trace: Trace {
                kind,
                reads: Vec::new(),
                loop_to: trace.loop_to,
                loop_commands: Vec::new(),
                starved: Vec::new(),
                ends_in_deadlock: trace.ends_in_deadlock,
                rounds: trace.rounds.as_deref().cloned(),
                constants: values(&constants, &trace.rigid),
                undefined: undefined_values(system, &trace, None),
                inputs: names(&system.inputs),
                locals: names(&system.locals),
                labels: variables.iter().filter_map(label).collect(),
                universes: system.family.iter().flat_map(|family| &family.domains).filter_map(universe).collect(),
                relevant: Vec::new(),
                fails_at: None,
                fails_from: None,
                states: states.collect(),
            },
            choices: trace.states.iter().map(choices).collect(),
            fired: trace.states.into_iter().map(|state| state.fired).collect(),
            loop_fired: trace.loop_fired,
        }
    }
}
