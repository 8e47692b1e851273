//! The fragments of the temporal logics that SAL's bounded checkers tell apart.

use rustc_hash::FxHashSet;
use sal_ir::normal_form::Formulas;
use sal_ir::{Op, Temporal, Term, Terms};

/// A formula's temporal parts, each with whether it stands under an even number of negations. A part of an
/// equivalence or of a condition comes with both.
fn signed_parts(terms: &Terms, formula: Term) -> FxHashSet<(Term, bool)> {
    let (mut parts, mut pending) = (FxHashSet::default(), vec![(formula, true)]);
    while let Some((part, positive)) = pending.pop() {
        if terms.is_temporal(part) && parts.insert((part, positive)) {
            let signs: &[bool] = match terms.op(part) {
                Op::Not => &[!positive],
                Op::And | Op::Or | Op::Temporal(_) => &[positive],
                _ => &[true, false],
            };
            pending.extend(terms.args(part).iter().flat_map(|&arg| signs.iter().map(move |&sign| (arg, sign))));
        }
    }
    parts
}

/// Whether an LTL formula promises nothing for an unbounded future.
pub(super) fn is_safety(terms: &Terms, formula: Term) -> bool {
    Formulas::negating(terms, formula).is_some_and(|(formulas, negation)| formulas.needs_only_a_prefix(negation))
}

/// The LTL formula that says the same as a CTL formula, where dropping each `A` gives one. LTL stays as it is.
pub(crate) fn as_ltl(terms: &Terms, formula: Term) -> Option<Term> {
    if !terms.has_ctl(formula) {
        return Some(formula);
    }
    let temporal_operands = |part| terms.args(part).iter().filter(|&&arg| terms.is_temporal(arg)).count();
    let is_linear = |(part, positive): (Term, bool)| match terms.op(part) {
        Op::Temporal(Temporal::AG | Temporal::AX) => positive,
        Op::Temporal(Temporal::AF) => positive && temporal_operands(part) == 0,
        Op::And => positive || temporal_operands(part) == 1,
        Op::Or => !positive || temporal_operands(part) == 1,
        Op::Not => true,
        _ => false,
    };
    signed_parts(terms, formula).into_iter().all(is_linear).then(|| {
        terms.rewrite(formula, &mut Default::default(), |part| match terms.op(part) {
            Op::Temporal(Temporal::AG) => terms.temporal(Temporal::G, terms.args(part)),
            Op::Temporal(Temporal::AX) => terms.temporal(Temporal::X, terms.args(part)),
            Op::Temporal(Temporal::AF) => terms.temporal(Temporal::F, terms.args(part)),
            _ => part,
        })
    })
}
