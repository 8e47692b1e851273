//! States that a value lies in a type, and quantifies over one.

use sal_ir::{Sort, Term, VarKind};

use crate::lowerer::{Lowerer, Result};
use crate::value::{Ty, TyKind, Val};

impl<'db> Lowerer<'db> {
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
                if self.has_restricted_fields(data)? {
                    conjuncts.push(self.fields_fit(data, self.term(value)?)?);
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
        self.bind_hazards(first_hazard, &vars);
        if terms.is_temporal(body) {
            return Err(self.refuse("a temporal operator under a quantifier over an infinite type"));
        }
        Ok(vars
            .iter()
            .rev()
            .fold(body, |body, &var| if is_forall { terms.forall(var, body) } else { terms.exists(var, body) }))
    }

    pub fn take_for_granted_about(&mut self, vars: &[sal_ir::VarId], condition: Term) {
        for conjunct in self.terms.conjuncts(condition) {
            if vars.iter().any(|&var| self.terms.mentions(conjunct, var)) {
                self.take_for_granted(conjunct);
            }
        }
    }
}
