//! Puts a query with counts, products, open types or many components to Z3 case by case, with functions for arrays.

use rustc_hash::{FxHashMap, FxHashSet};
use sal_ir::{Control, FirstOrder, System, Term, Terms};
use sal_solver::{Answer, Quantified};

use crate::queries::{Conjuncts, Formulas, Query, reversed};
use crate::wide::{Wide, is_wide};

pub(crate) const RESTATEMENT: &str = "a step split into its commands, variables replaced by their equations, conjuncts that it leaves alone taken as \
     kept, and arrays compared element by element";

pub(crate) fn needs_cases(system: &System, query: &Query) -> bool {
    let (terms, own) = (&system.terms, Vec::from_iter(query.formulas.iter().map(|&(formula, _)| formula)));
    match query.spelt_out().iter().any(|&(formula, _)| terms.has_binder(formula)) {
        true => system.family.is_some(),
        false => {
            (query.steps <= 1 && !terms.counted(&own).is_empty())
                || is_polynomial(terms, query)
                || is_wide(system, query)
        }
    }
}

/// A step of polynomial invariants. With the assignments of one command put in, they mostly cancel.
pub(crate) fn is_polynomial(terms: &Terms, query: &Query) -> bool {
    query.steps == 1 && query.formulas.iter().any(|&(formula, _)| terms.is_nonlinear(formula))
}

/// The paths of one case, less the equations that `restater` puts in.
struct Case {
    restater: FirstOrder,
    path: Vec<Term>,
}

pub(crate) struct Cases {
    terms: Terms,
    refuter: Refuter,
    /// By the system, the number of steps, and whether the path is only an initial state.
    cases: FxHashMap<(Formulas, u32, bool), Vec<Case>>,
}

struct Refuter {
    terms: Terms,
    solver: Quantified,
    /// A check that is put off keeps what it has shown.
    unsatisfiable: FxHashSet<Vec<Term>>,
}

impl Cases {
    pub fn new(terms: &Terms) -> Cases {
        let (cases, unsatisfiable) = Default::default();
        let refuter = Refuter { terms: terms.clone(), solver: Quantified::new(terms), unsatisfiable };
        Cases { terms: terms.clone(), refuter, cases }
    }

    /// The formulas that were unsatisfiable, or the answer for one that was not.
    pub fn refute(&mut self, system: &System, query: &Query, control: &Control) -> Result<Vec<Conjuncts>, Answer> {
        let own = Vec::from_iter(query.formulas.iter().map(|&(formula, _)| formula));
        if is_wide(system, query) && self.terms.counted(&own).is_empty() {
            return self.refute_wide(system, query, control);
        }
        // What a step may assume of its last state is seldom needed, and makes it much harder.
        let mut first = query.clone();
        first.formulas.retain(|&(formula, step)| step > 0 || !query.formulas.contains(&(formula, 1)));
        match self.refute_each(system, &first, control) {
            Err(_) if first != *query && !control.should_stop() => self.refute_each(system, query, control),
            answer => answer,
        }
    }

    fn refute_each(&mut self, system: &System, query: &Query, control: &Control) -> Result<Vec<Conjuncts>, Answer> {
        let terms = &self.terms;
        let is_initial = query.steps == 0 && query.formulas.contains(&(query.system.init, 0));
        let key = (query.system, query.steps, is_initial);
        let formulas: Vec<Term> = query.formulas.iter().map(|&(formula, step)| terms.shift(formula, step)).collect();
        let mut shown = Vec::new();
        for Case { restater, path } in self.cases.entry(key).or_insert_with(|| split(system, query, is_initial)) {
            let own = formulas.iter().flat_map(|&formula| terms.conjuncts(restater.of(formula)));
            let all = terms.with_bounded_counts(own.chain(path.iter().copied()).collect());
            shown.extend(self.refuter.refute(all, control)?);
        }
        Ok(shown)
    }

    fn refute_wide(&mut self, system: &System, query: &Query, control: &Control) -> Result<Vec<Conjuncts>, Answer> {
        let (wide, mut shown) = (Wide::new(&self.terms, query), Vec::new());
        for step in system.moves() {
            let [near, all] = wide.case(&step);
            shown.extend(self.refuter.refute(near, control).or_else(|_| self.refuter.refute(all, control))?);
        }
        Ok(shown)
    }
}

impl Refuter {
    /// Returns the formulas as they were put to Z3, unless it was not needed.
    fn refute(&mut self, mut all: Vec<Term>, control: &Control) -> Result<Option<Conjuncts>, Answer> {
        all.sort_unstable();
        all.dedup();
        if self.terms.and(all.iter().copied()) == Term::FALSE {
            return Ok(None);
        }
        if !self.unsatisfiable.contains(&all) {
            match self.solver.check(&all, &[], control) {
                Answer::Unsat => self.unsatisfiable.insert(all.clone()),
                other => return Err(other),
            };
        }
        Ok(Some(all.into_iter().map(|formula| (formula, 0)).collect()))
    }
}

/// By the move that the last step makes.
fn split(system: &System, query: &Query, is_initial: bool) -> Vec<Case> {
    let terms = &system.terms;
    let Query { system: Formulas { state, init, step_back }, steps, .. } = *query;
    let last_steps = match steps {
        0 => vec![if is_initial { init } else { Term::TRUE }],
        _ => system.moves().iter().map(|it| reversed(terms, it.relation(terms))).collect(),
    };
    let rest = (0..=steps).map(|at| terms.shift(state, at)).chain((1..steps).map(|at| terms.shift(step_back, at)));
    let rest: Vec<Term> = rest.flat_map(|formula| terms.conjuncts(formula)).collect();
    let case = |step: Term| {
        let (restater, path) = FirstOrder::solving(terms, [terms.conjuncts(step), rest.clone()].concat(), 0);
        Case { restater, path }
    };
    last_steps.into_iter().map(case).collect()
}
