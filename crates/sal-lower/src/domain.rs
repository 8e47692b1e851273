//! Lists the values of small finite types.

use std::rc::Rc;

use sal_ir::{SortKind, Term};

use crate::lowerer::{Lowerer, MAX_DOMAIN, Result};
use crate::value::{Domain, Outside, Points, Ty, TyKind, Val};

impl<'db> Lowerer<'db> {
    /// The values of `ty`, unless there are too many.
    pub fn domain(&mut self, ty: &Ty<'db>) -> Result<Option<Rc<Domain<'db>>>> {
        if let Some(known) = ty.domain.get() {
            return Ok(known.clone());
        }
        let domain = self.candidates(ty)?.map(|mut candidates| {
            candidates.retain(|(_, condition)| *condition != Term::FALSE);
            let (values, conditions): (Vec<Val>, _) = candidates.into_iter().unzip();
            let points = Points { positions: values.iter().map(Val::leaves).zip(0..).collect(), values, conditions };
            Rc::new(Domain { points: points.into(), outside: Outside::Any(Vec::new()) })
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
                Some(domain) => {
                    let domain = domain.with(Outside::Any(vec![element.clone()]));
                    self.combinations(&vec![element.clone(); domain.values.len()], &|it| {
                        Val::Table(domain.clone(), it)
                    })?
                }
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
}
