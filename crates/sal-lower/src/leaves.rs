//! How a value of a type is laid out as scalar leaves.

use sal_ir::{Constraint, ConstraintKind, IBig, Origin, Sort, SortKind, Term, Var, VarId, VarKind};

use crate::lowerer::{Lowerer, MAX_VARIABLES, Result};
use crate::value::{Fun, Outside, Ty, TyKind, Val};

impl<'db> Lowerer<'db> {
    /// The leaves of a variable called `name`.
    pub fn layout(&mut self, name: &str, ty: &Ty<'db>) -> Result<Vec<Var>> {
        let mut leaves = Vec::new();
        self.push_layout(name.into(), ty, &mut leaves)?;
        Ok(leaves)
    }

    fn push_layout(&mut self, name: String, ty: &Ty<'db>, out: &mut Vec<Var>) -> Result<()> {
        self.spend(1)?;
        if out.len() > MAX_VARIABLES {
            return Err(self.refuse(format_args!("a value of more than {MAX_VARIABLES} scalars")));
        }
        match ty.bare() {
            TyKind::Scalar { low: Some(low), high: Some(high), .. } if low > high => {
                return Err(self.refuse("an empty type"));
            }
            TyKind::Scalar { sort, low, high } => {
                out.push(Var { low: low.clone(), high: high.clone(), ..Var::new(name, *sort, VarKind::State) })
            }
            TyKind::Product(names, parts) => {
                for (at, part) in parts.iter().enumerate() {
                    let field = names.as_ref().map_or((at + 1).to_string(), |names| names[at].to_string());
                    self.push_layout(format!("{name}.{field}"), part, out)?;
                }
            }
            TyKind::Row(domain, elements) => {
                for (index, element) in domain.values.iter().zip(elements) {
                    self.push_layout(format!("{name}[{}]", self.show(index)), element, out)?;
                }
            }
            TyKind::Function(domain, element) => match self.table_domain(domain)? {
                Some(domain) => self.push_layout(
                    name,
                    &TyKind::Row(domain.clone(), vec![element.clone(); domain.values.len()]).intern(),
                    out,
                )?,
                None => {
                    self.require_comparable(domain)?;
                    let indices = self.layout("", domain)?;
                    for leaf in self.layout(&name, element)? {
                        let sort =
                            indices.iter().rev().fold(leaf.sort, |sort, index| self.terms.array_sort(index.sort, sort));
                        out.push(Var::new(leaf.name, sort, VarKind::State));
                    }
                }
            },
            &TyKind::Data(data) => {
                let sort = self.datatypes[data]
                    .sort
                    .ok_or_else(|| self.refuse("a datatype that recurs inside a field's structure"))?;
                if self.datatypes[data].is_recursive {
                    out.push(Var::new(name, sort, VarKind::State));
                    return Ok(());
                }
                let payloads = self.datatypes[data].payloads.clone();
                let is_taken = payloads.iter().any(|(_, accessors)| accessors.iter().any(|it| &**it == "tag"));
                out.push(Var::new(format!("{}tag({name})", if is_taken { "#" } else { "" }), sort, VarKind::State));
                for (payload, accessors) in payloads {
                    let TyKind::Product(_, fields) = &payload.kind else { continue };
                    for (accessor, field) in accessors.iter().zip(fields) {
                        self.push_layout(format!("{accessor}({name})"), field, out)?;
                    }
                }
            }
            TyKind::Subtype(..) => {}
        }
        Ok(())
    }

    /// Refuses a type whose equal values can have different leaves, for use where the solver compares those.
    pub fn require_comparable(&mut self, ty: &Ty<'db>) -> Result<()> {
        match ty.bare() {
            TyKind::Product(_, parts) | TyKind::Row(_, parts) => {
                parts.iter().try_for_each(|it| self.require_comparable(it))
            }
            TyKind::Function(domain, _) if self.table_domain(domain)?.is_none() && self.is_restricted(domain)? => {
                Err(self.refuse("an array over a large subtype, as an index or in a recursive datatype"))
            }
            TyKind::Function(_, element) => self.require_comparable(element),
            &TyKind::Data(data) if !self.datatypes[data].is_recursive => {
                self.tagged_parts(data).iter().try_for_each(|it| self.require_comparable(it))
            }
            _ => Ok(()),
        }
    }

