//! What a partial operation yields outside its domain: any value of its result type.

use std::rc::Rc;

use sal_ir::{Constraint, ConstraintKind, Exposure, Problem, Term, Undefined, VarId, VarKind};
use sal_sema::hir::{Expr, Node, TypeId};

use crate::lowerer::{Lowerer, MAX_DOMAIN, Result};
use crate::value::{Env, Fun, Outside, Ty, TyKind, Val};
use crate::words::Word;

/// How much of an operation's text names its value in a trace.
const NAME_UP_TO: usize = 60;

impl<'db> Lowerer<'db> {
    /// `value` where it `is_defined`, and elsewhere an unknown of `ty`. Operations share the unknown only if their
    /// `operands` are the same terms.
    pub fn or_undefined(
        &mut self,
        is_defined: Term,
        value: &Val<'db>,
        operands: &[Val<'db>],
        ty: &Ty<'db>,
    ) -> Result<Val<'db>> {
        let mut key = Vec::new();
        operands.iter().for_each(|operand| self.spell_as_written(operand, &mut key));
        self.spell_type(ty, &mut key);
        self.spend(key.len())?;
        let unknown = match self.unknowns.get(&key) {
            Some((unknown, _)) => unknown.clone(),
            None => {
                let unknown = self.unknown(&key, ty)?;
                self.unknowns.insert(key, (unknown.clone(), operands.to_vec()));
                unknown
            }
        };
        self.choose(is_defined, value, &unknown)
    }

    fn unknown(&mut self, operands: &[Word], ty: &Ty<'db>) -> Result<Val<'db>> {
        let (terms, reads) = (self.terms.clone(), self.reads(operands));
        let kind_of = |var: &VarId| terms.info(*var).kind;
        // Where one state has many values of an operand, the unknown is a function of it.
        let ranges_widely = |var: &VarId| match kind_of(var) {
            VarKind::Choice => terms.domain_size(*var).is_none_or(|size| size > MAX_DOMAIN as u64),
            kind => kind == VarKind::Bound,
        };
        let (mut parameters, others): (Vec<VarId>, Vec<VarId>) = reads.vars.into_iter().partition(ranges_widely);
        if reads.sees_state || others.iter().any(|var| self.opening.cells.iter().any(|cell| cell.0 == *var)) {
            let indices = self.opening.enclosing.iter().map(|it| it.0).filter(|it| !parameters.contains(it));
            parameters.extend(indices.collect::<Vec<VarId>>());
        }
        let is_rigid = !reads.sees_state && others.iter().all(|var| kind_of(var) == VarKind::Rigid);
        let curry = |ty, &var: &VarId| TyKind::Function(TyKind::scalar(terms.info(var).sort), ty).intern();
        let ty = parameters.iter().rev().fold(ty.clone(), curry);

        let (name, origin) = (self.operation_name(), Some(self.origin_at(self.place)));
        let kind = if is_rigid { VarKind::Rigid } else { VarKind::State };
        let (value, vars) = self.declare(&name, &ty, kind, origin)?;
        let mut fits = vec![self.beyond_bounds(&ty, &value)?];
        for &var in &vars {
            fits.push(self.stated_fields_of(var)?);
        }
        // The predicate of a type that depends on a parameter cannot be stated outside its binder.
        fits.retain(|&it| !parameters.iter().any(|&var| terms.mentions(it, var)));
        let leaves = vars.into_iter().zip(self.default(&ty)?.leaves()).collect();
        self.undefined.push(Undefined { leaves, fits: terms.and(fits) });
        parameters.iter().try_fold(value, |function, &var| self.apply(&function, &Val::Term(terms.var(var))))
    }

    /// The text of what is being evaluated, and its line.
    fn operation_name(&self) -> String {
        let span = self.span(self.place);
        let text = &self.db.text(span.file)[..usize::from(span.range.end())];
        let (before, own) = text.split_at(span.range.start().into());
        let words = own.lines().flat_map(|line| line.split('%').take(1)).flat_map(str::split_whitespace);
        let name: String = words.collect::<Vec<_>>().join(" ").chars().take(NAME_UP_TO).collect();
        format!("({name} on line {})", before.matches('\n').count() + 1)
    }

    /// Makes the unknowns that can have an effect variables of the system.
    pub fn add_undefined(&mut self, problem: &mut Problem) {
        let system = &mut problem.system;
        for undefined in &self.undefined {
            let Some(&(first, _)) = undefined.leaves.first() else { continue };
            let (vars, constraints) = match self.terms.info(first).kind {
                VarKind::Rigid => (&mut system.rigid, &mut system.axioms),
                _ => (&mut system.vars, &mut system.constraints),
            };
            vars.extend(undefined.leaves.iter().map(|&(var, _)| var));
            let fits = Constraint { holds: undefined.fits, kind: ConstraintKind::Encoding, origin: None };
            constraints.extend((fits.holds != Term::TRUE).then_some(fits));
            system.undefined.push(undefined.clone());
        }
        let idle: Vec<bool> = problem.exposures().into_iter().map(|it| it == Exposure::NEVER).collect();
        problem.drop_undefined(&idle);
    }

    /// The type of the elements of an array that was declared with one of `declared`, and that holds `samples`.
    pub fn element_type(&mut self, declared: &[Ty<'db>], samples: &[Val<'db>]) -> Result<Ty<'db>> {
        if let Some((first, rest)) = declared.split_first()
            && rest.iter().all(|other| self.is_same_type(first, other))
        {
            return Ok(first.clone());
        }
        self.widest_type(samples)
    }

