//! Uninterpreted constants, and what their types assume of them.

use rustc_hash::FxHashSet;
use sal_ir::{Constraint, ConstraintKind, Op, Sort, SortKind, Term, VarId, VarKind};
use sal_sema::hir::{Decl, Node};
use sal_sema::{Namespace, Part, Res};

use crate::lowerer::{Lowerer, Result};
use crate::value::{Env, Ty, TyKind, Val};

/// Contexts that instantiate each other may have instances without end.
const MAX_UNUSED_INSTANCES: usize = 1_000;

impl<'db> Lowerer<'db> {
    /// A new unknown that keeps one value of `ty` for the whole run.
    pub fn rigid_value(&mut self, name: &str, ty: &Ty<'db>, env: &Env<'db>, node: Node) -> Result<Val<'db>> {
        let origin = Some(self.origin(env, node));
        let (value, vars) = self.declare(name, ty, VarKind::Rigid, origin)?;
        self.rigid.extend(vars);
        let axioms = self.type_constraints(ty, &value, origin)?;
        axioms.iter().for_each(|axiom| self.take_for_granted(axiom.holds));
        self.axioms.extend(axioms);
        Ok(value)
    }

    /// One unknown cannot stand for a symbol of many instances.
    pub fn require_one_instance(&self, env: &Env<'db>) -> Result<()> {
        if !self.varies(env.instance) {
            return Ok(());
        }
        let name = self.db.name_of(env.decl);
        Err(self.refuse(format_args!("the uninterpreted `{name}` of a context with a variable as an actual")))
    }

    /// The type of the constant without a value that `env` is the declaration of.
    fn uninterpreted_type(&mut self, env: &Env<'db>) -> Result<Ty<'db>> {
        let Decl::Const { params, ty, .. } = &env.body.decl else { return Err(self.refuse("this constant")) };
        let (ty, first_hazard) = (*ty, self.hazards.len());
        let mut ty = self.ty(env, ty)?;
        if !params.is_empty() {
            ty = TyKind::Function(self.binder_type(env, params)?, ty).intern();
        }
        self.reject_faults(first_hazard)?;
        Ok(ty)
    }

    pub fn uninterpreted_constant(&mut self, env: &Env<'db>) -> Result<Val<'db>> {
        self.require_one_instance(env)?;
        let (ty, db) = (self.uninterpreted_type(env)?, self.db);
        // A trace must tell constants of the same name apart.
        let (plain, file) = (db.name_of(env.decl), db.file_of(env.decl));
        let is_hidden = file != self.root && db.member(self.root, Namespace::Const, plain).is_some();
        let context = db.context_name(file).unwrap_or_default();
        let qualified = (1..).map(|number| match number {
            1 => format!("{context}!{plain}"),
            _ => format!("{context}#{number}!{plain}"),
        });
        let mut names = (!is_hidden).then(|| plain.to_owned()).into_iter().chain(qualified);
        let name = names.find(|name| !self.constant_names.contains(name)).expect("there are names without end");
        self.constant_names.insert(name.clone());
        self.rigid_value(&name, &ty, env, Node::Decl)
    }

    /// A constant that nothing uses can still restrict those that are used: `mid: {n: INTEGER | lo < n AND n < hi}`
    /// puts `lo` below `hi`. Adds those of all the instances that the contexts name, so that a verdict does not depend
    /// on which assertions are checked. Returns what they say of themselves alone.
    pub fn add_unused_assumptions(&mut self) -> Vec<Constraint> {
        let (db, terms) = (self.db, self.terms.clone());
        let decls = db.files_used_by(self.root).into_iter().chain([self.root]).flat_map(|file| db.decls(file));
        if !decls.into_iter().any(|&decl| matches!(db.body(decl).decl, Decl::Const { value: None, .. })) {
            return Vec::new();
        }
        let (used_vars, used_axioms) = (self.rigid.len(), self.axioms.len());
        self.reset_steps();
        for instance in 0..self.instances.len() + MAX_UNUSED_INSTANCES {
            let Some(&(file, _)) = self.instances.get(instance) else { break };
            for &decl in db.decls(file).iter().filter(|&&decl| db.broken_dependency(decl).is_none()) {
                // What cannot be lowered is left out, which can only lose a proof.
                let env = self.env(instance, decl);
                self.instantiate_named_contexts(&env);
                _ = self.declare_if_restricted(&env);
            }
        }

        let mut relevant: FxHashSet<VarId> = self.rigid[..used_vars].iter().copied().collect();
        let reads = |axiom: Constraint| (terms.free_vars([axiom.holds]), self.counts_elements(axiom.holds), axiom);
        let mut pending: Vec<_> = self.axioms[used_axioms..].iter().cloned().map(reads).collect();
        self.axioms.truncate(used_axioms);
        while let Some(at) =
            pending.iter().position(|(vars, counts, _)| *counts || vars.iter().any(|var| relevant.contains(var)))
        {
            let (vars, _, axiom) = pending.remove(at);
            relevant.extend(vars);
            self.axioms.push(axiom);
        }
        // Stand-ins for the values of uninterpreted types may be needed yet.
        relevant.extend(self.some_elements.values());
        self.rigid.retain(|var| relevant.contains(var));
        let with_bounds = |(vars, _, axiom): (Vec<VarId>, bool, Constraint)| {
            let bounds = vars.into_iter().map(|var| terms.within_bounds(var, terms.var(var)));
            Constraint { holds: terms.and(bounds.chain([axiom.holds])), ..axiom }
        };
        pending.into_iter().map(with_bounds).collect()
    }

    /// Whether `axiom` may restrict how many elements an uninterpreted type has, which concerns all its values.
    fn counts_elements(&self, axiom: Term) -> bool {
        fn is_uninterpreted(terms: &sal_ir::Terms, sort: Sort) -> bool {
            match *terms.sort_kind(sort) {
                SortKind::Uninterpreted { .. } => true,
                SortKind::Array { index, element } => {
                    is_uninterpreted(terms, index) || is_uninterpreted(terms, element)
                }
                _ => false,
            }
        }
        let terms = &self.terms;
        let compares = |term| *terms.op(term) == Op::Eq && is_uninterpreted(terms, terms.sort(terms.args(term)[0]));
        let binds = |term| matches!(*terms.op(term), Op::Forall(it) | Op::Exists(it) if is_uninterpreted(terms, terms.info(it).sort));
        terms.post_order([axiom]).into_iter().any(|term| compares(term) || binds(term))
    }

    /// Those whose actuals need a variable have no one instance, and fail.
    fn instantiate_named_contexts(&mut self, env: &Env<'db>) {
        if let Decl::Alias(reference) | Decl::Import { context: reference, .. } = env.body.decl
            && let Res::Context(file) = env.checked.res(env.body[reference].name)
        {
            _ = self.referenced(env, reference, file);
        }
        for (name, _) in env.body.names() {
            if let Res::Symbol(symbol, instance) = env.checked.res(name) {
                _ = self.env_of(env, symbol, instance);
            }
        }
    }

    fn declare_if_restricted(&mut self, env: &Env<'db>) -> Result<()> {
        if !matches!(env.body.decl, Decl::Const { value: None, .. }) {
            return Ok(());
        }
        let ty = self.uninterpreted_type(env)?;
        if matches!(ty.bare(), TyKind::Scalar { low: Some(low), high: Some(high), .. } if low > high) {
            let origin = Some(self.origin(env, Node::Decl));
            self.axioms.push(Constraint { holds: Term::FALSE, kind: ConstraintKind::Type, origin });
        } else if self.has_predicate(&ty, &mut Vec::new()) {
            self.constant(env, Part::Whole)?;
        }
        Ok(())
    }

    fn has_predicate(&self, ty: &Ty<'db>, seen: &mut Vec<usize>) -> bool {
        match &ty.kind {
            TyKind::Scalar { .. } => false,
            TyKind::Subtype(..) => true,
            TyKind::Product(_, parts) | TyKind::Row(_, parts) => parts.iter().any(|it| self.has_predicate(it, seen)),
            TyKind::Function(_, element) => self.has_predicate(element, seen),
            TyKind::Data(data) if seen.contains(data) => false,
            &TyKind::Data(data) => {
                seen.push(data);
                self.datatypes[data].payloads.iter().any(|(payload, _)| self.has_predicate(payload, seen))
            }
        }
    }
}
