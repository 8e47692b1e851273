//! Removes quantifiers from linear arithmetic. Z3's incremental solver would only instantiate them, and often give up.

use sal_ir::{Op, Sort, Term, Terms, VarKind};
use z3_sys::Z3_ast;

use crate::context::{Context, make, z3};

const MOST_MILLISECONDS: u32 = 500;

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
pub(crate) fn eliminate(context: &Context, formula: Z3_ast) -> Option<Z3_ast> {
    let name = c"qe2".as_ptr();
    let unlimited = z3!(context, Z3_mk_tactic, name)?;
    z3!(context, Z3_tactic_inc_ref, unlimited);
    let tactic = context.expect(z3!(context, Z3_tactic_try_for, unlimited, MOST_MILLISECONDS));
    z3!(context, Z3_tactic_inc_ref, tactic);
    let goal = context.expect(z3!(context, Z3_mk_goal, false, false, false));
    z3!(context, Z3_goal_inc_ref, goal);
    z3!(context, Z3_goal_assert, goal, formula);
    let equivalent = z3!(context, Z3_tactic_apply, tactic, goal).map(|result| {
        z3!(context, Z3_apply_result_inc_ref, result);
        let case = |at: u32| {
            let case = context.expect(z3!(context, Z3_apply_result_get_subgoal, result, at));
            z3!(context, Z3_goal_inc_ref, case);
            let parts: Vec<Z3_ast> =
                (0..z3!(context, Z3_goal_size, case)).map(|at| make!(context, Z3_goal_formula, case, at)).collect();
            z3!(context, Z3_goal_dec_ref, case);
            context.and(&parts)
        };
        let cases: Vec<Z3_ast> = (0..z3!(context, Z3_apply_result_get_num_subgoals, result)).map(case).collect();
        z3!(context, Z3_apply_result_dec_ref, result);
        context.or(&cases)
    });
    z3!(context, Z3_goal_dec_ref, goal);
    [tactic, unlimited].into_iter().for_each(|tactic| z3!(context, Z3_tactic_dec_ref, tactic));
    equivalent
}