    /// The type that has all `samples` and no predicates.
    fn widest_type(&mut self, samples: &[Val<'db>]) -> Result<Ty<'db>> {
        let terms = self.terms.clone();
        let first = &samples[0];
        // A datatype is known by the sort of its tag, or of the whole if it is recursive.
        if let (Val::Term(_) | Val::Product(None, _), Some(&Val::Term(head))) = (first, first.items().first()) {
            let is_its = |&data: &usize| {
                let data = &self.datatypes[data];
                data.sort == Some(terms.sort(head)) && data.is_recursive == matches!(first, Val::Term(_))
            };
            match (0..self.datatypes.len()).filter(is_its).collect::<Vec<_>>()[..] {
                [] => {}
                [data] => return Ok(TyKind::Data(data).intern()),
                _ => return Err(self.refuse("a read that may lie outside this array, whose type is not declared")),
            }
        }
        Ok(match first {
            &Val::Term(term) => {
                let mut sorts = samples.iter().flat_map(Val::leaves).map(|leaf| terms.sort(leaf));
                TyKind::scalar(sorts.find(|&sort| sort == sal_ir::Sort::REAL).unwrap_or(terms.sort(term)))
            }
            Val::Product(names, items) => {
                let column = |at: usize| samples.iter().map(|it| it.items()[at].clone()).collect::<Vec<_>>();
                let parts = (0..items.len()).map(|at| self.widest_type(&column(at))).collect::<Result<_>>()?;
                TyKind::Product(names.clone(), parts).intern()
            }
            Val::Table(domain, _) => {
                let rows = samples.iter().map(|it| self.tabulate(domain, it)).collect::<Result<Vec<_>>>()?;
                let element = self.widest_type(&rows.concat())?;
                TyKind::Row(domain.clone(), vec![element; domain.values.len()]).intern()
            }
            Val::Fun(_) => {
                let domain = self.domain_type(first)?.ok_or_else(|| self.refuse("a read that may have no value"))?;
                let ((index, _), first_hazard) =
                    (self.declare("i", &domain, VarKind::Bound, None)?, self.hazards.len());
                let results = samples.iter().map(|it| self.apply(it, &index)).collect::<Result<Vec<_>>>()?;
                self.hazards.truncate(first_hazard);
                TyKind::Function(domain, self.widest_type(&results)?).intern()
            }
        })
    }

    /// Tells the array literals in `value` the type that it is declared with.
    pub fn declared_as(&mut self, env: &Env<'db>, ty: TypeId, value: Val<'db>) -> Val<'db> {
        fn has_literal(value: &Val<'_>) -> bool {
            match value {
                Val::Term(_) => false,
                Val::Product(_, items) => items.iter().any(has_literal),
                Val::Table(domain, _) => matches!(&domain.outside, Outside::Any(declared) if declared.is_empty()),
                Val::Fun(fun) => matches!(**fun, Fun::Literal { element: None, .. }),
            }
        }
        // A type that cannot be evaluated leaves the widest, which can only lose a proof.
        match has_literal(&value).then(|| self.ty(env, ty)) {
            Some(Ok(ty)) => typed(&value, &ty),
            _ => value,
        }
    }

    /// An array literal, which unlike a `LAMBDA` has values only on its domain.
    pub fn array_literal(&mut self, env: &Env<'db>, id: sal_sema::hir::ExprId) -> Result<Val<'db>> {
        let Expr::Array { binder, body } = env.body[id] else { return Err(self.refuse("this array")) };
        let rule = Fun::Closure { env: env.clone(), binders: vec![binder], body }.value();
        let domain = self.nested(env, Node::from(id), |this| this.binder_type(env, &[binder]))?;
        Ok(Fun::Literal { rule, domain, element: None }.value())
    }
}

fn typed<'db>(value: &Val<'db>, ty: &Ty<'db>) -> Val<'db> {
    match (value, ty.bare()) {
        (Val::Product(names, items), TyKind::Product(_, parts)) => {
            Val::Product(names.clone(), items.iter().zip(parts).map(|(item, part)| typed(item, part)).collect())
        }
        (Val::Table(domain, items), TyKind::Function(_, element)) if matches!(domain.outside, Outside::Any(_)) => {
            let items: Rc<[Val]> = items.iter().map(|item| typed(item, element)).collect();
            Val::Table(domain.with(Outside::Any(vec![element.clone()])), items)
        }
        (Val::Fun(fun), TyKind::Function(_, element)) if let Fun::Literal { rule, domain, .. } = &**fun => {
            Fun::Literal { rule: rule.clone(), domain: domain.clone(), element: Some(element.clone()) }.value()
        }
        _ => value.clone(),
    }
}