    /// A constant as SAL writes it.
    pub fn show(&self, value: &Val<'db>) -> String {
        let list = |items: &[Val<'db>]| items.iter().map(|item| self.show(item)).collect::<Vec<_>>().join(", ");
        match value {
            Val::Term(term) => self.terms.show(*term),
            Val::Product(Some(names), items) => {
                let fields =
                    names.iter().zip(items.iter()).map(|(name, item)| format!("{name} := {}", self.show(item)));
                format!("(# {} #)", fields.collect::<Vec<_>>().join(", "))
            }
            Val::Product(_, items) | Val::Table(_, items) => match self.constant_constructor(items) {
                Some(at) if items[at + 1].items().is_empty() => self.show(&items[0]),
                Some(at) => format!("{}({})", self.show(&items[0]), list(items[at + 1].items())),
                None => format!("({})", list(items)),
            },
            Val::Fun(_) => "..".into(),
        }
    }

    fn constant_constructor(&self, items: &[Val<'db>]) -> Option<usize> {
        let [Val::Term(tag), Val::Product(..), ..] = items else { return None };
        let sal_ir::Op::Enum(index) = self.terms.op(*tag) else { return None };
        self.datatypes
            .iter()
            .any(|data| data.sort == Some(self.terms.sort(*tag)))
            .then_some(*index as usize)
            .filter(|at| at + 1 < items.len())
    }

    /// New variables for the leaves of a value of `ty`.
    pub fn declare(
        &mut self,
        name: &str,
        ty: &Ty<'db>,
        kind: VarKind,
        origin: Option<Origin>,
    ) -> Result<(Val<'db>, Vec<VarId>)> {
        let layout = self.layout(name, ty)?;
        self.variables += if kind == VarKind::Bound { 0 } else { layout.len() };
        if self.variables > MAX_VARIABLES {
            return Err(self.refuse(format_args!("more than {MAX_VARIABLES} scalar variables")));
        }
        let vars: Vec<VarId> =
            layout.into_iter().map(|leaf| self.terms.declare(Var { kind, origin, ..leaf })).collect();
        if matches!(kind, VarKind::State | VarKind::Rigid) {
            self.note_spelling(name, ty, &vars)?;
        }
        let leaves: Vec<Term> = vars.iter().map(|&var| self.terms.var(var)).collect();
        let has_arrays = leaves.iter().any(|&leaf| !self.terms.index_sorts(self.terms.sort(leaf)).is_empty());
        let value = self.assemble(ty, &mut leaves.into_iter())?;
        if has_arrays && kind != VarKind::Bound {
            let first_hazard = self.hazards.len();
            self.note_arrays(&value, &[])?;
            self.hazards.truncate(first_hazard);
        }
        Ok((value, vars))
    }

    /// What `ty` says of newly declared variables, beyond their own bounds.
    pub fn beyond_bounds(&mut self, ty: &Ty<'db>, value: &Val<'db>) -> Result<Term> {
        let first_hazard = self.hazards.len();
        let member = self.member(ty, value)?;
        self.hazards.truncate(first_hazard);
        let terms = &self.terms;
        let bounds =
            value.leaves().into_iter().filter_map(|leaf| Some(terms.within_bounds(terms.as_var(leaf)?.0, leaf)));
        let bounds: rustc_hash::FxHashSet<Term> = bounds.flat_map(|within| terms.conjuncts(within)).collect();
        Ok(terms.and(terms.conjuncts(member).into_iter().filter(|conjunct| !bounds.contains(conjunct))))
    }

    pub fn type_constraints(
        &mut self,
        ty: &Ty<'db>,
        value: &Val<'db>,
        origin: Option<Origin>,
    ) -> Result<Vec<Constraint>> {
        let holds = self.beyond_bounds(ty, value)?;
        Ok(self
            .terms
            .conjuncts(holds)
            .into_iter()
            .map(|holds| Constraint { holds, kind: ConstraintKind::Type, origin })
            .collect())
    }

    /// The value of `ty` that has the next of `leaves`.
    pub fn assemble(&mut self, ty: &Ty<'db>, leaves: &mut dyn Iterator<Item = Term>) -> Result<Val<'db>> {
        let mut each =
            |this: &mut Self, parts: &mut dyn Iterator<Item = &Ty<'db>>| -> Result<std::rc::Rc<[Val<'db>]>> {
                parts.map(|part| this.assemble(part, leaves)).collect()
            };
        Ok(match ty.bare() {
            TyKind::Product(names, parts) => Val::Product(names.clone(), each(self, &mut parts.iter())?),
            TyKind::Row(domain, elements) => {
                Val::Table(domain.with(Outside::Any(elements.clone())), each(self, &mut elements.iter())?)
            }
            TyKind::Function(domain, element) => match self.table_domain(domain)? {
                Some(domain) => {
                    let items = each(self, &mut domain.values.iter().map(|_| element))?;
                    Val::Table(domain.with(Outside::Any(vec![element.clone()])), items)
                }
                None => {
                    let count = self.layout("", element)?.len();
                    Fun::Arrays {
                        domain: domain.clone(),
                        element: element.clone(),
                        leaves: leaves.take(count).collect(),
                    }
                    .value()
                }
            },
            &TyKind::Data(data) if !self.datatypes[data].is_recursive => {
                let parts = self.tagged_parts(data);
                Val::Product(None, each(self, &mut parts.iter())?)
            }
            _ => Val::Term(leaves.next().ok_or_else(|| self.refuse("a value that does not fit its type"))?),
        })
    }

    fn tagged_parts(&self, data: usize) -> Vec<Ty<'db>> {
        let data = &self.datatypes[data];
        data.sort
            .map(TyKind::scalar)
            .into_iter()
            .chain(data.payloads.iter().map(|(payload, _)| payload.clone()))
            .collect()
    }

    /// The first value of `ty`, ignoring subtype predicates.
    pub fn default(&mut self, ty: &Ty<'db>) -> Result<Val<'db>> {
        let leaves = self.layout("", ty)?.into_iter().map(|leaf| match default_bound(&leaf) {
            Some(bound) => Ok(self.terms.num(bound)),
            None => self.default_of_sort(leaf.sort),
        });
        let leaves = leaves.collect::<Result<Vec<Term>>>()?;
        self.assemble(ty, &mut leaves.into_iter())
    }

    fn default_of_sort(&mut self, sort: Sort) -> Result<Term> {
        let terms = self.terms.clone();
        Ok(match terms.sort_kind(sort) {
            SortKind::Bool => Term::FALSE,
            SortKind::Int | SortKind::Real => terms.num(0),
            SortKind::Enum { .. } => terms.element(sort, 0),
            &SortKind::Array { element, .. } => terms.const_array(sort, self.default_of_sort(element)?),
            SortKind::Datatype { constructors, .. } => {
                let finite = constructors.iter().position(|it| it.fields.iter().all(|(_, sort)| sort.is_some()));
                let at = finite.ok_or_else(|| self.refuse("a datatype without finite values"))?;
                let sorts = constructors[at].fields.iter().filter_map(|(_, sort)| *sort);
                terms.construct(sort, at as u32, &sorts.map(|it| self.default_of_sort(it)).collect::<Result<Vec<_>>>()?)
            }
            SortKind::Uninterpreted { name } => {
                let declare = || {
                    self.rigid.push(terms.declare(Var::new(format!("some({name})"), sort, VarKind::Rigid)));
                    self.rigid[self.rigid.len() - 1]
                };
                terms.var(*self.some_elements.entry(sort).or_insert_with(declare))
            }
        })
    }

    /// The leaves of `value` in the layout of `template`, which has the same type.
    pub fn leaves_like(&mut self, template: &Val<'db>, value: &Val<'db>) -> Result<Vec<Term>> {
        match template {
            Val::Term(_) => Ok(vec![self.term(value)?]),
            Val::Product(_, parts) | Val::Table(_, parts) => {
                let items = if let Val::Table(domain, _) = template {
                    self.tabulate(domain, value)?
                } else {
                    value.items().into()
                };
                let leaves = parts.iter().zip(items.iter()).map(|(part, item)| self.leaves_like(part, item));
                Ok(leaves.collect::<Result<Vec<_>>>()?.concat())
            }
            Val::Fun(fun) => match &**fun {
                Fun::Arrays { domain, element, leaves } => self.arrays_of(domain, element, leaves, value),
                _ => Err(self.refuse("a function in this place")),
            },
        }
    }

    /// The leaves of `value` as a `ty`, for the inside of an array or a recursive datatype, where sorts must match.
    pub fn exact_leaves(&mut self, ty: &Ty<'db>, value: &Val<'db>) -> Result<Vec<Term>> {
        let template = self.default(ty)?;
        let leaves = self.leaves_like(&template, value)?;
        let layout = self.layout("", ty)?;
        let narrows = |(leaf, &term): (&Var, &Term)| leaf.sort == Sort::INT && self.terms.sort(term) == Sort::REAL;
        if layout.iter().zip(&leaves).any(narrows) {
            return Err(self.refuse("a real number stored as an integer in an infinite array or a recursive datatype"));
        }
        Ok(leaves)
    }

    /// The arrays, of the sorts of `like`, that hold the function `value`.
    fn arrays_of(&mut self, domain: &Ty<'db>, element: &Ty<'db>, like: &[Term], value: &Val<'db>) -> Result<Vec<Term>> {
        let terms = self.terms.clone();
        let Val::Fun(fun) = value else { return Err(self.refuse("a finite array in the place of an infinite one")) };
        match &**fun {
            Fun::Arrays { leaves, .. }
                if leaves.iter().map(|&it| terms.sort(it)).eq(like.iter().map(|&it| terms.sort(it))) =>
            {
                Ok(leaves.clone())
            }
            Fun::Ite(condition, then, otherwise) => {
                let (then, otherwise) =
                    (self.arrays_of(domain, element, like, then)?, self.arrays_of(domain, element, like, otherwise)?);
                Ok(then
                    .into_iter()
                    .zip(otherwise)
                    .map(|(then, otherwise)| terms.ite(*condition, then, otherwise))
                    .collect())
            }
            Fun::Update { base, index, value } => {
                let base = self.arrays_of(domain, element, like, base)?;
                self.store(domain, element, &base, index, value)
            }
            _ => {
                let (index, vars) = self.declare("i", domain, VarKind::Bound, None)?;
                let inside = self.beyond_bounds(domain, &index)?;
                self.take_for_granted_about(&vars, inside);
                let first_hazard = self.hazards.len();
                let result = self.guarded(inside, |this| this.apply(value, &index))?;
                self.bind_hazards(first_hazard, &vars);
                let layout = self.layout("", element)?;
                let bind = |(body, leaf): (Term, Var)| {
                    let curried = vars.iter().rev().fold((body, leaf.sort), |(body, sort), &var| {
                        let sort = terms.array_sort(terms.info(var).sort, sort);
                        (terms.lambda(sort, var, body), sort)
                    });
                    curried.0
                };
                Ok(self.exact_leaves(element, &result)?.into_iter().zip(layout).map(bind).collect())
            }
        }
    }
}

/// The first value of an integer that has a bound.
pub(crate) fn default_bound(leaf: &Var) -> Option<IBig> {
    leaf.low.clone().or(leaf.high.clone().map(|high| high.min(IBig::ZERO)))
}
