//! Finds a range for each number that no step leaves, for claims that follow from such ranges alone. On a very large
//! model that is much quicker than a solver.

use sal_ir::intervals::{Bounds, Intervals, Range, stated};
use sal_ir::{Evidence, Rational, Rule, Term, Terms};
use sal_search::{Board, Find};

/// A bound that falls takes those of its readers along only in the next round.
const MOST_ROUNDS: usize = 12;

pub fn run(board: &Board) {
    let (system, terms) = (&board.problem.system, &board.problem.system.terms);
    let claims: Vec<_> = board.open_targets().into_iter().filter_map(|it| Some((it, board.invariant(it)?))).collect();
    let Some(intervals) = Intervals::new(system) else { return };
    let wanted = stated(terms, claims.iter().flat_map(|&(_, holds)| terms.conjuncts(holds)), 0);
    let Some(bounds) = closed(&intervals, &wanted, board) else { return };
    let (formula, mut within) = (as_formula(terms, &bounds), intervals.within(bounds));
    let proved: Vec<_> = claims.into_iter().filter(|&(_, holds)| within.satisfies(holds)).map(|it| it.0).collect();
    for &goal in &proved {
        board.offer(Find::Evidence { goal, evidence: Evidence::By(Rule::Intervals { bounds: formula }, Vec::new()) });
    }
}

/// An end that is passed moves to where the step goes, then to zero or to the `wanted` one, and then is dropped.
fn closed(intervals: &Intervals, wanted: &Bounds, board: &Board) -> Option<Bounds> {
    let mut bounds = intervals.initially();
    for round in (0..MOST_ROUNDS).take_while(|_| !board.should_stop()) {
        let escapes = intervals.escapes(&bounds);
        if escapes.is_empty() {
            return Some(narrowed(intervals, bounds));
        }
        for (var, given) in escapes {
            let old = bounds.get_mut(&var)?;
            let (Range { low, high }, wanted) = (old.hull(&given), wanted.get(&var).cloned().unwrap_or_default());
            let stops = |wanted: Option<Rational>| wanted.into_iter().chain([Rational::ZERO]);
            let is_exact = |end: &Option<Rational>, old: &Option<Rational>| round == 0 || end == old;
            *old = Range {
                low: if is_exact(&low, &old.low) {
                    low
                } else {
                    low.and_then(|end| stops(wanted.low).filter(|it| *it <= end).max())
                },
                high: if is_exact(&high, &old.high) {
                    high
                } else {
                    high.and_then(|end| stops(wanted.high).filter(|it| *it >= end).min())
                },
            };
        }
    }
    None
}

/// An end that was dropped may come back, if the commands keep to one by themselves.
fn narrowed(intervals: &Intervals, closed: Bounds) -> Bounds {
    let mut narrow = intervals.initially();
    for (var, given) in intervals.images(&closed) {
        narrow.entry(var).and_modify(|range| *range = range.hull(&given));
    }
    if intervals.escapes(&narrow).is_empty() { narrow } else { closed }
}

fn as_formula(terms: &Terms, bounds: &Bounds) -> Term {
    terms.and(bounds.iter().flat_map(|(&var, Range { low, high })| {
        let above = low.iter().map(move |low| terms.le(terms.num(low.clone()), terms.var(var)));
        above.chain(high.iter().map(move |high| terms.le(terms.var(var), terms.num(high.clone()))))
    }))
}
