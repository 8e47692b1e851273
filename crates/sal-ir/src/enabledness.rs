//! Where a system has a successor, with as few quantifiers as its assignments allow.

use std::rc::Rc;

use petgraph::unionfind::UnionFind;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Linear, Op, Rational, Sort, System, Term, Terms, Var, VarId, VarKind};

/// How many conjuncts may be visited before the cases that are left stay under their quantifiers.
const EFFORT: usize = 500_000;
const SLIGHT_EFFORT: usize = 50_000;
const MOST_VALUES: u64 = 16;

impl System {
    /// Holds of the states that have a successor.
    pub fn enabled_formula(&self) -> Term {
        self.some_successor(self.step_formula())
    }

    /// [`System::enabled_formula`], unless it has many cases.
    pub fn easy_enabled_formula(&self) -> Option<Term> {
        let mut elimination = Elimination { effort: SLIGHT_EFFORT, may_give_up: true, ..Elimination::new(&self.terms) };
        Some(elimination.of(self.with_next_state(self.step_formula()))).filter(|_| elimination.effort > 0)
    }

    /// That some choices and some next state satisfy `step`.
    pub(crate) fn some_successor(&self, step: Term) -> Term {
        Elimination::new(&self.terms).of(self.with_next_state(step))
    }

    fn with_next_state(&self, step: Term) -> Term {
        self.terms.and([step, self.terms.shift(self.state_formula(), 1)])
    }
}

impl Terms {
    /// The next values and choices that a term reads.
    fn unknowns(&self, term: Term) -> impl Iterator<Item = Term> {
        let is_unknown = |&(var, step): &(VarId, u32)| step == 1 || self.info(var).kind == VarKind::Choice;
        self.timed_vars([term]).into_iter().filter(is_unknown).map(|(var, step)| self.var_at(var, step))
    }

    /// The conjuncts of a step, joined where they share a next value or a choice.
    pub fn independent_parts(&self, conjuncts: Vec<Term>) -> Vec<Vec<Term>> {
        joined(conjuncts, |conjunct| self.unknowns(conjunct).collect())
    }

    /// A value of the sort of `unknown` that `formula` says it equals.
    pub fn solution(&self, formula: Term, unknown: Term) -> Option<Term> {
        let value = match (self.op(formula), self.args(formula)) {
            _ if formula == unknown => Term::TRUE,
            (Op::Not, &[negated]) if negated == unknown => Term::FALSE,
            (Op::Not, &[negated]) if self.sort(unknown) == Sort::BOOL && *self.op(negated) == Op::Eq => {
                self.not(self.solution(negated, unknown)?)
            }
            (Op::Eq, &[one, other] | &[other, one]) if one == unknown => other,
            (Op::Eq, &[left, right]) if self.sort(left).is_numeric() => {
                let mut rest = Linear::difference(self, left, right);
                let factor = rest.parts.remove(&unknown)?;
                self.scale(&(Rational::NEG_ONE / factor), rest.to_term(self))
            }
            _ => return None,
        };
        (self.sort(value) == self.sort(unknown) || self.sort(unknown) == Sort::REAL).then_some(value)
    }
}

fn joined(conjuncts: Vec<Term>, mut unknowns: impl FnMut(Term) -> Rc<[Term]>) -> Vec<Vec<Term>> {
    let (mut groups, mut first_user) = (UnionFind::new(conjuncts.len()), FxHashMap::default());
    for (at, &conjunct) in conjuncts.iter().enumerate() {
        for &unknown in unknowns(conjunct).iter() {
            groups.union(*first_user.entry(unknown).or_insert(at), at);
        }
    }
    let mut parts = vec![Vec::new(); conjuncts.len()];
    conjuncts.into_iter().enumerate().for_each(|(at, conjunct)| parts[groups.find_mut(at)].push(conjunct));
    parts.retain(|part| !part.is_empty());
    parts
}

struct Elimination<'a> {
    terms: &'a Terms,
    unknowns: FxHashMap<Term, Rc<[Term]>>,
    known: FxHashMap<Term, Term>,
    effort: usize,
    /// Once the effort is spent, its results mean nothing.
    may_give_up: bool,
}

