//! Definitions: as formulas on one state, and as the assignments of a step.

use rustc_hash::FxHashMap;
use sal_ir::{Command, Flow, Sort, SortKind, Term, Var, VarId, VarKind};
use sal_sema::Res;
use sal_sema::hir::{Def, DefId, ExprId, Lhs};

use crate::function::Selector;
use crate::lowerer::{Lowerer, Result};
use crate::value::{Env, Val};

/// A simple definition, with the variables of the enclosing FORALLs bound.
pub(crate) struct Simple<'db> {
    pub env: Env<'db>,
    pub id: DefId,
    pub lhs: &'db Lhs,
    pub is_in: bool,
    pub rhs: ExprId,
    /// The variables of those FORALLs that are not written out, and what their types say beyond their bounds.
    pub everywhere: Option<(Vec<VarId>, Term)>,
}

/// The left side of a definition: whole variables, and the selectors into them that constants do not settle.
pub(crate) struct Place<'db> {
    pub whole: Val<'db>,
    pub vars: Vec<VarId>,
    pub rest: Vec<Selector<'db>>,
}

/// A command whose assignments are being collected.
#[derive(Clone, Default)]
pub(crate) struct Assignments {
    pub command: Command,
    pub equations: Vec<sal_ir::Equation>,
    /// For each variable assigned so far, its index in `command.updates` if it has one, and whether only constant
    /// indices into it were assigned.
    assigned: FxHashMap<VarId, (Option<usize>, bool)>,
}

