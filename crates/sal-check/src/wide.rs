//! A step of one among many components leaves most of a large invariant as it was, which Z3 is slow to see. So each
//! move is a case, which asks only about the conjuncts that it changes.

use rustc_hash::{FxHashMap, FxHashSet};
use sal_ir::{Move, Op, SortKind, System, Term, Terms, VarId};

use crate::queries::Query;

const MANY_CONJUNCTS: usize = 500;
const MANY_MOVES: usize = 64;

/// A variable that is in more than one of so many conjuncts does not tell which of them matter.
const COMMON: usize = 4;

pub(crate) struct Wide<'a> {
    terms: &'a Terms,
    /// Of the state before the step.
    assumed: FxHashSet<Term>,
    mentioning: FxHashMap<VarId, Vec<Term>>,
    /// Of the state after it.
    concluded: Vec<Term>,
}

fn at_step(query: &Query, step: u32) -> impl Iterator<Item = Term> {
    query.formulas.iter().filter(move |it| it.1 == step).map(|it| it.0).chain([query.system.state])
}

pub(crate) fn is_wide(system: &System, query: &Query) -> bool {
    let terms = &system.terms;
    let all = Vec::from_iter(query.spelt_out().iter().map(|it| it.0));
    let is_array = |&part: &Term| matches!(terms.sort_kind(terms.sort(part)), SortKind::Array { .. });
    query.steps == 1
        && query.formulas.iter().all(|&(formula, _)| !terms.has_next(formula))
        && all.iter().all(|&formula| !terms.has_binder(formula) && !terms.is_nonlinear(formula))
        && at_step(query, 1).map(|formula| terms.conjuncts(formula).len()).sum::<usize>() >= MANY_CONJUNCTS
        && !terms.post_order(all).iter().any(is_array)
        && system.moves().len() >= MANY_MOVES
}

impl<'a> Wide<'a> {
    pub fn new(terms: &'a Terms, query: &Query) -> Wide<'a> {
        let assumed: FxHashSet<Term> = at_step(query, 1).flat_map(|formula| terms.conjuncts(formula)).collect();
        let mut mentioning: FxHashMap<VarId, Vec<Term>> = FxHashMap::default();
        for &conjunct in &assumed {
            terms.free_vars([conjunct]).into_iter().for_each(|var| mentioning.entry(var).or_default().push(conjunct));
        }
        mentioning.retain(|_, conjuncts| conjuncts.len() * COMMON <= assumed.len());
        Wide { terms, assumed, mentioning, concluded: at_step(query, 0).collect() }
    }

    /// The case is impossible if either list is. The first has only the assumptions that seem to bear on the move.
    pub fn case(&self, step: &Move) -> [Vec<Term>; 2] {
        let terms = self.terms;
        let mut next: FxHashMap<VarId, Term> = step.kept.iter().map(|&var| (var, terms.var(var))).collect();
        let relation = terms.substitute(step.relation(terms), |var, at| next.get(&var).copied().filter(|_| at == 1));
        let constants = step
            .command
            .updates
            .iter()
            .filter(|&&(var, value)| terms.is_literal(value) && terms.sort(value) == terms.info(var).sort);
        next.extend(constants.copied());

        let mut memo = FxHashMap::default();
        let mut own = terms.conjuncts(relation);
        for &formula in &self.concluded {
            let after = terms.substitute_with(formula, &mut memo, |var, _| {
                Some(next.get(&var).copied().unwrap_or_else(|| terms.var_at(var, 1)))
            });
            own.extend(terms.conjuncts(after).into_iter().filter(|it| !self.assumed.contains(it)));
        }
        let own: Vec<Term> = own.into_iter().map(|formula| self.without_assumed(formula)).collect();
        let touched = terms.free_vars([relation]);
        let near = touched.iter().filter_map(|var| self.mentioning.get(var)).flatten();
        [own.iter().chain(near).copied().collect(), own.iter().chain(&self.assumed).copied().collect()]
    }

    /// A denied conjunction fails only in a conjunct that is not assumed.
    fn without_assumed(&self, formula: Term) -> Term {
        let terms = self.terms;
        match (terms.op(formula), terms.args(formula)) {
            (Op::Not, &[denied]) if *terms.op(denied) == Op::And => {
                terms.not(terms.and(terms.conjuncts(denied).into_iter().filter(|it| !self.assumed.contains(it))))
            }
            _ => formula,
        }
    }
}