impl Elimination<'_> {
    fn new(terms: &Terms) -> Elimination<'_> {
        let (unknowns, known) = Default::default();
        Elimination { terms, unknowns, known, effort: EFFORT, may_give_up: false }
    }

    fn unknowns(&mut self, term: Term) -> Rc<[Term]> {
        let terms = self.terms;
        self.unknowns.entry(term).or_insert_with(|| terms.unknowns(term).collect()).clone()
    }

    fn of(&mut self, formula: Term) -> Term {
        if let Some(&known) = self.known.get(&formula) {
            return known;
        } else if self.may_give_up && self.effort == 0 {
            return Term::TRUE;
        }
        let solved = self.solved(formula);
        let conjuncts = self.terms.conjuncts(solved);
        let groups = joined(conjuncts, |conjunct| self.unknowns(conjunct));
        let groups: Vec<Term> = groups.into_iter().map(|group| self.by_cases(group)).collect();
        let result = self.terms.and(groups);
        self.known.insert(formula, result);
        result
    }

    /// Replaces each unknown that a conjunct equates with a known value. Its bounds are among the conjuncts.
    fn solved(&mut self, mut formula: Term) -> Term {
        let terms = self.terms;
        loop {
            let conjuncts = terms.conjuncts(formula);
            self.effort = self.effort.saturating_sub(conjuncts.len());
            let mut values: FxHashMap<Term, Term> = FxHashMap::default();
            for &conjunct in &conjuncts {
                if let [unknown] = self.unknowns(conjunct)[..]
                    && let Some(value) = terms.solution(conjunct, unknown).filter(|&it| self.unknowns(it).is_empty())
                {
                    values.entry(unknown).or_insert(value);
                }
            }
            if values.is_empty() && self.effort > 0 {
                values = self.defined(&conjuncts);
            }
            if values.is_empty() {
                return formula;
            }
            formula = terms.rewrite(formula, &mut values, |term| term);
        }
    }

    /// Unknowns that conjuncts equate with terms over others. None of them occurs in any of those terms.
    fn defined(&mut self, conjuncts: &[Term]) -> FxHashMap<Term, Term> {
        let (terms, mut values, mut read) = (self.terms, FxHashMap::default(), FxHashSet::default());
        for &conjunct in conjuncts {
            for &unknown in self.unknowns(conjunct).iter() {
                let is_free = !read.contains(&unknown) && !values.contains_key(&unknown);
                let Some(value) = is_free.then(|| terms.solution(conjunct, unknown)).flatten() else { continue };
                let sources = self.unknowns(value);
                if sources.iter().all(|source| *source != unknown && !values.contains_key(source)) {
                    read.extend(sources.iter().copied());
                    values.insert(unknown, value);
                    break;
                }
            }
        }
        values
    }

    /// Tries the values of the only unknown, if it has few or one of the first will always do.
    fn by_values(&mut self, body: Term) -> Option<Term> {
        let (terms, &[unknown]) = (self.terms, &self.unknowns(body)[..]) else { return None };
        let var = terms.as_var(unknown)?.0;
        let size = terms.domain_size(var)?;
        let case = |index| {
            let mut value = FxHashMap::from_iter([(unknown, terms.value(&terms.domain_value(var, index))?)]);
            Some(terms.rewrite(body, &mut value, |term| term))
        };
        let some = terms.or((0..size.min(MOST_VALUES)).map(case).collect::<Option<Vec<_>>>()?);
        (size <= MOST_VALUES || some == Term::TRUE).then_some(some)
    }

    fn by_cases(&mut self, mut group: Vec<Term>) -> Term {
        let terms = self.terms;
        let whole = terms.and(group.iter().copied());
        if group.iter().all(|&conjunct| self.unknowns(conjunct).is_empty()) {
            return whole;
        }
        // The commands of a module that reads no next value have the fewest unknowns, and fix those of the others.
        let choices = (0..group.len()).filter(|&at| *terms.op(group[at]) == Op::Or).collect::<Vec<_>>();
        match choices.into_iter().min_by_key(|&at| self.unknowns(group[at]).len()) {
            Some(at) if self.effort > 0 => {
                let cases = terms.args(group.remove(at));
                let case = |&case: &Term| self.of(terms.and(group.iter().copied().chain([case])));
                terms.or(cases.iter().map(case).collect::<Vec<_>>())
            }
            _ => self.by_values(whole).unwrap_or_else(|| self.quantified(whole)),
        }
    }

    fn quantified(&mut self, body: Term) -> Term {
        let terms = self.terms;
        // The body may say what a later step can do, under binders that would capture these.
        let taken: FxHashSet<Term> = terms.post_order([body]).into_iter().collect();
        let bind = |&unknown: &Term| {
            let (var, _) = terms.as_var(unknown).expect("an unknown is a variable");
            let mut like = Var { kind: VarKind::Bound, ..terms.info(var).clone() };
            while taken.contains(&terms.var(terms.helper(like.clone(), var.index()))) {
                like.name.push('_');
            }
            (unknown, terms.helper(like, var.index()))
        };
        let bound: Vec<(Term, VarId)> = self.unknowns(body).iter().map(bind).collect();
        let mut renaming = bound.iter().map(|&(unknown, var)| (unknown, terms.var(var))).collect();
        let body = terms.rewrite(body, &mut renaming, |term| term);
        bound.iter().rev().fold(body, |body, &(_, var)| terms.exists(var, body))
    }
}
