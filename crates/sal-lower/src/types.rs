//! Evaluates types, lists the values of finite ones, and states membership.

use std::rc::Rc;

use sal_ir::{Constructor, IBig, Linear, Op, Rational, Sort, SortKind, Term, Var, VarKind};
use sal_sema::hir::{self, BinderId, Decl, Type, TypeDef, TypeId};
use sal_sema::{BuiltinType, Res};
use smol_str::SmolStr;

use crate::env::{Actual, Env};
use crate::lowerer::{Lowerer, MAX_DOMAIN, Result};
use crate::value::{Datatype, Domain, Fun, Ty, TyKind, Val};

impl<'db> Lowerer<'db> {
    pub fn ty(&mut self, env: &Env<'db>, id: TypeId) -> Result<Ty<'db>> {
        self.nested(env, id, |this| this.ty_here(env, id))
    }

    fn ty_here(&mut self, env: &Env<'db>, id: TypeId) -> Result<Ty<'db>> {
        Ok(match &env.body[id] {
            Type::Name(path) => match env.checked.res(path.name) {
                Res::BuiltinType(builtin) => self.builtin_type(builtin),
                Res::Param(index) if let Actual::Type(ty) = &self.instances[env.instance][index as usize] => ty.clone(),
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
        let interval = TyKind::integers(low, high);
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
        let name = self.db.name_of(env.decl).to_owned();
        let ty = match &env.body.decl {
            Decl::Type(TypeDef::Alias(ty)) => self.ty(env, *ty)?,
            Decl::Type(TypeDef::Enum(elements)) => {
                let elements = elements.iter().map(|&element| env.body[element].to_string()).collect();
                TyKind::scalar(self.terms.declare_sort(SortKind::Enum { name, elements }))
            }
            Decl::Type(TypeDef::Scalarset { size, .. }) => {
                let size = self.scalar(env, *size)?;
                let last = self.terms.sub(size, self.terms.num(1));
                self.subtype(TyKind::integers(Some(IBig::ZERO), None), Fun::Between(None, Some(last)).value())?
            }
            Decl::Type(TypeDef::Datatype(constructors)) => {
                self.datatypes.push(Datatype { name, ..Datatype::default() });
                let data = self.datatypes.len() - 1;
                let ty = TyKind::Data(data).intern();
                self.types.insert(key, ty.clone());
                self.define_datatype(env, data, constructors).inspect_err(|_| drop(self.types.remove(&key)))?;
                ty
            }
            _ => {
                let is_taken = self.types.keys().any(|&(_, decl)| self.db.name_of(decl) == name);
                let name = if is_taken { format!("{name}{}", self.types.len()) } else { name };
                TyKind::scalar(self.terms.declare_sort(SortKind::Uninterpreted { name }))
            }
        };
        self.types.insert(key, ty.clone());
        Ok(ty)
    }

    fn define_datatype(&mut self, env: &Env<'db>, data: usize, constructors: &[hir::Constructor]) -> Result<()> {
        for constructor in constructors {
            let types = constructor.accessors.iter().map(|&it| self.binder_type(env, &[it])).collect::<Result<_>>()?;
            let names = constructor.accessors.iter().map(|&it| env.body.binder_name(it).clone()).collect();
            self.datatypes[data].constructors.push(env.body[constructor.name].clone());
            self.datatypes[data].payloads.push((TyKind::Product(None, types).intern(), names));
        }
        let (name, elements) = (self.datatypes[data].name.clone(), self.datatypes[data].constructors.iter());
        let elements: Vec<String> = elements.map(SmolStr::to_string).collect();
        let kind = if self.datatypes[data].is_recursive {
            let mut constructors = Vec::new();
            for (name, (payload, accessors)) in elements.into_iter().zip(self.datatypes[data].payloads.clone()) {
                let TyKind::Product(_, types) = &payload.kind else { continue };
                let mut fields = Vec::new();
                for (accessor, ty) in accessors.iter().zip(types) {
                    if matches!(ty.bare(), TyKind::Data(other) if *other == data) {
                        fields.push((accessor.to_string(), None));
                    } else {
                        fields.extend(self.layout(accessor, ty)?.into_iter().map(|leaf| (leaf.name, Some(leaf.sort))));
                    }
                }
                constructors.push(Constructor { name, fields });
            }
            SortKind::Datatype { name, constructors }
        } else {
            SortKind::Enum { name, elements }
        };
        self.datatypes[data].sort = Some(self.terms.declare_sort(kind));
        Ok(())
    }

    /// The values of `ty`, unless there are too many.
    pub fn domain(&mut self, ty: &Ty<'db>) -> Result<Option<Rc<Domain<'db>>>> {
        if let Some(known) = ty.domain.get() {
            return Ok(known.clone());
        }
        let domain = self.candidates(ty)?.map(|mut candidates| {
            candidates.retain(|(_, condition)| *condition != Term::FALSE);
            let (values, conditions): (Vec<Val>, _) = candidates.into_iter().unzip();
            Rc::new(Domain { positions: values.iter().map(Val::leaves).zip(0..).collect(), values, conditions })
        });
        Ok(ty.domain.get_or_init(|| domain).clone())
    }

    /// The domain of a type over which a function can be written out.
    pub fn table_domain(&mut self, ty: &Ty<'db>) -> Result<Option<Rc<Domain<'db>>>> {
        let domain = self.domain(ty)?.filter(|domain| domain.conditions.iter().all(|&it| it == Term::TRUE));
        if domain.as_ref().is_some_and(|domain| domain.values.is_empty()) {
            Err(self.refuse("an empty type"))
        } else {
            Ok(domain)
        }
    }

    fn candidates(&mut self, ty: &Ty<'db>) -> Result<Option<Vec<(Val<'db>, Term)>>> {
        let terms = self.terms.clone();
        let scalars =
            |values: &mut dyn Iterator<Item = Term>| Some(values.map(|it| (Val::Term(it), Term::TRUE)).collect());
        Ok(match &ty.kind {
            TyKind::Scalar { sort, low, high } => match (terms.sort_kind(*sort), low, high) {
                (SortKind::Bool, ..) => scalars(&mut [Term::FALSE, Term::TRUE].into_iter()),
                (SortKind::Enum { elements, .. }, ..) => {
                    scalars(&mut (0..elements.len()).map(|at| terms.element(*sort, at as u32)))
                }
                (_, Some(low), Some(high)) if high - low < MAX_DOMAIN.into() => {
                    let count = usize::try_from(high - low + 1).unwrap_or(0);
                    self.spend(count)?;
                    scalars(&mut (0..count).map(|offset| terms.num(low + offset)))
                }
                _ => None,
            },
            TyKind::Subtype(base, predicate) => {
                let Some(base) = self.domain(base)? else { return Ok(None) };
                let restrict = |(value, &condition): (&Val<'db>, &Term)| {
                    Ok((value.clone(), terms.and([condition, self.holds_of(predicate, value)?])))
                };
                Some(base.values.iter().zip(&base.conditions).map(restrict).collect::<Result<_>>()?)
            }
            TyKind::Product(names, parts) => self.combinations(parts, &|items| Val::Product(names.clone(), items))?,
            TyKind::Function(domain, element) => match self.table_domain(domain)? {
                Some(domain) => self
                    .combinations(&vec![element.clone(); domain.values.len()], &|it| Val::Table(domain.clone(), it))?,
                None => None,
            },
            TyKind::Row(domain, elements) => self.combinations(elements, &|items| Val::Table(domain.clone(), items))?,
            &TyKind::Data(data) if self.datatypes[data].is_recursive => None,
            &TyKind::Data(data) => {
                let mut all = Vec::new();
                for (constructor, (payload, _)) in self.datatypes[data].payloads.clone().iter().enumerate() {
                    let Some(domain) = self.domain(payload)? else { return Ok(None) };
                    for (fields, &condition) in domain.values.iter().zip(&domain.conditions) {
                        all.push((self.construct(data, constructor as u32, fields.items().to_vec())?, condition));
                    }
                }
                Some(all)
            }
        })
    }

    fn combinations(
        &mut self,
        parts: &[Ty<'db>],
        join: &dyn Fn(Rc<[Val<'db>]>) -> Val<'db>,
    ) -> Result<Option<Vec<(Val<'db>, Term)>>> {
        let mut rows = vec![(Vec::new(), Term::TRUE)];
        for part in parts {
            let Some(domain) = self.domain(part)?.filter(|it| it.values.len() * rows.len() <= MAX_DOMAIN) else {
                return Ok(None);
            };
            self.spend(domain.values.len() * rows.len())?;
            let pairs =
                rows.iter().flat_map(|row| domain.values.iter().zip(&domain.conditions).map(move |it| (row, it)));
            rows = pairs
                .map(|((row, holds), (value, &also))| {
                    ([&row[..], std::slice::from_ref(value)].concat(), self.terms.and([*holds, also]))
                })
                .collect();
        }
        Ok(Some(rows.into_iter().map(|(row, condition)| (join(row.into()), condition)).collect()))
    }

    /// That `value` lies in `ty`.
    pub fn member(&mut self, ty: &Ty<'db>, value: &Val<'db>) -> Result<Term> {
        let terms = self.terms.clone();
        let mut conjuncts = Vec::new();
        match &ty.kind {
            TyKind::Scalar { sort, low, high } => {
                let term = self.term(value)?;
                conjuncts.extend((*sort == Sort::INT).then(|| terms.is_integer(term)));
                conjuncts.extend(low.iter().map(|low| terms.le(terms.num(low.clone()), term)));
                conjuncts.extend(high.iter().map(|high| terms.le(term, terms.num(high.clone()))));
            }
            TyKind::Subtype(base, predicate) => {
                let within = self.member(base, value)?;
                conjuncts.push(within);
                if within != Term::FALSE {
                    conjuncts.push(self.guarded(within, |this| this.holds_of(predicate, value))?);
                }
            }
            TyKind::Product(_, parts) | TyKind::Row(_, parts) => {
                for (part, item) in parts.iter().zip(value.items()) {
                    conjuncts.push(self.member(part, item)?);
                }
            }
            TyKind::Function(domain, element) => {
                conjuncts.push(self.quantify(true, "i", domain, &mut |this, index| {
                    let result = this.apply(value, index)?;
                    this.member(element, &result)
                })?)
            }
            &TyKind::Data(data) if self.datatypes[data].is_recursive => {
                for (payload, _) in self.datatypes[data].payloads.clone() {
                    let TyKind::Product(_, fields) = &payload.kind else { continue };
                    for field in fields.iter().filter(|it| !matches!(it.kind, TyKind::Data(other) if other == data)) {
                        let is_recursive = matches!(field.bare(), TyKind::Data(other) if *other == data);
                        if is_recursive || self.is_restricted(field)? {
                            return Err(self.refuse("a recursive datatype with a field of a subtype or a range"));
                        }
                    }
                }
            }
            &TyKind::Data(data) => {
                for (constructor, (payload, _)) in self.datatypes[data].payloads.clone().iter().enumerate() {
                    let (is, fields) =
                        (self.recognize(data, constructor as u32, value)?, &value.items()[constructor + 1]);
                    let (within, unused) = (self.member(payload, fields)?, self.default(payload)?);
                    conjuncts.push(terms.ite(is, within, self.equal(fields, &unused)?));
                }
            }
        }
        Ok(terms.and(conjuncts))
    }

    /// Whether some value of the sorts of its leaves lies outside `ty`.
    pub fn is_restricted(&mut self, ty: &Ty<'db>) -> Result<bool> {
        let (any, _) = self.declare("any", ty, VarKind::Bound, None)?;
        Ok(self.member(ty, &any)? != Term::TRUE)
    }

    /// `FORALL` or `EXISTS` over `ty`, expanded if it is small.
    pub fn quantify(
        &mut self,
        is_forall: bool,
        name: &str,
        ty: &Ty<'db>,
        body: &mut dyn FnMut(&mut Self, &Val<'db>) -> Result<Term>,
    ) -> Result<Term> {
        let terms = self.terms.clone();
        let mut case = |this: &mut Self, value: &Val<'db>, condition: Term| {
            let holds = this.guarded(condition, |this| body(this, value))?;
            Result::Ok(if is_forall { terms.implies(condition, holds) } else { terms.and([condition, holds]) })
        };
        if let Some(domain) = self.domain(ty)? {
            let cases =
                domain.values.iter().zip(&domain.conditions).map(|(value, &condition)| case(self, value, condition));
            let cases = cases.collect::<Result<Vec<Term>>>()?;
            return Ok(if is_forall { terms.and(cases) } else { terms.or(cases) });
        }
        let (value, vars) = self.declare(name, ty, VarKind::Bound, None)?;
        let condition = self.beyond_bounds(ty, &value)?;
        self.take_for_granted_about(&vars, condition);
        let first_hazard = self.hazards.len();
        let body = case(self, &value, condition)?;
        // They would mention the bound variables.
        self.hazards.truncate(first_hazard);
        if terms.is_temporal(body) {
            return Err(self.refuse("a temporal operator under a quantifier over an infinite type"));
        }
        Ok(vars
            .iter()
            .rev()
            .fold(body, |body, &var| if is_forall { terms.forall(var, body) } else { terms.exists(var, body) }))
    }

    fn take_for_granted_about(&mut self, vars: &[sal_ir::VarId], condition: Term) {
        for conjunct in self.terms.conjuncts(condition) {
            if vars.iter().any(|&var| self.terms.mentions(conjunct, var)) {
                self.take_for_granted(conjunct);
            }
        }
    }
}

pub(crate) fn record_type<'db>(mut fields: Vec<(SmolStr, Ty<'db>)>) -> Ty<'db> {
    fields.sort_by(|one, other| one.0.cmp(&other.0));
    let (names, types): (Vec<SmolStr>, _) = fields.into_iter().unzip();
    TyKind::Product(Some(names.into()), types).intern()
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
