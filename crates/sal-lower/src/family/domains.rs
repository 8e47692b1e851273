//! Notes the uninterpreted types and the index types of arrays, from which the engines make small instances.

use std::rc::Rc;

use sal_ir::{Domain, Family, Sort, SortKind, Table, Term, Var, VarId, VarKind};

use crate::lowerer::{Lowerer, Result};
use crate::value::{Fun, Ty, Val};

impl<'db> Lowerer<'db> {
    pub fn uninterpreted_sort(&mut self, name: String) -> Sort {
        let sort = self.terms.declare_sort(SortKind::Uninterpreted { name: name.clone() });
        if self.opening.family.domain_of(&self.terms, sort).is_none() {
            let [element, last] =
                [VarKind::Bound, VarKind::Last].map(|kind| self.terms.declare(Var::new(&name, sort, kind)));
            self.opening.family.domains.push(Domain { name: Some(name), element, holds: Term::TRUE, last: Some(last) });
        }
        sort
    }

    /// `value` is made of new variables, or is an element of such at indices in `domains`.
    pub fn note_arrays(&mut self, value: &Val<'db>, domains: &[usize]) -> Result<()> {
        let terms = self.terms.clone();
        let root = |leaf: Term| terms.as_var(terms.path(leaf).0).map(|(var, _)| var);
        match value {
            &Val::Term(leaf) => {
                let table = |var| Table { var, domains: domains.to_vec(), low: None, high: None };
                self.opening.family.arrays.extend(root(leaf).filter(|_| !domains.is_empty()).map(table));
            }
            Val::Product(_, items) | Val::Table(_, items) => {
                items.iter().try_for_each(|it| self.note_arrays(it, domains))?
            }
            Val::Fun(fun) => {
                let Fun::Arrays { domain, element, leaves } = &**fun else { return Ok(()) };
                let (index, vars) = self.declare("i", domain, VarKind::Bound, None)?;
                let (inside, mut domains) = (self.beyond_bounds(domain, &index)?, domains.to_vec());
                domains
                    .extend(vars.iter().map(|&var| self.domain_for(var, inside, (vars.len() == 1).then_some(domain))));
                let read = |&leaf: &Term| vars.iter().fold(leaf, |array, &var| terms.select(array, terms.var(var)));
                let (first, elements) =
                    (self.opening.family.arrays.len(), self.assemble(element, &mut leaves.iter().map(read))?);
                self.note_arrays(&elements, &domains)?;
                let layout = self.layout("", element)?;
                for (table, leaf) in
                    self.opening.family.arrays[first..].iter_mut().zip(layout).filter(|it| it.1.sort == Sort::INT)
                {
                    (table.low, table.high) = (leaf.low, leaf.high);
                }
            }
        }
        Ok(())
    }

    /// The domain of `index`, of which `inside` may say more than its bounds.
    fn domain_for(&mut self, index: VarId, inside: Term, ty: Option<&Ty<'db>>) -> usize {
        let (terms, info) = (self.terms.clone(), self.terms.info(index));
        let is_own = |term: Term| {
            terms.as_var(term).is_none_or(|(var, _)| var == index || terms.info(var).kind == VarKind::Rigid)
        };
        let holds =
            terms.and(terms.conjuncts(inside).into_iter().filter(|&it| terms.post_order([it]).into_iter().all(is_own)));
        let is_same = |domain: &Domain| {
            let other = terms.info(domain.element);
            let has_same_bounds = (&other.low, &other.high) == (&info.low, &info.high);
            other.sort == info.sort
                && (domain.last.is_some() || (has_same_bounds && domain.restricts(&terms, terms.var(index)) == holds))
        };
        let declared = self
            .types
            .iter()
            .filter(|((_, decl), own)| ty.is_some_and(|ty| Rc::ptr_eq(ty, own)) && self.db.file_of(*decl) == self.root);
        let name = declared.map(|((_, decl), _)| self.db.name_of(*decl).to_owned()).min();
        let domains = &mut self.opening.family.domains;
        domains.iter().position(is_same).unwrap_or_else(|| {
            domains.push(Domain { name, element: index, holds, last: None });
            domains.len() - 1
        })
    }

    /// `None` if nothing is of open size, or if an array is itself an index or a field.
    pub fn family(&self) -> Option<Family> {
        let (terms, mut family) = (&self.terms, self.opening.family.clone());
        let is_array = |sort: Sort| matches!(terms.sort_kind(sort), SortKind::Array { .. });
        let has_array = |sort: Sort| match terms.sort_kind(sort) {
            SortKind::Datatype { constructors, .. } => {
                constructors.iter().flat_map(|it| &it.fields).any(|it| it.1.is_some_and(is_array))
            }
            _ => false,
        };
        let is_plain = !self.datatypes.iter().filter_map(|data| data.sort).any(has_array)
            && !family.domains.iter().any(|domain| is_array(terms.info(domain.element).sort));
        let sized =
            terms.free_vars(family.domains.iter().map(|it| it.holds).chain(self.opening.ranges.values().copied()));
        if self.opening.parameters.iter().any(|parameter| sized.contains(parameter)) {
            family.parameters = self.opening.parameters.clone();
        }
        (is_plain && (!family.domains.is_empty() || self.opening.has_components())).then_some(family)
    }
}
