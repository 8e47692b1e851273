//! The situations whose being reachable, or not, tells that a proof may be hollow.

use std::collections::BTreeMap;

use sal_ir::{FindingKind, HazardKind, Origin, Problem, System, Term};

pub(super) struct Situation {
    pub kind: FindingKind,
    pub goal: Option<usize>,
    pub origin: Option<Origin>,
    pub message: String,
    /// Over a state or a step. Choice variables stand for any value.
    pub condition: Term,
    pub is_initial: bool,
}

impl Situation {
    fn new(kind: FindingKind, origin: Option<Origin>, message: impl Into<String>, condition: Term) -> Situation {
        Situation { kind, goal: None, origin, message: message.into(), condition, is_initial: false }
    }

    /// Whether the user should hear if it never arises, rather than if it does.
    pub fn is_expected(&self) -> bool {
        matches!(self.kind, FindingKind::UnreachablePremise | FindingKind::DeadCommand)
    }
}

pub(super) fn premises(problem: &Problem) -> Vec<Situation> {
    let mut situations = Vec::new();
    for (index, goal) in problem.goals.iter().enumerate() {
        situations.extend(goal.hazards.iter().map(|it| Situation { goal: Some(index), ..partial_operation(it) }));
        for &(premise, origin) in &goal.premises {
            let message =
                format!("this premise of `{}` is never true, so its conclusion is never put to the test", goal.name);
            situations.push(Situation {
                goal: Some(index),
                ..Situation::new(FindingKind::UnreachablePremise, origin, message, premise)
            });
        }
    }
    situations
}

/// What concerns the module whatever is asserted of it. The instances of one piece of text make one situation.
pub(super) fn of_module(system: &System) -> Vec<Situation> {
    let terms = &system.terms;
    let mut all = Vec::new();
    for base in system.process.bases() {
        for command in base.commands.iter().filter(|command| command.flow.is_none()) {
            // An ELSE that never fires is there on purpose.
            if command.origin.is_some() && !command.is_else {
                let name =
                    command.label.as_ref().map_or("this command".to_owned(), |label| format!("the command `{label}`"));
                let message = format!("{name} can never fire");
                all.push(Situation::new(
                    FindingKind::DeadCommand,
                    command.origin,
                    message,
                    command.relation(base, terms),
                ));
            }
        }
    }
    all.extend(system.hazards.iter().map(partial_operation));
    let mut instances: BTreeMap<_, Vec<Situation>> = BTreeMap::new();
    all.into_iter().for_each(|it| instances.entry((it.origin, it.kind as u8, it.is_initial)).or_default().push(it));
    let merge = |mut same: Vec<Situation>| Situation {
        condition: terms.or(same.iter().map(|it| it.condition)),
        ..same.swap_remove(0)
    };
    instances.into_values().map(merge).collect()
}

fn partial_operation(hazard: &sal_ir::Hazard) -> Situation {
    let (kind, message) = match hazard.kind {
        HazardKind::IndexOutOfRange => (FindingKind::IndexOutOfRange, "this index can be out of range"),
        HazardKind::DivisionByZero => (FindingKind::DivisionByZero, "this can divide by zero"),
        HazardKind::WrongConstructor => {
            (FindingKind::WrongConstructor, "this accessor can meet a value of another constructor")
        }
    };
    Situation { is_initial: hazard.initial, ..Situation::new(kind, hazard.origin, message, hazard.condition) }
}
