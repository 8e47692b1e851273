//! The predicates that lemmas are made of. They come from the variables, and from what the model itself tests.

use std::mem::discriminant;

use rustc_hash::FxHashSet;
use sal_ir::{Family, FirstOrder, Op, Sort, SortKind, System, Term, Terms, Var, VarId, VarKind};

use super::classes::Classes;

pub(super) const MOST_SLOTS: usize = 6;

/// What a literal adds to a lemma. The simplest lemma is the likeliest to be true and of use.
const PLAIN: u32 = 4;
const COMPARISON: u32 = 5;
const QUANTIFIED: u32 = 6;

/// A number with no more values is compared with each of them.
const FEW_VALUES: u64 = 16;

pub(super) struct Predicate {
    /// A first-order formula over one state and the slots.
    pub holds: Term,
    pub slots: Vec<VarId>,
    pub domains: Vec<usize>,
    pub cost: u32,
    /// If it has a quantifier, the one truth with which a pattern may have it: that which puts `EXISTS` in the lemma.
    pub only: Option<bool>,
}

/// Bound variables, each with its domain.
type Slots = Vec<(VarId, usize)>;

struct Builder<'a> {
    system: &'a System,
    terms: &'a Terms,
    family: &'a Family,
    classes: Classes,
    /// The domains of integers that index something.
    integers: Vec<usize>,
    predicates: Vec<Predicate>,
    seen: FxHashSet<Term>,
}

/// `open` are the domains of open size. Without `quantified`, no predicate has a quantifier of its own.
pub(super) fn predicates(system: &System, claims: &[Term], open: &[usize], quantified: bool) -> Vec<Predicate> {
    let (terms, family) = (&system.terms, system.family.as_ref().expect("only a family has predicates"));
    let mut restater = FirstOrder::new(terms);
    let steps = system.moves().into_iter().map(|it| it.command.effect(terms));
    let definitions = system.definitions.iter().map(|&(var, value)| terms.eq(terms.var(var), value));
    let tests: Vec<Term> = steps.chain(definitions).chain(claims.iter().copied()).map(|it| restater.of(it)).collect();
    let (init, axioms) = (restater.of(system.init_formula()), restater.of(system.rigid_formula()));
    let classes = Classes::of(terms, tests.iter().copied().chain([init]));
    let integers = open.iter().copied().filter(|&it| family.domains[it].last.is_none()).collect();
    let (predicates, seen) = Default::default();
    let mut builder = Builder { system, terms, family, classes, integers, predicates, seen };
    let unknowns = system.undefined_vars();
    let mut vars = [&system.vars[..], &system.rigid].concat();
    vars.retain(|var| !unknowns.contains(var) && !family.parameters.contains(var));
    for (at, &var) in vars.iter().enumerate() {
        builder.add_values_of(var);
        vars[..=at].iter().for_each(|&other| builder.add_comparisons(var, other));
    }
    builder.add_orders();
    for term in terms.post_order(tests.into_iter().chain([init])) {
        builder.add_test(term);
    }
    if quantified {
        vars.iter().for_each(|&var| builder.add_projections(var));
        let moves = system.moves();
        let guards = moves.iter().flat_map(|it| it.command.terms()).chain(claims.iter().copied());
        let guards: Vec<Term> = guards.map(|it| restater.of(it)).chain([axioms]).collect();
        let all = terms.post_order(guards);
        // A block of quantifiers is taken as a whole.
        let is_alike = |one: Term, other: Term| discriminant(terms.op(one)) == discriminant(terms.op(other));
        let inner: FxHashSet<Term> =
            all.iter().filter_map(|&it| terms.args(it).first().copied().filter(|&body| is_alike(it, body))).collect();
        let claimed = terms.post_order(claims.iter().map(|&it| restater.of(it)));
        let is_claimed = |term: &Term| matches!(terms.op(*term), Op::Forall(_)) && claimed.contains(term);
        all.into_iter()
            .filter(|it| !inner.contains(it) && !is_claimed(it))
            .for_each(|term| builder.add_quantified(term));
    }
    builder.predicates
}

