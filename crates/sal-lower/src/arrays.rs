//! Reads, writes and compares functions that have values only on their domain.

use rustc_hash::{FxHashMap, FxHashSet};
use sal_ir::{HazardKind, Op, SortKind, Term, VarId, VarKind};

use crate::function::Selector;
use crate::lowerer::{Lowerer, Result};
use crate::value::{Domain, Fun, Outside, Ty, Val};

/// For each variable that is an array over a subtype: an index for each of its levels, and that they lie in it.
type Domains = FxHashMap<VarId, (Vec<VarId>, Term)>;

impl<'db> Lowerer<'db> {
    /// When `index` lies in `domain`. It records the hazard that it may not.
    pub fn inside(&mut self, domain: &Ty<'db>, index: &Val<'db>) -> Result<Term> {
        let member = self.member(domain, index)?;
        let inside = self.in_doubt(member);
        self.hazard(HazardKind::IndexOutOfRange, inside, index);
        Ok(inside)
    }

    /// For each value of `domain`, when `index` equals it; and when any does. It records the hazard that none does.
    pub fn matches(&mut self, domain: &Domain<'db>, index: &Val<'db>) -> Result<(Vec<Term>, Term)> {
        self.spend(domain.values.len())?;
        let matches = domain.values.iter().map(|value| self.equal(index, value)).collect::<Result<Vec<Term>>>()?;
        let inside = self.inside_box(domain, index).unwrap_or_else(|| self.terms.or(matches.iter().copied()));
        self.hazard(HazardKind::IndexOutOfRange, inside, index);
        Ok((matches, inside))
    }

    /// When `index` lies in a domain that restricts each leaf by itself.
    fn inside_box(&self, domain: &Domain<'db>, index: &Val<'db>) -> Option<Term> {
        let (terms, leaves) = (&self.terms, index.leaves());
        let mut columns = vec![FxHashSet::default(); leaves.len()];
        for point in domain.positions.keys() {
            (point.len() == leaves.len()).then_some(())?;
            columns.iter_mut().zip(point).for_each(|(column, &value)| _ = column.insert(value));
        }
        let size = columns.iter().try_fold(1_usize, |size, column| size.checked_mul(column.len()))?;
        let within = |(leaf, column): (Term, FxHashSet<Term>)| {
            let numbers = || column.iter().filter_map(|&value| terms.as_num(value));
            match (terms.sort_kind(terms.sort(leaf)), numbers().min().zip(numbers().max())) {
                (SortKind::Bool, _) if column.len() == 2 => Term::TRUE,
                (SortKind::Enum { elements, .. }, _) if column.len() == elements.len() => Term::TRUE,
                (SortKind::Int, Some((low, high))) if high - low == (column.len() - 1).into() => {
                    let [low, high] = [low, high].map(|bound| terms.num(bound.clone()));
                    self.in_doubt(terms.and([terms.le(low, leaf), terms.le(leaf, high)]))
                }
                _ => terms.or(column.iter().map(|&value| terms.eq(leaf, value))),
            }
        };
        (size == domain.values.len()).then(|| terms.and(leaves.into_iter().zip(columns).map(within)))
    }

    /// An element of a table, of arrays or of a literal, and when there is one. If not, the value means nothing.
    fn element(&mut self, array: &Val<'db>, index: &Val<'db>) -> Result<(Val<'db>, Term)> {
        match array {
            Val::Table(domain, items) => {
                if let Some(&at) = domain.positions.get(&index.leaves()) {
                    return Ok((items[at].clone(), Term::TRUE));
                }
                let (matches, inside) = self.matches(domain, index)?;
                let mut rows = matches.into_iter().zip(items.iter()).skip(1).rev();
                Ok((rows.try_fold(items[0].clone(), |rest, (same, item)| self.choose(same, item, &rest))?, inside))
            }
            Val::Fun(fun) if let Fun::Arrays { domain, element, leaves } = &**fun => {
                let (inside, template) = (self.inside(domain, index)?, self.default(domain)?);
                let (indices, terms) = (self.leaves_like(&template, index)?, self.terms.clone());
                let mut selected = leaves.iter().map(|&leaf| select_all(&terms, leaf, &indices));
                Ok((self.assemble(element, &mut selected)?, inside))
            }
            Val::Fun(fun) if let Fun::Literal { rule, domain, element } = &**fun => {
                let inside = self.inside(domain, index)?;
                match element.as_ref().filter(|_| inside == Term::FALSE) {
                    Some(element) => Ok((self.default(element)?, inside)),
                    None => Ok((self.guarded(inside, |this| this.apply(rule, index))?, inside)),
                }
            }
            _ => Ok((self.apply(array, index)?, Term::TRUE)),
        }
    }