impl<'db> Lowerer<'db> {
    /// The simple definitions in `defs`, with each FORALL written out.
    pub fn simple_definitions(&mut self, env: &Env<'db>, defs: &[DefId]) -> Result<Vec<Simple<'db>>> {
        let mut simple = Vec::new();
        for &id in defs {
            match &env.body[id] {
                Def::Simple { lhs, is_in, rhs } => {
                    let is_in = *is_in || self.is_left_out(env, id);
                    simple.push(Simple { env: env.clone(), id, lhs, is_in, rhs: *rhs, everywhere: None })
                }
                Def::Forall { binders, defs } => self.nested(env, id, |this| {
                    let ty = this.binder_type(env, binders)?;
                    let Some(domain) = this.table_domain(&ty)? else {
                        let (value, vars) = this.declare("i", &ty, VarKind::Bound, None)?;
                        let inside = this.beyond_bounds(&ty, &value)?;
                        this.take_for_granted_about(&vars, inside);
                        for mut own in this.simple_definitions(&env.bind_all(binders, &value), defs)? {
                            let (deeper, within) = own.everywhere.take().unwrap_or((Vec::new(), Term::TRUE));
                            own.everywhere = Some(([&vars[..], &deeper].concat(), this.terms.and([inside, within])));
                            simple.push(own);
                        }
                        return Ok(());
                    };
                    for value in &domain.values {
                        simple.extend(this.simple_definitions(&env.bind_all(binders, value), defs)?);
                    }
                    Ok(())
                })?,
            }
        }
        Ok(simple)
    }

    pub fn place(&mut self, simple: &Simple<'db>) -> Result<Place<'db>> {
        let (env, lhs) = (&simple.env, simple.lhs);
        let slot = env.slot(env.checked.res(lhs.name)).ok_or_else(|| self.refuse("this left side"))?;
        let (mut whole, mut rest) = (slot.current.clone(), self.selectors(env, &lhs.steps)?);
        while let Some(at) = rest.first().and_then(|selector| self.position(&whole, selector)) {
            whole = whole.items()[at].clone();
            rest.remove(0);
        }
        let vars: Option<Vec<VarId>> = whole.leaves().iter().map(|&leaf| Some(self.terms.as_var(leaf)?.0)).collect();
        let mut vars = vars.ok_or_else(|| self.refuse("an assignment to a part that constants do not single out"))?;
        // A left side outside the domain names nothing.
        let is_literal =
            |it: &Selector<'db>| matches!(it, Selector::Index(Val::Term(index)) if self.terms.is_literal(*index));
        if rest.iter().any(is_literal) && self.part(&whole, &rest)?.1 == Term::FALSE {
            vars.clear();
        }
        self.left_sides.extend(&vars);
        Ok(Place { vars, whole, rest })
    }

    /// That an `IN`, whose right side is `set`, may give `value`. One that is left out may give any.
    fn allows(&mut self, simple: &Simple<'db>, value: &Val<'db>, set: &Val<'db>) -> Result<Term> {
        if self.is_left_out(&simple.env, simple.id) { Ok(Term::TRUE) } else { self.belongs(value, set) }
    }

    /// That `value` is in `set`, and in the type that the set is taken from.
    fn belongs(&mut self, value: &Val<'db>, set: &Val<'db>) -> Result<Term> {
        let terms = self.terms.clone();
        let within = match set {
            Val::Fun(fun) if let crate::value::Fun::Ite(condition, then, otherwise) = &**fun => {
                return Ok(terms.ite(*condition, self.belongs(value, then)?, self.belongs(value, otherwise)?));
            }
            Val::Table(domain, items) => {
                let case =
                    |(it, holds): (&Val<'db>, &Val<'db>)| Ok(terms.and([self.equal(value, it)?, self.term(holds)?]));
                return Ok(terms.or(domain.values.iter().zip(items.iter()).map(case).collect::<Result<Vec<_>>>()?));
            }
            _ => self.domain_type(set)?.map_or(Ok(Term::TRUE), |ty| self.member(&ty, value))?,
        };
        Ok(terms.and([within, self.guarded(within, |this| this.holds_of(set, value))?]))
    }

    /// The definition as a formula on the current state.
    pub fn equation(&mut self, simple: &Simple<'db>) -> Result<Term> {
        self.nested(&simple.env, simple.id, |this| {
            let (place, right) = (this.place(simple)?, this.eval(&simple.env, simple.rhs)?);
            if !simple.is_in {
                this.note_equation(simple, &place, &right)?;
            }
            let Place { whole, rest, .. } = place;
            let (left, exists) = this.part(&whole, &rest)?;
            if simple.is_in || !rest.is_empty() {
                let holds = if simple.is_in { this.allows(simple, &left, &right)? } else { this.equal(&left, &right)? };
                return Ok(this.terms.implies(exists, holds));
            }
            // An array is made equal outside its domain too, which needs no quantifier and is harmless only once.
            let (terms, values) = (this.terms.clone(), this.leaves_like(&left, &right)?);
            let pairs = || left.leaves().into_iter().zip(values.iter().copied());
            let mut arrays =
                pairs().filter(|&(leaf, _)| matches!(terms.sort_kind(terms.sort(leaf)), SortKind::Array { .. }));
            // Each of many components makes the equation anew, and equations that compute arrays may form a cycle.
            let is_settled = |value: Term| {
                let is_array = |var: VarId| matches!(terms.sort_kind(terms.info(var).sort), SortKind::Array { .. });
                let may_cycle =
                    |var: VarId| terms.has_binder(value) && terms.info(var).kind == VarKind::State && is_array(var);
                !terms.free_vars([value]).into_iter().any(|var| this.per_component.contains(&var) || may_cycle(var))
            };
            if arrays
                .all(|(leaf, value)| is_settled(value) && *this.settled_arrays.entry(leaf).or_insert(value) == value)
            {
                return Ok(terms.and(pairs().map(|(leaf, value)| terms.eq(leaf, value))));
            }
            this.equal(&left, &right)
        })
    }

    /// The formula of INITIALIZATION definitions, where a FORALL may range over any type.
    pub fn equations(&mut self, env: &Env<'db>, defs: &[DefId]) -> Result<Term> {
        let mut conjuncts = Vec::new();
        for &id in defs {
            conjuncts.push(match &env.body[id] {
                Def::Simple { lhs, is_in, rhs } => {
                    let is_in = *is_in || self.is_left_out(env, id);
                    self.equation(&Simple { env: env.clone(), id, lhs, is_in, rhs: *rhs, everywhere: None })?
                }
                Def::Forall { binders, defs } => {
                    let ty = self.binder_type(env, binders)?;
                    self.quantify(true, "i", &ty, &mut |this, value| {
                        let first = this.equations.len();
                        let holds = this.equations(&env.bind_all(binders, value), defs)?;
                        let bound = value.leaves().into_iter().filter_map(|leaf| Some(this.terms.as_var(leaf)?.0));
                        let (bound, is_member) = (bound.collect::<Vec<_>>(), this.member(&ty, value)?);
                        this.restrict_equations(first, &bound, is_member);
                        Ok(holds)
                    })?
                }
            });
        }
        Ok(self.terms.and(conjuncts))
    }

    /// Whether `value` can stand for `var` unchecked. A real may not be an integer.
    pub fn fits(&self, var: VarId, value: Term) -> bool {
        self.terms.info(var).sort != Sort::INT || self.terms.sort(value) == Sort::INT
    }

    pub fn assign_all(&mut self, env: &Env<'db>, defs: &[DefId], into: &mut Assignments) -> Result<()> {
        let simple = self.simple_definitions(env, defs)?;
        let mut assign =
            |this: &mut Self, simple: &Simple<'db>| this.for_each_index(simple, |this| this.assign(simple, into));
        simple.iter().try_for_each(|simple| self.nested(&simple.env, simple.id, |this| assign(this, simple)))
    }

    /// Runs `body`, whose partial operations arise for some index of the FORALLs that `simple` is under.
    pub fn for_each_index<T>(&mut self, simple: &Simple<'db>, body: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let Some((vars, inside)) = &simple.everywhere else { return body(self) };
        let first_hazard = self.hazards.len();
        let result = self.guarded(*inside, body)?;
        self.bind_hazards(first_hazard, vars);
        Ok(result)
    }

    /// `updated`, which is `array` with one element changed, with that change made at all indices.
    fn at_all_indices(&self, array: Term, updated: Term, (vars, inside): &(Vec<VarId>, Term)) -> Term {
        let terms = &self.terms;
        let rows = |array: Term| {
            vars.iter().scan(array, move |row, &var| Some(std::mem::replace(row, terms.select(*row, terms.var(var)))))
        };
        let element = |array: Term| vars.iter().fold(array, |row, &var| terms.select(row, terms.var(var)));
        let is_meant = terms.and(vars.iter().map(|&var| terms.within_bounds(var, terms.var(var))).chain([*inside]));
        let body = terms.ite(is_meant, element(updated), element(array));
        let levels: Vec<(Term, &VarId)> = rows(array).zip(vars).collect();
        levels.into_iter().rev().fold(body, |body, (row, &var)| terms.lambda(terms.sort(row), var, body))
    }

    fn assign(&mut self, simple: &Simple<'db>, into: &mut Assignments) -> Result<()> {
        let terms = self.terms.clone();
        let (Place { whole, vars, rest }, mut right) = (self.place(simple)?, self.eval(&simple.env, simple.rhs)?);
        if let (Res::Derivative(_), None) = (simple.env.checked.res(simple.lhs.name), &simple.everywhere) {
            let flow = into.command.flow.get_or_insert(Flow { rates: Vec::new(), invariant: Term::TRUE });
            flow.rates.push((vars[0], self.term(&right)?));
            return Ok(());
        }
        if vars.is_empty() {
            return Ok(());
        }
        if let Some((bound, _)) = &simple.everywhere {
            let index = |selector: &Selector<'db>| {
                if let Selector::Index(it) = selector { it.leaves() } else { vec![Term::FALSE] }
            };
            let leading: Vec<Term> = rest.iter().flat_map(index).take(bound.len()).collect();
            if simple.is_in || !leading.into_iter().eq(bound.iter().map(|&var| terms.var(var))) {
                return Err(self.refuse("this FORALL definition over a type that is not small and finite"));
            }
        }
        if simple.is_in && rest.is_empty() {
            let holds = self.allows(simple, &whole.map(&mut |leaf| terms.shift(leaf, 1)), &right)?;
            into.require(&terms, holds);
            vars.into_iter().for_each(|var| into.release(var));
            return Ok(());
        }
        if simple.is_in {
            let (old, exists) = self.part(&whole, &rest)?;
            let chosen = old.map(&mut |leaf| {
                let choice = terms.declare(self.choice_like(leaf, &vars));
                into.command.choices.push(choice);
                terms.var(choice)
            });
            let holds = self.allows(simple, &chosen, &right)?;
            into.require(&terms, terms.implies(exists, holds));
            right = chosen;
        }

        let is_constant = |selector: &Selector<'db>| !matches!(selector, Selector::Index(it) if !it.leaves().iter().all(|&leaf| terms.is_literal(leaf)));
        let is_piece = !rest.is_empty() && rest.iter().all(is_constant);
        // Constant indices into an infinite array build on each other.
        let so_far = whole.map(&mut |leaf| match terms.as_var(leaf).and_then(|(var, _)| into.assigned.get(&var)) {
            Some(&(Some(at), true)) if is_piece => into.command.updates[at].1,
            _ => leaf,
        });
        let updated = self.update(&so_far, &rest, &right)?;
        for ((var, value), before) in vars.into_iter().zip(self.leaves_like(&whole, &updated)?).zip(so_far.leaves()) {
            let value = match &simple.everywhere {
                Some(everywhere) if value != before => self.at_all_indices(before, value, everywhere),
                _ => value,
            };
            if !simple.is_in && (rest.is_empty() || value != before) {
                into.equations.push(self.new_equation(simple, var, Some(value), Term::TRUE));
            }
            match into.assigned.get(&var) {
                _ if !rest.is_empty() && value == before => {}
                Some(&(Some(at), true)) if is_piece => into.command.updates[at].1 = value,
                Some(_) => {
                    return Err(self.refuse(format_args!("overlapping assignments to `{}`", terms.info(var).name)));
                }
                None if self.fits(var, value) => {
                    into.assigned.insert(var, (Some(into.command.updates.len()), is_piece));
                    into.command.updates.push((var, value));
                }
                None => {
                    into.release(var);
                    into.require(&terms, terms.eq(terms.next(var), value));
                }
            }
        }
        Ok(())
    }

    /// A choice for one leaf of an element of `vars`, with the widest bounds that any of its sort has.
    fn choice_like(&self, leaf: Term, vars: &[VarId]) -> Var {
        let choice = Var::new("choice", self.terms.sort(leaf), VarKind::Choice);
        let alike = || vars.iter().map(|&var| self.terms.info(var)).filter(|info| info.sort == choice.sort);
        let lows: Option<Vec<_>> = alike().map(|info| info.low.clone()).collect();
        let highs: Option<Vec<_>> = alike().map(|info| info.high.clone()).collect();
        let is_scalar =
            |&var: &VarId| !matches!(self.terms.sort_kind(self.terms.info(var).sort), SortKind::Array { .. });
        if !vars.iter().all(is_scalar) {
            return choice;
        }
        Var { low: lows.and_then(|it| it.into_iter().min()), high: highs.and_then(|it| it.into_iter().max()), ..choice }
    }
}

impl Assignments {
    fn require(&mut self, terms: &sal_ir::Terms, holds: Term) {
        self.command.constraint = terms.and([self.command.constraint, holds]);
    }

    fn release(&mut self, var: VarId) {
        self.assigned.entry(var).or_insert_with(|| {
            self.command.havoc.push(var);
            (None, false)
        });
    }
}