impl Builder<'_> {
    fn slot(&self, domain: usize, position: usize) -> VarId {
        let like = self.terms.info(self.family.domains[domain].element);
        self.terms.helper(Var { name: "slot".into(), ..like.clone() }, domain * 2 * MOST_SLOTS + position)
    }

    fn add(&mut self, slots: &[(VarId, usize)], holds: Term, cost: u32) {
        let terms = self.terms;
        let own: Vec<VarId> = slots.iter().enumerate().map(|(at, &(_, domain))| self.slot(domain, at)).collect();
        let rename = |var: VarId, _| match slots.iter().position(|it| it.0 == var) {
            Some(at) => Some(terms.var(own[at])),
            None => Some(terms.var(var)),
        };
        let holds = terms.substitute(holds, rename);
        let holds = if *terms.op(holds) == Op::Not { terms.not(holds) } else { holds };
        let unknowns = self.system.undefined_vars();
        let is_known = terms.free_vars([holds]).iter().all(|var| !unknowns.contains(var));
        let is_equality = *terms.op(holds) == Op::Eq
            && terms.args(holds).iter().all(|&it| terms.as_var(it).is_some_and(|it| own.contains(&it.0)));
        let is_distinctness = is_equality && slots[0].1 == slots[1].1;
        if !is_distinctness
            && slots.len() <= MOST_SLOTS
            && !terms.is_literal(holds)
            && is_known
            && self.seen.insert(holds)
        {
            self.predicates.push(Predicate {
                holds,
                slots: own,
                domains: slots.iter().map(|it| it.1).collect(),
                cost,
                only: terms.has_binder(holds).then(|| matches!(terms.op(holds), Op::Forall(_))),
            });
        }
    }

    /// An element of `var`, at slots from the one at `first` on.
    fn element(&self, var: VarId, first: usize) -> (Term, Slots) {
        let domains = self.family.table(var).into_iter().flat_map(|table| &table.domains);
        let slots: Slots = domains.zip(first..).map(|(&domain, at)| (self.slot(domain, at), domain)).collect();
        (slots.iter().fold(self.terms.var(var), |array, it| self.terms.select(array, self.terms.var(it.0))), slots)
    }

    fn few_values(&self, var: VarId) -> Option<Vec<Term>> {
        let (terms, info) = (self.terms, self.terms.info(var));
        let (low, high) = self.family.table(var).map_or((&info.low, &info.high), |table| (&table.low, &table.high));
        let (low, high) = (low.as_ref()?, high.as_ref()?);
        let count = u64::try_from(high - low).ok().filter(|&count| count < FEW_VALUES)?;
        Some((0..=count).map(|offset| terms.num(low + offset)).collect())
    }

    fn add_values_of(&mut self, var: VarId) {
        let (terms, (element, slots)) = (self.terms, self.element(var, 0));
        let sort = terms.sort(element);
        let mut ranges: Vec<usize> = self.family.domain_of(terms, sort).into_iter().collect();
        match terms.sort_kind(sort) {
            SortKind::Bool => self.add(&slots, element, PLAIN),
            SortKind::Enum { elements, .. } => {
                (0..elements.len() as u32)
                    .for_each(|at| self.add(&slots, terms.eq(element, terms.element(sort, at)), PLAIN));
            }
            SortKind::Int | SortKind::Real => {
                let few = self.few_values(var);
                for &value in few.as_ref().unwrap_or(&self.classes.constants(var)) {
                    self.add(&slots, terms.eq(element, value), PLAIN);
                }
                let inner = few.iter().flat_map(|values| values.iter().take(values.len().saturating_sub(2)).skip(1));
                inner.for_each(|&value| self.add(&slots, terms.le(element, value), PLAIN));
                if self.classes.is_index(var) && sort == Sort::INT {
                    ranges = self.integers.clone();
                } else if few.is_none() {
                    for value in self.classes.constants(var) {
                        self.add(&slots, terms.lt(element, value), COMPARISON);
                        self.add(&slots, terms.le(element, value), COMPARISON);
                    }
                }
            }
            _ => {}
        }
        for range in ranges {
            let value = self.slot(range, slots.len());
            let (slots, value) = ([&slots[..], &[(value, range)]].concat(), terms.var(value));
            self.add(&slots, terms.eq(element, value), PLAIN - 1);
            if sort == Sort::INT {
                self.add(&slots, terms.le(element, value), COMPARISON);
                self.add(&slots, terms.lt(element, value), COMPARISON);
            }
        }
    }

    /// Of two numbers that are data of one kind. Indices are compared through the elements that they are.
    fn add_comparisons(&mut self, one: VarId, other: VarId) {
        let (terms, (left, mut slots)) = (self.terms, self.element(one, 0));
        let (right, more) = self.element(other, slots.len());
        slots.extend(more);
        let are_data = terms.sort(left).is_numeric() && terms.sort(right).is_numeric() && !self.classes.is_index(one);
        if are_data && self.classes.are_alike(one, other) && slots.len() <= 3 && self.few_values(one).is_none() {
            self.add(&slots, terms.eq(left, right), COMPARISON);
            if self.classes.is_ordered(one) {
                self.add(&slots, terms.le(left, right), PLAIN);
                if one != other {
                    self.add(&slots, terms.le(right, left), PLAIN);
                }
            }
        }
    }

    fn add_orders(&mut self) {
        let integers = self.integers.clone();
        for (at, &one) in integers.iter().enumerate() {
            for &other in &integers[..=at] {
                let slots = [(self.slot(one, 0), one), (self.slot(other, 1), other)];
                let [left, right] = slots.map(|it| self.terms.var(it.0));
                self.add(&slots, self.terms.lt(left, right), PLAIN);
                if one != other {
                    self.add(&slots, self.terms.eq(left, right), PLAIN - 1);
                }
            }
        }
    }

    /// The bound and chosen variables that are free in `term`, if each ranges over a domain.
    fn free_slots(&self, term: Term) -> Option<Slots> {
        let (terms, all) = (self.terms, self.terms.post_order([term]));
        let binds =
            |var: VarId| all.iter().any(|&it| matches!(*terms.op(it), Op::Forall(own) | Op::Exists(own) if own == var));
        let is_free = |&var: &VarId| matches!(terms.info(var).kind, VarKind::Bound | VarKind::Choice) && !binds(var);
        let as_index = |var: VarId| {
            all.iter().find_map(|&element| {
                let (array, indices) = terms.path(element);
                let table = self.family.table(terms.as_var(array)?.0)?;
                Some(table.domains[indices.iter().position(|&index| index == terms.var(var))?])
            })
        };
        let domain = |var: VarId| {
            let of_integers = || self.integers.first().copied().filter(|_| self.classes.is_index(var));
            self.family.domain_of(terms, terms.info(var).sort).or_else(|| as_index(var)).or_else(of_integers)
        };
        let free = all.iter().filter_map(|&it| Some(terms.as_var(it)?.0)).filter(is_free);
        free.map(|var| Some((var, domain(var)?))).collect()
    }

    /// A comparison of numbers that the model makes, or an index that it computes.
    fn add_test(&mut self, term: Term) {
        let (terms, args) = (self.terms, self.terms.args(term));
        let is_plain = |it: &Term| !matches!(terms.op(*it), Op::Ite | Op::Forall(_) | Op::Exists(_));
        match terms.op(term) {
            Op::Eq if terms.has_next(term) => {}
            Op::Eq | Op::Le | Op::Lt
                if terms.sort(args[0]).is_numeric() && terms.post_order([term]).iter().all(is_plain) =>
            {
                let is_range = |slots: &Slots| {
                    slots.iter().any(|&(var, at)| {
                        terms.conjuncts(self.family.domains[at].contains(terms, terms.var(var))).contains(&term)
                    })
                };
                if let Some(slots) = self.free_slots(term).filter(|slots| slots.len() <= 3 && !is_range(slots)) {
                    self.add(&slots, term, COMPARISON);
                }
            }
            Op::Select
                if terms.sort(args[1]) == Sort::INT
                    && self.system.state_vars([args[1]]).is_empty()
                    && terms.as_var(args[1]).is_none() =>
            {
                let (array, indices) = terms.path(term);
                let table = terms.as_var(array).and_then(|(var, _)| self.family.table(var));
                if let (Some(table), Some(mut slots)) = (table, self.free_slots(args[1])) {
                    let domain = table.domains[indices.len() - 1];
                    let value = self.slot(domain, MOST_SLOTS + 1);
                    slots.push((value, domain));
                    self.add(&slots, terms.eq(args[1], terms.var(value)), PLAIN - 1);
                }
            }
            _ => {}
        }
    }

    /// That a relation has something at one index.
    fn add_projections(&mut self, var: VarId) {
        let (terms, (element, slots)) = (self.terms, self.element(var, 0));
        let is_state = terms.info(var).kind == VarKind::State;
        for &kept in slots.iter().filter(|_| is_state && terms.sort(element) == Sort::BOOL && slots.len() > 1) {
            let closed = slots.iter().filter(|&&it| it != kept).fold(element, |body, &slot| self.exists(slot, body));
            self.add(&[kept], closed, QUANTIFIED + slots.len() as u32 - 1);
        }
    }

    fn exists(&self, (slot, domain): (VarId, usize), body: Term) -> Term {
        let (terms, domain) = (self.terms, &self.family.domains[domain]);
        let name = domain.name.as_ref().and_then(|name| name.chars().next()).unwrap_or('i').to_lowercase();
        let own = terms.declare(Var { name: format!("some_{name}"), ..terms.info(domain.element).clone() });
        let body = terms.substitute(body, |var, _| (var == slot).then(|| terms.var(own)));
        terms.exists(own, terms.and([domain.restricts(terms, terms.var(own)), body]))
    }

    /// A quantified test. What only constants are indexed by, such as a quorum, may also be left to be any.
    fn add_quantified(&mut self, term: Term) {
        let terms = self.terms;
        let steps: FxHashSet<u32> = terms
            .timed_vars([term])
            .into_iter()
            .filter(|it| terms.info(it.0).kind == VarKind::State)
            .map(|it| it.1)
            .collect();
        if !matches!(terms.op(term), Op::Forall(_) | Op::Exists(_)) || steps.len() > 1 {
            return;
        }
        let Some(slots) = self.free_slots(term).filter(|slots| slots.len() <= 3) else { return };
        let is_block = discriminant(terms.op(terms.args(term)[0])) == discriminant(terms.op(term));
        let is_forall = matches!(terms.op(term), Op::Forall(_));
        if (is_forall && is_block) || (steps.is_empty() && (slots.len() != 1 || !is_forall)) {
            return;
        }
        self.add(&slots, term, QUANTIFIED);
        let indexes_state = |domain: usize| {
            self.family
                .arrays
                .iter()
                .any(|table| table.domains.contains(&domain) && self.system.vars.contains(&table.var))
        };
        let (kept, closed): (Slots, Slots) = slots.iter().partition(|it| indexes_state(it.1));
        if !closed.is_empty() {
            self.add(&kept, closed.into_iter().fold(term, |body, slot| self.exists(slot, body)), QUANTIFIED - 1);
        }
    }
}
