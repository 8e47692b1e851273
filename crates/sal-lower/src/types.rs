//! Evaluates types.

use sal_ir::{IBig, Linear, Op, Rational, Sort, SortKind, Term, Var, VarKind};
use sal_sema::hir::{BinderId, Decl, Type, TypeDef, TypeId};
use sal_sema::{BuiltinType, Res};

use crate::lowerer::{Lowerer, Result};
use crate::value::{Actual, Brand, Datatype, Env, Fun, Ty, TyKind, Val, record_type};

impl<'db> Lowerer<'db> {
    pub fn ty(&mut self, env: &Env<'db>, id: TypeId) -> Result<Ty<'db>> {
        self.nested(env, id, |this| this.ty_here(env, id))
    }

    fn ty_here(&mut self, env: &Env<'db>, id: TypeId) -> Result<Ty<'db>> {
        Ok(match &env.body[id] {
            Type::Name(path) => match env.checked.res(path.name) {
                Res::BuiltinType(builtin) => self.builtin_type(builtin),
                Res::Param(index) if let Actual::Type(ty) = &self.instances[env.instance].1[index as usize] => {
                    ty.clone()
                }
                Res::Symbol(symbol, instance) => {
                    let env = self.env_of(env, symbol, instance)?;
                    self.declared_type(&env)?
                }
                _ => return Err(self.refuse("this type")),
            },
            Type::Range { low, high } => {
                let bounds = Fun::Between(Some(self.scalar(env, *low)?), Some(self.scalar(env, *high)?));
                self.subtype(TyKind::scalar(Sort::INT), bounds.value())?
            }
            Type::Subtype { binder, predicate } => {
                let base = self.binder_type(env, &[*binder])?;
                self.subtype(base, Fun::Closure { env: env.clone(), binders: vec![*binder], body: *predicate }.value())?
            }
            Type::Tuple(parts) => {
                TyKind::Product(None, parts.iter().map(|&it| self.ty(env, it)).collect::<Result<_>>()?).intern()
            }
            Type::Function { domain, codomain: element } | Type::Array { index: domain, element } => {
                TyKind::Function(self.ty(env, *domain)?, self.ty(env, *element)?).intern()
            }
            Type::Record(fields) => {
                let field = |&it: &BinderId| Ok((env.body.binder_name(it).clone(), self.binder_type(env, &[it])?));
                record_type(fields.iter().map(field).collect::<Result<_>>()?)
            }
            Type::State(module) => self.shape(env, *module)?.state_type(),
            Type::Missing => return Err(self.refuse("an incomplete type")),
        })
    }

    /// The type of one binder, or the tuple of those of several.
    pub fn binder_type(&mut self, env: &Env<'db>, binders: &[BinderId]) -> Result<Ty<'db>> {
        let mut types: Vec<Ty<'db>> = binders.iter().map(|&it| self.ty(env, env.body[it].ty)).collect::<Result<_>>()?;
        Ok(if types.len() == 1 { types.remove(0) } else { TyKind::Product(None, types).intern() })
    }

    fn builtin_type(&self, builtin: BuiltinType) -> Ty<'db> {
        let from = |low: u8| TyKind::integers(Some(low.into()), None);
        let character = || TyKind::integers(Some(IBig::ZERO), Some(255.into()));
        match builtin {
            BuiltinType::Boolean => TyKind::scalar(Sort::BOOL),
            BuiltinType::Number | BuiltinType::Real => TyKind::scalar(Sort::REAL),
            BuiltinType::NonzeroReal => TyKind::Subtype(TyKind::scalar(Sort::REAL), Fun::Nonzero.value()).intern(),
            BuiltinType::Integer => TyKind::scalar(Sort::INT),
            BuiltinType::NonzeroInteger => TyKind::Subtype(TyKind::scalar(Sort::INT), Fun::Nonzero.value()).intern(),
            BuiltinType::Natural => from(0),
            BuiltinType::NonzeroNatural => from(1),
            BuiltinType::Char => character(),
            BuiltinType::String => {
                TyKind::Product(None, vec![from(0), TyKind::Function(from(0), character()).intern()]).intern()
            }
            BuiltinType::Any => TyKind::scalar(self.terms.declare_sort(SortKind::Uninterpreted { name: "any".into() })),
        }
    }

    /// Moves the constant bounds that `predicate` puts on an integer into the type itself.
    fn subtype(&mut self, base: Ty<'db>, predicate: Val<'db>) -> Result<Ty<'db>> {
        let TyKind::Scalar { sort: Sort::INT, low, high } = base.bare() else {
            return Ok(TyKind::Subtype(base, predicate).intern());
        };
        let (terms, mut low, mut high) = (self.terms.clone(), low.clone(), high.clone());
        let probe = terms.var(terms.declare(Var::new("n", Sort::INT, VarKind::Bound)));
        let whole = TyKind::Subtype(base, predicate).intern();
        let first_hazard = self.hazards.len();
        // A predicate that needs a constant argument has no bounds to read off.
        let holds = self.member(&whole, &Val::Term(probe)).ok();
        self.hazards.truncate(first_hazard);
        let mut is_interval = holds.is_some();
        for conjunct in holds.map_or(Vec::new(), |holds| terms.conjuncts(holds)) {
            match integer_bound(&terms, conjunct, probe) {
                Some((true, bound)) => low = low.max(Some(bound)),
                Some((false, bound)) => high = Some(high.map_or(bound.clone(), |high| high.min(bound))),
                None => is_interval = false,
            }
        }
        let interval = TyKind::Scalar { sort: Sort::INT, low, high }.branded(whole.bare_brand());
        Ok(if is_interval { interval } else { with_base(&whole, interval) })
    }

    /// The type that a type declaration gives, in the environment of that declaration.
    pub fn declared_type(&mut self, env: &Env<'db>) -> Result<Ty<'db>> {
        let key = (env.instance, env.decl);
        if let Some(known) = self.types.get(&key) {
            if let TyKind::Data(data) = known.kind {
                self.datatypes[data].is_recursive |= self.datatypes[data].sort.is_none();
            }
            return Ok(known.clone());
        }
        // Instances share the sort of an enumeration or of a tag, and the brand tells their types apart.
        let (brand, first_hazard) = (Some(Brand::Declared(env.instance, env.decl)), self.hazards.len());
        let declared = |sort| TyKind::Scalar { sort, low: None, high: None }.branded(brand);
        let ty = match &env.body.decl {
            Decl::Type(TypeDef::Alias(ty)) => self.ty(env, *ty)?,
            Decl::Type(TypeDef::Enum(elements)) => {
                let elements = elements.iter().map(|&element| env.body[element].to_string()).collect();
                let name = self.sort_name(env.decl, None);
                declared(self.terms.declare_sort(SortKind::Enum { name, elements }))
            }
            Decl::Type(TypeDef::Scalarset { size, is_ring }) => {
                let size = self.scalar(env, *size)?;
                let last = self.terms.sub(size, self.terms.num(1));
                let naturals = TyKind::Scalar { sort: Sort::INT, low: Some(IBig::ZERO), high: None };
                self.subtype(
                    naturals.branded(Some(Brand::Scalarset { is_ring: *is_ring })),
                    Fun::Between(None, Some(last)).value(),
                )?
            }
            Decl::Type(TypeDef::Datatype(constructors)) => {
                let name = self.sort_name(env.decl, None);
                self.datatypes.push(Datatype { name, ..Datatype::default() });
                let data = self.datatypes.len() - 1;
                let ty = TyKind::Data(data).branded(brand);
                self.types.insert(key, ty.clone());
                self.define_datatype(env, data, constructors).inspect_err(|_| drop(self.types.remove(&key)))?;
                ty
            }
            _ => {
                self.require_one_instance(env)?;
                let name = self.sort_name(env.decl, Some(env.instance));
                declared(self.uninterpreted_sort(name))
            }
        };
        self.reject_faults(first_hazard).inspect_err(|_| drop(self.types.remove(&key)))?;
        self.types.insert(key, ty.clone());
        Ok(ty)
    }
}

/// The subtype predicates of `ty` over another base.
fn with_base<'db>(ty: &Ty<'db>, base: Ty<'db>) -> Ty<'db> {
    match &ty.kind {
        TyKind::Subtype(inner, predicate) => TyKind::Subtype(with_base(inner, base), predicate.clone()).intern(),
        _ => base,
    }
}

/// Whether `literal` bounds the integer `probe` from below, and the bound, if that is all that it says.
fn integer_bound(terms: &sal_ir::Terms, literal: Term, probe: Term) -> Option<(bool, IBig)> {
    let negated = *terms.op(literal) == Op::Not;
    let atom = if negated { terms.not(literal) } else { literal };
    let (op @ (Op::Le | Op::Lt), &[left, right]) = (terms.op(atom), terms.args(atom)) else { return None };
    let slack = if negated { Linear::difference(terms, left, right) } else { Linear::difference(terms, right, left) };
    let factor = slack.parts.get(&probe).filter(|_| slack.parts.len() == 1)?;
    let edge = -&slack.constant / factor;
    Some(match (*factor > Rational::ZERO, (*op == Op::Lt) != negated) {
        (true, false) => (true, edge.ceil()),
        (true, true) => (true, edge.floor() + 1),
        (false, false) => (false, edge.floor()),
        (false, true) => (false, edge.ceil() - 1),
    })
}
