//! Uninterpreted constants, and what their types assume of them.

use rustc_hash::FxHashSet;
use sal_ir::{VarId, VarKind};
use sal_sema::hir::{Decl, Node};
use sal_sema::{DeclId, Part};

use crate::env::{Actual, Env, InstanceId};
use crate::lowerer::{Lowerer, Result};
use crate::value::{Ty, TyKind, Val};

impl<'db> Lowerer<'db> {
    /// A new unknown that keeps one value of `ty` for the whole run.
    pub fn rigid_value(&mut self, name: &str, ty: &Ty<'db>, env: &Env<'db>, node: Node) -> Result<Val<'db>> {
        if self.has_varying_actuals(env.instance) {
            return Err(
                self.refuse(format_args!("the uninterpreted `{name}` of a context with a variable as an actual"))
            );
        }
        let origin = Some(self.origin(env, node));
        let (value, vars) = self.declare(name, ty, VarKind::Rigid, origin)?;
        self.rigid.extend(vars);
        let axioms = self.type_constraints(ty, &value, origin)?;
        axioms.iter().for_each(|axiom| self.take_for_granted(axiom.holds));
        self.axioms.extend(axioms);
        Ok(value)
    }

    fn has_varying_actuals(&self, instance: InstanceId) -> bool {
        let leaves = self.instances[instance].1.iter().flat_map(|actual| match actual {
            Actual::Value(value) => value.leaves(),
            Actual::Type(_) => Vec::new(),
        });
        let mut vars = self.terms.post_order(leaves).into_iter().filter_map(|term| self.terms.as_var(term));
        vars.any(|(var, _)| self.terms.info(var).kind != VarKind::Rigid)
    }

    /// A constant that nothing uses can still restrict those that are used: `mid: {n: INTEGER | lo < n AND n < hi}`
    /// puts `lo` below `hi`. Adds such scalars, so that a verdict does not depend on which assertions are checked.
    pub fn add_unused_assumptions(&mut self) {
        if self.rigid.is_empty() || self.generic_indices.is_some() {
            return;
        }
        let (used_vars, used_axioms) = (self.rigid.len(), self.axioms.len());
        self.reset_steps();
        for instance in 0..self.instances.len() {
            for &decl in self.db.decls(self.instances[instance].0) {
                // One that cannot be lowered is left out, which can only lose a proof.
                _ = self.declare_if_restricted(instance, decl);
            }
        }
        let mut relevant: FxHashSet<VarId> = self.rigid[..used_vars].iter().copied().collect();
        let mut pending = self.axioms.split_off(used_axioms);
        let reads = |axiom: &sal_ir::Constraint| self.terms.free_vars([axiom.holds]);
        while let Some(at) = pending.iter().position(|axiom| reads(axiom).iter().any(|var| relevant.contains(var))) {
            relevant.extend(reads(&pending[at]));
            self.axioms.push(pending.remove(at));
        }
        self.rigid.retain(|var| relevant.contains(var));
    }

    fn declare_if_restricted(&mut self, instance: InstanceId, decl: DeclId) -> Result<()> {
        let env = self.env(instance, decl);
        if let Decl::Const { params, ty, value: None } = &env.body.decl
            && params.is_empty()
            && self.db.broken_dependency(decl).is_none()
        {
            let ty = self.ty(&env, *ty)?;
            if matches!((&ty.kind, ty.bare()), (TyKind::Subtype(..), TyKind::Scalar { .. })) {
                self.constant(&env, Part::Whole)?;
            }
        }
        Ok(())
    }
}
