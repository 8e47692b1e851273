//! The conclusions of candidate invariants, as chains of ever weaker formulas.

use rustc_hash::FxHashMap;
use sal_ir::{Evaluator, Linear, Rational, Sort, Term};

use crate::features::{Features, distinct, thresholds};
use sal_search::Board;
use sal_search::Model;
use sal_search::cube::{Comparison, Relation};

const MOST_DIFFERENCES: usize = 300;
const MOST_SUMS: usize = 60;
const MOST_CONDITIONS: usize = 150;

/// The place in a chain of the strongest formula that holds. The chain's length stands for none.
pub(super) type Rung = u8;

/// A limit, and whether it may be reached.
type Limit = (Rational, bool);

enum Chain {
    Formula(Term),
    /// Upper bounds on a sum. For a difference, the chains that bound its two terms.
    Bounds {
        sum: Term,
        limits: Vec<Limit>,
        halves: Option<[usize; 2]>,
    },
}

pub(super) struct Chains<'m, 'a> {
    model: &'m Model<'a>,
    chains: Vec<Chain>,
    /// Each chain's formula or sum, over the model's variables.
    inlined: Vec<Term>,
    formulas: FxHashMap<(usize, Rung), Term>,
}

impl<'m, 'a> Chains<'m, 'a> {
    /// Unless `is_wide`, it leaves out differences, sums and conditions.
    pub fn new(board: &'m Board<'a>, features: &Features, is_wide: bool) -> Chains<'m, 'a> {
        let (model, terms) = (board.model(), board.model().terms);
        let thresholds = thresholds(board);
        let bounds = |sum: Term, halves| Chain::Bounds { sum, limits: limits(model, sum, &thresholds), halves };
        let (mut chains, width) = (Vec::new(), usize::from(is_wide));
        let mut places = FxHashMap::default();
        for &quantity in features.quantities.iter().flatten() {
            places.insert(quantity, chains.len());
            chains.extend([bounds(quantity, None), bounds(terms.neg(quantity), None)]);
        }
        let mut classes: Vec<&Vec<Term>> = features.quantities.iter().collect();
        classes.sort_by_key(|class| class.len());
        let pairs =
            classes.into_iter().flat_map(|class| (1..class.len()).flat_map(move |gap| class.iter().zip(&class[gap..])));
        let mut differences = Vec::new();
        for (one, other) in pairs.take(width * MOST_DIFFERENCES).flat_map(|(one, other)| [(one, other), (other, one)]) {
            differences.push(terms.sub(*one, *other));
            chains.push(bounds(terms.sub(*one, *other), Some([places[one], places[other] + 1])));
        }
        let sums = features.sums.iter().filter(|sum| !differences.contains(sum)).take(width * MOST_SUMS);
        chains.extend(sums.flat_map(|&sum| [bounds(sum, None), bounds(terms.neg(sum), None)]));

        let conditions = features.conditions.iter().take(width * MOST_CONDITIONS).flat_map(|&it| [it, terms.not(it)]);
        let excluded = features.cases.iter().flatten().map(|&case| terms.not(case));
        chains.extend(
            distinct(excluded.chain(conditions).chain(features.claims.iter().copied())).into_iter().map(Chain::Formula),
        );
        let inlined = chains.iter().map(|&(Chain::Formula(term) | Chain::Bounds { sum: term, .. })| model.inline(term));
        Chains { model, inlined: inlined.collect(), chains, formulas: FxHashMap::default() }
    }

    pub fn count(&self) -> usize {
        self.chains.len()
    }

    pub fn length(&self, chain: usize) -> Rung {
        match &self.chains[chain] {
            Chain::Formula(_) => 1,
            Chain::Bounds { limits, .. } => limits.len() as Rung,
        }
    }

    /// Where a state stands in each chain. What cannot be evaluated counts as false.
    pub fn rungs(&self, state: &mut Evaluator) -> Vec<Rung> {
        let rung = |(chain, &term): (&Chain, &Term)| match (chain, state.value(term)) {
            (Chain::Formula(_), value) => Rung::from(value != Ok(sal_ir::Value::Bool(true))),
            (Chain::Bounds { limits, .. }, Ok(sal_ir::Value::Num(value))) => {
                let least = (value, true);
                limits.partition_point(|limit| *limit < least) as Rung
            }
            (Chain::Bounds { limits, .. }, _) => limits.len() as Rung,
        };
        self.chains.iter().zip(&self.inlined).map(rung).collect()
    }

    /// The formula of a chain at `rungs`, unless it is exhausted or plainly follows from two others.
    pub fn formula(&mut self, chain: usize, rungs: &[Rung]) -> Option<Term> {
        let limit = |chain: usize| match &self.chains[chain] {
            Chain::Bounds { limits, .. } => limits.get(rungs[chain] as usize),
            Chain::Formula(_) => None,
        };
        let (sum, halves) = match self.chains[chain] {
            Chain::Formula(formula) => return (rungs[chain] == 0).then_some(formula),
            Chain::Bounds { sum, halves, .. } => (sum, halves),
        };
        let (own, terms) = (limit(chain)?, self.model.terms);
        if let Some([Some(one), Some(other)]) = halves.map(|halves| halves.map(limit))
            && (&one.0 + &other.0, one.1 && other.1) <= *own
        {
            return None;
        }
        Some(*self.formulas.entry((chain, rungs[chain])).or_insert_with(|| {
            let sum = Linear { constant: -&own.0, ..Linear::of(terms, sum) };
            Comparison { sum, relation: if own.1 { Relation::AtMost } else { Relation::Below } }.to_term(terms)
        }))
    }
}

/// The upper limits to try for `sum`, strongest first.
fn limits(model: &Model, sum: Term, thresholds: &[Rational]) -> Vec<Limit> {
    let terms = model.terms;
    if terms.sort(sum) == Sort::REAL {
        return thresholds.iter().flat_map(|limit| [(limit.clone(), false), (limit.clone(), true)]).collect();
    }
    let extreme = |highest: bool| {
        Linear::of(terms, sum).parts.iter().try_fold(Rational::ZERO, |total, (&part, factor)| {
            let info = terms.info(terms.as_var(part)?.0);
            let end = if (*factor > Rational::ZERO) == highest { &info.high } else { &info.low };
            Some(total + factor * end.as_ref()?)
        })
    };
    let (least, greatest) = (extreme(false), extreme(true));
    let near = thresholds.iter().flat_map(|limit| [-1, 0, 1].map(|offset| Rational::from(limit.floor() + offset)));
    let mut limits: Vec<Rational> = near.chain((-4..=8).map(Rational::from)).collect();
    limits
        .retain(|it| least.as_ref().is_none_or(|least| it >= least) && greatest.as_ref().is_none_or(|most| it < most));
    limits.sort();
    limits.dedup();
    limits.into_iter().map(|limit| (limit, true)).collect()
}
