//! Notes when each branch of a conditional or a guard is taken, for test generation.
//!
//! Branches travel with the hazards, which gather the conditions on the way to them through calls and quantifiers.

use sal_ir::{Occasion, Site, Term};
use sal_sema::hir::{BinaryOp, Expr, ExprId, UnaryOp};
use sal_sema::{Builtin, Res};

use crate::lowerer::{Concern, Hazard, Lowerer, Result};
use crate::value::Env;
use crate::{Branch, Way};

impl<'db> Lowerer<'db> {
    pub fn note_branch(&mut self, env: &Env<'db>, id: ExprId, way: Way, condition: Term) {
        if self.branches.is_some() {
            let (kind, place) = (Concern::Branch(way), (env.decl, id.into()));
            self.hazards.push(Hazard { kind, place, condition, is_fault: false });
        }
    }

    /// Notes both outcomes of each condition in a guard, read from left to right until the guard is settled.
    pub fn note_conditions(&mut self, env: &Env<'db>, guard: ExprId) -> Result<()> {
        if self.branches.is_some() {
            self.conditions(env, guard, Term::TRUE)?;
        }
        Ok(())
    }

    /// Returns the value of `id` wherever it is `reached`. A condition on the module's own next values restricts the
    /// outcome of a step and decides nothing, so it has no value here.
    fn conditions(&mut self, env: &Env<'db>, id: ExprId, reached: Term) -> Result<Option<Term>> {
        let terms = self.terms.clone();
        self.nested(env, id, |this| match env.body[id] {
            Expr::Unary { op: UnaryOp::Not, operand } => {
                Ok(this.conditions(env, operand, reached)?.map(|it| terms.not(it)))
            }
            Expr::Binary { op: op @ (BinaryOp::And | BinaryOp::Or | BinaryOp::Implies), lhs, rhs } => {
                let left = this.conditions(env, lhs, reached)?;
                let is_open = left.map_or(Term::TRUE, |left| if op == BinaryOp::Or { terms.not(left) } else { left });
                let right = this.conditions(env, rhs, terms.and([reached, is_open]))?;
                Ok(match op {
                    BinaryOp::And => left.or(right).map(|_| terms.and(left.into_iter().chain(right))),
                    _ => left.and(right).map(|right| terms.implies(is_open, right)),
                })
            }
            Expr::Name(ref path)
                if let Res::Builtin(it @ (Builtin::True | Builtin::False)) = env.checked.res(path.name) =>
            {
                Ok(Some(terms.bool(it == Builtin::True)))
            }
            _ => {
                let first_hazard = this.hazards.len();
                let holds = if reached == Term::FALSE { reached } else { this.scalar(env, id)? };
                this.hazards.truncate(first_hazard);
                if terms.timed_vars([holds]).iter().any(|(var, step)| *step > 0 && this.own_vars.contains(var)) {
                    return Ok(None);
                }
                this.note_branch(env, id, Way::True, terms.and([reached, holds]));
                this.note_branch(env, id, Way::False, terms.and([reached, terms.not(holds)]));
                Ok(Some(holds))
            }
        })
    }

    /// Takes the pending branches, which belong to `base`. Without one, they are dropped.
    pub fn collect_branches(&mut self, occasion: Occasion, base: Option<usize>) {
        let pending: Vec<Hazard> = self.hazards.extract_if(.., |it| it.is_branch()).collect();
        for Hazard { kind, place, condition, .. } in pending {
            if let Concern::Branch(way) = kind
                && let Some(base) = base
                && !self.db.is_library(self.db.file_of(place.0))
            {
                let origin = self.origin_at(place);
                let branch = Branch { origin, way, base, site: Site { occasion, condition } };
                self.branches.get_or_insert_default().push(branch);
            }
        }
    }
}
