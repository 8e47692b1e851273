//! Formulas that hold whatever values the variables have, by induction on the value of one.

use crate::{Constraint, ConstraintKind, SortKind, System, Term, Terms};

/// That `formula` fails though it holds of each part of the variable `on`. If that cannot be, it always holds.
/// `None` unless `on` is a variable of a recursive datatype.
pub fn least_failure(terms: &Terms, formula: Term, on: Term) -> Option<Term> {
    let (SortKind::Datatype { constructors, .. }, (var, 0)) = (terms.sort_kind(terms.sort(on)), terms.as_var(on)?)
    else {
        return None;
    };
    let mut conjuncts = vec![terms.not(formula)];
    for (own, constructor) in constructors.iter().zip(0..) {
        for (_, field) in own.fields.iter().zip(0..).filter(|((_, sort), _)| sort.is_none()) {
            let part = terms.field(constructor, field, on);
            let of_part = terms.substitute(formula, |other, _| (other == var).then_some(part));
            conjuncts.push(terms.implies(terms.is(constructor, on), of_part));
        }
    }
    Some(terms.and(conjuncts))
}

/// The same system, if the `facts` always hold.
pub fn knowing(system: &System, facts: impl Iterator<Item = Term>) -> System {
    let mut system = system.clone();
    system.constraints.extend(facts.map(|holds| Constraint { holds, kind: ConstraintKind::Encoding, origin: None }));
    system
}
