//! The values of defined variables, however their definitions are written.

use rustc_hash::FxHashMap;
use sal_ir::{ConstraintKind, Rational, Sort, System, Term, Terms, VarId};

use crate::arithmetic::{implies, values, with_value};
use crate::logic::{Atom, Comparison};

/// Each defined variable that the others determine, with its value over those that are left.
pub fn solved(system: &System) -> FxHashMap<VarId, Term> {
    let (terms, mut solved) = (&system.terms, system.expanded_definitions());
    let constraints = system.constraints.iter().filter(|constraint| constraint.kind == ConstraintKind::Definition);
    let all = terms.and(constraints.map(|constraint| constraint.holds));
    let mut all = terms.substitute(all, |var, _| solved.get(&var).copied());
    for &var in system.process.bases().iter().flat_map(|base| &base.defined) {
        let mut own = terms.conjuncts(all);
        own.retain(|&conjunct| terms.mentions(conjunct, var));
        let equation = own.iter().find_map(|&conjunct| by_equation(terms, var, conjunct));
        if let Some(value) = equation.or_else(|| by_cases(terms, var, terms.and(own))) {
            solved.values_mut().chain([&mut all]).for_each(|term| *term = with_value(terms, *term, var, value));
            solved.insert(var, value);
        }
    }
    solved
}

fn by_equation(terms: &Terms, var: VarId, equation: Term) -> Option<Term> {
    let (sort, unknown) = (terms.info(var).sort, terms.var(var));
    let value = match (Atom::of(terms, equation), terms.args(equation)) {
        (Some(Atom { form, comparison: Comparison::Equal }), _) => {
            terms.sub(unknown, terms.scale(&(Rational::ONE / form.parts.get(&unknown)?), form.to_term(terms)))
        }
        (None, &[value, other] | &[other, value]) if other == unknown && terms.eq(unknown, value) == equation => value,
        _ => return None,
    };
    (!terms.mentions(value, var) && (sort == Sort::REAL || terms.sort(value) == sort)).then_some(value)
}

/// For a variable with few values, of which `constraint` never allows two.
fn by_cases(terms: &Terms, var: VarId, constraint: Term) -> Option<Term> {
    let mut cases = values(terms, var)?.into_iter().map(|value| (with_value(terms, constraint, var, value), value));
    let (mut earlier, mut table) = cases.next()?;
    for (condition, value) in cases {
        implies(terms, condition, terms.not(earlier))?.then_some(())?;
        (earlier, table) = (terms.or([earlier, condition]), terms.ite(condition, value, table));
    }
    Some(table)
}
