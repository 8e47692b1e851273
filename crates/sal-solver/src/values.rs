//! The value of a term, for the solvers that give only those of variables.

use sal_ir::{Assignment, Evaluator, Term, Terms, Value, VarId};

pub(crate) fn evaluate(
    terms: &Terms,
    term: Term,
    shift: u32,
    variable: impl Fn(VarId, u32) -> Option<Value>,
) -> Option<Value> {
    if let Some((var, step)) = terms.as_var(term) {
        return variable(var, step + shift);
    }
    let none = Assignment::new();
    let mut values = Evaluator::new(terms, &none, &[]);
    for (var, step) in terms.timed_vars([term]) {
        values.bind(var, step, variable(var, step + shift)?);
    }
    values.value(term).ok()
}

/// For a variable that no formula mentions.
pub(crate) fn unconstrained(terms: &Terms, var: VarId) -> Option<Value> {
    let info = terms.info(var);
    let bound = info.low.as_ref().or(info.high.as_ref());
    bound.map(|bound| Value::Num(bound.clone().into())).or_else(|| terms.any_value(info.sort))
}
