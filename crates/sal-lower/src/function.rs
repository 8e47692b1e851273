//! Application, update, choice and comparison of values.

use std::rc::Rc;

use sal_ir::{SortKind, Term};
use sal_sema::hir::Decl;

use crate::lowerer::{Call, Lowerer, Result};
use crate::value::{Domain, Fun, Outside, Ty, TyKind, Val};

/// One selector, with its index evaluated.
#[derive(Clone)]
pub(crate) enum Selector<'db> {
    Index(Val<'db>),
    Field(smol_str::SmolStr),
    Component(usize),
}

impl<'db> Lowerer<'db> {
    pub fn holds_of(&mut self, predicate: &Val<'db>, argument: &Val<'db>) -> Result<Term> {
        let result = self.apply(predicate, argument)?;
        self.term(&result)
    }

    pub fn apply(&mut self, function: &Val<'db>, argument: &Val<'db>) -> Result<Val<'db>> {
        let terms = self.terms.clone();
        let fun = match function {
            Val::Table(..) => return self.read(function, argument),
            Val::Fun(fun) => fun,
            _ => return Err(self.refuse("the application of what is not a function")),
        };
        Ok(match &**fun {
            Fun::Closure { env, binders, body } => {
                let mut key = Vec::new();
                function.push_key(&mut key);
                argument.push_key(&mut key);
                if let Some(call) = self.calls.get(&key) {
                    self.hazards.extend(call.hazards.iter().cloned());
                    return Ok(call.result.clone());
                }
                let first_hazard = self.hazards.len();
                let arguments = if binders.len() == 1 { std::slice::from_ref(argument) } else { argument.items() };
                if let Some(call) = self.folded_call(env, *body, arguments) {
                    return Ok(Val::Term(call));
                }
                let inner = binders.iter().zip(arguments).fold(env.clone(), |inner, (&binder, value)| {
                    inner.bind(binder, self.declared_as(env, env.body[binder].ty, value.clone()))
                });
                let place = (env.decl, (*body).into());
                let result = match self.recursions.entry(place).or_default().enter() {
                    true => self.eval(&inner, *body),
                    false => Err(self.refuse("a recursion whose calls multiply at each level")),
                };
                self.recursions.entry(place).and_modify(|recursion| recursion.leave());
                let result = match (result?, &env.body.decl) {
                    (result, &Decl::Const { ty, value, .. }) if value == Some(*body) => {
                        self.declared_as(&inner, ty, result)
                    }
                    (result, _) => result,
                };
                self.merge_hazards(first_hazard);
                let (kept, hazards) = ([function.clone(), argument.clone()], self.hazards[first_hazard..].to_vec());
                self.calls.insert(key, Call { _function_and_argument: kept, result: result.clone(), hazards });
                result
            }
            Fun::Arrays { .. } | Fun::Literal { .. } => self.read(function, argument)?,
            Fun::Ite(condition, then, otherwise) => {
                let then = self.guarded(*condition, |this| this.apply(then, argument))?;
                let otherwise = self.guarded(terms.not(*condition), |this| this.apply(otherwise, argument))?;
                self.choose(*condition, &then, &otherwise)?
            }
            Fun::Update { base, index, value } => match self.equal(index, argument)? {
                Term::TRUE => value.clone(),
                same => {
                    let old = self.guarded(terms.not(same), |this| this.apply(base, argument))?;
                    self.choose(same, value, &old)?
                }
            },
            Fun::OneOf(values) => {
                Val::Term(terms.or(values.iter().map(|it| self.equal(argument, it)).collect::<Result<Vec<_>>>()?))
            }
            Fun::Between(low, high) => {
                let number = self.term(argument)?;
                Val::Term(terms.and(
                    low.map(|low| terms.le(low, number)).into_iter().chain(high.map(|high| terms.le(number, high))),
                ))
            }
            Fun::Nonzero => Val::Term(terms.ne(self.term(argument)?, terms.num(0))),
            Fun::Builtin(builtin) => self.builtin(*builtin, argument)?,
            Fun::Rotate { size, by } => {
                let (place, last) = (self.term(argument)?, terms.num(size - 1));
                let (from, to) = if *by > 0 { (last, terms.num(0)) } else { (terms.num(0), last) };
                Val::Term(terms.ite(terms.eq(place, from), to, terms.add(place, terms.num(*by))))
            }
            &Fun::Constructor { data, constructor } => {
                let is_single = self.datatypes[data].payloads[constructor as usize].1.len() == 1;
                self.construct(
                    data,
                    constructor,
                    if is_single { vec![argument.clone()] } else { argument.items().to_vec() },
                )?
            }
            &Fun::Recognizer { data, constructor } => Val::Term(self.recognize(data, constructor, argument)?),
            &Fun::Accessor { data, constructor, field } => self.access(data, constructor, field as usize, argument)?,
            Fun::ModulePredicate { shape, is_init } => Val::Term(self.module_predicate(shape, *is_init, argument)?),
        })
    }

    /// The results of `function` over `domain`.
    pub fn tabulate(&mut self, domain: &Domain<'db>, function: &Val<'db>) -> Result<Rc<[Val<'db>]>> {
        match function {
            Val::Table(own, items)
                if items.len() == domain.values.len() && own.values[0].leaves() == domain.values[0].leaves() =>
            {
                Ok(items.clone())
            }
            _ => domain.values.iter().map(|index| self.apply(function, index)).collect(),
        }
    }

    /// The declared domain of a function that is only a rule, or of large arrays.
    pub fn domain_type(&mut self, function: &Val<'db>) -> Result<Option<Ty<'db>>> {
        let Val::Fun(fun) = function else { return Ok(None) };
        Ok(match &**fun {
            Fun::Closure { env, binders, .. } => Some(self.binder_type(env, binders)?),
            Fun::Arrays { domain, .. } | Fun::Literal { domain, .. } => Some(domain.clone()),
            Fun::Update { base, .. } => self.domain_type(base)?,
            Fun::Ite(_, then, otherwise) => {
                self.domain_type(then)?.map_or_else(|| self.domain_type(otherwise), |it| Ok(Some(it)))?
            }
            Fun::Between(..) => Some(TyKind::scalar(sal_ir::Sort::INT)),
            _ => None,
        })
    }

    /// The function as a table, if its domain is small.
    pub fn written_out(&mut self, function: &Val<'db>) -> Result<Val<'db>> {
        let Some(ty) = self.domain_type(function)? else { return Ok(function.clone()) };
        let Some(domain) = self.table_domain(&ty)? else { return Ok(function.clone()) };
        let (outside, rule) = match function {
            Val::Fun(fun) if let Fun::Literal { rule, element, .. } = &**fun => {
                (Outside::Any(element.iter().cloned().collect()), rule)
            }
            _ => (Outside::Rule(function.clone()), function),
        };
        Ok(Val::Table(domain.with(outside), self.tabulate(&domain, rule)?))
    }

    pub fn position(&self, product: &Val<'db>, selector: &Selector<'db>) -> Option<usize> {
        match (product, selector) {
            (Val::Product(Some(names), _), Selector::Field(name)) => names.binary_search(name).ok(),
            (Val::Product(_, items), &Selector::Component(at)) => (at < items.len()).then_some(at),
            (Val::Table(domain, _), Selector::Index(index)) => domain.positions.get(&index.leaves()).copied(),
            _ => None,
        }
    }

    pub fn select(&mut self, base: &Val<'db>, selector: &Selector<'db>) -> Result<Val<'db>> {
        match (self.position(base, selector), selector) {
            (Some(at), _) => Ok(base.items()[at].clone()),
            (None, Selector::Index(index)) => self.apply(base, index),
            _ => Err(self.refuse("this selector")),
        }
    }

    /// `base WITH path := value`. An index outside the domain changes nothing.
    pub fn update(&mut self, base: &Val<'db>, path: &[Selector<'db>], value: &Val<'db>) -> Result<Val<'db>> {
        let Some((selector, rest)) = path.split_first() else { return Ok(value.clone()) };
        let base = self.written_out(base)?;
        let mut items = base.items().to_vec();
        self.spend(items.len() / 8)?;
        match (self.position(&base, selector), &base, selector) {
            (Some(at), ..) => items[at] = self.update(&items[at], rest, value)?,
            (None, Val::Table(domain, _), Selector::Index(index)) => {
                for (item, same) in items.iter_mut().zip(self.matches(domain, index)?.0) {
                    let updated = self.guarded(same, |this| this.update(item, rest, value))?;
                    *item = self.choose(same, &updated, item)?;
                }
            }
            (None, Val::Fun(fun), Selector::Index(index)) => {
                let Fun::Arrays { domain, element, leaves } = &**fun else {
                    let inside = self.domain_type(&base)?.map_or(Ok(Term::TRUE), |it| self.inside(&it, index))?;
                    if inside == Term::FALSE {
                        return Ok(base);
                    }
                    let old = self.apply(&base, index)?;
                    let new = self.guarded(inside, |this| this.update(&old, rest, value))?;
                    let value = self.choose(inside, &new, &old)?;
                    return Ok(Fun::Update { base, index: index.clone(), value }.value());
                };
                let (old, inside) = self.part(&base, std::slice::from_ref(selector))?;
                let value = self.guarded(inside, |this| this.update(&old, rest, value))?;
                let leaves = self.store(domain, element, leaves, index, &value)?;
                return Ok(Fun::Arrays { domain: domain.clone(), element: element.clone(), leaves }.value());
            }
            _ => return Err(self.refuse("this update")),
        }
        Ok(match base {
            Val::Table(domain, _) => Val::Table(domain, items.into()),
            Val::Product(names, _) => Val::Product(names, items.into()),
            other => other,
        })
    }

    /// `IF condition THEN then ELSE otherwise ENDIF`.
    pub fn choose(&mut self, condition: Term, then: &Val<'db>, otherwise: &Val<'db>) -> Result<Val<'db>> {
        let zip = |this: &mut Self, one: &[Val<'db>], other: &[Val<'db>]| -> Result<Rc<[Val<'db>]>> {
            this.spend(one.len())?;
            one.iter().zip(other).map(|(one, other)| this.choose(condition, one, other)).collect()
        };
        Ok(match (then, otherwise) {
            _ if condition == Term::TRUE => then.clone(),
            _ if condition == Term::FALSE => otherwise.clone(),
            (Val::Term(then), Val::Term(otherwise)) => Val::Term(self.terms.ite(condition, *then, *otherwise)),
            (Val::Product(_, one), Val::Product(_, other)) | (Val::Table(_, one), Val::Table(_, other))
                if Rc::ptr_eq(one, other) =>
            {
                then.clone()
            }
            (Val::Product(names, one), Val::Product(_, other)) => Val::Product(names.clone(), zip(self, one, other)?),
            (Val::Table(domain, _), _) | (_, Val::Table(domain, _)) => {
                let (one, other) = (self.tabulate(domain, then)?, self.tabulate(domain, otherwise)?);
                Val::Table(domain.with(self.outside_choice(condition, then, otherwise)), zip(self, &one, &other)?)
            }
            _ => Fun::Ite(condition, then.clone(), otherwise.clone()).value(),
        })
    }

    /// Structural equality, extensional on functions.
    pub fn equal(&mut self, left: &Val<'db>, right: &Val<'db>) -> Result<Term> {
        let terms = self.terms.clone();
        let all = |this: &mut Self, one: &[Val<'db>], other: &[Val<'db>]| {
            this.spend(one.len())?;
            Ok(terms.and(one.iter().zip(other).map(|(one, other)| this.equal(one, other)).collect::<Result<Vec<_>>>()?))
        };
        match (left, right) {
            (Val::Term(left), Val::Term(right)) => Ok(terms.eq(*left, *right)),
            (Val::Product(_, one), Val::Product(_, other)) => all(self, one, other),
            (Val::Table(domain, _), _) | (_, Val::Table(domain, _)) => {
                let (one, other) = (self.tabulate(domain, left)?, self.tabulate(domain, right)?);
                all(self, &one, &other)
            }
            _ => {
                let domain = self.domain_type(left)?.or(self.domain_type(right)?);
                let domain = domain.ok_or_else(|| self.refuse("an equation between these functions"))?;
                // Arrays may differ outside their domains, so only total ones can be compared whole.
                for template in [left, right] {
                    if let Val::Fun(fun) = template
                        && let Fun::Arrays { element, .. } = &**fun
                        && !self.is_restricted(&domain)?
                        && self
                            .layout("", element)?
                            .iter()
                            .all(|it| !matches!(terms.sort_kind(it.sort), SortKind::Array { .. }))
                    {
                        let (one, other) = (self.leaves_like(template, left)?, self.leaves_like(template, right)?);
                        return Ok(terms.and(one.into_iter().zip(other).map(|(one, other)| terms.eq(one, other))));
                    }
                }
                self.quantify(true, "i", &domain, &mut |this, index| {
                    let (one, other) = (this.apply(left, index)?, this.apply(right, index)?);
                    this.equal(&one, &other)
                })
            }
        }
    }
}
