//! The situations whose being reachable, or not, tells that a proof may be hollow.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use sal_ir::{Base, Command, ConstraintKind, FindingKind, HazardKind, Origin, Problem, System, Term, VarId};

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
            all.extend(lost_step(system, base, command));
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

/// That the guard holds, but what the command assigns is outside its type.
fn lost_step(system: &System, base: &Base, command: &Command) -> Option<Situation> {
    let terms = &system.terms;
    let written = command.writes();
    let bounds = written.iter().map(|&var| terms.within_bounds(var, terms.var(var)));
    let types = system.constraints.iter().filter(|it| it.kind == ConstraintKind::Type).map(|it| it.holds);
    let types = types.filter(|&holds| terms.free_vars([holds]).iter().any(|var| written.binary_search(var).is_ok()));

    let kept = command.kept(base).into_iter().map(|var| (var, terms.var(var)));
    let next: FxHashMap<VarId, Term> = kept.chain(command.updates.iter().copied()).collect();
    // `None` if it depends on another module's move, or on a free choice of this one.
    let from_before = |term: Term| {
        let once = |&term: &Term| {
            Some(terms.substitute(term, |var, step| next.get(&var).copied().filter(|_| step == 1)))
                .filter(|&it| it != term)
        };
        std::iter::successors(Some(term), once).take(command.updates.len() + 2).find(|&term| !terms.has_next(term))
    };
    let demands = bounds.chain(types).filter_map(|holds| from_before(terms.shift(holds, 1)));
    let choices = command.choices.iter().map(|&var| terms.within_bounds(var, terms.var(var)));
    let condition = terms.and(choices.chain([from_before(command.guard)?, terms.not(terms.and(demands))]));
    let message = "a step is lost here, because a value would leave its type";
    (condition != Term::FALSE)
        .then(|| Situation::new(FindingKind::LostStep, command.origin.or(base.origin), message, condition))
}
