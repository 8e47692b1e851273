//! Traces as users see them: names, SAL literals and the places of commands.

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::Location;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TraceKind {
    /// A replayed run that violates an assertion.
    Counterexample,
    /// Starts in a state that may be unreachable.
    Induction,
    /// A run of the abstraction of the flows.
    Abstract,
    /// A run of some components, with the others replaced by their lemmas.
    Local,
    /// A run that shows a finding.
    Example,
    Simulation,
}

impl TraceKind {
    /// The heading under which such a trace must be shown.
    pub fn title(self) -> &'static str {
        match self {
            TraceKind::Counterexample => "Counterexample",
            TraceKind::Induction => "Counterexample to induction (not a violation: its first state may be unreachable)",
            TraceKind::Abstract => "Abstract trace (not a violation: the differential equations may not allow it)",
            TraceKind::Local => "Local trace (not a violation: the other components may not allow it)",
            TraceKind::Example => "Example run",
            TraceKind::Simulation => "Simulation",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trace {
    pub kind: TraceKind,
    /// For a lasso, the index of the state that follows the last.
    pub loop_to: Option<usize>,
    /// For a lasso, the commands of the step that closes it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub loop_commands: Vec<Command>,
    /// For a lasso, who is enabled in its loop and never moves there.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub starved: Vec<Starved>,
    /// The last state has no successor, and the violation rests on that.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub ends_in_deadlock: bool,
    /// The variables that the assertion reads, and then those that it reads through definitions.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reads: Vec<String>,
    /// The last steps can be taken for ever, and the violation rests on that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rounds: Option<sal_ir::Rounds>,
    /// The values of uninterpreted constants.
    #[serde(default, skip_serializing_if = "Vec::is_empty", with = "ordered_map")]
    pub constants: Vec<(String, String)>,
    /// What the run takes partial operations to yield outside their domain.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub undefined: Vec<UndefinedValue>,
    /// The names among the states' values that are inputs of the module.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub inputs: Vec<String>,
    /// Likewise, those that are LOCAL.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub locals: Vec<String>,
    /// What people call some of them, such as `left.warm` for the `warm.1` that an assertion would write.
    #[serde(default, skip_serializing_if = "Vec::is_empty", with = "ordered_map")]
    pub labels: Vec<(String, String)>,
    /// How many elements each uninterpreted type has, if the run needs that to be said.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub universes: Vec<Universe>,
    /// The variables and constants on which the failure depends, if that is known.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub relevant: Vec<String>,
    /// The first state after which no continuation can satisfy the assertion.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fails_at: Option<usize>,
    /// The first state of which a `G` demands what the run does not deliver.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fails_from: Option<usize>,
    pub states: Vec<State>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UndefinedValue {
    /// The index of the state in which, or on leaving which, the operation is evaluated.
    pub step: usize,
    /// Such as `(busy[i] on line 12)`, or a leaf of that.
    pub operation: String,
    /// A SAL literal.
    pub value: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Starved {
    /// A component such as `node[1]`, or a command such as `node[1].send`.
    pub name: String,
    /// It is enabled in every state of the loop, and not only in some.
    pub throughout: bool,
}

impl std::fmt::Display for UndefinedValue {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "at step {}, {} has no value and is taken to be {}", self.step, self.operation, self.value)
    }
}

/// Its elements are `Node!1` to `Node!size`, for the name `Node`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Universe {
    pub name: String,
    pub size: u32,
}

impl Trace {
    /// Under its labels and, unless `whole`, with only the relevant variables.
    pub fn for_people(&self, whole: bool) -> Cow<'_, Trace> {
        let relevant: FxHashSet<&String> = self.relevant.iter().filter(|_| !whole).collect();
        if self.labels.is_empty() && relevant.is_empty() {
            return Cow::Borrowed(self);
        }
        let labels: FxHashMap<&String, &String> = self.labels.iter().map(|(name, label)| (name, label)).collect();
        let label = |name: &mut String| labels.get(name).copied().into_iter().for_each(|it| name.clone_from(it));
        let restate = |values: &mut Vec<(String, String)>| {
            values.retain(|(name, _)| relevant.is_empty() || relevant.contains(name));
            values.iter_mut().for_each(|(name, _)| label(name));
        };
        let mut trace = Trace { labels: Vec::new(), relevant: Vec::new(), ..self.clone() };
        restate(&mut trace.constants);
        trace.inputs.iter_mut().chain(&mut trace.locals).chain(&mut trace.reads).for_each(label);
        for state in &mut trace.states {
            restate(&mut state.values);
            state.rounded.iter_mut().for_each(label);
            if let Some(flow) = &mut state.flow {
                flow.variables.iter_mut().for_each(label);
                flow.violation.iter_mut().flat_map(|instant| &mut instant.rounded).for_each(label);
                flow.violation.iter_mut().for_each(|instant| restate(&mut instant.values));
            }
        }
        Cow::Owned(trace)
    }

    /// A sentence for each way in which a lasso is unfair.
    pub fn unfairness(&self) -> Vec<String> {
        let kinds = [
            (true, "throughout", "`fair` excludes"),
            (false, "again and again", "weak fairness allows and `strongly-fair` excludes"),
        ];
        let sentence = |(throughout, when, remedy)| {
            let names = self.starved.iter().filter(|it| it.throughout == throughout);
            let names: Vec<String> = names.map(|it| format!("`{}`", it.name)).collect();
            let (is, moves) = if names.len() == 1 { ("is", "moves") } else { ("are", "move") };
            let all = Some(names.join(", ")).filter(|all| !all.is_empty())?;
            Some(format!("in the loop, {all} {is} enabled {when} and never {moves}, which {remedy}"))
        };
        kinds.into_iter().filter_map(sentence).collect()
    }