    /// `array[index]`, for a table, arrays or a literal.
    pub fn read(&mut self, array: &Val<'db>, index: &Val<'db>) -> Result<Val<'db>> {
        let first_hazard = self.hazards.len();
        let (value, inside) = self.element(array, index)?;
        let ty = match array {
            _ if inside == Term::TRUE => return Ok(value),
            Val::Table(domain, items) => match &domain.outside {
                Outside::Any(declared) => self.element_type(declared, items)?,
                Outside::Rule(rule) => {
                    self.hazards.truncate(first_hazard);
                    let beyond = self.guarded(self.terms.not(inside), |this| this.apply(rule, index))?;
                    return self.choose(inside, &value, &beyond);
                }
            },
            Val::Fun(fun) if let Fun::Arrays { element, .. } | Fun::Literal { element: Some(element), .. } = &**fun => {
                element.clone()
            }
            _ => self.element_type(&[], std::slice::from_ref(&value))?,
        };
        self.or_undefined(inside, &value, &[array.clone(), index.clone()], &ty)
    }

    /// The part of a variable that a left side names, and when there is one.
    pub fn part(&mut self, whole: &Val<'db>, path: &[Selector<'db>]) -> Result<(Val<'db>, Term)> {
        path.iter().try_fold((whole.clone(), Term::TRUE), |(part, exists), selector| match selector {
            Selector::Index(index) => {
                let (element, inside) = self.element(&part, index)?;
                Ok((element, self.terms.and([exists, inside])))
            }
            _ => Ok((self.select(&part, selector)?, exists)),
        })
    }

    /// A store outside the domain changes nothing, there too, so that the arrays stay equal as terms.
    pub fn store(
        &mut self,
        domain: &Ty<'db>,
        element: &Ty<'db>,
        arrays: &[Term],
        index: &Val<'db>,
        value: &Val<'db>,
    ) -> Result<Vec<Term>> {
        fn curried(terms: &sal_ir::Terms, array: Term, indices: &[Term], value: Term) -> Term {
            let Some((&index, rest)) = indices.split_first() else { return value };
            terms.store(array, index, curried(terms, terms.select(array, index), rest, value))
        }
        let member = self.member(domain, index)?;
        let (terms, inside) = (self.terms.clone(), self.in_doubt(member));
        let (indices, values) = (self.exact_leaves(domain, index)?, self.exact_leaves(element, value)?);
        let stored = |(&array, value): (&Term, Term)| match inside {
            Term::FALSE => array,
            _ => curried(&terms, array, &indices, terms.ite(inside, value, select_all(&terms, array, &indices))),
        };
        Ok(arrays.iter().zip(values).map(stored).collect())
    }

    /// What a choice between two functions over `domain` yields outside it.
    pub fn outside_choice(&self, condition: Term, then: &Val<'db>, otherwise: &Val<'db>) -> Outside<'db> {
        let outside = |function: &Val<'db>| match function {
            Val::Table(domain, _) => domain.outside.clone(),
            _ => Outside::Rule(function.clone()),
        };
        match (outside(then), outside(otherwise)) {
            (Outside::Any(one), Outside::Any(other)) if one.is_empty() || other.is_empty() => Outside::Any(Vec::new()),
            (Outside::Any(mut one), Outside::Any(mut other)) => {
                other.retain(|ty| !one.iter().any(|known| std::rc::Rc::ptr_eq(known, ty)));
                one.extend(other);
                Outside::Any(one)
            }
            (Outside::Rule(Val::Fun(one)), Outside::Rule(Val::Fun(other))) if std::rc::Rc::ptr_eq(&one, &other) => {
                Outside::Rule(Val::Fun(one))
            }
            (one, other) => {
                let rule = |outside, whole: &Val<'db>| if let Outside::Rule(it) = outside { it } else { whole.clone() };
                Outside::Rule(Fun::Ite(condition, rule(one, then), rule(other, otherwise)).value())
            }
        }
    }

    /// A module makes arrays equal as terms, which settles the next state but asks too much of a given one.
    /// This makes `formulas` compare the arrays among `variables` only on their domains.
    pub fn compare_on_domains<const N: usize>(
        &mut self,
        variables: &[Val<'db>],
        formulas: [Term; N],
    ) -> Result<[Term; N]> {
        let (terms, mut domains, first_hazard) = (self.terms.clone(), Domains::default(), self.hazards.len());
        variables.iter().try_for_each(|value| self.push_domains(value, &[], Term::TRUE, &mut domains))?;
        self.hazards.truncate(first_hazard);
        let loosen = |term: Term| {
            let (Op::Eq, sides @ &[left, right]) = (terms.op(term), terms.args(term)) else { return term };
            let Some((bound, inside)) = sides.iter().find_map(|&side| domains.get(&terms.as_var(side)?.0)) else {
                return term;
            };
            let indices: Vec<Term> = bound.iter().map(|&var| terms.var(var)).collect();
            let differ = terms.ne(select_all(&terms, left, &indices), select_all(&terms, right, &indices));
            terms.or([term, terms.not(terms.project(bound, 0, terms.and([*inside, differ])))])
        };
        let mut memo = FxHashMap::default();
        Ok(formulas.map(|formula| if domains.is_empty() { formula } else { terms.rewrite(formula, &mut memo, loosen) }))
    }

    fn push_domains(&mut self, value: &Val<'db>, bound: &[VarId], inside: Term, out: &mut Domains) -> Result<()> {
        let terms = self.terms.clone();
        match value {
            &Val::Term(mut leaf) => {
                while *terms.op(leaf) == Op::Select {
                    leaf = terms.args(leaf)[0];
                }
                let has_bounds = |&var: &VarId| terms.within_bounds(var, terms.var(var)) != Term::TRUE;
                if let Some((var, _)) = terms.as_var(leaf)
                    && (inside != Term::TRUE || bound.iter().any(has_bounds))
                {
                    out.insert(var, (bound.to_vec(), inside));
                }
            }
            Val::Product(_, items) | Val::Table(_, items) => {
                items.iter().try_for_each(|item| self.push_domains(item, bound, inside, out))?;
            }
            Val::Fun(fun) => {
                let Fun::Arrays { domain, .. } = &**fun else { return Ok(()) };
                let (index, vars) = self.declare("i", domain, VarKind::Bound, None)?;
                let inside = terms.and([inside, self.beyond_bounds(domain, &index)?]);
                let (element, _) = self.element(value, &index)?;
                self.push_domains(&element, &[bound, &vars].concat(), inside, out)?;
            }
        }
        Ok(())
    }
}

fn select_all(terms: &sal_ir::Terms, array: Term, indices: &[Term]) -> Term {
    indices.iter().fold(array, |array, &index| terms.select(array, index))
}
