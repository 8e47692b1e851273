//! The checks that concern a module whatever is asserted of it.

use std::collections::BTreeMap;

use sal_ir::{FindingKind, Goal, Hazard, HazardKind, System, Term, Terms};

use super::check::{Check, Stage, Test};

/// The instances of one command make one check. An ELSE that never fires is there on purpose.
pub(super) fn commands(system: &System) -> Vec<Check> {
    let (terms, mut instances) = (&system.terms, BTreeMap::<_, (_, Vec<Term>)>::new());
    for base in system.process.bases() {
        for command in base.commands.iter().filter(|it| it.flow.is_none() && it.origin.is_some() && !it.is_else) {
            instances
                .entry(command.origin)
                .or_insert((&command.label, Vec::new()))
                .1
                .push(command.relation(base, terms));
        }
    }
    let checks = instances.into_iter().map(|(origin, (label, steps))| {
        let name = label.as_ref().map_or("this command".to_owned(), |label| format!("the command `{label}`"));
        Check::absence(FindingKind::DeadCommand, format!("{name} can never fire"), Test::Never(terms.or(steps)))
            .at(origin)
    });
    checks.collect()
}

/// The instances of one operation make one check.
pub(super) fn partial_operations(terms: &Terms, hazards: &[Hazard]) -> Vec<Check> {
    let mut instances: BTreeMap<_, Vec<&Hazard>> = BTreeMap::new();
    hazards.iter().for_each(|it| instances.entry((it.origin, it.kind as u8, it.initial)).or_default().push(it));
    let check = |same: Vec<&Hazard>| {
        let (kind, text) = match same[0].kind {
            HazardKind::IndexOutOfRange => (FindingKind::IndexOutOfRange, "this index can be out of range"),
            HazardKind::DivisionByZero => (FindingKind::DivisionByZero, "this can divide by zero"),
            HazardKind::WrongConstructor => {
                (FindingKind::WrongConstructor, "this accessor can meet a value of another constructor")
            }
        };
        let condition = terms.or(same.iter().map(|it| it.condition));
        let test = if same[0].initial { Test::NotAtFirst(condition) } else { Test::Never(condition) };
        Check::fault(kind, text, test).at(same[0].origin)
    };
    instances.into_values().map(check).collect()
}

/// `stays` is one of [`sal_ir::Lenient::type_goals`].
pub(super) fn loss(terms: &Terms, stays: &Goal) -> Check {
    let fits = stays.claim.invariant_part(terms);
    let var = terms.free_vars([fits]).first().map(|&var| terms.info(var));
    let name = var.map_or("a variable".to_owned(), |var| format!("`{}`", var.name.split('[').next().unwrap_or("")));
    let text = format!("a step is lost because {name} would leave its type");
    let check = Check::fault(FindingKind::LostStep, text, Test::Never(terms.not(fits)));
    Check { stage: Stage::Lenient, ..check.at(var.and_then(|var| var.origin)) }
}