    /// The state to mark, and a sentence that says why.
    pub fn breach(&self) -> Option<(usize, String)> {
        Some(match (self.fails_at, self.fails_from) {
            _ if self.violation().is_some() => return None,
            (Some(at), Some(from)) if from < at => {
                (at, format!("the assertion fails at step {at}, by what it demands at step {from}"))
            }
            (Some(at), _) => (at, format!("the assertion fails at step {at}")),
            (None, Some(from)) => (from, format!("what the assertion demands at step {from} never comes about")),
            (None, None) => return None,
        })
    }

    /// The instant of the last flow at which the assertion fails, if it does not fail in a state.
    pub fn violation(&self) -> Option<&FlowInstant> {
        self.states.last()?.flow.as_ref()?.violation.as_ref()
    }

    /// How a run goes on that never repeats a state.
    pub fn sequel(&self) -> Option<String> {
        let (sal_ir::Rounds { from, within }, last) = (self.rounds.as_ref()?, self.states.len() - 1);
        let steps = if from + 1 == last {
            format!("step {last} repeats")
        } else {
            format!("steps {} to {last} repeat", from + 1)
        };
        let start =
            if within.is_empty() { String::new() } else { format!(", each time from {}", within.join(" AND ")) };
        Some(format!("then {steps} forever with new values{start}"))
    }

    /// Such as `in 3 steps` or `in the initial state`.
    pub fn length_in_words(&self) -> String {
        match (self.states.len().saturating_sub(1), self.loop_to) {
            _ if self.rounds.is_some() => "on a run that never ends".to_owned(),
            (0, Some(_)) => "on a lasso of 1 state".to_owned(),
            (steps, Some(_)) => format!("on a lasso of {} states", steps + 1),
            (0, None) => "in an initial state".to_owned(),
            (steps, None) if self.violation().is_some() => format!("during the flow of step {steps}"),
            (1, None) => "in 1 step".to_owned(),
            (steps, None) => format!("in {steps} steps"),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct State {
    /// Each leaf of each variable, such as `pc[1]`, and its value as a SAL literal.
    #[serde(with = "ordered_map")]
    pub values: Vec<(String, String)>,
    /// The commands of the step that led here.
    pub commands: Vec<Command>,
    /// Set when that step was a flow.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub flow: Option<Flow>,
    /// The names whose values are only points within validated enclosures.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rounded: Vec<String>,
}

/// A guarded command that fired, or the move of a component that has none.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Command {
    pub label: Option<String>,
    #[serde(flatten)]
    pub location: Location,
    /// The instance of the base module, such as `process[2]`.
    pub module: String,
    /// The values of a multi-command's indices, such as `i = 2`.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub indices: String,
    #[serde(default, rename = "else", skip_serializing_if = "std::ops::Not::not")]
    pub is_else: bool,
    /// The component has no guarded commands, and the place is that of its module.
    #[serde(default, rename = "implicit", skip_serializing_if = "std::ops::Not::not")]
    pub is_implicit: bool,
}

impl Command {
    /// Such as `process[2].enter (i = 2)`, or `process[2] line 14` for a command with no label.
    pub fn title(&self) -> String {
        let (separator, name) = match &self.label {
            Some(label) => (".", label.clone()),
            None if self.is_implicit => return self.module.clone(),
            None if self.is_else => (" ", "ELSE".to_owned()),
            None => (" ", format!("line {}", self.location.line)),
        };
        let name = if self.module.is_empty() { name } else { format!("{}{separator}{name}", self.module) };
        if self.indices.is_empty() { name } else { format!("{name} ({})", self.indices) }
    }
}

/// A stretch of continuous time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Flow {
    /// A SAL literal.
    pub duration: String,
    /// The duration and the state after it are points within validated enclosures, not exact.
    pub approximate: bool,
    pub variables: Vec<String>,
    pub samples: Vec<Sample>,
    /// The instant that breaks the invariant, if no state of the trace does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub violation: Option<FlowInstant>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FlowInstant {
    /// Since the flow began, as a SAL literal.
    pub time: String,
    /// As in [`State::rounded`].
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rounded: Vec<String>,
    #[serde(with = "ordered_map")]
    pub values: Vec<(String, String)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sample {
    /// Since the flow began.
    pub time: f64,
    /// One for each of [`Flow::variables`].
    pub values: Vec<f64>,
}

/// The number that a SAL literal such as `-3/4` or `0.5` stands for, roughly, for plots.
pub fn approximate(literal: &str) -> Option<f64> {
    sal_settings::parse_rational(literal).map(|number| number.to_f64().value())
}

/// Pairs as a JSON object that keeps their order.
pub(crate) mod ordered_map {
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};
    use serde_json::{Map, Value};

    pub fn serialize<S: Serializer>(pairs: &[(String, String)], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(pairs.iter().map(|(name, value)| (name, value)))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<(String, String)>, D::Error> {
        let pair = |(name, value)| match value {
            Value::String(value) => Ok((name, value)),
            _ => Err(D::Error::custom("a value must be a string")),
        };
        Map::deserialize(deserializer)?.into_iter().map(pair).collect()
    }
}
