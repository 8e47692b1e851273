//! Removes quantifiers from linear arithmetic. Z3's incremental solver would only instantiate them, and often give up.

use std::time::{Duration, Instant};

use sal_ir::{Op, Sort, Term, Terms, VarKind};
use z3::ast::Bool;
use z3::{Goal, Tactic};

use crate::formulas::{and, or};

/// For the quantifiers of one solver. Each that is removed earns more, so that many easy ones never use it up.
pub(crate) const FIRST_ALLOWANCE: Duration = Duration::from_secs(1);
const EARNED: Duration = Duration::from_millis(50);
const MOST_TIME: Duration = Duration::from_millis(500);

/// Whether a quantified formula is linear, and quantifies integers only among integers.
pub(crate) fn is_eliminable(terms: &Terms, formula: Term) -> bool {
    let all = terms.post_order([formula]);
    let vars = || all.iter().filter_map(|&term| terms.as_var(term)).map(|(var, _)| terms.info(var));
    let binds_integer = vars().any(|var| var.kind == VarKind::Bound && var.sort == Sort::INT);
    let is_plain = |&term: &Term| {
        (terms.sort(term).is_numeric() || terms.sort(term) == Sort::BOOL)
            && !matches!(terms.op(term), Op::Floor | Op::Mod | Op::IntDiv)
    };
    !terms.is_nonlinear(formula)
        && all.iter().all(is_plain)
        && !(binds_integer && vars().any(|var| var.sort == Sort::REAL))
}

/// An equivalent formula, if Z3 finds one in time.
pub(crate) fn eliminate(formula: &Bool, allowance: &mut Duration) -> Option<Bool> {
    let goal = Goal::new(false, false, false);
    goal.assert(formula);
    let started = Instant::now();
    let applied = Tactic::new("qe2").try_for(MOST_TIME).apply(&goal, None);
    *allowance = allowance.saturating_sub(started.elapsed());
    let cases = applied.ok()?.list_subgoals();
    *allowance = FIRST_ALLOWANCE.min(*allowance + EARNED);
    Some(or(&cases.map(|case| and(&case.get_formulas())).collect::<Vec<_>>()))
}
